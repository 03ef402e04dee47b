"""The statistics: κ, topics, fractions and substructure."""

from .demixing import find_topics
from .formulas import fractions, unfold
from .histogram import Histogram
from .kappa import EstimatorSettings, InseparableError, estimate_kappas, irreducibility
from .quantity import Quantity
from .records import Binned, Closure, Topics, Unfolded
from .sample import PerJet, Sample

__all__ = [
    "Binned",
    "Closure",
    "EstimatorSettings",
    "Histogram",
    "InseparableError",
    "PerJet",
    "Quantity",
    "Sample",
    "Topics",
    "Unfolded",
    "estimate_kappas",
    "find_topics",
    "fractions",
    "irreducibility",
    "unfold",
]
