"""Every figure that some results give, with its name and caption."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from ...results import Refusal, Result, Results
from ..grouping import fraction_series, full_name, raa_series, spectrum_series, unique_slugs
from .distributions import (
    has_topics,
    plot_modification,
    plot_substructure,
    plot_topics,
    plot_treatments,
    treatments,
)
from .inputs import plot_inputs
from .ratios import has_irreducibility, plot_irreducibility, plot_ratios, sample_pair
from .rebinning import drawable_samples
from .spectra import plot_fractions_against_pt, plot_raa, plot_spectra
from .summary import fraction_groups, plot_errors, plot_fractions

# The section of the figures that span several results. No system can have this name.
OVERVIEW = ""


@dataclass(frozen=True)
class PlannedFigure:
    """A figure before it is drawn: `plot(results, *arguments)` makes it.

    Attributes:
        name: That of its files, without an ending.
        section: The heading under which the report shows it.
    """

    name: str
    section: str
    caption: str
    plot: Callable[..., Any]
    arguments: tuple[Any, ...]


def planned_figures(results: Results) -> list[PlannedFigure]:
    """Those that have something to show, the answers first."""
    plans = [*_overview(results), *_comparisons(results)]
    for result in results.results:
        name = full_name(result, results)
        for kind, caption, plot, *observable in _of_result(result):
            plans.append(PlannedFigure(f"{name} {kind}", name, caption, plot, (*observable, result)))
    names = unique_slugs(plan.name for plan in plans)
    return [replace(plan, name=name) for plan, name in zip(plans, names, strict=True)]


def _overview(results: Results) -> Iterator[PlannedFigure]:
    groups = fraction_groups(results)
    for first, *_ in groups:
        window = f" {first.pt[0]:g}–{first.pt[1]:g} GeV" if first.pt and len(groups) > 1 else ""
        caption = f"The share of the quark-like topic in each sample{window and ' at' + window}."
        yield PlannedFigure(f"fractions{window}", OVERVIEW, caption, plot_fractions, (first,))
    for kind, words, plot, found in (
        ("fractions against pt", "Fractions against pT", plot_fractions_against_pt, fraction_series(results)),
        ("spectra", "Spectra per topic", plot_spectra, spectrum_series(results)),
        ("raa", "Nuclear modification factors", plot_raa, raa_series(results)),
    ):
        for series in found:
            name = full_name(series[0], results, with_pt=False)
            yield PlannedFigure(f"{name} {kind}", OVERVIEW, f"{words}: {name}.", plot, (series[0],))


def _comparisons(results: Results) -> Iterator[PlannedFigure]:
    for entry in results.modification:
        name = full_name(entry, results)
        for key in (key for key, found in entry.ratios.items() if has_topics(found)):
            caption = f"The modification of {key}, per topic."
            yield PlannedFigure(f"{name} {key}", name, caption, plot_modification, (key, entry))
    for group in treatments(results):
        untreated = group[0].model_copy(update={"smearing": 0, "background": "none"})
        name = f"{full_name(untreated, results)}: treatments"
        keys = (key for one in group for key, found in one.substructure.items() if has_topics(found))
        for key in dict.fromkeys(keys):
            caption = f"Each topic's {key}, with and without a background."
            yield PlannedFigure(f"{name} {key}", name, caption, plot_treatments, (key, group[0]))


def _of_result(result: Result | Refusal) -> Iterator[tuple[Any, ...]]:
    """The kind, caption and function of each figure, and its observable if it takes one."""
    if isinstance(result, Refusal):
        if sample_pair(result):
            yield "ratios", "The ratios of the samples, from which no κ was taken.", plot_ratios
        if drawable_samples(result):
            yield "inputs", "The samples.", plot_inputs
        return
    caption = "The ratios of the samples with draws of each fit. A marker is an estimator's κ, and its bar the anchor."
    yield "ratios", caption, plot_ratios
    if has_irreducibility(result):
        caption = "The irreducibility check: DEMIX assumes that both ratios of labelled jets fall to zero."
        yield "irreducibility", caption, plot_irreducibility
    yield "inputs", "The samples, with the fits and their pulls.", plot_inputs
    yield "errors", "The errors by source.", plot_errors
    if has_topics(result.topics):
        yield "topics", f"The topics in {result.observable}.", plot_topics
    for key in (key for key, found in result.substructure.items() if has_topics(found)):
        yield f"substructure {key}", f"Each topic's {key}.", plot_substructure, key
