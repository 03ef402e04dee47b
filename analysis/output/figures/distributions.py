"""Observables per topic, beside those of labelled jets: as they are, by treatment, and over a baseline."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from jettopics.topics import Binned, Unfolded

from ...results import Axis, Modification, Ratios, Result, Results
from ..curves import DENSITY, has_values
from ..grouping import demixed, grouped
from .choosing import chosen, chosen_group
from .layout import new_figure
from .marks import points, steps
from .ranges import extent, x_axis, y_axis
from .rebinning import bins_joined, rebinned
from .symbols import GLUON_LIKE, GLUONS, GUIDE, QUARK_LIKE, QUARKS, SERIES
from .text import origin

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The symbols of each kind's topic and of its labelled jets.
KINDS = {"quark": (QUARK_LIKE, QUARKS), "gluon": (GLUON_LIKE, GLUONS)}
# The tails of a distribution are shown as far as they reach this share of its peak, which is under a pixel.
FAINTEST = 1e-3
# A ratio or a falling profile that spans more than this factor hides its small end on a linear axis.
STEEP = 8


def has_topics(curves: Unfolded | Ratios | None) -> bool:
    return curves is not None and has_values(curves.quark_like, curves.gluon_like)


def treatments(results: Results) -> list[list[Result]]:
    """The unsmeared, smeared and embedded results of each system that has an embedded one."""
    found = (result for result in demixed(results) if result.substructure)
    groups = grouped(found, lambda result: (result.system, result.pt, result.observable))
    return [group for group in groups if len(group) > 1 and any(one.background != "none" for one in group)]


def plot_topics(results: Results, result: Result | None = None, *, style: str | None = None) -> Figure:
    """The separating observable in both topics, against the labelled quarks and gluons of A and of B."""
    result = chosen(result, demixed(results), lambda one: has_topics(one.topics), "topics")
    return _distribution(result, result.topics, results.axes[result.observable], style, bins_joined(result))


def plot_substructure(
    results: Results, observable: str, result: Result | None = None, *, style: str | None = None
) -> Figure:
    """An unfolded observable, such as "mass", in both topics and in labelled jets."""
    what = f"unfolded {observable}"
    result = chosen(result, demixed(results), lambda one: has_topics(one.substructure.get(observable)), what)
    return _distribution(result, result.substructure[observable], results.axes[observable], style)


def plot_modification(
    results: Results, observable: str, modification: Modification | None = None, *, style: str | None = None
) -> Figure:
    """An observable of each topic over that of the baseline, beside the same ratio of labelled jets."""
    what = f"modification of {observable}"
    entry = chosen(
        modification, results.modification, lambda one: has_topics(one.ratios.get(observable)), what
    )
    ratios = entry.ratios[observable]
    topics = ratios.quark_like, ratios.gluon_like
    measured = np.concatenate([one.values[one.errors < one.values] for one in topics])
    log = measured.max(initial=1) > STEEP * measured.min(initial=1)
    title = f"{entry.title} over {entry.baseline}"
    with new_figure(style, title, origin(entry), entry.pt, [1.3, 1.3]) as figure:
        for axes, kind, topic in zip(figure.axes, KINDS, topics, strict=True):
            points(axes, topic, KINDS[kind][0])
            labelled = _labelled(axes, ratios.labelled, kind, bars=True)
            axes.axhline(1, **GUIDE)
            y_axis(axes, "Ratio to baseline", [topic, *labelled], [1], log=log, skip_noisy=True)
        known = np.isfinite([topic.values for topic in topics]).any(axis=0)
        x_axis(axes, results.axes[observable].title, extent(topic.edges, known))
    return figure


def plot_treatments(
    results: Results, observable: str, result: Result | None = None, *, style: str | None = None
) -> Figure:
    """An unfolded observable of one system: unsmeared, smeared and embedded side by side."""
    group = chosen_group(result, treatments(results), "embedded and unembedded substructure to compare")
    shown = [one for one in group if has_topics(one.substructure.get(observable))]
    first = chosen(None, shown, bool, f"unfolded {observable}")
    curves = [one.substructure[observable] for one in shown]
    shifts = (np.arange(len(shown)) + 0.5) / len(shown) - 0.5
    with new_figure(style, first.system, origin(*shown), first.pt, [2.3], columns=2) as figure:
        for axes, kind in zip(figure.axes, KINDS, strict=True):
            topics = [getattr(one, f"{kind}_like") for one in curves]
            for one, topic, shift, symbol in zip(shown, topics, shifts, cycle(SERIES)):
                treatment = one.title.removeprefix(one.system).lstrip(", ") or "unsmeared"
                points(
                    axes, topic, symbol | {"label": treatment.capitalize()}, shift=shift, share=1 / len(shown)
                )
            labelled = _labelled(axes, curves[0].labelled, kind, samples="a")
            axes.set_title(KINDS[kind][0]["label"])
            _axes(axes, curves, results.axes[observable], [*topics, *labelled])
    return figure


def _distribution(
    result: Result, unfolded: Unfolded, axis: Axis, style: str | None, joined: int = 1
) -> Figure:
    labelled = {key: rebinned(curve, joined) for key, curve in unfolded.labelled.items()}
    topics = [rebinned(curve, joined) for curve in (unfolded.quark_like, unfolded.gluon_like)]
    with new_figure(style, result.title, origin(result), result.pt) as figure:
        (axes,) = figure.axes
        for kind, topic in zip(KINDS, topics, strict=True):
            points(axes, topic, KINDS[kind][0])
            _labelled(axes, labelled, kind)
        _axes(axes, [unfolded], axis, [*topics, *labelled.values()])
    return figure


def _labelled(
    axes: Axes, labelled: Mapping[str, Binned], kind: str, samples: str = "ab", bars: bool = False
) -> list[Binned]:
    """Draw the labelled jets of one kind, and return their curves."""
    found = {role: labelled[f"{kind}_{role}"] for role in samples if f"{kind}_{role}" in labelled}
    for role, curve in found.items():
        dashes, bars_at = ("-", -0.25) if role == "a" else ("--", 0.25)
        symbol = KINDS[kind][1] | {"linestyle": dashes, "label": f"{kind.title()}s in {role.upper()}"}
        steps(axes, curve, symbol, bars_at if bars else None)
    return list(found.values())


def _axes(axes: Axes, observables: Sequence[Unfolded], axis: Axis, drawn: Sequence[Binned]) -> None:
    extents = []
    for one in observables:
        both = np.nan_to_num(np.abs([one.a.values, one.b.values])).max(axis=0)
        extents.append(extent(one.a.edges, (both > FAINTEST * both.max()) | bool(axis.profile)))
    # Whole bins, also where those drawn are wider than the samples'.
    edges = np.unique(np.concatenate([curve.edges for curve in drawn]))
    x_axis(axes, axis.title, extent(edges, (edges[1:] > np.min(extents)) & (edges[:-1] < np.max(extents))))
    sample = observables[0].a.values
    positive = all(
        (topic.values > 0).all() for one in observables for topic in (one.quark_like, one.gluon_like)
    )
    log = bool(axis.profile and positive and (np.diff(sample) < 0).all() and sample[0] > STEEP * sample[-1])
    if not log:
        axes.axhline(0, **GUIDE)
    y_axis(axes, axis.profile or DENSITY, drawn, [0], log=log)
