"""JEWEL's scattering centres and momentum transfers, in events made by hand."""

import numpy as np
import pytest

from jettopics.reconstruction import EventBatch, JetSettings, Role, particle_lists, reconstruct
from jettopics.reconstruction.fast_simulation import detected, tracking_efficiency


def event(pt, pid, role):
    """Particles along x."""
    pt, zero = np.array(pt, float), np.zeros(len(pt))
    particles = particle_lists(
        [len(pt)], px=pt, py=zero, pz=zero, e=pt, pid=np.array(pid), role=np.array(role)
    )
    return EventBatch(particles, particles[:, :0], np.ones(1), np.arange(1), 1, 1.0)


@pytest.mark.parametrize("low", [60, 80])
def test_a_transfer_lifts_a_jet_into_the_window(low):
    batch = event([40, 35, 10], [211, -211, 21], [Role.SIGNAL, Role.SIGNAL, Role.TRANSFER])
    assert reconstruct([batch], "inclusive", JetSettings(pt=(low, 100))).jets.pt.tolist() == [
        pytest.approx(85)
    ]


@pytest.mark.parametrize("detector", ["cms", "alice"])
def test_a_detector_sees_its_mean_share_of_every_scattering_centre(detector):
    seen = detected(
        event([0.9, 0.9], [21, 2], [Role.HOLE] * 2), detector, 5, np.random.default_rng(1)
    ).particles[0]
    assert seen.pid.tolist() == [21, 2]
    np.testing.assert_allclose(seen.px, 0.9 * tracking_efficiency(detector, np.full(2, 0.9), 5))
