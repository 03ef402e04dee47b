"""From event batches to selected jets."""

from collections.abc import Callable, Iterable
from functools import partial

import awkward as ak
import numpy as np

from . import kinematics
from .clustering import cluster
from .constituents import has_charge
from .declustering import groomed, primary_splittings, soft_drop
from .errors import InputError
from .events import MOMENTUM, EventBatch, Role
from .flat import Lists
from .holes import cancel_holes, is_scattering_centre, subtract_holes
from .info import KEPT_PTHATS, NtupleInfo, pool_infos
from .labels import label_jets
from .leptons import dressed_leptons, z_boson
from .ntuple import SUBTRACTED_CHARGED, Ntuple, concatenate_jets, jet_table
from .photons import cone_pt, hardest_photon
from .selection import Cut, apply_cuts, balance_cuts, boson_cuts, candidates, window_cuts
from .settings import WITH_BOSON, JetSettings, Process
from .subtraction import find_jets, least_own_pt, reject_fakes, subtract_constituents
from .subtraction.jets import SubtractedJets, counted_charged

NEUTRINOS = (12, 14, 16)
HOLES_SUBTRACTED = "Medium holes were subtracted from the jets."
CHARGED_SHARE = 2 / 3
"""Of the hadrons that a scattering centre becomes."""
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
    batches: Iterable[EventBatch],
    process: Process,
    settings: JetSettings,
    take: Callable[[ak.Array], None],
    mapped: Callable[..., Iterable[tuple[ak.Array, NtupleInfo]]] = map,
) -> NtupleInfo:
    """As `reconstruct`, but hand each batch's jets to `take`, so that memory stays flat. `mapped` may use workers."""
    info = NtupleInfo(process=process, settings=settings)
    cross_section = None
    for jets, part in mapped(partial(_batch_jets, process, settings), batches):
        take(jets)
        info = pool_infos([info, part.model_copy(update={"cross_section": None})])
        # A source refines its estimate as it goes, so the last one counts.
        cross_section = cross_section if part.cross_section is None else part.cross_section
    return info.model_copy(update={"cross_section": cross_section})


def _batch_jets(process: Process, settings: JetSettings, batch: EventBatch) -> tuple[ak.Array, NtupleInfo]:
    flow = [Cut(name="events", count=batch.source_events, weight=batch.source_weight)]
    particles = Lists.from_awkward(batch.particles)
    notes = (*batch.notes, *_hole_notes(particles, settings), *_background_notes(particles, settings))
    jets = _select_jets(batch, particles, process, settings, flow)
    return jets, NtupleInfo(
        process=process,
        settings=settings,
        events=batch.source_events,
        failed_events=batch.failed_events,
        sum_of_weights=batch.source_weight,
        sum_of_squared_weights=batch.weight @ batch.weight,
        cross_section=batch.cross_section,
        cut_flow=tuple(flow),
        notes=notes,
        sqrt_s=batch.sqrt_s,
        run=batch.run,
        generator=batch.generator,
        pthat=batch.pthat[:KEPT_PTHATS],
    )


def jet_particles(particles: Lists, settings: JetSettings) -> np.ndarray:
    """Which particles and holes are of the kinds that jets are made of."""
    pid = np.abs(particles["pid"])
    counted = np.logical_and.reduce([pid != neutrino for neutrino in NEUTRINOS])
    if settings.constituent_pt_min:
        counted &= kinematics.pt(particles) > settings.constituent_pt_min
    if settings.constituents == "charged":
        counted &= has_charge(pid) | is_scattering_centre(particles)
    return counted


def _hole_notes(particles: Lists, settings: JetSettings) -> tuple[str, ...]:
    if not (particles["role"] >= Role.HOLE).any():
        return ()
    return (
        HOLES_SUBTRACTED if settings.subtract_holes else "Medium holes were not subtracted from the jets.",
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
    flow.append(Cut.of("events that reach the jet finder", batch.weight))
    leptons, lepton_of = dressed_leptons(particles)
    particles = particles.with_columns(of_lepton=lepton_of >= 0)
    counted = jet_particles(particles, settings)
    photon = dict.fromkeys(("pt", "eta", "phi", "isolation"), np.zeros(len(batch)))
    if process == "gamma-jet":
        photon |= _photon(particles, settings)
    elif process == "z-jet":
        boson, from_z = z_boson(leptons, settings)
        photon |= boson
        counted &= ~np.append(from_z, False)[lepton_of]
    if process in WITH_BOSON:
        counted &= apply_cuts(boson_cuts(photon, process, settings), batch.weight, flow)[particles.owner]
    visible, holes = _visible_and_holes(particles, counted, settings)

    # Jets below the window cannot outrank one inside it, unless JEWEL's momentum transfers lift them there.
    pt_min = settings.pt[0] / (2 if (holes["role"] == Role.TRANSFER).any() else 1)
    subtracted = find_jets(particles, visible, photon, settings, pt_min) if settings.subtraction else None
    if subtracted:
        jets, constituents = subtracted.jets, subtracted.constituents
    else:
        jets, constituents = cluster(clustered := particles.rows(visible), settings.radius, pt_min)
    if process == "gamma-jet":
        cone = (
            subtracted.cone_pt if subtracted else cone_pt(clustered, photon, settings.photon_isolation_radius)
        )
        photon["isolation"] = _isolation(photon, cone, holes, settings)
    jets, holes = _without_leptons_and_holes(jets, constituents, holes, settings)
    flow.append(Cut.of(f"jets above {settings.pt[0]:g} GeV", batch.weight[jets.owner]))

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
    jets, columns = jets.rows(selected), {name: values[selected] for name, values in columns.items()}
    constituents, counts = _corrected(jets, constituents.take(selected), holes, subtracted, settings)
    return _rows(columns | counts, constituents, Lists.from_awkward(batch.partons).take(jets.owner), settings)


def _photon(particles: Lists, settings: JetSettings) -> dict[str, np.ndarray]:
    # Softer ones cannot pass, and a background holds thousands.
    hard = particles["px"] ** 2 + particles["py"] ** 2 >= settings.photon_pt_min**2
    return hardest_photon(particles.rows(np.flatnonzero(hard & (particles["role"] < Role.HOLE))))


def _visible_and_holes(
    particles: Lists, counted: np.ndarray, settings: JetSettings
) -> tuple[np.ndarray, Lists]:
    """Of the counted particles: which are clustered, and the holes that are to be subtracted."""
    is_hole = particles["role"] >= Role.HOLE
    holes = particles.rows(np.flatnonzero(counted & is_hole & settings.subtract_holes))
    if settings.constituents == "charged":
        share = np.where(is_scattering_centre(holes), CHARGED_SHARE, 1)
        holes = holes.with_columns(**{name: share * holes[name] for name in MOMENTUM})
    return counted & ~is_hole, holes


def _isolation(
    photon: dict[str, np.ndarray], cone: np.ndarray, holes: Lists, settings: JetSettings
) -> np.ndarray:
    """The pT in the photon's cone, less its own and that of the holes, plus that of momentum transfers."""
    is_transfer, radius = holes["role"] == Role.TRANSFER, settings.photon_isolation_radius
    taken, given = (cone_pt(holes.rows(rows), photon, radius) for rows in (~is_transfer, is_transfer))
    return np.maximum(cone - taken + given - photon["pt"] * (settings.constituents == "all"), 0)


def _without_leptons_and_holes(
    jets: Lists, constituents: Lists, holes: Lists, settings: JetSettings
) -> tuple[Lists, Lists]:
    """The jets that are no leptons, less their holes, with the `index` of their constituents; and each one's holes."""
    jets = jets.with_columns(index=np.arange(len(jets.owner)))
    of_leptons = constituents.rows(np.flatnonzero(constituents["of_lepton"]))
    jets = jets.rows(
        of_leptons.sum(kinematics.pt(of_leptons)) <= settings.lepton_fraction_max * kinematics.pt(jets)
    )
    if not len(holes.owner):
        return jets, holes
    less_holes, own_holes = subtract_holes(jets, holes, settings.radius)
    if (holes["role"] == Role.TRANSFER).any():
        less_holes = less_holes.rows(
            np.maximum(kinematics.pt(jets), kinematics.pt(less_holes)) >= settings.pt[0]
        )
    return less_holes, own_holes


def _corrected(
    jets: Lists, constituents: Lists, holes: Lists, subtracted: SubtractedJets | None, settings: JetSettings
) -> tuple[Lists, dict[str, np.ndarray]]:
    """The constituents less holes and background, and the columns that follow from that."""
    left = (
        cancel_holes(constituents, holes.take(jets["holes"]), settings.radius)
        if len(holes.owner)
        else constituents
    )
    if not (subtracted and (subtraction := settings.subtraction)):
        return left, {"multiplicity": np.diff(left.offsets)}
    columns = {"multiplicity": jets["multiplicity"], SUBTRACTED_CHARGED: jets["charged"]}
    if left is not constituents:
        before, after = (part.sum(counted_charged(part, subtraction)) for part in (constituents, left))
        columns["multiplicity"] += np.diff(left.offsets) - np.diff(constituents.offsets)
        columns[SUBTRACTED_CHARGED] += after - before
    left = subtract_constituents(left, subtracted.ghosts.take(jets["index"]), subtraction.alpha)
    return left, columns | {"mass": kinematics.mass({name: left.sum(left[name]) for name in MOMENTUM})}


def _rows(
    columns: dict[str, np.ndarray], constituents: Lists, partons: Lists, settings: JetSettings
) -> ak.Array:
    """The ntuple's rows, with z_g and the labels. `partons` are those of each jet's event."""
    constituents = constituents.sorted_by(-kinematics.pt(constituents))
    splittings = soft_drop(primary_splittings(constituents), settings.z_cut, settings.beta, settings.radius)
    labels = label_jets(columns["eta"], columns["phi"], partons, settings.label_radius)
    stored = {**_coordinates(constituents), "pid": constituents["pid"]}
    return jet_table(
        columns | {"zg": groomed(splittings, "z"), "label": labels}, stored, np.diff(constituents.offsets)
    )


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
    if process in WITH_BOSON:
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
