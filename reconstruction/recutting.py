"""The cuts that can be tightened on stored jets, without their events."""

from collections.abc import Callable, Sequence
from typing import Any

import awkward as ak
import numpy as np

from .errors import InputError
from .selection import balance_cuts, boson_cuts, window_cuts
from .settings import WITH_BOSON, JetSettings, Process


def _widest(windows: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return min(low for low, _ in windows), max(high for _, high in windows)


RECUTS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "pt": ("pt", _widest),
    "eta_min": ("eta", min),
    "eta_max": ("eta", max),
    "photon_pt_min": ("photon_pt", min),
    "photon_eta_max": ("photon_eta", max),
    "photon_isolation_max": ("photon_isolation", max),
    "x_jgamma": ("photon_pt", _widest),
}
"""Each such setting with the column that it reads and the way to find the loosest of several values."""

CUT_COLUMNS = tuple(dict.fromkeys(column for column, _ in RECUTS.values()))
OPEN_CUTS = JetSettings(pt=(0, np.inf), eta_max=np.inf, photon_pt_min=0, photon_eta_max=np.inf)


def envelope(selections: Sequence[JetSettings]) -> JetSettings:
    """The first selection, loosened until it keeps every jet that any of them keeps."""
    loosest = {name: pick([getattr(cuts, name) for cuts in selections]) for name, (_, pick) in RECUTS.items()}
    return selections[0].model_copy(update=loosest)


def check_within(stored: JetSettings, wanted: JetSettings, name: str) -> None:
    """Refuse a selection that would need jets which the ntuple `name` does not hold."""
    needed = envelope([wanted, stored])
    for setting in JetSettings.model_fields:
        if getattr(needed, setting) != getattr(stored, setting):
            raise InputError(
                f"{name}: its jets were stored with {setting} = {getattr(stored, setting)}, but the analysis needs "
                f"{getattr(wanted, setting)}; stay within that, or make the ntuple again"
            )


def columns_cut_on(cuts: JetSettings) -> dict[str, str]:
    """Each setting of RECUTS that is not wide open, with the column that it reads."""
    return {
        name: column
        for name, (column, _) in RECUTS.items()
        if getattr(cuts, name) != getattr(OPEN_CUTS, name)
    }


def passes_cuts(jets: ak.Array, process: Process, cuts: JetSettings) -> np.ndarray:
    """Which stored jets pass the settings in RECUTS."""
    read = set(columns_cut_on(cuts).values()) | ({"pt"} & set(jets.fields))

    def column(name: str) -> np.ndarray:
        # Ones, which pass the open cuts, stand in for a column that no cut reads. A tree may lack it.
        return np.asarray(jets[name]) if name in read else np.ones(len(jets))

    passes = window_cuts(column("pt"), column("eta"), cuts)
    if process in WITH_BOSON:
        passes |= boson_cuts({"pt": column("photon_pt"), "eta": column("photon_eta")}, process, cuts)
        passes |= balance_cuts(column("pt"), column("photon_pt"), column("photon_isolation"), cuts)
    return np.logical_and.reduce(list(passes.values()))
