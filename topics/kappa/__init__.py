"""The reducibility factors κ_AB and κ_BA of two histograms, with errors and health checks."""

from jettopics.topics.kappa.estimate import estimate_kappas, irreducibility
from jettopics.topics.kappa.records import (
    Anchor,
    FitQuality,
    InseparableError,
    KappaEstimate,
    KappaResult,
    Mode,
    RangeScan,
)
from jettopics.topics.kappa.settings import EstimatorName, EstimatorSettings

__all__ = [
    "Anchor",
    "EstimatorName",
    "EstimatorSettings",
    "FitQuality",
    "InseparableError",
    "KappaEstimate",
    "KappaResult",
    "Mode",
    "RangeScan",
    "estimate_kappas",
    "irreducibility",
]
