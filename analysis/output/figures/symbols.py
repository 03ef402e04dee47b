"""How each thing is drawn in every figure, as matplotlib's keywords. The colours are Okabe and Ito's."""

from __future__ import annotations

from typing import Any

Symbol = dict[str, Any]

QUARK_LIKE: Symbol = {"color": "#0072b2", "marker": "o", "label": "Quark-like topic"}
GLUON_LIKE: Symbol = {"color": "#d55e00", "marker": "s", "label": "Gluon-like topic"}
QUARKS: Symbol = {"color": "#003a5c", "label": "Quarks by label"}
GLUONS: Symbol = {"color": "#7a3000", "label": "Gluons by label"}
SAMPLES: dict[str, Symbol] = {
    "a": {"color": "#009e73", "marker": "^"},
    "b": {"color": "#b5548d", "marker": "v"},
}
DATA: Symbol = {"color": "black", "marker": "o"}
ORANGE: Symbol = {"color": "#e69f00", "marker": "s"}
SKY: Symbol = {"color": "#56b4e9", "marker": "D"}
HOLLOW: Symbol = {"markerfacecolor": "white"}
BAND: Symbol = {"alpha": 0.22, "linewidth": 0}
GUIDE: Symbol = {"color": "#777777", "linestyle": ":", "zorder": 0.5}
# For things without a colour of their own: treatments and estimators.
SERIES = (DATA, ORANGE, SKY, *SAMPLES.values())
