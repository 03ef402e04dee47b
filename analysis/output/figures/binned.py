"""The figures of sets of curves: observables per topic, their modification, and results against pT."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from jettopics.topics import Binned

from ...results.records import Result
from ...results.wording import percent
from ..curves import DENSITY, RATIO_TITLE, CurveSet, along_pt
from . import planes
from .marks import CURVES, DATA, GLUON_LIKE, QUARK_LIKE, SERIES, A, B, is_logarithmic, points, steps
from .page import Page
from .ranges import extent, x_axis, y_axis, y_limits
from .samples import bins_joined, rebinned

# The tails of a distribution are shown as far as they reach this share of its peak, which is under a pixel.
FAINTEST = 1e-3
# A ratio or a falling profile that spans more than this factor hides its small end on a linear axis.
STEEP = 8


def _for_the_eye(found: CurveSet) -> dict[str, Binned]:
    result = found.entries[0]
    joined = bins_joined(result) if found.kind == "topics" and isinstance(result, Result) else 1
    return {key: rebinned(curve, joined) for key, curve in found.curves.items()}


def distribution(page: Page, found: CurveSet) -> None:
    if found.y_title:
        return planes.densities(page, found)
    (axes,), curves = page.open(found.entries), _for_the_eye(found)
    return observable_axes(axes, found.titles, [curves], _draw(axes, curves, "quark", "gluon"))


def mixture(page: Page, found: CurveSet) -> None:
    """Each sample as the sum of its shares of the two topics."""
    (result,), curves = found.entries, _for_the_eye(found)
    assert isinstance(result, Result)
    panels = page.open([result], [1.9], columns=2)
    for axes, role, name, share in zip(
        panels, "ab", (A, B), (result.fraction_a, result.fraction_b), strict=True
    ):
        sample, below = curves[role], 0 * curves[role].values
        for key, symbol, factor in (
            ("quark_like", QUARK_LIKE, share.value),
            ("gluon_like", GLUON_LIKE, 1 - share.value),
        ):
            above = below + factor * curves[key].values
            axes.stairs(
                above,
                sample.edges,
                baseline=below,
                fill=True,
                color=symbol["color"],
                alpha=0.6,
                lw=0,
                label=symbol["label"],
            )
            below = above
        points(axes, sample, DATA | {"label": "All jets of the sample"}, share=0)
        axes.set_title(
            page.text(f"{name}: {percent(share, as_range=result.status == 'upper-limit')} quark-like")
        )
        observable_axes(axes, found.titles, [curves], [curves["a"], curves["b"]])


def treatments(page: Page, sets: Sequence[CurveSet]) -> None:
    entries, share = [found.entries[0] for found in sets], 1 / len(sets)
    panels = page.open(entries, [2.35], columns=2, title=page.names.system(entries[0].system).name)
    for axes, kind in zip(panels, ("quark", "gluon"), strict=True):
        drawn = []
        for at, (entry, found, symbol) in enumerate(zip(entries, sets, cycle(SERIES))):
            treatment = ", ".join(entry.treatment).capitalize() or "Unsmeared"
            if topic := found.curves.get(f"{kind}_like"):
                points(
                    axes, topic, symbol | {"label": treatment}, shift=(at + 0.5) * share - 0.5, share=share
                )
                drawn.append(topic)
        drawn += _draw(axes, sets[0].curves, f"{kind}_a")
        axes.set_title(f"{kind.title()}-like topic")
        observable_axes(axes, sets[0].titles, [found.curves for found in sets], drawn)


def modification(page: Page, found: CurveSet) -> None:
    if found.y_title:
        return planes.ratios(page, found)
    (axes,), curves = page.open(found.entries, [2.4]), found.curves
    topics = [curve for key, curve in curves.items() if key.endswith("_like")]
    for kind, shift in (("quark", -0.1), ("gluon", 0.1)):
        if topic := curves.get(f"{kind}_like"):
            points(axes, topic, CURVES[f"{kind}_like"][0], shift=shift)
        for key, further in ((f"{kind}_a", 2.5), (f"{kind}_b", 4)):
            if key in curves:
                steps(axes, curves[key], CURVES[key][0], bars_at=further * shift)
    return ratio_axes(axes, found.titles, topics, list(curves.values()))


def ratio_axes(
    axes: Axes, titles: tuple[str, str], topics: Sequence[Binned], drawn: Sequence[Binned]
) -> None:
    measured = np.concatenate([curve.values[curve.errors < curve.values] for curve in topics])
    log = measured.max(initial=1) > STEEP * measured.min(initial=1)
    x_axis(
        axes, titles[0], [extent(curve.edges, np.isfinite(curve.values)) for curve in topics], topics[0].edges
    )
    y_axis(axes, titles[1], drawn, guide=1, log=log, skip_noisy=True)


def fractions_against_pt(page: Page, found: CurveSet) -> None:
    (axes,) = page.open(found.entries)
    _draw(axes, found.curves, "fraction", "truth.fraction", "independent", bars=True)
    x_axis(axes, found.titles[0], found.edges, found.edges)
    y_limits(axes, found.titles[1], 0, 1.03)


def spectra(page: Page, found: CurveSet) -> None:
    samples = {role: curve for role in "ab" if (curve := found.curves.get(f"spectra.{role}.all"))}
    panels = page.open(found.entries, [2.35], columns=len(samples))
    for axes, (role, whole) in zip(panels, samples.items(), strict=True):
        curves = {key.replace(f"spectra.{role}.", "spectrum."): curve for key, curve in found.curves.items()}
        quarks = along_pt(found.entries, f"truth.fraction_{role}").values
        for key, share in (("truth.quark", quarks), ("truth.gluon", 1 - quarks)):
            if np.isfinite(share).any():
                curves[key] = Binned(
                    whole.edges, share * whole.values, share * whole.stat, share * whole.stat
                )
        axes.set_title(page.text(A if role == "a" else B))
        x_axis(axes, found.titles[0], found.edges, found.edges)
        y_axis(axes, found.titles[1], _draw(axes, curves, "spectrum", "truth"), log=True)


def raa(page: Page, found: CurveSet) -> None:
    upper = ("topics.quark", "topics.gluon", "all", "truth.quark", "truth.gluon")
    rows = [
        (found.titles[1], upper, 1.8),
        (RATIO_TITLE, ("topics.ratio", "truth.ratio", "independent"), 1.3),
    ]
    rows = [row for row in rows if any(key.startswith(row[1]) for key in found.curves)]
    heights, first = [height for *_, height in rows] if len(rows) > 1 else [2.2], found.entries[0]
    name = page.names.entry(first, with_pt=False, with_observable=False)
    panels = page.open(found.entries, heights, title=f"{name}, {page.names.samples(first)['b']}")
    for axes, (label, keys, _) in zip(panels, rows, strict=True):
        y_axis(axes, label, _draw(axes, found.curves, *keys, bars=True), include=[0], guide=1)
    x_axis(axes, found.titles[0], found.edges, found.edges)


def routes(page: Page, found: CurveSet) -> None:
    link = next(entry.link for entry in found.entries if isinstance(entry, Result) and entry.link)
    test = (
        "only one route applies" if link.tension is None else f"the routes are {abs(link.tension):.1f}σ apart"
    )
    (axes,) = page.open(found.entries, note=f"Linked to {page.names.system(link.baseline).name}; {test}")
    y_axis(axes, found.titles[1], _draw(axes, found.curves, "link"), include=[0], guide=1)
    x_axis(axes, found.titles[0], found.edges, found.edges)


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


def observable_axes(
    axes: Axes, titles: tuple[str, str], sets: Sequence[Mapping[str, Binned]], drawn: Sequence[Binned]
) -> None:
    profile, extents = titles[1] != DENSITY, []
    for curves in sets:
        both = np.nan_to_num(np.abs([curves["a"].values, curves["b"].values])).max(axis=0)
        extents.append(extent(curves["a"].edges, (both > FAINTEST * both.max()) | profile))
    sample = sets[0]["a"]
    x_axis(axes, titles[0], extents, sample.edges)
    falls = bool((np.diff(sample.values) < 0).all() and all((curve.values > 0).all() for curve in drawn))
    is_steep = np.nanmax(sample.values) > STEEP * np.nanmin(sample.values)
    log = bool(profile and is_steep and (falls or is_logarithmic(sample.edges)))
    y_axis(axes, titles[1], drawn, guide=None if log else 0, log=log)
