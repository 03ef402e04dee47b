"""The dijet, γ+jet, Z+jet and inclusive selections: rank first, then cut."""

import numpy as np
from pydantic import BaseModel, ConfigDict

from . import kinematics
from .flat import Lists
from .settings import NO_LIMIT, WITH_BOSON, JetSettings, Process

TALLY = "known fakes"
"""Starts the name of a row of the cut flow that counts some of the jets, and removes none."""


class Cut(BaseModel):
    """A row of the cut flow: how many events or jets are left after a step, and their summed weight."""

    model_config = ConfigDict(frozen=True)

    name: str
    count: int
    weight: float

    @property
    def is_step(self) -> bool:
        return not self.name.startswith(TALLY)

    @classmethod
    def of(cls, name: str, weights: np.ndarray) -> Cut:
        return cls(name=name, count=len(weights), weight=weights.sum())


def boson_cuts(
    photon: dict[str, np.ndarray], process: Process, settings: JetSettings
) -> dict[str, np.ndarray]:
    """Which events pass each cut on their hardest photon, or on their Z."""
    if process == "z-jet":
        return {
            "events with a Z → ee or μμ": photon["pt"] > 0,
            f"events with the Z above {settings.photon_pt_min:g} GeV": photon["pt"] > settings.photon_pt_min,
        }
    return {
        f"events with a photon above {settings.photon_pt_min:g} GeV": photon["pt"] > settings.photon_pt_min,
        f"events with the photon at |η| < {settings.photon_eta_max:g}": (
            np.abs(photon["eta"]) < settings.photon_eta_max
        ),
    }


def window_cuts(pt: np.ndarray, eta: np.ndarray, settings: JetSettings) -> dict[str, np.ndarray]:
    """Which jets pass each cut on their pT and η."""
    low, high = settings.pt
    forward = f"{settings.eta_min:g} ≤ " if settings.eta_min else ""
    return {
        f"jets with {low:g} < pT < {high:g} GeV": (pt > low) & (pt < high),
        f"jets with {forward}|η| < {settings.eta_max:g}": (
            (np.abs(eta) >= settings.eta_min) & (np.abs(eta) < settings.eta_max)
        ),
    }


def balance_cuts(
    pt: np.ndarray, photon_pt: np.ndarray, isolation: np.ndarray, settings: JetSettings
) -> dict[str, np.ndarray]:
    """Which γ+jet candidates pass the isolation and x_Jγ cuts, where these are set."""
    cuts = {}
    if settings.photon_isolation_max < NO_LIMIT:
        name = f"jets whose photon has under {settings.photon_isolation_max:g} GeV around it"
        cuts[name] = isolation < settings.photon_isolation_max
    low, high = settings.x_jgamma
    if low > 0 or high < NO_LIMIT:
        cuts[f"jets with {low:g} < x_Jγ < {high:g}"] = (pt > low * photon_pt) & (pt < high * photon_pt)
    return cuts


def apply_cuts(cuts: dict[str, np.ndarray], weights: np.ndarray, flow: list[Cut]) -> np.ndarray:
    """Which rows pass all `cuts`; each adds a step to `flow`."""
    passed = np.ones(len(weights), bool)
    for name, passes in cuts.items():
        passed &= passes
        flow.append(Cut.of(name, weights[passed]))
    return passed


def candidates(
    jets: Lists, process: Process, photon_phi: np.ndarray, settings: JetSettings
) -> tuple[Lists, str]:
    """The jets that their rank makes candidates, hardest first, and that rule in words."""
    jets = jets.sorted_by(-kinematics.pt(jets))
    if process == "dijet":
        rule = f"jets among the {settings.leading_jets} hardest of their event"
        return jets.rows(jets.position < settings.leading_jets), rule
    if process in WITH_BOSON:
        away = kinematics.delta_phi(kinematics.phi(jets), photon_phi[jets.owner]) > settings.delta_phi_min
        jets = jets.rows(away)
        boson = "Z" if process == "z-jet" else "photon"
        rule = f"jets that are the hardest at |Δφ| > {settings.delta_phi_min:.3g} from the {boson}"
        return jets.rows(jets.position == 0), rule
    return jets, "jets of any rank"
