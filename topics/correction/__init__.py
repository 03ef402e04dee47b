"""Correcting samples for the detector, in jet pT and an observable together."""

from .bayes import iterative_bayes
from .problem import response_covariance
from .records import (
    CorrectionTests,
    Method,
    ObservableResponse,
    ProfileResponse,
    Response,
    UncorrectableError,
)
from .samples import Measurement, correct

__all__ = [
    "CorrectionTests",
    "Measurement",
    "Method",
    "ObservableResponse",
    "ProfileResponse",
    "Response",
    "UncorrectableError",
    "correct",
    "iterative_bayes",
    "response_covariance",
]
