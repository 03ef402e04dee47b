"""The control figure of the matching: both samples' pT and η, before and after the weights."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from ...results.records import Entry, MatchedSpectra
from ..curves import DENSITY, PT_TITLE
from .layout import new_figure
from .marks import SAMPLES, points, steps
from .ranges import x_axis, y_axis

BEFORE = SAMPLES["a"] | {"markerfacecolor": "white", "label": "Boson + jet, as it is"}
AFTER = SAMPLES["a"] | {"label": "Boson + jet, weighted"}
OTHER = {"color": SAMPLES["b"]["color"], "label": "Dijets"}


def control(entries: Sequence[Entry], found: MatchedSpectra) -> Figure:
    weight = found.weight
    note = f"Weight: boson pT to the power {-weight.power:.2f} ± {weight.power_error:.2f}"
    note += f", times exp({weight.eta_slope:.2f} η²)" * bool(weight.eta_slope)
    note = f"{note.replace('-', '−')}, chosen in {found.chosen_in}"
    shown = [
        (title, curves) for title, curves in ((PT_TITLE, found.pt), (r"Jet $|\eta|$", found.eta)) if curves
    ]
    figure = new_figure(entries, [1.7, 1.3], columns=len(shown), note=note)
    for column, (title, curves) in enumerate(shown):
        top, bottom = figure.axes[column :: len(shown)]
        steps(top, curves.other, OTHER, bars_at=0)
        for axes, before, after in (
            (top, curves.before, curves.after),
            (bottom, curves.quark_rich_before, curves.quark_rich_after),
        ):
            points(axes, before, BEFORE, shift=-0.15, share=0)
            points(axes, after, AFTER, shift=0.15, share=0)
            x_axis(axes, title * (axes is bottom), before.edges)
        y_axis(top, DENSITY, [curves.before, curves.after, curves.other], log=curves is found.pt)
        y_axis(bottom, "Quark-rich ratio", [curves.quark_rich_before, curves.quark_rich_after], guide=1)
    return figure
