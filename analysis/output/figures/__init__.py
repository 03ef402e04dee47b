"""Figures of finished results. Each `plot_` function returns a matplotlib figure that shows in a notebook.

They take the `Results`, the entry to draw (by default the first that has such a figure), and a `style`:
None, "cms", "alice" or "atlas". Bars are statistical errors and bands are totals.
"""

from .distributions import plot_modification, plot_substructure, plot_topics, plot_treatments
from .drawing import draw_figures
from .inputs import plot_inputs
from .ratios import plot_irreducibility, plot_ratios
from .spectra import plot_fractions_against_pt, plot_raa, plot_spectra
from .styles import STYLES
from .summary import plot_errors, plot_fractions

__all__ = [
    "STYLES",
    "draw_figures",
    "plot_errors",
    "plot_fractions",
    "plot_fractions_against_pt",
    "plot_inputs",
    "plot_irreducibility",
    "plot_modification",
    "plot_raa",
    "plot_ratios",
    "plot_spectra",
    "plot_substructure",
    "plot_topics",
    "plot_treatments",
]
