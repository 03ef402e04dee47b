"""The figures of sets of curves: observables per topic, their modification, and results against pT."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jettopics.topics import Binned

from ...results.records import Result
from ..curves import DENSITY, CurveSet, along_pt
from .layout import new_figure
from .marks import CURVES, SERIES, points, steps
from .ranges import extent, x_axis, y_axis, y_limits
from .samples import bins_joined, rebinned
from .text import origin

# The tails of a distribution are shown as far as they reach this share of its peak, which is under a pixel.
FAINTEST = 1e-3
# A ratio or a falling profile that spans more than this factor hides its small end on a linear axis.
STEEP = 8


def distribution(found: CurveSet) -> Figure:
    result, figure = found.entries[0], new_figure(found.entries)
    joined = bins_joined(result) if found.kind == "topics" and isinstance(result, Result) else 1
    curves = {key: rebinned(curve, joined) for key, curve in found.curves.items()}
    _observable_axes(figure.axes[0], found.titles, [curves], _draw(figure.axes[0], curves, "quark", "gluon"))
    return figure


def treatments(sets: Sequence[CurveSet]) -> Figure:
    entries, share = [found.entries[0] for found in sets], 1 / len(sets)
    figure = new_figure(entries, [2.35], columns=2, title=entries[0].system)
    for axes, kind in zip(figure.axes, ("quark", "gluon"), strict=True):
        drawn = []
        for at, (entry, found, symbol) in enumerate(zip(entries, sets, cycle(SERIES))):
            treatment = entry.title.removeprefix(entry.system).lstrip(", ").capitalize() or "Unsmeared"
            if topic := found.curves.get(f"{kind}_like"):
                points(
                    axes, topic, symbol | {"label": treatment}, shift=(at + 0.5) * share - 0.5, share=share
                )
                drawn.append(topic)
        drawn += _draw(axes, sets[0].curves, f"{kind}_a")
        axes.set_title(f"{kind.title()}-like topic")
        _observable_axes(axes, sets[0].titles, [found.curves for found in sets], drawn)
    return figure


def modification(found: CurveSet) -> Figure:
    figure = new_figure(found.entries, [1.3, 1.3])
    topics = [curve for key, curve in found.curves.items() if key.endswith("_like")]
    measured = np.concatenate([curve.values[curve.errors < curve.values] for curve in topics])
    log = measured.max(initial=1) > STEEP * measured.min(initial=1)
    for axes, kind in zip(figure.axes, ("quark", "gluon"), strict=True):
        drawn = _draw(axes, found.curves, kind, bars=True)
        y_axis(axes, found.titles[1], drawn, guide=1, log=log, skip_noisy=True)
    x_axis(axes, found.titles[0], [extent(curve.edges, np.isfinite(curve.values)) for curve in topics])
    return figure


def fractions_against_pt(found: CurveSet) -> Figure:
    figure = new_figure(found.entries)
    _draw(figure.axes[0], found.curves, "fraction", "truth.fraction", "independent", bars=True)
    x_axis(figure.axes[0], found.titles[0], found.edges)
    y_limits(figure.axes[0], found.titles[1], 0, 1.03)
    return figure


def spectra(found: CurveSet) -> Figure:
    samples = {role: curve for role in "ab" if (curve := found.curves.get(f"spectra.{role}.all"))}
    figure = new_figure(found.entries, [2.35], columns=len(samples))
    for axes, (role, whole) in zip(figure.axes, samples.items(), strict=True):
        curves = {key.replace(f"spectra.{role}.", "spectrum."): curve for key, curve in found.curves.items()}
        quarks = along_pt(found.entries, f"truth.fraction_{role}").values
        for key, share in (("truth.quark", quarks), ("truth.gluon", 1 - quarks)):
            if np.isfinite(share).any():
                curves[key] = Binned(
                    whole.edges, share * whole.values, share * whole.stat, share * whole.stat
                )
        axes.set_title(f"Sample {role.upper()}")
        x_axis(axes, found.titles[0], found.edges)
        y_axis(axes, found.titles[1], _draw(axes, curves, "spectrum", "truth"), log=True)
    return figure


def raa(found: CurveSet) -> Figure:
    upper = ("topics.quark", "topics.gluon", "all", "truth.quark", "truth.gluon")
    panels = [
        (found.titles[1], upper, 1.8),
        ("Gluon / quark", ("topics.ratio", "truth.ratio", "independent"), 1.3),
    ]
    panels = [panel for panel in panels if any(key.startswith(panel[1]) for key in found.curves)]
    heights = [height for *_, height in panels] if len(panels) > 1 else [2.2]
    figure = new_figure(found.entries, heights, note=f"Sample B. {origin(*found.entries)}")
    for axes, (label, keys, _) in zip(figure.axes, panels, strict=True):
        y_axis(axes, label, _draw(axes, found.curves, *keys, bars=True), include=[0], guide=1)
    x_axis(axes, found.titles[0], found.edges)
    return figure


def routes(found: CurveSet) -> Figure:
    link = next(entry.link for entry in found.entries if isinstance(entry, Result) and entry.link)
    test = (
        "only one route applies" if link.tension is None else f"the routes are {abs(link.tension):.1f}σ apart"
    )
    figure = new_figure(found.entries, note=f"Linked to {link.baseline}; {test}")
    (axes,) = figure.axes
    y_axis(axes, found.titles[1], _draw(axes, found.curves, "link"), include=[0], guide=1)
    x_axis(axes, found.titles[0], found.edges)
    return figure


def _draw(axes: Axes, curves: Mapping[str, Binned], *prefixes: str, bars: bool = False) -> list[Binned]:
    """Draw and return the curves whose keys begin so. Labelled jets show their errors only with `bars`."""
    keys = [key for key in CURVES if key in curves and key.startswith(prefixes)]
    for key in keys:
        symbol, shift = CURVES[key]
        if "marker" in symbol:
            # Wide bands of these would hide that of the result.
            beside = key.startswith(("all", "independent", "link.by"))
            points(axes, curves[key], symbol, shift=shift, share=0.12 if beside else 1)
        else:
            steps(axes, curves[key], symbol, bars_at=shift if bars else None)
    return [curves[key] for key in keys]


def _observable_axes(
    axes: Axes, titles: tuple[str, str], sets: Sequence[Mapping[str, Binned]], drawn: Sequence[Binned]
) -> None:
    profile, extents = titles[1] != DENSITY, []
    for curves in sets:
        both = np.nan_to_num(np.abs([curves["a"].values, curves["b"].values])).max(axis=0)
        extents.append(extent(curves["a"].edges, (both > FAINTEST * both.max()) | profile))
    x_axis(axes, titles[0], extents)
    sample, positive = sets[0]["a"].values, all((curve.values > 0).all() for curve in drawn)
    log = profile and positive and bool((np.diff(sample) < 0).all() and sample[0] > STEEP * sample[-1])
    y_axis(axes, titles[1], drawn, guide=None if log else 0, log=log)
