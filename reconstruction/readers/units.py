"""A check of a HepMC file's unit line against its beams."""

import numpy as np

from .record import EventRecord

# In GeV per nucleon: from too little to make jets to more than the FCC would have.
_BEAM_ENERGIES = (15.0, 60_000.0)
_PION_MASS = 0.13957


def check_units(record: EventRecord) -> tuple[float, list[str]]:
    """The factor that the record's momenta still need to be in GeV, and notes on why.

    A beam energy that no collider has casts doubt on the unit. The unit is overruled only if the masses of
    the charged pions are off by the same factor of 1000.
    """
    if not len(beams := record.beam_energies):
        return 1.0, []
    energy = beams.max()
    low, high = _BEAM_ENERGIES
    if low <= energy <= high:
        return 1.0, []
    factor, unit = (1e3, "GeV") if energy < low else (1e-3, "MeV")
    doubt = f"The beam energy contradicts the file's unit, by which it is {energy:.4g} GeV per nucleon."
    pions = record.entries[np.abs(record.entries.pid) == 211].momentum
    if pions.size:
        mass = np.sqrt(np.median(np.abs(pions[3] ** 2 - np.sum(pions[:3] ** 2, axis=0))))
        if 0.1 < factor * mass / _PION_MASS < 10:
            return factor, [
                f"{doubt} The pions' masses show that momenta are in {unit}, and they are read so."
            ]
    return 1.0, [f"{doubt} The unit is honoured all the same: check it."]
