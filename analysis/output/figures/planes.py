"""Observables with two axes: a panel for each topic, on one scale of colours."""

import numpy as np
from matplotlib import ticker
from matplotlib.colors import LogNorm, Normalize

from ..curves import CurveSet
from .marks import CURVES, is_logarithmic
from .page import Page
from .ranges import x_axis
from .text import axis_label

TOPICS = ("quark_like", "gluon_like")
# A ratio is left blank where its error is a larger share of it, or of 1.
NOISIEST = 0.3


def densities(page: Page, found: CurveSet) -> None:
    cells = {
        key: np.where(one.errors > 0, one.values, np.nan) for key in TOPICS if (one := found.curves.get(key))
    }
    ends = np.nan_to_num(list(cells.values()))
    # Noise takes nearly empty cells just below zero, which need not set the scale.
    low = ends.min() if ends.min() < -0.1 * ends.max() else 0
    _draw(page, found, cells, Normalize(low, ends.max()), "viridis", None)


def ratios(page: Page, found: CurveSet) -> None:
    cells = {
        key: np.where(one.errors < NOISIEST * np.fmax(one.values, 1), one.values.clip(1e-3), np.nan)
        for key in TOPICS
        if (one := found.curves.get(key))
    }
    reach = np.clip(np.exp(np.nanmax(np.abs(np.log(list(cells.values()))), initial=0)), 1.5, 4)
    note = f"Cells with an error above {NOISIEST:.0%} are grey"
    _draw(page, found, cells, LogNorm(1 / reach, reach), "RdBu_r", note)


def _draw(
    page: Page, found: CurveSet, cells: dict[str, np.ndarray], norm: Normalize, colours: str, note: str | None
) -> None:
    panels = page.open(found.entries, [2.5], columns=2, remark=note)
    for axes, (key, values) in zip(panels, cells.items(), strict=False):
        x, y = found.curves[key].all_edges
        axes.pcolormesh(x, y, values.T, norm=norm, cmap=colours, edgecolors="face", linewidth=0.1)
        axes.set(title=CURVES[key][0]["label"], ylabel=axis_label(found.y_title or ""), facecolor="0.82")
        if is_logarithmic(y):
            axes.set_yscale("log")
        x_axis(axes, found.titles[0], x, x)
    is_log = isinstance(norm, LogNorm)
    bar = page.colour_bar(
        label=axis_label(found.titles[1]), aspect=25, pad=0.02, extend="both" if is_log else "neither"
    )
    if is_log:
        bar.set_ticks(ticker.LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
        bar.ax.yaxis.set_major_formatter("{x:g}")
        bar.minorticks_off()
