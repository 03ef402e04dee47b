"""From event batches to selected jets."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import awkward as ak
import numpy as np

from . import kinematics
from .clustering import MOMENTUM, cluster
from .declustering import groomed, primary_splittings, soft_drop
from .events import EventBatch, Role
from .flat import Lists
from .holes import subtract_holes
from .info import NtupleInfo, pool_infos
from .labels import label_jets
from .ntuple import Ntuple, concatenate_jets, jet_table
from .photons import hardest_photon, isolation
from .selection import Cut, apply_cuts, balance_cuts, candidates, photon_cuts, window_cuts
from .settings import JetSettings, Process

NEUTRINOS = (12, 14, 16)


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
        take(_select_jets(batch, process, settings, flow))
        part = NtupleInfo(
            process=process,
            settings=settings,
            events=batch.source_events,
            failed_events=batch.failed_events,
            sum_of_weights=batch.source_weight,
            cut_flow=tuple(flow),
            notes=(*batch.notes, *_hole_notes(batch, settings)),
        )
        info = pool_infos([info, part])
        # A source refines its estimate as it goes, so the last one counts.
        cross_section = cross_section if batch.cross_section is None else batch.cross_section
    return info.model_copy(update={"cross_section": cross_section})


def _hole_notes(batch: EventBatch, settings: JetSettings) -> tuple[str, ...]:
    if not ak.any(batch.particles["role"] == Role.HOLE.value):
        return ()
    return (
        f"Medium holes were {'' if settings.subtract_holes else 'not '}subtracted from the jets' momenta.",
    )


def _select_jets(batch: EventBatch, process: Process, settings: JetSettings, flow: list[Cut]) -> ak.Array:
    particles = Lists.from_awkward(batch.particles)
    particles = particles.rows(~np.isin(np.abs(particles["pid"]), NEUTRINOS))
    is_hole = particles["role"] == Role.HOLE
    holes, particles = particles.rows(is_hole), particles.rows(~is_hole)
    flow.append(Cut.of("events that reach the jet finder", batch.weight))

    photon = dict.fromkeys(("pt", "eta", "phi", "isolation"), np.zeros(len(batch)))
    if process == "gamma-jet":
        photon = hardest_photon(particles)
        particles = particles.rows(
            apply_cuts(photon_cuts(photon, settings), batch.weight, flow)[particles.owner]
        )
        photon["isolation"] = isolation(particles, photon, settings.photon_isolation_radius)

    # Jets below the window cannot outrank one inside it.
    jets, constituents = cluster(particles, settings.radius, settings.pt[0])
    flow.append(Cut.of(f"jets above {settings.pt[0]:g} GeV", batch.weight[jets.owner]))
    if settings.subtract_holes and is_hole.any():
        jets = Lists.from_awkward(subtract_holes(jets.to_awkward(), holes.to_awkward(), settings.radius))
    numbered = {**{name: jets[name] for name in MOMENTUM}, "index": np.arange(len(jets.owner))}
    jets, rule = candidates(Lists(numbered, jets.owner, jets.size), process, photon["phi"], settings)
    constituents = constituents.take(jets["index"])
    columns = {
        "event": batch.event[jets.owner],
        "weight": batch.weight[jets.owner],
        **_coordinates(jets),
        "rank": jets.position + 1,
        **{f"photon_{name}": values[jets.owner] for name, values in photon.items()},
    }

    cuts = {rule: np.ones(len(jets.owner), bool), **window_cuts(columns["pt"], columns["eta"], settings)}
    if process == "gamma-jet":
        cuts |= balance_cuts(columns["pt"], columns["photon_pt"], columns["photon_isolation"], settings)
    if process != "inclusive":
        veto = f"jets with at most {settings.photon_fraction_max:.0%} of their pT in one photon"
        cuts[veto] = hardest_photon(constituents)["pt"] <= settings.photon_fraction_max * columns["pt"]
    selected = np.flatnonzero(apply_cuts(cuts, columns["weight"], flow))

    columns = {name: values[selected] for name, values in columns.items()}
    constituents = constituents.take(selected)
    constituents = constituents.sorted_by(-kinematics.pt(constituents))
    partons = Lists.from_awkward(batch.partons).take(jets.owner[selected])
    splittings = soft_drop(primary_splittings(constituents), settings.z_cut, settings.beta, settings.radius)
    counts = np.diff(constituents.offsets)
    columns["multiplicity"] = counts
    columns["zg"] = groomed(splittings, "z")
    columns["label"] = label_jets(columns["eta"], columns["phi"], partons, settings.label_radius)
    return jet_table(columns, {**_coordinates(constituents), "pid": constituents["pid"]}, counts)


def _coordinates(momenta: Lists) -> dict[str, np.ndarray]:
    return {
        "pt": kinematics.pt(momenta),
        "eta": kinematics.eta(momenta),
        "phi": kinematics.phi(momenta),
        "mass": kinematics.mass(momenta),
    }
