"""The statistics: κ, topics, fractions and substructure."""

from .demixed import Demixed
from .demixing import Topics, find_topics
from .formulas import fractions, unfold
from .histogram import Histogram
from .kappa import EstimatorSettings, InseparableError, estimate_kappas, irreducibility
from .mixture import Mixture
from .quantity import Quantity
from .records import Binned, Closure, Unfolded
from .sample import PerJet, Sample
from .uncertain import Uncertain, propagate

__all__ = [
    "Binned",
    "Closure",
    "Demixed",
    "EstimatorSettings",
    "Histogram",
    "InseparableError",
    "Mixture",
    "PerJet",
    "Quantity",
    "Sample",
    "Topics",
    "Uncertain",
    "Unfolded",
    "estimate_kappas",
    "find_topics",
    "fractions",
    "irreducibility",
    "propagate",
    "unfold",
]
