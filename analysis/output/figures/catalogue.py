"""Every figure that some results give."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from jettopics.reconstruction.errors import InputError

from ...results.answer import headline_results
from ...results.grouping import full_name, grouped, unique_slugs
from ...results.names import Names, pt_window
from ...results.records import Entry, Result, Results
from ..curves import CurveSet, curve_sets
from .samples import drawable_samples, sample_pair
from .styles import check_style, styled

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .page import Page

CORRECTION_CHECKS = ("refolding", "split", "reweighted")


@dataclass(frozen=True)
class PlannedFigure:
    """A figure before it is drawn.

    Attributes:
        group: What its files are named after, and the same for the figures that belong together.
        name: That of its files, without an ending.
        arguments: Those of the function that draws this kind.
    """

    kind: str
    group: str
    name: str
    entries: Sequence[Entry]
    arguments: tuple[Any, ...]
    observable: str | None = None

    def draw(
        self, names: Names, style: str | None = None, ax: Any = None, label: str | None = None
    ) -> Figure:
        # These import matplotlib, which planning does without.
        from . import binned, corrections, inputs, matching, ratios, summary

        functions: dict[str, Any] = {
            "fractions": summary.fractions,
            "errors": summary.errors,
            "inputs": inputs.samples,
            "ratios": ratios.of_samples,
            "range": ratios.against_range,
            "irreducibility": ratios.of_labelled_jets,
            "mixture": binned.mixture,
            "treatments": binned.treatments,
            "modification": binned.modification,
            "fractions against pT": binned.fractions_against_pt,
            "spectra": binned.spectra,
            "R_AA": binned.raa,
            "routes": binned.routes,
            "matching": matching.control,
            "levels": corrections.levels,
            "response": corrections.matrices,
            "efficiency": corrections.rates,
            **dict.fromkeys(CORRECTION_CHECKS, corrections.check),
        }
        return drawn(
            lambda page: functions.get(self.kind, binned.distribution)(page, *self.arguments),
            names,
            style,
            ax,
            label,
        )


def drawn(
    draw: Callable[[Page], None], names: Names, style: str | None, ax: Any, label: str | None
) -> Figure:
    """The figure that `draw` puts on a page. The caller's axes keep the caller's style."""
    from .page import Page
    from .styled_figure import StyledFigure

    check_style(style)
    if ax is not None and style:
        raise InputError("a style is that of a whole figure; set it yourself before you make the axes")
    with styled(style) if ax is None else nullcontext():
        draw(page := Page(names, ax, label))
        figure = page.close()
    if ax is None and isinstance(figure, StyledFigure):
        figure.style = style
    return figure


def planned_figures(results: Results, explained: Entry | None = None) -> list[PlannedFigure]:
    """Those that have something to show, the answers first. One result is `explained`; by default, the first."""
    explained = explained or next((one for one in headline_results(results) if isinstance(one, Result)), None)
    plans = [
        *_fractions(results),
        *_fits(results),
        *_curves(results, explained),
        *_matchings(results),
        *_corrections(results),
    ]
    names = unique_slugs(f"{plan.group * (plan.kind != 'fractions')} {plan.name}" for plan in plans)
    return [replace(plan, name=name) for plan, name in zip(plans, names, strict=True)]


def find_figure(
    results: Results, kind: str, entry: Entry | str | None, observable: str | None = None
) -> PlannedFigure:
    """The figure of this kind that shows `entry`, or else the first. A text stands for `results.find(text)`."""
    if not isinstance(results, Results):
        raise InputError("a figure takes all the Results first, and then the one to draw")
    entry = results.find(entry) if isinstance(entry, str) else entry
    if entry is not None and not hasattr(entry, "baseline") and kind in ("modification", "R_AA"):
        ratios = results.raa if kind == "R_AA" else results.modification
        entry = next((one for one in ratios if one.place == entry.place), entry)
    if entry is not None:
        # The caller's entry may be a changed copy, so it takes the place of the stored one.
        field = type(entry).__name__.lower() if hasattr(entry, "baseline") else "results"
        entries = {one.key: one for one in (*getattr(results, field), entry)}
        results = results.model_copy(update={field: tuple(entries.values())})
    for plan in planned_figures(results, entry):
        shows_entry = entry is None or any(one is entry for one in plan.entries)
        is_wanted = observable is None or observable.casefold() == (plan.observable or "").casefold()
        if plan.kind == kind and is_wanted and shows_entry:
            return plan
    what = f"{kind} of {observable}" if observable else kind
    why = f", since {entry.reason}" if entry and entry.status == "refused" else ""
    raise InputError(f"{entry.title} has no {what}{why}" if entry else f"the results hold no {what}")


def _fractions(results: Results) -> Iterator[PlannedFigure]:
    """One figure for all results or, with pT bins, one for each bin."""
    in_bins = any(
        len({one.pt for one in own}) > 1 for own in grouped(results.results, lambda one: one.system)
    )
    groups = grouped(results.results, lambda one: one.pt if in_bins else None)
    groups = [group for group in groups if any(one.fraction_a for one in group)]
    for group in groups:
        window = pt_window(pt) if (pt := group[0].pt) and len(groups) > 1 else ""
        yield PlannedFigure("fractions", window, f"fractions {window}", group, (group,))


def _fits(results: Results) -> Iterator[PlannedFigure]:
    for result in results.results:
        title, pair = results.axes[result.observable].title, sample_pair(result)
        truth = result.truth if isinstance(result, Result) else None
        for kind, exists, arguments in (
            ("ratios", pair, (pair, title)),
            ("range", result.scan, (result.scan, title)),
            (
                "irreducibility",
                truth and truth.quark and truth.gluon and truth.irreducibility,
                (truth, title),
            ),
            ("inputs", drawable_samples(result), (title,)),
            ("errors", isinstance(result, Result), ()),
        ):
            if exists:
                yield PlannedFigure(kind, full_name(result, results), kind, [result], (result, *arguments))


def _matchings(results: Results) -> Iterator[PlannedFigure]:
    for found in results.matching:
        entries = [
            one for one in results.results if (one.system, one.background) == (found.system, found.background)
        ]
        if entries and (found.pt or found.eta):
            plain = [one.model_copy(update={"smearing": 0}) for one in entries]
            yield PlannedFigure("matching", plain[0].title, "matching", entries, (plain, found))


def _corrections(results: Results) -> Iterator[PlannedFigure]:
    """All tests of what separates the topics, and the refolding of the substructure."""
    for result in [one for one in results.results if isinstance(one, Result)]:
        beside = {
            level: other
            for level, found in results.beside.items()
            for other in found.results
            if other.key == result.key and isinstance(other, Result)
        }
        if beside:
            arguments = result, beside, results.axes[result.observable].title
            yield PlannedFigure("levels", full_name(result, results), "levels", [result], arguments)
    for found in results.corrections:
        entries = [
            one for one in results.results if (one.system, one.background) == (found.system, found.background)
        ]
        title = results.axes[found.observable].title if found.observable in results.axes else found.observable
        for kind in (
            (*CORRECTION_CHECKS, "response", "efficiency") if found.separating else CORRECTION_CHECKS[:1]
        ):
            name = f"{kind} {'' if found.separating else 'substructure '}{found.observable}"
            shown = (entries, found, title, *[kind] * (kind in CORRECTION_CHECKS))
            yield PlannedFigure(kind, entries[0].title, name, entries, shown, found.observable)


def _curves(results: Results, explained: Entry | None) -> Iterator[PlannedFigure]:
    treatments: dict[tuple[str, str], list[CurveSet]] = {}
    for found in curve_sets(results):
        # An observable that has only samples and labelled jets is not worth a figure.
        if found.curves.keys() - {"a", "b", "quark_a", "quark_b", "gluon_a", "gluon_b"}:
            yield PlannedFigure(found.kind, found.group, found.name, found.entries, (found,), found.variable)
            if found.kind == "topics" and found.entries[0] is explained:
                yield PlannedFigure(
                    "mixture", found.group, "mixture", found.entries, (found,), found.variable
                )
            if found.kind == "substructure" and not found.y_title:
                untreated = found.entries[0].model_copy(update={"smearing": 0, "background": "none"})
                treatments.setdefault((full_name(untreated, results), found.variable), []).append(found)
    for (name, variable), sets in treatments.items():
        entries = [found.entries[0] for found in sets]
        if len(entries) > 1 and any(entry.background != "none" for entry in entries):
            yield PlannedFigure("treatments", f"{name}: treatments", variable, entries, (sets,), variable)
