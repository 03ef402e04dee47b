"""Which samples may be demixed together or divided by each other, and what their records remark."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from jettopics.reconstruction import JetSettings
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.info import differences

from ..inputs.jet_sources import JetSource

# A ratio of systems needs the same in these; two samples of a system also in the others.
OF_A_STUDY = {"radius", "z_cut", "beta"}
OF_A_SYSTEM = OF_A_STUDY | {"pt", "subtraction", "subtract_holes"}
# Scatterings below this share of a jet's pT add under 1% to its cross-section (docs/validation.md).
COMPLETE_THRESHOLD = 0.5


def _collision(source: JetSource) -> dict[str, Any] | None:
    """What was collided, if we generated it."""
    made = source.info.source if source.info else {}
    if "generator" not in made:
        return None
    return {
        "sqrt_s": made["generator"]["sqrt_s"],
        "mpi": made["generator"]["mpi"],
        "medium": made["medium"],
        "embedding": made["embedding"],
    }


def _differing(first: JetSettings, second: JetSettings, settings: set[str]) -> str:
    return "; ".join(
        differences(*(cuts.model_dump(mode="json", include=settings) for cuts in (first, second)))
    )


def check_samples(sources: Mapping[str, JetSource], selections: Mapping[str, JetSettings]) -> None:
    """Refuse the samples of a system if their quark jets differ, so that they have no common topics."""
    first = sources["a"]
    for role, source in sources.items():
        pair = f"{first.name} and {source.name}"
        if (
            first.info
            and source.info
            and (changed := _differing(selections["a"], selections[role], OF_A_SYSTEM))
        ):
            raise InputError(f"{pair} hold different kinds of jet ({changed})")
        collisions = _collision(first), _collision(source)
        if all(collisions) and (changed := "; ".join(differences(*collisions))):
            raise InputError(f"{pair} are of different systems ({changed})")


def check_baselines(selections: Mapping[str, JetSettings], baselines: tuple[str, ...]) -> None:
    """Refuse to divide systems, given with their selections by name, whose jets are defined differently."""
    for baseline in selections.keys() & baselines:
        for name, selection in selections.items():
            if changed := _differing(selection, selections[baseline], OF_A_STUDY):
                raise InputError(
                    f"{name} and its baseline {baseline} hold different kinds of jet ({changed}); "
                    "set analysis.baselines = [] to measure them without a ratio"
                )


def remarks(source: JetSource, pt_bins: tuple[float, ...] | None) -> Iterator[str]:
    """What the user should know of a sample."""
    if (info := source.info) is None:
        return
    yield from (f"{source.name}: {note}" for note in info.notes)
    if info.failed_events:
        yield f"{source.name}: {info.failed_events} of {info.events} events failed in the generator and were dropped."
    if info.skipped:
        yield f"{source.name}: {len(info.skipped)} bad input files were skipped."
    threshold = info.source.get("generator", {}).get("pthat_min", 0)
    if pt_bins and threshold > COMPLETE_THRESHOLD * pt_bins[0]:
        complete = threshold / COMPLETE_THRESHOLD
        yield f"With pthat_min = {threshold:g}, spectra and R_AA lack jets below about {complete:.0f} GeV."
