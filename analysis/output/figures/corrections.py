"""The tests of a correction for the detector, with the quark-rich sample on the left."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import LogNorm

from jettopics.topics import Binned
from jettopics.topics.correction import CorrectionTests

from ...results.records import Correction, Entry, Result
from ...results.wording import correction_method
from ..curves import DENSITY
from .marks import CURVES, DATA, GUIDE, ORANGE, SAMPLES, A, B, points, steps
from .page import Page
from .ranges import extent, x_axis, y_axis, y_limits

# Each test's title, and what it finds and expects.
CHECKS = {
    "refolding": ("Refolding", "Corrected and folded again", "As measured"),
    "split": ("Closure on split simulation", "One half, corrected by the other", "Its truth"),
    "reweighted": ("Closure with a reweighted truth", "Reweighted simulation, corrected", "Its truth"),
}
# The bins that are shown hold all but this share of the jets at either end.
TAIL = 5e-4


def _sides(found: Correction) -> dict[str, CorrectionTests]:
    return {A: found.a, B: found.b}


def _filled(*curves: Binned) -> np.ndarray:
    """The span of the bins that hold the jets of these curves."""
    shares = np.cumsum(sum(np.abs(curve.values) for curve in curves) * np.diff(curves[0].edges))
    return extent(
        curves[0].edges, (shares > TAIL * shares[-1]) & (np.append(0, shares[:-1]) < (1 - TAIL) * shares[-1])
    )


def check(page: Page, entries: Sequence[Entry], found: Correction, title: str, test: str) -> None:
    name, result, target = CHECKS[test]
    panels = page.open(entries, [1.7, 1], columns=2, note=f"{name}; {correction_method(found)}")
    span = _filled(*(getattr(tests, test).expected for tests in _sides(found).values()))
    for column, (side, tests) in enumerate(_sides(found).items()):
        (top, bottom), own = panels[column::2], getattr(tests, test)
        # The reweighted truth does not fluctuate, so its distance is a bias.
        chi2 = f"χ² = {own.chi2:.0f} for {own.dof} dof, " * (test != "reweighted")
        steps(top, own.expected, {"color": ORANGE["color"], "label": target}, bars_at=None)
        points(top, own.found, DATA | {"label": result}, share=0)
        top.set_title(
            page.text(f"{side}: " + f"{chi2}mean off by {own.shift:+.1%}".replace("-", "−")), loc="left"
        )
        divisor = np.where(own.expected.values > 0, own.expected.values, np.nan)
        points(
            bottom,
            Binned(own.found.edges, own.found.values / divisor, *[own.found.stat / divisor] * 2),
            DATA,
            share=0,
        )
        y_axis(top, DENSITY, [own.found, own.expected])
        bottom.axhline(1, **GUIDE)
        y_limits(bottom, "Ratio", 0.5, 1.5)
        x_axis(top, "", span, own.found.edges)
        x_axis(bottom, title, span, own.found.edges)


def matrices(page: Page, entries: Sequence[Entry], found: Correction, title: str) -> None:
    panels = page.open(
        entries, [2.2, 2.2], columns=2, note="Response: the share of true jets in each measured bin"
    )
    true = _filled(found.a.split.expected, found.b.split.expected)
    measured = _filled(found.a.refolding.expected, found.b.refolding.expected)
    for column, (side, tests) in enumerate(_sides(found).items()):
        top, bottom = panels[column:4:2]
        for axes, x, y, shares in (
            (top, tests.split.expected.edges, tests.refolding.expected.edges, tests.matrix),
            (bottom, tests.true_pt, tests.measured_pt, tests.pt_matrix),
        ):
            axes.pcolormesh(
                x, y, np.where(shares > 0, shares, np.nan), norm=LogNorm(1e-3, 1), rasterized=True
            )
        top.set_title(page.text(side), loc="left")
        x_axis(top, f"{title}, true", true)
        top.set(ylabel="Measured", ylim=measured)
        bottom.set(xlabel=r"Jet $p_\mathrm{T}$ [GeV], true", ylabel="Measured")
    page.colour_bar(aspect=40)


def rates(page: Page, entries: Sequence[Entry], found: Correction, title: str) -> None:
    panels = page.open(
        entries,
        columns=2,
        note="Efficiency: true jets that are measured in the pT range used. Fakes: measured jets with no true one",
    )
    for axes, field, label, level in zip(
        panels,
        ("efficiency", "fake_rate"),
        ("Efficiency", "Fake rate"),
        ("true", "measured"),
        strict=True,
    ):
        curves = [getattr(tests, field) for tests in _sides(found).values()]
        for curve, side, symbol, shift in zip(curves, (A, B), SAMPLES.values(), (-0.15, 0.15), strict=True):
            points(axes, curve, symbol | {"label": side}, shift=shift, share=0)
        x_axis(
            axes,
            f"{title}, {level}",
            extent(curves[0].edges, np.isfinite([one.values for one in curves]).any(axis=0)),
        )
        y_axis(axes, label, curves, [0.1] * (field == "fake_rate"), guide=float(field == "efficiency"))


def levels(page: Page, result: Result, beside: dict[str, Result], title: str) -> None:
    """The corrected topics, with those of the same analysis at other levels."""
    panels, shown = page.open([result]), []
    for name in ("quark_like", "gluon_like"):
        symbol, curve = CURVES[name][0], getattr(result.topics, name)
        points(panels[0], curve, symbol)
        shown.append(curve)
        for (level, other), line in zip(beside.items(), (":", "-"), strict=False):
            shown.append(getattr(other.topics, name))
            label = f"{symbol['label'].split()[0]}, {level}"
            steps(
                panels[0],
                shown[-1],
                {"color": symbol["color"], "linestyle": line, "label": label},
                bars_at=None,
            )
    x_axis(panels[0], title, [_filled(one.topics.a, one.topics.b) for one in (result, *beside.values())])
    y_axis(panels[0], DENSITY, shown)
