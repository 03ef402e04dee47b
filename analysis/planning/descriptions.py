"""What the systems are, as far as the study and its inputs tell."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from jettopics.reconstruction import NtupleInfo
from jettopics.reconstruction.runs import collision_energy
from jettopics.reconstruction.settings import NO_LIMIT

from ..histograms.table import FileBins
from ..results.names import PROCESS_NAMES, centrality_class, collision_of
from ..results.records import Description
from ..study.model import Study
from .files import Inputs
from .records import SystemPlan

MODELS = {"pyquen": "PYQUEN model", "hybrid": "hybrid model"}


def descriptions(study: Study, systems: Mapping[str, SystemPlan], inputs: Inputs) -> dict[str, Description]:
    """Of each nominal system. What the study states comes before what the inputs tell."""
    found = {}
    for key, system in systems.items():
        stated = study.about.model_dump(exclude_none=True) | study.systems[key].about.model_dump(
            exclude_none=True
        )
        known = _of_jets(system) if system.jet_samples else _of_histograms(study, key, inputs)
        if "radius" in study.cuts:
            known["radius"] = study.cuts["radius"]
        known |= stated
        # Counted histograms have the level "detector" for want of knowing better.
        is_known = system.jet_samples or study.systems[key].level or known.get("source") == "data"
        known["is_uncorrected"] = bool(is_known and system.level == "detector")
        known.setdefault("collision", collision_of(known.get("name") or key))
        name = known.get("name") or _name(key if "name" not in known else "", known)
        found[key] = Description(**known | {"name": name})
    uses = Counter(one.name for one in found.values())
    return {
        key: one if uses[one.name] == 1 else one.model_copy(update={"name": f"{one.name} ({key})"})
        for key, one in found.items()
    }


def _name(key: str, known: Mapping[str, Any]) -> str:
    """Such as "PbPb 0–10%", with those words of the key that say more.

    >>> central = {"collision": "PbPb", "centrality": (0, 10)}
    >>> _name("pbpb_0_10", central), _name("pbpb_cool", central), _name("pbpb_2018", {"collision": "PbPb"})
    ('PbPb 0–10%', 'PbPb 0–10% (cool)', 'PbPb 2018')
    """
    name = " ".join(filter(None, [known["collision"], centrality_class(known.get("centrality"))]))
    if not known["collision"]:
        return " ".join(filter(None, [key, name]))
    said = set(re.split(r"\W+", name.lower()))
    further = [word for word in re.split(r"[\s_]+", key) if not set(re.findall(r"\w+", word.lower())) <= said]
    if further and not known.get("centrality") and key.lower().startswith(name.lower()):
        return name + key[len(name) :].replace("_", " ")
    return f"{name} ({' '.join(further)})" if further else name


def _of_jets(system: SystemPlan) -> dict[str, Any]:
    samples = [system.jet_samples[role] for role in "ab"]
    cuts, infos = samples[0].selection, [sample.source.info for sample in samples]
    known: dict[str, Any] = {}
    if (
        len({(one.selection.eta_min, one.selection.eta_max) for one in samples}) == 1
        and cuts.eta_max < NO_LIMIT
    ):
        known |= {"eta_min": cuts.eta_min, "eta_max": cuts.eta_max}
    if infos[0] and infos[1]:
        if infos[0].process != infos[1].process:
            known |= {"a": PROCESS_NAMES[infos[0].process], "b": PROCESS_NAMES[infos[1].process]}
        return (
            known | _of_record(infos[0]) | {"radius": cuts.radius, "charged": cuts.constituents == "charged"}
        )
    return known


def _of_record(info: NtupleInfo) -> dict[str, Any]:
    known: dict[str, Any] = {"sqrt_s": collision_energy(info)}
    if not (generator := info.source.get("generator")):
        return known | {"source": info.generator or ("simulation" if info.cross_section else None)}
    parts, medium = ["Pythia 8"], info.source.get("medium")
    if medium:
        parts.append(MODELS[medium.get("model", "pyquen")])
        known["centrality"] = None if medium.get("impact_parameter") else medium.get("centrality")
    if detector := info.source.get("detector"):
        parts.append(f"{detector.upper()}-like detector")
    collision = 2 * (generator.get("nucleus") or "Pb") if medium else "pp"
    return known | {"source": " + ".join(parts), "collision": collision}


def first_table(study: Study, key: str, inputs: Inputs) -> FileBins | None:
    files = inputs.files.get(study.systems[key].a[0])
    return table if files and isinstance(table := inputs.as_written(str(files[0])), FileBins) else None


def _of_histograms(study: Study, key: str, inputs: Inputs) -> dict[str, Any]:
    table = first_table(study, key, inputs)
    return {"source": "data"} if table and table.is_published else {}
