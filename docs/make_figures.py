"""Draws the manual's figures of results: python docs/make_figures.py DIR.

DIR holds the output folders of the presets, each under its name. Those that are missing are passed over.
"""

import sys
from pathlib import Path

from jettopics.analysis import load_results
from jettopics.analysis.output.figures.catalogue import planned_figures
from jettopics.analysis.results.names import Names

# By preset: each figure's name in the manual, and in the preset's folder.
FIGURES = {
    "spectra": {
        "pp_mixture": "pp_100_125_gev_mixture",
        "pp_ratios": "pp_100_125_gev_ratios",
        "pbpb_over_pp_raa": "pbpb_over_pp_raa",
        "pbpb_fractions": "pbpb_fractions_against_pt",
        "pbpb_routes": "pbpb_routes",
        **{f"pbpb_over_pp_{name}": f"pbpb_125_160_gev_over_pp_{name}" for name in ("shape", "eec", "lund")},
    },
    "paper": {"paper_pp_ratios": "pp_ratios", "paper_pp_topics": "pp_topics"},
    "embedded": {
        "pbpb_treatments": "pbpb_multiplicity_treatments_shape",
        "pbpb_embedded_over_pp_shape": "pbpb_embedded_multiplicity_over_pp_shape",
    },
    "detector": {"pp_levels": "pp_levels", "pbpb_refolding": "pbpb_refolding_multiplicity"},
}

if __name__ == "__main__":
    for preset, wanted in FIGURES.items():
        if (folder := Path(sys.argv[1]) / preset / "results.json").exists():
            results = load_results(folder)
            plans = {plan.name: plan for plan in planned_figures(results)}
            for name, own in wanted.items():
                plans[own].draw(Names(results)).savefig(
                    Path(__file__).with_name("figures") / f"{name}.png", dpi=170
                )
