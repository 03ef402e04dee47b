"""Results against jet pT: fractions, spectra and R_AA."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from jettopics.topics import Binned

from ...results import Entry, Raa, Result, Results
from ..grouping import along_pt, pt_series
from ..tables import PT_TITLE, RAA_TITLE, SPECTRUM_TITLE
from . import looks
from .choosing import chosen_group
from .looks import Look
from .sheet import sheet
from .text import origin

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUARKS, GLUONS = (looks.LABELLED[key][1] for key in ("quark_a", "gluon_a"))
ALL_JETS = Look(looks.BLACK, "D", hollow=True)


def fraction_series(results: Results) -> list[list[Result]]:
    found = pt_series(results.results)
    return [series for series in found if len(series) > 1 and any(one.fraction_a for one in series)]


def spectrum_series(results: Results) -> list[list[Result]]:
    return [series for series in pt_series(results.results) if any(one.spectra for one in series)]


def raa_series(results: Results) -> list[list[Raa]]:
    return [series for series in pt_series(results.raa) if any(one.all for one in series)]


def _subtitle(series: Sequence[Entry]) -> str:
    return origin(*series) + "; empty bins were refused" * any(one.status == "refused" for one in series)


def plot_fractions_against_pt(
    results: Results, result: Result | None = None, *, style: str | None = None
) -> Figure:
    """The quark-like fractions of both samples in all pT bins of `result`'s system, beside the labels."""
    series = chosen_group(result, fraction_series(results), "fractions in several pT bins")
    with sheet(style, series[0].title, "", _subtitle(series)) as page:
        (panel,) = page.panels
        for role, look, shift in (("a", looks.SAMPLE_A, -0.1), ("b", looks.SAMPLE_B, 0.1)):
            found = along_pt(series, f"fraction_{role}")
            panel.points(found, look, f"Topics, sample {role.upper()}", shift=shift)
            labelled = along_pt(series, f"truth.fraction_{role}")
            panel.steps(labelled, look, f"Labels, sample {role.upper()}", bars=True)
        panel.x_axis(PT_TITLE, *found.edges[[0, -1]])
        panel.y_axis("Quark fraction", (0, 1.03))
    return page.figure


def plot_spectra(results: Results, result: Result | None = None, *, style: str | None = None) -> Figure:
    """The spectra of all jets and of each topic in `result`'s system, beside those of labelled jets."""
    series = chosen_group(result, spectrum_series(results), "spectra")
    roles = [role for role in "ab" if any(role in one.spectra for one in series)]
    with sheet(style, series[0].title, "", _subtitle(series), columns=len(roles)) as page:
        for panel, role in zip(page.panels, roles, strict=True):
            whole = along_pt(series, f"spectra.{role}.all")
            share = along_pt(series, f"truth.fraction_{role}").values
            panel.points(whole, ALL_JETS, "All jets")
            panel.points(
                along_pt(series, f"spectra.{role}.quark_like"),
                looks.QUARK_LIKE,
                "Quark-like topic",
                shift=-0.1,
            )
            panel.points(
                along_pt(series, f"spectra.{role}.gluon_like"),
                looks.GLUON_LIKE,
                "Gluon-like topic",
                shift=0.1,
            )
            panel.steps(_scaled(whole, share), QUARKS, "Quarks by label")
            panel.steps(_scaled(whole, 1 - share), GLUONS, "Gluons by label")
            panel.note(f"Sample {role.upper()}", 0.96)
            panel.x_axis(PT_TITLE, *whole.edges[[0, -1]])
            panel.y_axis(SPECTRUM_TITLE, log=True, headroom=0.1)
    return page.figure


def _scaled(curve: Binned, factor: np.ndarray) -> Binned:
    return replace(curve, values=factor * curve.values, stat=factor * curve.stat)


def plot_raa(results: Results, raa: Raa | None = None, *, style: str | None = None) -> Figure:
    """R_AA of all jets and of each topic in all pT bins, and the gluons' over the quarks', beside the labels."""
    series = chosen_group(raa, raa_series(results), "R_AA")
    heights = [1.7, 1.0] if any(one.topics or one.truth for one in series) else [2.15]
    title = f"{series[0].title} over {series[0].baseline}"
    with sheet(style, title, "", f"Sample B. {_subtitle(series)}", heights) as page:
        upper, *lower = page.panels
        whole = along_pt(series, "all")
        upper.points(along_pt(series, "topics.quark"), looks.QUARK_LIKE, "Quark-like topic", shift=-0.15)
        upper.points(along_pt(series, "topics.gluon"), looks.GLUON_LIKE, "Gluon-like topic", shift=0.15)
        upper.points(whole, ALL_JETS, "All jets", share=0.15)
        for panel in lower:
            panel.points(along_pt(series, "topics.ratio"), looks.DATA, "Ratio of topics", shift=0.1)
        upper.steps(along_pt(series, "truth.quark"), QUARKS, "Quarks by label", bars=True, shift=-0.3)
        upper.steps(along_pt(series, "truth.gluon"), GLUONS, "Gluons by label", bars=True, shift=0.3)
        for panel in lower:
            panel.steps(along_pt(series, "truth.ratio"), looks.DATA, "Ratio by label", bars=True)
        for panel, label in zip(page.panels, (RAA_TITLE, "Gluon / quark"), strict=False):
            panel.guide(1)
            panel.follow(0)
            panel.x_axis(PT_TITLE if panel is page.panels[-1] else None, *whole.edges[[0, -1]])
            panel.y_axis(label)
    return page.figure
