"""The control figure of the matching: both samples' pT and η, before and after the weights."""

from collections.abc import Sequence

from ...results.records import Entry, MatchedSpectra
from ..curves import DENSITY, PT_TITLE
from .marks import SAMPLES, A, B, points, steps
from .page import Page
from .ranges import x_axis, y_axis

BEFORE = SAMPLES["a"] | {"markerfacecolor": "white", "label": f"{A}, as it is"}
AFTER = SAMPLES["a"] | {"label": f"{A}, weighted"}
OTHER = {"color": SAMPLES["b"]["color"], "label": B}


def control(page: Page, entries: Sequence[Entry], found: MatchedSpectra) -> None:
    weight = found.weight
    note = f"Weight: boson pT to the power {-weight.power:.2f} ± {weight.power_error:.2f}"
    note += f", times exp({weight.eta_slope:.2f} η²)" * bool(weight.eta_slope)
    note = f"{note.replace('-', '−')}, chosen in {page.names.system(found.chosen_in).name}"
    shown = [
        (title, curves) for title, curves in ((PT_TITLE, found.pt), (r"Jet $|\eta|$", found.eta)) if curves
    ]
    panels = page.open(entries, [1.7, 1.3], columns=len(shown), note=note)
    for column, (title, curves) in enumerate(shown):
        top, bottom = panels[column :: len(shown)]
        steps(top, curves.other, OTHER, bars_at=0)
        for axes, before, after in (
            (top, curves.before, curves.after),
            (bottom, curves.quark_rich_before, curves.quark_rich_after),
        ):
            points(axes, before, BEFORE, shift=-0.15, share=0)
            points(axes, after, AFTER, shift=0.15, share=0)
            x_axis(axes, title * (axes is bottom), before.edges)
        y_axis(top, DENSITY, [curves.before, curves.after, curves.other], log=curves is found.pt)
        y_axis(
            bottom, "Ratio at low multiplicity", [curves.quark_rich_before, curves.quark_rich_after], guide=1
        )
