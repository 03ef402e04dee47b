"""How each thing looks, in every figure. The colours are Okabe and Ito's; markers and dashes repeat them."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import cycle
from typing import get_args

from jettopics.topics.kappa import EstimatorName

BLUE, VERMILION, GREEN, PURPLE = "#0072b2", "#d55e00", "#009e73", "#b5548d"
ORANGE, SKY, BLACK, GREY = "#e69f00", "#56b4e9", "#000000", "#777777"


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str = "o"
    dashes: str = "-"
    hollow: bool = False


QUARK_LIKE, GLUON_LIKE = Look(BLUE, "o"), Look(VERMILION, "s")
SAMPLE_A, SAMPLE_B, THIRD = Look(GREEN, "^"), Look(PURPLE, "v"), Look(ORANGE, "D")
DATA, GUIDE = Look(BLACK), Look(GREY, dashes=":")
LABELLED = {
    "quark_a": ("Quarks in A", Look("#003a5c")),
    "quark_b": ("Quarks in B", Look("#003a5c", dashes="--")),
    "gluon_a": ("Gluons in A", Look("#7a3000")),
    "gluon_b": ("Gluons in B", Look("#7a3000", dashes="--")),
}
# For things without a colour of their own, such as the treatments of a system.
SERIES = (Look(BLACK, "o"), Look(ORANGE, "s"), Look(SKY, "D"), Look(GREEN, "^"), Look(PURPLE, "v"))
ESTIMATORS = dict(zip(get_args(EstimatorName), cycle(SERIES[1:])))
