"""Studies: from settings or samples to results, figures and the report."""

from .generating import generate_sample
from .histograms import read_histogram
from .output.publishing import redraw
from .results import Result, Results, load_results
from .running import analyze, run_study
from .study.loading import load_study
from .study.model import Study
from .study.template import study_template

__all__ = [
    "Result",
    "Results",
    "Study",
    "analyze",
    "generate_sample",
    "load_results",
    "load_study",
    "read_histogram",
    "redraw",
    "run_study",
    "study_template",
]
