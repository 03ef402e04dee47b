"""Which samples a study and its variations generate."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from jettopics.generation import GeneratorSettings, MediumSettings, Process, check_generator
from jettopics.reconstruction import InputError, JetSettings
from jettopics.reconstruction.errors import located
from jettopics.reconstruction.fast_simulation import check_detector
from jettopics.reconstruction.recutting import RECUTS, envelope
from jettopics.reconstruction.settings import NO_LIMIT, DetectorSettings

from ..results.names import PROCESS_NAMES
from ..study.model import SimulationSettings, Study, System
from ..study.validation import validated
from .recipe import Recipe, SampleRequest, check_threshold, with_isolation, with_nucleus
from .records import MEASURED_REACH, Background, JetSample

Place = tuple[str | None, str, Background]
"""A variation or None, a system, and a background."""


def backgrounds(study: Study, system: System) -> tuple[Background, ...]:
    return ("none", "embedded") if study.embedding and system.generated else ("none",)


def _roles(study: Study) -> dict[str, tuple[str, str, Process]]:
    """For each role: the sample's name, the name of its stream of seeds and of its file, and its process."""
    return {
        "a": (PROCESS_NAMES[study.process], study.process, study.process),
        "b": ("dijet", "dijet", "dijet"),
        "third": ("forward dijet", "forward dijet", "dijet"),
    }


def _generator(study: Study, name: str) -> GeneratorSettings:
    """A system's own. One without a medium has the partons of those that are linked to it, unless it states any."""
    system = study.systems[name]

    def beams(*systems: System) -> GeneratorSettings:
        stated = [one.model_dump(include={"nucleus", "nuclear_pdf"}, exclude_none=True) for one in systems]
        return with_nucleus(study.generator.model_copy(update=stated[0] | stated[-1]), system.medium)

    media = {title: other for title, other in study.systems.items() if other.medium and not system.medium}
    linked = {
        title: other for title, other in media.items() if (other.link or study.own_vacuum(title)) == name
    }
    linked |= {
        title: other
        for title, other in media.items()
        if other.link is None
        and not (other.fractions or study.own_vacuum(title))
        and (not linked or name in study.common_baselines)
    }
    if len(wanted := {beams(other, system) for other in linked.values()}) > 1:
        raise InputError(
            f"{' and '.join(linked)} have different partons, and {name} can carry only one kind as their baseline; "
            "add a system without a medium for the others, and name it as their link"
        )
    return wanted.pop() if wanted else beams(system)


def _recipes(study: Study, name: str, background: Background) -> Iterator[tuple[str, Recipe, int]]:
    """Each role of a generated system, with the cuts that it is analysed with, and its number of jets."""
    system, embedding = study.systems[name], study.embedding if background == "embedded" else None
    generator = _generator(study, name)
    if (
        embedding
        and generator.ion != "Pb"
        and not embedding.model_dump(exclude_unset=True).keys() & {"files", "charged_density"}
    ):
        raise InputError(
            f"the thermal background is that of lead; for {generator.ion}, set embedding.charged_density"
        )
    for role, (_, stream, process) in _roles(study).items():
        cuts = study.cuts
        if role == "third":
            if not system.forward_eta:
                continue
            cuts |= dict(zip(("eta_min", "eta_max"), system.forward_eta, strict=True))
        if embedding:
            cuts["subtraction"] = embedding.subtraction.model_dump() | {
                "charged_pt_min": study.analysis.charged_pt_min
            }
        recipe = Recipe(
            stream=f"{name} {stream}",
            seed=study.seed,
            process=process,
            generator=generator,
            medium=system.medium,
            selection=with_isolation(validated(JetSettings, cuts), generator),
            embedding=embedding,
            detector=study.simulation.detector if study.simulation else None,
        )
        check_threshold(recipe.generator, recipe.selection, process)
        jets = ((embedding and embedding.jets) or system.jets or study.jets)[role != "a"]
        yield role, recipe, jets
        if study.simulation:
            yield f"response_{role}", _correcting(recipe, study.simulation), jets


def _correcting(recipe: Recipe, simulation: SimulationSettings) -> Recipe:
    """Independent events of the same kind, with the simulation's changes."""
    check_detector(simulation.detector, recipe.selection)
    with located("simulation"):
        generator = validated(GeneratorSettings, recipe.generator.model_dump(), simulation.generator)
        medium = recipe.medium and validated(MediumSettings, recipe.medium.model_dump(), simulation.medium)
    return recipe.model_copy(
        update={"stream": f"{recipe.stream} simulation", "generator": generator, "medium": medium}
    )


def _stored_window(study: Study, place: Place, window: tuple[float, float]) -> tuple[float, float]:
    """The pT from which jets are used for this window."""
    if place[2] == "none":
        window = window[0], min(max(window[1], study.systems[place[1]].pt_reach * window[0]), NO_LIMIT)
    if study.simulation:
        low, high = study.correction.measured_pt or (window[0] / MEASURED_REACH, window[1] * MEASURED_REACH)
        window = min(low, window[0]), min(max(high, window[1]), NO_LIMIT)
    return study.detector.reach(*window)


def generated_samples(studies: Mapping[str | None, Study]) -> dict[Place, dict[str, JetSample]]:
    """The samples of every generated system, by role.

    Those that differ only in cuts on stored columns share one request, whose window covers them all.
    `studies` starts with the nominal one, whose cuts decide which jets count towards the sample's size.
    """
    groups: dict[tuple[int, str], list[tuple[Place, str, Recipe]]] = defaultdict(list)
    samples: dict[Place, dict[str, JetSample]] = defaultdict(dict)
    for variation, study in studies.items():
        for name, system in study.systems.items():
            for background in backgrounds(study, system) if system.generated else ():
                for role, recipe, jets in _recipes(study, name, background):
                    uncut = recipe.model_dump_json(exclude={"selection": set(RECUTS), "embedding": {"jets"}})
                    groups[jets, uncut].append(((variation, name, background), role, recipe))
    files = set()
    for (jets, _), members in groups.items():
        (variation, *_), _, first = members[0]
        reaches = [
            recipe.selection.model_copy(
                update={"pt": _stored_window(studies[place[0]], place, recipe.selection.pt)}
            )
            for place, _, recipe in members
        ]
        wide = first.model_copy(update={"selection": envelope([first.selection, *reaches])})
        title = " ".join(filter(None, [first.stream, "embedded" * bool(wide.embedding), variation]))
        request = SampleRequest(title, wide, first.selection, jets)
        if request.file in files:
            raise InputError(
                f"two samples would both be called {request.file}; rename a system or a variation"
            )
        files.add(request.file)
        for place, role, recipe in members:
            study, corrects = studies[place[0]], role.startswith("response_")
            name = f"{place[1]} {_roles(study)[role.removeprefix('response_')][0]}" + " simulation" * corrects
            samples[place][role] = JetSample(
                name, request, recipe.selection, DetectorSettings() if corrects else study.detector
            )
    for generator, process in {(recipe.generator, recipe.process) for (*_, recipe), *_ in groups.values()}:
        check_generator(generator, process)
    return {place: dict(sorted(roles.items())) for place, roles in samples.items()}
