"""The jets of a batch of events, less ρ × area (arXiv:0707.1378)."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .. import kinematics
from ..constituents import has_charge
from ..events import MOMENTUM
from ..flat import Lists
from ..settings import JetSettings, SubtractionSettings
from .density import cone_spread
from .event import DENSITIES, MappedEvent
from .momenta import four_momenta


@dataclass(frozen=True)
class SubtractedJets:
    """Jets in a background.

    Attributes:
        jets: The jets of each event. The four-momentum, `multiplicity` and `charged` are
            subtracted; `spread` is the σ of the background's pT in the jet, and `core_pt` the summed pT of
            its hard constituents.
        constituents: The particles of each jet, background included.
        ghosts: The ghosts of each jet: `y`, `phi`, and the background that each stands for.
        cone_pt: The subtracted pT in the cone around each event's photon; zero without one.
    """

    jets: Lists
    constituents: Lists
    ghosts: Lists
    cone_pt: np.ndarray


def find_jets(
    particles: Lists,
    visible: np.ndarray,
    photon: dict[str, np.ndarray],
    settings: JetSettings,
    pt_min: float,
) -> SubtractedJets:
    """Anti-kt jets of the `visible` particles that reach `pt_min` after subtraction.

    p = Σ p_particle − Σ p_ghost, where each ghost of the jet carries ρ and ρ_m at its place times its area.
    """
    subtraction = settings.subtraction
    assert subtraction
    charged = counted_charged(particles, subtraction)
    cone_pt = np.zeros(particles.size)
    members = [dict.fromkeys(("row", "jet"), np.zeros(0, np.int64))]
    ghosts = [dict.fromkeys(("y", "phi", *DENSITIES), np.zeros(0)) | {"jet": members[0]["jet"]}]
    owner: list[int] = []
    for index, (start, stop) in enumerate(pairwise(particles.offsets)):
        if not visible[start:stop].any():
            continue
        p = {name: particles[name][start:stop] for name in MOMENTUM} | {"charged": charged[start:stop]}
        event = MappedEvent(p, visible[start:stop], settings, subtraction)
        own, own_ghosts = event.jets(pt_min)
        if not own or not len(own["jet"]):
            continue
        members.append({"row": own["row"] + start, "jet": own["jet"] + len(owner)})
        ghosts.append(own_ghosts | {"jet": own_ghosts["jet"] + len(owner)})
        owner += [index] * (own["jet"][-1] + 1)
        if photon["pt"][index] > 0:
            cone_pt[index] = event.cone(
                photon["eta"][index], photon["phi"][index], settings.photon_isolation_radius
            )

    rows, background = _joined(members, len(owner)), _joined(ghosts, len(owner))
    constituents = Lists(
        {name: x[rows["row"]] for name, x in particles.columns.items()}, rows.owner, rows.size
    )
    taken = four_momenta(*(background[name] for name in ("pt", "mass_term", "y", "phi")))
    raw = {name: constituents.sum(constituents[name]) for name in MOMENTUM}
    pt, count = kinematics.pt(constituents), background.sum(background["count"])
    columns = {
        **{name: raw[name] - background.sum(taken[name]) for name in MOMENTUM},
        "multiplicity": np.diff(constituents.offsets) - count,
        "charged": rows.sum(charged[rows["row"]]) - background.sum(background["charged"]),
        "spread": cone_spread(background.sum(background["pt"]), count),
        "core_pt": constituents.sum(pt * (pt > subtraction.core_particle_pt)),
    }
    # An oversubtracted jet would otherwise come back in the opposite direction.
    forward = columns["px"] * raw["px"] + columns["py"] * raw["py"] > 0
    kept = np.flatnonzero(forward & (kinematics.pt(columns) >= settings.pt[0]))
    jets = Lists(columns, np.array(owner, np.int64), particles.size).rows(kept)
    return SubtractedJets(jets, constituents.take(kept), background.take(kept), cone_pt)


def counted_charged(particles: Lists, subtraction: SubtractionSettings) -> np.ndarray:
    """Which particles count towards the charged multiplicity."""
    counted = particles["px"] ** 2 + particles["py"] ** 2 > subtraction.charged_pt_min**2
    above = np.flatnonzero(counted)
    counted[above] = has_charge(particles["pid"][above])
    return counted


def _joined(parts: list[dict[str, np.ndarray]], jets: int) -> Lists:
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    owner = columns.pop("jet")
    return Lists(columns, owner, jets)
