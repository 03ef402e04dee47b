"""Studies: from settings or samples to results, figures and the report, in six steps."""

from jettopics.reconstruction.errors import InputError

from .comparison.step import compare
from .filling.step import fill
from .filling.sums import Sums
from .fitting.records import Fit
from .fitting.step import fit
from .histograms import read_histogram
from .output.publishing import redraw, write
from .overlaying import overlay
from .planning.records import Plan
from .planning.step import plan
from .production.single import generate_sample
from .production.step import produce
from .results.records import Refusal, Result, Results, load_results
from .running import analyze, run_study
from .study.loading import load_study
from .study.model import Study
from .study.template import study_template

__all__ = [
    "Fit",
    "InputError",
    "Plan",
    "Refusal",
    "Result",
    "Results",
    "Study",
    "Sums",
    "analyze",
    "compare",
    "fill",
    "fit",
    "generate_sample",
    "load_results",
    "load_study",
    "overlay",
    "plan",
    "produce",
    "read_histogram",
    "redraw",
    "run_study",
    "study_template",
    "write",
]
