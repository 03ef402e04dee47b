"""Figures of finished results. Each `plot_` function returns a matplotlib figure that shows in a notebook.

They take the `Results`, the entry or system to draw (by default the first that has such a figure), and:

    ax: Your own axes to draw on, or one for each panel. Panels beyond them are left out.
    style: "cms", "alice" or "atlas" for that experiment's fonts and axes.
    label: An experiment's label, such as "CMS Preliminary".

Bars are statistical errors and bands are totals.
"""

from typing import TYPE_CHECKING, Any

from ...results.names import Names
from ...results.records import Entry, Results
from .catalogue import find_figure
from .drawing import draw_figures as draw_figures
from .styles import STYLES as STYLES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_fractions(
    results: Results,
    result: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """The quark-like fractions of all systems and treatments against the labels, in the pT bin of `result`."""
    return find_figure(results, "fractions", result).draw(Names(results), style, ax, label)


def plot_mixture(
    results: Results,
    result: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """What a topic is: each sample as the sum of its shares of the two topics."""
    return find_figure(results, "mixture", result).draw(Names(results), style, ax, label)


def plot_inputs(
    results: Results,
    result: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """The samples at unit area, with the fit that sets the result, the paper's fit, and their pulls."""
    return find_figure(results, "inputs", result).draw(Names(results), style, ax, label)


def plot_ratios(
    results: Results,
    result: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """Both ratios of the samples, with each estimator's curves, anchor and κ. An arrow marks an upper limit."""
    return find_figure(results, "ratios", result).draw(Names(results), style, ax, label)


def plot_range(
    results: Results,
    result: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """Each κ against the end of the range in which it is read. A plateau is flat, and stray jets make a step."""
    return find_figure(results, "range", result).draw(Names(results), style, ax, label)


def plot_irreducibility(
    results: Results,
    result: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """The ratios of A's labelled quark and gluon jets. DEMIX assumes that their minima, κ_qg and κ_gq, are 0."""
    return find_figure(results, "irreducibility", result).draw(Names(results), style, ax, label)


def plot_errors(
    results: Results,
    result: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """The errors of both κ and both fractions, by source. The parts add in quadrature."""
    return find_figure(results, "errors", result).draw(Names(results), style, ax, label)


def plot_topics(
    results: Results,
    result: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """The separating observable in both topics, against the labelled quarks and gluons of A and of B."""
    return find_figure(results, "topics", result).draw(Names(results), style, ax, label)


def plot_substructure(
    results: Results,
    observable: str,
    result: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """A demixed observable, such as "mass", in both topics and in labelled jets."""
    return find_figure(results, "substructure", result, observable).draw(Names(results), style, ax, label)


def plot_modification(
    results: Results,
    observable: str,
    modification: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """An observable of both topics over that of the baseline, beside the same ratios of labelled jets."""
    return find_figure(results, "modification", modification, observable).draw(
        Names(results), style, ax, label
    )


def plot_treatments(
    results: Results,
    observable: str,
    result: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """A demixed observable of one system: unsmeared, smeared and embedded side by side."""
    return find_figure(results, "treatments", result, observable).draw(Names(results), style, ax, label)


def plot_fractions_against_pt(
    results: Results,
    result: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """The quark-like fractions of both samples in all pT bins of `result`'s system, beside the labels."""
    return find_figure(results, "fractions against pT", result).draw(Names(results), style, ax, label)


def plot_spectra(
    results: Results,
    result: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """The spectra of all jets and of each topic in `result`'s system, beside those of labelled jets."""
    return find_figure(results, "spectra", result).draw(Names(results), style, ax, label)


def plot_raa(
    results: Results,
    raa: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """R_AA of all jets and of each topic in all pT bins, and the gluons' over the quarks', beside the labels."""
    return find_figure(results, "R_AA", raa).draw(Names(results), style, ax, label)


def plot_routes(
    results: Results,
    result: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """Gluon over quark R_AA of a linked system: from its yields, from its quark anchor, and from both."""
    return find_figure(results, "routes", result).draw(Names(results), style, ax, label)


def plot_matching(
    results: Results,
    result: Entry | str | None = None,
    *,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """The jet pT and η of both samples of `result`'s system, before and after the weights that match them."""
    return find_figure(results, "matching", result).draw(Names(results), style, ax, label)


def plot_correction(
    results: Results,
    kind: str = "levels",
    result: Entry | str | None = None,
    *,
    observable: str | None = None,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
) -> Figure:
    """Of a corrected system: "levels", "refolding", "split", "reweighted", "response" or "efficiency"."""
    return find_figure(results, kind, result, observable).draw(Names(results), style, ax, label)
