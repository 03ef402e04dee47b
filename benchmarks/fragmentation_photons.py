"""The cross-section of radiated photons with the raised coupling, against plain dijets (two CPU-minutes)."""

import awkward as ak
import numpy as np

from jettopics.generation import Acceptance, GeneratorSettings, generate_events

PT_MIN, ETA_MAX = 25, 2.0


def cross_section(process, events):
    generator = GeneratorSettings(
        fragmentation_photons=True, shortcuts=False, pythia=("HadronLevel:Hadronize = off",)
    )
    acceptance, weights = Acceptance(80, 100, 1, 0.4, PT_MIN, ETA_MAX), []
    for batch in generate_events(process, events, seed=1, generator=generator, acceptance=acceptance):
        photons = batch.particles[(batch.particles.pid == 22) & batch.particles.prompt]
        pt = np.hypot(photons.px, photons.py)
        has_one = ak.any((pt > PT_MIN) & (abs(photons.pz) < pt * np.sinh(ETA_MAX)), axis=1)
        weights += list(batch.weight[has_one & (ak.num(batch.partons) == 2)])
    scale = batch.cross_section / events
    return f"{np.sum(weights) * scale:.0f} ± {np.linalg.norm(weights) * scale:.0f} pb"


if __name__ == "__main__":
    print("raised coupling:", cross_section("gamma-jet", 20_000))
    print("plain dijets:", cross_section("dijet", 120_000))
