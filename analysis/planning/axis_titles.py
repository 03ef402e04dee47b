"""The labels of a study's observables."""

import re
from collections.abc import Mapping

from jettopics.reconstruction.observables import CHARGED_MULTIPLICITY

from ..results.records import Axis
from ..study.model import AnalysisSettings, Study
from .descriptions import first_table
from .files import Inputs
from .jet_sources import JetSource
from .records import SystemPlan

_CHARGED = re.compile(r"charged|track|trk|n\W*(mathrm|rm|text)?[\W_]*ch\b", re.IGNORECASE)
_MORE_THAN_CHARGED = re.compile(r"[+]| - |neutral|tower|plus|uncharged", re.IGNORECASE)


def _counts_charged(name: str) -> bool:
    """Whether a branch or an axis title speaks of charged particles alone."""
    return bool(_CHARGED.search(name[:200]) and not _MORE_THAN_CHARGED.search(name))


def axes(study: Study, systems: Mapping[str, SystemPlan], inputs: Inputs) -> dict[str, Axis]:
    """Each observable's labels. Other people's multiplicities are called only what is known of them."""
    found = {name: axis for system in systems.values() for name, axis in system.observables.axes().items()}
    key, system = next(iter(systems.items()))
    if jets := system.simulation.get("response_a") or system.jet_samples.get("a"):
        if not isinstance(jets.source, JetSource) or jets.source.info or not jets.source.counted:
            return found
        counted = jets.source.counted
    else:
        counted = table.axis if (table := first_table(study, key, inputs)) else ""
        if (
            "charged_multiplicity" in found
            and study.analysis.charged_pt_min == AnalysisSettings().charged_pt_min
        ):
            found["charged_multiplicity"] = Axis(
                title=CHARGED_MULTIPLICITY, words=CHARGED_MULTIPLICITY.lower()
            )
    if "multiplicity" in found:
        is_charged = _counts_charged(counted) or study.cuts.get("constituents") == "charged"
        title = CHARGED_MULTIPLICITY if is_charged else "Multiplicity"
        found["multiplicity"] = Axis(title=title, words=title.lower())
    return found
