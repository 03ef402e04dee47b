"""Other people's histograms: from ROOT files, HEPData tables, YODA and CSV files and Python objects."""

from jettopics.analysis.histograms.alignment import align
from jettopics.analysis.histograms.objects import as_histogram
from jettopics.analysis.histograms.sources import (
    read_covariance,
    read_histogram,
    read_with_labels,
    split_source,
)

__all__ = [
    "align",
    "as_histogram",
    "read_covariance",
    "read_histogram",
    "read_with_labels",
    "split_source",
]
