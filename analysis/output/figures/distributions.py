"""Observables per topic, beside those of labelled jets: as they are, by treatment, and over a baseline."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from jettopics.topics import Binned, Unfolded

from ...results import Axis, Modification, Ratios, Result, Results
from ..grouping import treatments
from ..tables import DENSITY
from . import looks
from .choosing import chosen, chosen_group
from .panel import Panel
from .rebinning import rebinned_topics
from .sheet import sheet
from .text import origin, pt_window

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TOPICS = (("quark", "Quark-like topic", looks.QUARK_LIKE), ("gluon", "Gluon-like topic", looks.GLUON_LIKE))
# The tails of a distribution are shown as far as they reach this share of its peak.
FAINTEST = 1e-3
# A ratio or a falling profile that spans more than this factor gets a logarithmic axis.
STEEP = 8


def has_values(curves: Unfolded | Ratios | None) -> bool:
    return curves is not None and bool(
        np.isfinite([curves.quark_like.values, curves.gluon_like.values]).any()
    )


def plot_topics(results: Results, result: Result | None = None, *, style: str | None = None) -> Figure:
    """The separating observable in both topics, against the labelled quarks and gluons of A and of B."""
    result = chosen(result, results.results, lambda one: has_values(one.topics), "topics")
    return _unfolded_figure(result, rebinned_topics(result), results.axes[result.observable], style)


def plot_substructure(
    results: Results, observable: str, result: Result | None = None, *, style: str | None = None
) -> Figure:
    """An unfolded observable, such as "mass", in both topics and in labelled jets."""
    result = chosen(
        result,
        results.results,
        lambda one: has_values(one.substructure.get(observable)),
        f"unfolded {observable}",
    )
    return _unfolded_figure(result, result.substructure[observable], results.axes[observable], style)


def plot_modification(
    results: Results, observable: str, modification: Modification | None = None, *, style: str | None = None
) -> Figure:
    """An observable of each topic over that of the baseline, beside the same ratio of labelled jets."""
    entry = chosen(
        modification,
        results.modification,
        lambda one: has_values(one.ratios.get(observable)),
        f"modification of {observable}",
    )
    ratios, axis = entry.ratios[observable], results.axes[observable]
    measured = np.concatenate(
        [one.values[one.errors < one.values] for one in (ratios.quark_like, ratios.gluon_like)]
    )
    log = measured.max(initial=1) > STEEP * measured.min(initial=1)
    title = f"{entry.title} over {entry.baseline}"
    with sheet(style, title, pt_window(entry), origin(entry), [1.25, 1.25]) as page:
        known = np.isfinite(ratios.quark_like.values) | np.isfinite(ratios.gluon_like.values)
        for panel, (kind, name, look) in zip(page.panels, TOPICS, strict=True):
            topic = getattr(ratios, f"{kind}_like")
            panel.points(topic, look, name)
            _labelled(panel, ratios.labelled, kind, bars=True)
            panel.guide(1)
            panel.x_axis(axis.title if kind == "gluon" else None, *_extent(topic.edges, known))
            panel.y_axis("Ratio to baseline", log=log, ignore_wild=True)
    return page.figure


def plot_treatments(
    results: Results, observable: str, result: Result | None = None, *, style: str | None = None
) -> Figure:
    """An unfolded observable of one system: unsmeared, smeared and embedded side by side."""
    group = chosen_group(result, treatments(results), "embedded and unembedded substructure to compare")
    chosen(None, group, lambda one: has_values(one.substructure.get(observable)), f"unfolded {observable}")
    shown = [one for one in group if has_values(one.substructure.get(observable))]
    curves, axis = [one.substructure[observable] for one in shown], results.axes[observable]
    shifts = (np.arange(len(shown)) + 0.5) / len(shown) - 0.5
    with sheet(style, shown[0].system, pt_window(shown[0]), origin(*shown), columns=2) as page:
        for panel, (kind, name, _) in zip(page.panels, TOPICS, strict=True):
            for one, unfolded, shift, look in zip(shown, curves, shifts, cycle(looks.SERIES)):
                treatment = one.title.removeprefix(one.system).lstrip(", ") or "unsmeared"
                topic = getattr(unfolded, f"{kind}_like")
                panel.points(topic, look, treatment.capitalize(), shift=shift, share=1 / len(shown))
            _labelled(
                panel, {key: one for key, one in curves[0].labelled.items() if key.endswith("_a")}, kind
            )
            panel.note(name, 0.96)
            _axes(panel, curves, axis, headroom=0.1)
    return page.figure


def _unfolded_figure(result: Result, unfolded: Unfolded, axis: Axis, style: str | None) -> Figure:
    with sheet(style, result.title, pt_window(result), origin(result)) as page:
        (panel,) = page.panels
        for kind, name, look in TOPICS:
            panel.points(getattr(unfolded, f"{kind}_like"), look, name)
            _labelled(panel, unfolded.labelled, kind)
        _axes(panel, [unfolded], axis)
    return page.figure


def _labelled(panel: Panel, labelled: Mapping[str, Binned], kind: str, bars: bool = False) -> None:
    for key, (name, look) in looks.LABELLED.items():
        if key.startswith(kind) and key in labelled:
            panel.steps(labelled[key], look, name, bars=bars, shift=-0.25 if key.endswith("_a") else 0.25)


def _extent(edges: np.ndarray, shown: np.ndarray) -> tuple[float, float]:
    """From the first to the last of the bins that are to be shown."""
    first, last = np.flatnonzero(shown)[[0, -1]] if shown.any() else (0, len(shown) - 1)
    return edges[first], edges[last + 1]


def _axes(panel: Panel, curves: Sequence[Unfolded], axis: Axis, headroom: float = 0) -> None:
    extents = []
    for one in curves:
        both = np.nan_to_num(np.abs([one.a.values, one.b.values])).max(axis=0)
        extents.append(_extent(one.a.edges, (both > FAINTEST * both.max()) | bool(axis.profile)))
    panel.x_axis(axis.title, np.min(extents), np.max(extents))
    sample = curves[0].a.values
    positive = all((topic.values > 0).all() for one in curves for topic in (one.quark_like, one.gluon_like))
    log = bool(axis.profile and positive and (np.diff(sample) < 0).all() and sample[0] > STEEP * sample[-1])
    if not log:
        panel.guide(0)
    panel.y_axis(axis.profile or DENSITY, log=log, headroom=headroom)
