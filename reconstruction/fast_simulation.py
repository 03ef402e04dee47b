"""A fast simulation of a CMS-like or an ALICE-like detector, which keeps each jet's true partner."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

import awkward as ak
import numpy as np

from . import kinematics
from .constituents import has_charge
from .errors import InputError
from .events import EventBatch, Role, particle_lists
from .flat import Lists
from .holes import is_scattering_centre
from .ntuple import (
    CONSTITUENTS,
    SCALARS,
    SUBTRACTED_CHARGED,
    TRUE,
    TRUE_COLUMNS,
    Ntuple,
    concatenate_jets,
    jet_table,
)
from .observables import charged_multiplicity
from .photons import PHOTON
from .pipeline import reconstruct
from .selection import Cut
from .settings import JetSettings, Process

Detector = Literal["cms", "alice"]

# Of ε = plateau (1 − decline × pT) (1 − exp(−(pT − onset) / width)), in GeV: in pp, and at centralities in percent.
# They are fitted to the typical values in analysts' public tables.
_CENTRALITIES = (5, 40, 100)
_TRACKING: dict[str, list[tuple[float, ...]]] = {
    "cms": [
        (0.89, 0.0021, 0, 0.19),
        (0.68, 0.0004, 0.48, 0.28),
        (0.765, 0.0009, 0.45, 0.25),
        (0.83, 0.0015, 0.45, 0.25),
    ],
    "alice": [
        (0.825, 0.0026, 0, 0.15),
        (0.835, 0.0026, 0, 0.15),
        (0.83, 0.0026, 0, 0.15),
        (0.825, 0.0026, 0, 0.15),
    ],
}
_SOFTEST_TRACK, _HARDEST_DECLINE = 0.15, 100.0
# CMS's calorimeters see photons and neutral hadrons above these. So a harder hadron without a track counts as neutral.
_SOFTEST_PHOTON, _SOFTEST_NEUTRAL_HADRON, _NEUTRAL_HADRON = 0.3, 2.0, 130
# CMS's σ/pT = √(C² + S²/pT + N²/pT²) for jets (arXiv:1711.09738): C, S in pp and PbPb, and N by centrality.
_CONSTANT, _STOCHASTIC, _NOISE = 0.06, (0.95, 1.24), ((5, 20, 40, 75), (8.42, 5.54, 2.37, 0))
# Jets are looked for down to these shares of the stored window, and this far beyond its η.
_MEASURED_REACH, _TRUE_REACH, _ETA_MARGIN = 0.5, 0.25, 0.1
# In units of the jet radius.
MATCHING_DISTANCE = 0.6


def tracking_efficiency(detector: Detector, pt: np.ndarray, centrality: float | None) -> np.ndarray:
    """`centrality` is in percent, and None for pp."""
    in_pp, *in_classes = _TRACKING[detector]
    plateau, decline, onset, width = (
        in_pp
        if centrality is None
        else (np.interp(centrality, _CENTRALITIES, row) for row in np.transpose(in_classes))
    )
    rise = -np.expm1(-np.maximum(pt - onset, 0) / width) * (pt > _SOFTEST_TRACK)
    return plateau * (1 - decline * np.minimum(pt, _HARDEST_DECLINE)) * rise


def jet_resolution(pt: np.ndarray, centrality: float | None, *, embedded: bool) -> np.ndarray:
    """CMS's σ/pT. A background that is really there takes the place of the noise term."""
    noise = 0 if embedded or centrality is None else np.interp(centrality, *_NOISE)
    return np.sqrt(_CONSTANT**2 + _STOCHASTIC[centrality is not None] ** 2 / pt + (noise / pt) ** 2)


def detected(
    batch: EventBatch, detector: Detector, centrality: float | None, rng: np.random.Generator
) -> EventBatch:
    """The particles that the detector sees. Holes are lost as their particles are."""
    particles = Lists.from_awkward(batch.particles)
    pt, pid = kinematics.pt(particles), particles["pid"]
    charged, is_lepton = has_charge(pid), (np.abs(pid) > 10) & (np.abs(pid) < 17)
    efficiency = tracking_efficiency(detector, pt, centrality)
    tracked = charged & (rng.random(len(pt)) < efficiency)
    # The leptons of a Z are found with more than the tracker.
    tracked |= is_lepton & particles["prompt"]
    if detector == "cms":
        seen = tracked | (pt > np.where(pid == PHOTON, _SOFTEST_PHOTON, _SOFTEST_NEUTRAL_HADRON))
        pid, factor = np.where(charged & ~tracked, _NEUTRAL_HADRON, pid), np.ones(len(pt))
    else:
        seen = tracked | (pid == PHOTON)
        spread = np.where(pt < 1, 0.04 - 0.035 * pt, 0.004 + 0.00085 * np.minimum(pt, _HARDEST_DECLINE))
        factor = 1 + tracked * spread * rng.standard_normal(len(pt))
    # A scattering centre stands for no definite hadrons, so it loses the mean share of its momentum.
    is_centre = (particles["role"] >= Role.HOLE) & is_scattering_centre(particles)
    seen, pid = seen | is_centre, np.where(is_centre, particles["pid"], pid)
    factor = np.where(is_centre, efficiency, factor)
    momenta = {name: particles[name] * factor for name in ("px", "py", "pz", "e")}
    kept = particles.with_columns(pid=pid, **momenta).rows(seen)
    return replace(batch, particles=particle_lists(np.diff(kept.offsets), **kept.columns))


def check_detector(detector: Detector, settings: JetSettings) -> None:
    if detector == "alice" and settings.constituents != "charged":
        raise InputError(
            'the ALICE-like detector measures tracks alone; set selection.constituents = "charged"'
        )


def simulate(
    batches: Iterable[EventBatch],
    process: Process,
    settings: JetSettings,
    detector: Detector,
    *,
    centrality: float | None = None,
    seed: int = 0,
) -> Ntuple:
    """Jets as measured, each beside its true partner, for all pairs of which one lies in the window of `settings`.

    True jets are those of the signal alone. Their columns begin with `true_`. A fake has a `true_pt` of 0, and a
    miss a `pt` of 0.

    Args:
        centrality: In percent; None for pp.
    """
    check_detector(detector, settings)
    rng = np.random.default_rng(seed)

    def wider(reach: float, **changes: object) -> JetSettings:
        window = {
            "pt": (reach * settings.pt[0], np.finfo(np.float32).max),
            "eta_max": settings.eta_max + _ETA_MARGIN,
        }
        return settings.model_copy(
            update=window | {"eta_min": max(settings.eta_min - _ETA_MARGIN, 0)} | changes
        )

    true_jets = []

    def measured_batches() -> Iterator[EventBatch]:
        for batch in batches:
            signal = replace(
                batch, particles=batch.particles[batch.particles["role"] != Role.BACKGROUND.value]
            )
            true_jets.append(reconstruct([signal], process, wider(_TRUE_REACH, subtraction=None)).jets)
            yield detected(batch, detector, centrality, rng)

    found = reconstruct(measured_batches(), process, wider(_MEASURED_REACH if detector == "cms" else 1))
    measured, true = found.jets, concatenate_jets(true_jets)
    if settings.subtraction:
        true[SUBTRACTED_CHARGED] = charged_multiplicity(true, settings.subtraction.charged_pt_min)
    if detector == "cms":
        spread = jet_resolution(
            np.asarray(measured["pt"]), centrality, embedded=settings.subtraction is not None
        )
        factor = np.maximum(1 + spread * rng.standard_normal(len(measured)), 0.01)
        for name in ("pt", "mass"):
            measured[name] = measured[name] * factor

    pairs = _pairs(measured, true, MATCHING_DISTANCE * settings.radius)
    low, high = settings.pt
    jets = pairs[np.any([(pairs[name] > low) & (pairs[name] < high) for name in ("pt", "true_pt")], axis=0)]
    kept = Cut.of(f"jets with a measured or true pT from {low:g} to {high:g} GeV", np.asarray(jets["weight"]))
    info = found.info.model_copy(update={"settings": settings, "cut_flow": (*found.info.cut_flow, kept)})
    return Ntuple(ak.to_packed(jets), info)


def _pairs(measured: ak.Array, true: ak.Array, reach: float) -> ak.Array:
    """A row for each true jet with the nearest measured one that chose it within `reach`, and for each single jet."""
    events = [np.asarray(jets["event"]) for jets in (measured, true)]
    others = Lists(
        {"row": np.arange(len(true))}, events[1], max(one.max(initial=0) for one in events) + 1
    ).take(events[0])
    first, second = others.owner, others["row"]
    distance = kinematics.delta_r(
        *(
            np.asarray(jets[name])[rows]
            for jets, rows in ((measured, first), (true, second))
            for name in ("eta", "phi")
        )
    )
    order = np.flatnonzero(distance < reach)
    for rows in (first, second):
        order = order[np.argsort(distance[order], kind="stable")]
        order = order[np.unique(rows[order], return_index=True)[1]]
    partner = np.full(len(measured), -1)
    partner[first[order]] = second[order]
    missed = np.setdiff1d(np.arange(len(true)), partner)
    in_order = np.argsort(np.append(events[0], events[1][missed]), kind="stable")
    own = np.append(np.arange(len(measured)), np.full(len(missed), -1))[in_order]
    theirs = np.append(partner, missed)[in_order]

    # The place −1 is that of a jet of zeros.
    blank = jet_table(dict.fromkeys(SCALARS, (0,)), dict.fromkeys(CONSTITUENTS, ()), np.zeros(1, np.int64))
    seen, made = concatenate_jets([measured, blank])[own], concatenate_jets([true, blank])[theirs]
    columns = {name: seen[name] for name in measured.fields} | {
        name: made[name.removeprefix(TRUE)] for name in TRUE_COLUMNS
    }
    for name in ("event", "weight", *(name for name in measured.fields if name.startswith("photon"))):
        columns[name] = np.where(own < 0, made[name], seen[name])
    columns["label"] = np.where(theirs < 0, seen["label"], made["label"])
    return ak.zip(columns, depth_limit=1)
