"""Every figure that some results give, with its name and caption."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...results import Entry, Result, Results
from ..grouping import full_name, series_name, treatments, unique_slugs
from . import distributions, inputs, ratios, spectra, summary
from .distributions import has_values

# The section of the figures that span several results. No system can have this name.
OVERVIEW = ""


@dataclass(frozen=True)
class Planned:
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


def planned_figures(results: Results) -> list[Planned]:
    """Those that have something to show, the answers first."""
    plans = [*_overview(results), *_modifications(results), *_treatments(results)]
    for result in results.results:
        plans += _of_result(result, full_name(result, results))
    names = unique_slugs(plan.name for plan in plans)
    return [replace(plan, name=name) for plan, name in zip(plans, names, strict=True)]


def _overview(results: Results) -> Iterator[Planned]:
    groups = summary.fraction_groups(results)
    for first, *_ in groups:
        window = f" {first.pt[0]:g}–{first.pt[1]:g} GeV" if first.pt and len(groups) > 1 else ""
        caption = f"The share of the quark-like topic in each sample{window and ' at' + window}."
        yield Planned(f"fractions{window}", OVERVIEW, caption, summary.plot_fractions, (first,))
    kinds: list[tuple[str, str, Callable[..., Any], Sequence[Sequence[Entry]]]] = [
        (
            "fractions against pt",
            "Fractions against pT",
            spectra.plot_fractions_against_pt,
            spectra.fraction_series(results),
        ),
        ("spectra", "Spectra per topic", spectra.plot_spectra, spectra.spectrum_series(results)),
        ("raa", "Nuclear modification factors", spectra.plot_raa, spectra.raa_series(results)),
    ]
    for kind, words, plot, found in kinds:
        for series in found:
            name = series_name(series, results)
            yield Planned(f"{name} {kind}", OVERVIEW, f"{words}: {name}.", plot, (series[0],))


def _modifications(results: Results) -> Iterator[Planned]:
    for entry in results.modification:
        name = full_name(entry, results)
        for observable in (key for key, found in entry.ratios.items() if has_values(found)):
            caption = f"The modification of {observable}, per topic."
            arguments = (observable, entry)
            yield Planned(f"{name} {observable}", name, caption, distributions.plot_modification, arguments)


def _treatments(results: Results) -> Iterator[Planned]:
    for group in treatments(results):
        plain = group[0].model_copy(update={"smearing": 0, "background": "none"})
        name = f"{full_name(plain, results)}: treatments"
        observables = (key for one in group for key, found in one.substructure.items() if has_values(found))
        for observable in dict.fromkeys(observables):
            caption = f"Each topic's {observable}, with and without a background."
            arguments = (observable, group[0])
            yield Planned(f"{name} {observable}", name, caption, distributions.plot_treatments, arguments)


def _of_result(result: Result, name: str) -> Iterator[Planned]:
    if result.status == "refused":
        return

    def planned(kind: str, caption: str, plot: Callable[..., Any], *first: str) -> Planned:
        return Planned(f"{name} {kind}", name, caption, plot, (*first, result))

    caption = "The ratios of the samples with draws of each fit. A marker is an estimator's κ, and its bar the anchor."
    yield planned("ratios", caption, ratios.plot_ratios)
    if ratios.has_irreducibility(result):
        caption = "The irreducibility check: DEMIX assumes that both ratios of labelled jets fall to zero."
        yield planned("irreducibility", caption, ratios.plot_irreducibility)
    yield planned("inputs", "The samples, with the fits and their pulls.", inputs.plot_inputs)
    yield planned("errors", "The errors by source.", summary.plot_errors)
    if has_values(result.topics):
        yield planned("topics", f"The topics in {result.observable}.", distributions.plot_topics)
    for observable in (key for key, found in result.substructure.items() if has_values(found)):
        caption = f"Each topic's {observable}."
        yield planned(f"substructure {observable}", caption, distributions.plot_substructure, observable)
