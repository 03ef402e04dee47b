"""From event batches to selected jets."""

from collections.abc import Callable, Iterable

import awkward as ak
import numpy as np

from . import kinematics
from .clustering import MOMENTUM, cluster
from .declustering import groomed, primary_splittings, soft_drop
from .errors import InputError
from .events import EventBatch, Role
from .flat import Lists
from .holes import subtract_holes
from .info import KEPT_PTHATS, NtupleInfo, pool_infos
from .labels import label_jets
from .ntuple import SUBTRACTED_CHARGED, Ntuple, concatenate_jets, jet_table
from .photons import hardest_photon, isolation
from .selection import Cut, apply_cuts, balance_cuts, candidates, photon_cuts, window_cuts
from .settings import JetSettings, Process
from .subtraction import find_jets, least_own_pt, reject_fakes, subtract_constituents

NEUTRINOS = (12, 14, 16)
CROWDED = 600
"""More particles at |η| < 1 than a single pp collision gives."""


def reconstruct(
    batches: Iterable[EventBatch], process: Process, settings: JetSettings = JetSettings()
) -> Ntuple:
    """Cluster, select and label the jets of one source of events, and keep them in memory.

    Example:
        >>> from jettopics.generation import generate_events
        >>> ntuple = reconstruct(generate_events("dijet", 100, seed=1), "dijet")
        >>> ntuple.info.events
        100
    """
    tables: list[ak.Array] = []
    info = stream_jets(batches, process, settings, tables.append)
    return Ntuple(concatenate_jets(tables), info)


def stream_jets(
    batches: Iterable[EventBatch], process: Process, settings: JetSettings, take: Callable[[ak.Array], None]
) -> NtupleInfo:
    """As `reconstruct`, but hand each batch's jets to `take`, so that memory stays flat."""
    info = NtupleInfo(process=process, settings=settings)
    cross_section = None
    for batch in batches:
        flow = [Cut(name="events", count=batch.source_events, weight=batch.source_weight)]
        particles = Lists.from_awkward(batch.particles)
        notes = (*batch.notes, *_hole_notes(particles, settings), *_background_notes(particles, settings))
        take(_select_jets(batch, particles, process, settings, flow))
        part = NtupleInfo(
            process=process,
            settings=settings,
            events=batch.source_events,
            failed_events=batch.failed_events,
            sum_of_weights=batch.source_weight,
            sum_of_squared_weights=batch.weight @ batch.weight,
            cut_flow=tuple(flow),
            notes=notes,
            sqrt_s=batch.sqrt_s,
            run=batch.run,
            pthat=batch.pthat[:KEPT_PTHATS],
        )
        info = pool_infos([info, part])
        # A source refines its estimate as it goes, so the last one counts.
        cross_section = cross_section if batch.cross_section is None else batch.cross_section
    return info.model_copy(update={"cross_section": cross_section})


def visible_particles(particles: Lists) -> np.ndarray:
    """Which particles jets are made of."""
    return (particles["role"] < Role.HOLE) & ~_is_neutrino(particles)


def _is_neutrino(particles: Lists) -> np.ndarray:
    pid = np.abs(particles["pid"])
    return np.logical_or.reduce([pid == neutrino for neutrino in NEUTRINOS])


def _hole_notes(particles: Lists, settings: JetSettings) -> tuple[str, ...]:
    if not (particles["role"] >= Role.HOLE).any():
        return ()
    return (
        f"Medium holes were {'' if settings.subtract_holes else 'not '}subtracted from the jets' momenta.",
    )


def _background_notes(particles: Lists, settings: JetSettings) -> tuple[str, ...]:
    if settings.subtraction is not None:
        return ("A heavy-ion background was estimated in each event and subtracted.",)
    # The typical event counts, since a single hard, quenched one can be crowded too.
    crowded = particles.size and np.median(np.diff(particles.offsets)) > CROWDED
    if crowded:
        crowded = np.median(particles.sum(np.abs(kinematics.eta(particles)) < 1)) > CROWDED
    if not (crowded or (particles["role"] == Role.BACKGROUND).any()):
        return ()
    if settings.keep_background:
        return (
            "The events' background was not subtracted: it is part of every jet's momentum and multiplicity.",
        )
    raise InputError(
        "the events hold a heavy-ion or pile-up background, which would be part of every jet. Subtract it, with "
        "--subtract-background or the jets' setting subtraction; or set selection.keep_background = true"
    )


def _select_jets(
    batch: EventBatch, particles: Lists, process: Process, settings: JetSettings, flow: list[Cut]
) -> ak.Array:
    subtraction = settings.subtraction
    visible, is_hole = visible_particles(particles), particles["role"] >= Role.HOLE
    flow.append(Cut.of("events that reach the jet finder", batch.weight))

    photon = dict.fromkeys(("pt", "eta", "phi", "isolation"), np.zeros(len(batch)))
    if process == "gamma-jet":
        # Softer ones cannot pass, and a background holds thousands.
        hard = particles["px"] ** 2 + particles["py"] ** 2 >= settings.photon_pt_min**2
        photon = hardest_photon(particles.rows(np.flatnonzero(visible & hard)))
        visible &= apply_cuts(photon_cuts(photon, settings), batch.weight, flow)[particles.owner]

    # Jets below the window cannot outrank one inside it.
    if subtraction is None:
        clustered = particles.rows(visible)
        jets, constituents = cluster(clustered, settings.radius, settings.pt[0])
        if process == "gamma-jet":
            photon["isolation"] = isolation(clustered, photon, settings.photon_isolation_radius)
    else:
        found = find_jets(particles, visible, photon, settings, subtraction)
        jets, constituents, photon["isolation"] = found.jets, found.constituents, found.isolation
    flow.append(Cut.of(f"jets above {settings.pt[0]:g} GeV", batch.weight[jets.owner]))

    with_holes = jets = Lists(jets.columns | {"index": np.arange(len(jets.owner))}, jets.owner, jets.size)
    if settings.subtract_holes and is_hole.any():
        holes = particles.rows(is_hole & ~_is_neutrino(particles)).to_awkward()
        momenta = Lists.from_awkward(subtract_holes(jets.to_awkward(), holes, settings.radius))
        jets = Lists(jets.columns | momenta.columns, jets.owner, jets.size)
    jets, rule = candidates(jets, process, photon["phi"], settings)
    constituents = constituents.take(jets["index"])
    columns = {
        "event": batch.event[jets.owner],
        "weight": batch.weight[jets.owner],
        **_coordinates(jets),
        "rank": jets.position + 1,
        **{f"photon_{name}": values[jets.owner] for name, values in photon.items()},
    }
    selected = np.flatnonzero(_passes(jets, constituents, columns, rule, process, settings, flow))

    columns = {name: values[selected] for name, values in columns.items()}
    jets, constituents = jets.rows(selected), constituents.take(selected)
    if subtraction is None:
        columns["multiplicity"] = np.diff(constituents.offsets)
    else:
        columns |= {"multiplicity": jets["multiplicity"], SUBTRACTED_CHARGED: jets["charged"]}
        constituents = subtract_constituents(
            constituents, found.ghosts.take(jets["index"]), subtraction.alpha
        )
        less_holes = {name: jets[name] - with_holes[name][jets["index"]] for name in MOMENTUM}
        columns["mass"] = kinematics.mass(
            {name: constituents.sum(constituents[name]) + less_holes[name] for name in MOMENTUM}
        )
    constituents = constituents.sorted_by(-kinematics.pt(constituents))
    partons = Lists.from_awkward(batch.partons).take(jets.owner)
    splittings = soft_drop(primary_splittings(constituents), settings.z_cut, settings.beta, settings.radius)
    columns["zg"] = groomed(splittings, "z")
    columns["label"] = label_jets(columns["eta"], columns["phi"], partons, settings.label_radius)
    stored = {**_coordinates(constituents), "pid": constituents["pid"]}
    return jet_table(columns, stored, np.diff(constituents.offsets))


def _passes(
    jets: Lists,
    constituents: Lists,
    columns: dict[str, np.ndarray],
    rule: str,
    process: Process,
    settings: JetSettings,
    flow: list[Cut],
) -> np.ndarray:
    """Which candidates pass every cut."""
    pt, weight = columns["pt"], columns["weight"]
    cuts = {rule: np.ones(len(pt), bool), **window_cuts(pt, columns["eta"], settings)}
    if process == "gamma-jet":
        cuts |= balance_cuts(pt, columns["photon_pt"], columns["photon_isolation"], settings)
    if process != "inclusive":
        veto = f"jets with at most {settings.photon_fraction_max:.0%} of their pT in one photon"
        own_pt = pt if settings.subtraction is None else least_own_pt(jets, pt)
        cuts[veto] = hardest_photon(constituents)["pt"] <= settings.photon_fraction_max * own_pt
    passed = apply_cuts(cuts, weight, flow)
    if settings.subtraction is None:
        return passed
    return reject_fakes(jets, constituents, passed, weight, settings.subtraction, flow)


def _coordinates(momenta: Lists) -> dict[str, np.ndarray]:
    return {
        "pt": kinematics.pt(momenta),
        "eta": kinematics.eta(momenta),
        "phi": kinematics.phi(momenta),
        "mass": kinematics.mass(momenta),
    }
