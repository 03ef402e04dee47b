"""Results against jet pT: fractions, spectra and R_AA."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from jettopics.topics import Binned

from ...results import Raa, Refusal, Result, Results
from ..curves import PT_TITLE, RAA_TITLE, SPECTRUM_TITLE, along_pt
from ..grouping import fraction_series, raa_series, spectrum_series
from .choosing import chosen_group
from .layout import new_figure
from .marks import points, steps
from .ranges import x_axis, y_axis, y_limits
from .symbols import DATA, GLUON_LIKE, GLUONS, GUIDE, HOLLOW, QUARK_LIKE, QUARKS, SAMPLES
from .text import origin

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALL_JETS = HOLLOW | {"color": "black", "marker": "D", "label": "All jets"}


def plot_fractions_against_pt(
    results: Results, result: Result | None = None, *, style: str | None = None
) -> Figure:
    """The quark-like fractions of both samples in all pT bins of `result`'s system, beside the labels."""
    series = chosen_group(result, fraction_series(results), "fractions in several pT bins")
    with new_figure(style, series[0].title, origin(*series)) as figure:
        (axes,) = figure.axes
        for (role, symbol), shift in zip(SAMPLES.items(), (-0.1, 0.1), strict=True):
            found, labelled = (along_pt(series, f"{source}fraction_{role}") for source in ("", "truth."))
            points(axes, found, symbol | {"label": f"Topics, sample {role.upper()}"}, shift=shift)
            steps(axes, labelled, {"color": symbol["color"], "label": f"Labels, sample {role.upper()}"}, 0)
        x_axis(axes, PT_TITLE, found.edges)
        y_limits(axes, "Quark fraction", 0, 1.03)
    return figure


def plot_spectra(
    results: Results, result: Result | Refusal | None = None, *, style: str | None = None
) -> Figure:
    """The spectra of all jets and of each topic in `result`'s system, beside those of labelled jets."""
    series = chosen_group(result, spectrum_series(results), "spectra")
    roles = [role for role in "ab" if any(role in one.spectra for one in series)]
    with new_figure(style, series[0].title, origin(*series), heights=[2.3], columns=len(roles)) as figure:
        for axes, role in zip(figure.axes, roles, strict=True):
            curves = [
                along_pt(series, f"spectra.{role}.{kind}") for kind in ("all", "quark_like", "gluon_like")
            ]
            for curve, symbol, shift in zip(
                curves, (ALL_JETS, QUARK_LIKE, GLUON_LIKE), (0, -0.1, 0.1), strict=True
            ):
                points(axes, curve, symbol, shift=shift)
            whole, quarks = curves[0], along_pt(series, f"truth.fraction_{role}").values
            for share, symbol in ((quarks, QUARKS), (1 - quarks, GLUONS)):
                curves.append(
                    Binned(whole.edges, share * whole.values, share * whole.stat, share * whole.stat)
                )
                steps(axes, curves[-1], symbol)
            axes.set_title(f"Sample {role.upper()}")
            x_axis(axes, PT_TITLE, whole.edges)
            y_axis(axes, SPECTRUM_TITLE, curves, log=True)
    return figure


def plot_raa(results: Results, raa: Raa | None = None, *, style: str | None = None) -> Figure:
    """R_AA of all jets and of each topic in all pT bins, and the gluons' over the quarks', beside the labels."""
    series = chosen_group(raa, raa_series(results), "R_AA")
    heights = [1.7, 1.0] if any(one.topics or one.truth for one in series) else [2.15]
    title, curve = f"{series[0].title} over {series[0].baseline}, sample B", partial(along_pt, series)
    with new_figure(style, title, origin(*series), heights=heights) as figure:
        upper, *lower = figure.axes
        drawn = [curve("all")]
        for kind, topic, labelled, shift in (
            ("quark", QUARK_LIKE, QUARKS, -0.15),
            ("gluon", GLUON_LIKE, GLUONS, 0.15),
        ):
            drawn += [curve(f"topics.{kind}"), curve(f"truth.{kind}")]
            points(upper, drawn[-2], topic, shift=shift)
            steps(upper, drawn[-1], labelled, 2 * shift)
        points(upper, drawn[0], ALL_JETS, share=0.15)
        y_axis(upper, RAA_TITLE, drawn, [0, 1])
        for axes in lower:
            points(axes, curve("topics.ratio"), DATA | {"label": "Ratio of topics"}, shift=0.1)
            steps(axes, curve("truth.ratio"), {"color": "black", "label": "Ratio by label"}, 0)
            y_axis(axes, "Gluon / quark", [curve("topics.ratio"), curve("truth.ratio")], [0, 1])
        for axes in figure.axes:
            axes.axhline(1, **GUIDE)
        x_axis(axes, PT_TITLE, drawn[0].edges)
    return figure
