"""A study's variations, each as a study of its own."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Any

from jettopics.reconstruction.errors import InputError, located

from .model import Study, Variation
from .validation import merged, validated

PURITY_SOURCE = "photon purity"


def patched(study: Study, changes: Mapping[str, Any]) -> Study:
    """A copy of `study` with nested `changes`, such as {"estimator": {"estimator": "roc-fit"}}."""
    stated = study.model_dump(exclude_unset=True, exclude={"selection_keys"})
    systems: dict[str, Any] = {name: {} for name in study.systems}
    return validated(Study, {"systems": systems, **stated, "selection": study.stated_selection}, changes)


def sample_sizes(study: Study) -> dict[tuple[str, ...], tuple[int, int]]:
    """Each number of jets that it states, by the path of its table."""
    tables = {("systems", name): system for name, system in study.systems.items()}
    own: dict[tuple[str, ...], tuple[int, int]] = {
        path: table.jets
        for path, table in (tables | {("embedding",): study.embedding}).items()
        if table and table.jets
    }
    return {(): study.jets, **own}


def _with_sizes(study: Study, sizes: Mapping[tuple[str, ...], Any], **changes: Any) -> Study:
    for path, jets in sizes.items():
        table = changes
        for key in path:
            table = table.setdefault(key, {})
        table["jets"] = jets
    return patched(study, changes)


def with_one_size(study: Study) -> Study:
    """The study with its `jets` in every generated sample."""
    return _with_sizes(study, {path: None for path in sample_sizes(study) if path})


def resized(study: Study, factor: float) -> Study:
    """The study with so many times the jets in every sample, and no precision to reach."""
    sizes = {path: [math.ceil(factor * size) for size in pair] for path, pair in sample_sizes(study).items()}
    return _with_sizes(study, sizes, precision=None)


def variations(study: Study) -> dict[str, Variation]:
    """The named variations, and a pair for each photon purity and each background's scale that has an error."""
    found = dict(study.variations)
    uncertain = {name: system for name, system in study.systems.items() if system.purity_error}
    for (name, system), (direction, sign) in product(uncertain.items(), {"up": 1, "down": -1}.items()):
        # Each purity is a measurement of its own. As one source, their errors would cancel in every ratio.
        source = PURITY_SOURCE + f" of {name[:50]}" * (len(uncertain) > 1)
        purity = {"purity": min(system.purity + sign * system.purity_error, 1.0), "purity_error": 0}
        found[f"{source} {direction}"] = Variation(source=source, systems={name: purity})
    for (name, system), (direction, sign) in product(study.systems.items(), {"up": 1, "down": -1}.items()):
        if system.background and (error := system.background.scale_error):
            scale = {"scale": [one * (1 + sign * error) for one in system.background.scale], "scale_error": 0}
            source = f"background of {name[:50]}"
            found[f"{source} {direction}"] = Variation(source=source, systems={name: {"background": scale}})
    return found


def varied_studies(study: Study) -> dict[str, Study]:
    """The whole study as each variation changes it. An InputError names the variation that is wrong."""
    varied = {}
    for name, variation in variations(study).items():
        with located(f"variations.{name}"):
            varied[name] = _varied(study, variation)
    return varied


def _varied(study: Study, variation: Variation) -> Study:
    changes = variation.model_dump(exclude={"source", "medium"}, exclude_defaults=True)
    if unknown := set(variation.systems) - set(study.systems):
        raise InputError(f"there is no system {sorted(unknown)[0]!r}")
    for table in ("embedding", "simulation"):
        if getattr(variation, table) and getattr(study, table) is None:
            raise InputError(f"the study has no [{table}] to change")
    if variation.correction and not (
        study.simulation or any(system.response for system in study.systems.values())
    ):
        raise InputError("no system is corrected for the detector")
    if variation.medium:
        media = {
            name: {"medium": variation.medium} for name, system in study.systems.items() if system.medium
        }
        if not media:
            raise InputError("no system has a medium to change")
        changes = merged({"systems": media}, changes)
    for name, system in study.systems.items():
        # A system's own beams would hide the change.
        own = system.model_dump(
            include={"nucleus", "nuclear_pdf"} & changes.get("generator", {}).keys(), exclude_none=True
        )
        changes = merged({"systems": {name: {key: changes["generator"][key] for key in own}}}, changes)
    if variation.generator and not any(system.generated for system in study.systems.values()):
        raise InputError("no system is generated, so the generator's settings change nothing")
    if isinstance(appended := changes.get("generator", {}).get("pythia"), list | tuple):
        changes["generator"]["pythia"] = [*study.generator.pythia, *appended]
    return patched(study.model_copy(update={"variations": {}}), changes)
