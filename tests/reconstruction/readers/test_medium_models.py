"""The files of the hybrid model, JETSCAPE's full output, and JEWEL's channels and recoil modes."""

import awkward as ak
import numpy as np
import pytest

from jettopics.generation import write_hepmc
from jettopics.reconstruction import InputError, JetSettings, Role, read_events, reconstruct

WIDE = JetSettings(pt=(20, 1000), eta_max=10)


@pytest.fixture
def jets_of(tmp_path):
    def jets_of(text):
        (tmp_path / "events").write_bytes(text if isinstance(text, bytes) else text.encode())
        return reconstruct(read_events(tmp_path / "events"), "inclusive", WIDE)

    return jets_of


def jewel(events):
    """Each event is its number, its cross-section, and rows of id, px, E and status."""
    lines = ["HepMC::Version 2.06.05", "HepMC::IO_GenEvent-START_EVENT_LISTING"]
    for number, sigma, rows in events:
        lines += [
            f"E {number} -1  0.000000E+00 0 0 0 0 1 1 2 0 1 1.0",
            "U GEV MM",
            f"C {sigma} 0",
            f"V -1 0 0 0 0 0 0 {len(rows)} 0",
        ]
        lines += [
            f"P {at + 3} {pid} {px} 0 0 {e} 0 {status} 0 0 0 0"
            for at, (pid, px, e, status) in enumerate(rows)
        ]
    return "\n".join([*lines, "HepMC::IO_GenEvent-END_EVENT_LISTING\n"])


def test_the_hybrid_models_negative_wake_is_taken_out(jets_of):
    rows = [
        "40 0 0 0 2 -2",
        "20 0.5 0 0.14 211 0",
        "20 -0.5 0 0.14 -211 0",
        "3 0 0 0.14 211 1",
        "1 0 0 0.14 211 2",
    ]
    text = "\n".join(["# event 0", "weight 0.5 cross 0.002 X 1 Y 2", *rows, "end\n"])
    found = jets_of(text)
    assert found.jets[["pt", "multiplicity", "label", "weight"]].to_list() == [
        {"pt": pytest.approx(42), "multiplicity": 3, "label": 2, "weight": 0.5}
    ]
    assert found.info.cross_section == pytest.approx(2e6)
    with pytest.raises(InputError, match="line 6: the hybrid model's last column"):
        jets_of(text.replace("211 1", "211 7"))


def test_jetscapes_full_output_gives_its_hadrons_and_holes(jets_of, monkeypatch):
    monkeypatch.setattr("jettopics.reconstruction.readers.text.BLOCK_BYTES", 500)
    event = """{0} Event
# JetScape writersigmaGen {0}e-9
# JetScape writerweight 0.25
# HardProcess Parton List: PythiaGun
0 21 0 70 1 2 108 0 0 0 0
[0] V 0 0 0 0
[0]=>[1] P 0 21 0 70 1 2 108 0 0 0 0
# Final State Hadrons
[0] H 0 211 0 60 1 2 92.585 0 0 0 0
[1] H 0 211 -1 2 1 2 3.087 0 0 0 0
"""
    text = "".join(map(event.format, range(8)))
    found = jets_of(text)
    for name, value in {"pt": 58, "eta": 1, "phi": 2, "multiplicity": 1, "weight": 0.25}.items():
        assert found.jets[name].to_list() == pytest.approx([value] * 8)
    assert found.info.cross_section == pytest.approx(7)
    for cut, cause in (
        (text[:-12], "expected 13 columns"),
        (text + event[:100].format(8), "no Final State Hadrons"),
    ):
        with pytest.raises(InputError, match=cause):
            jets_of(cut)


def test_jewels_cross_section_is_the_mean_of_its_isospin_channels(jets_of):
    numbered = [(1, 999), (2, 300), (1, 5), (2, 50), (3, 200)]
    found = jets_of(jewel([(number, sigma, [(211, 90, 90, 1)]) for number, sigma in numbered]))
    assert found.info.cross_section == pytest.approx((2 * 300 + 3 * 200) / 5)


def test_a_spacelike_entry_is_added_and_a_scattering_centre_subtracted_also_once_written_again(
    jets_of, tmp_path
):
    found = jets_of(
        jewel(
            [
                (at + 1, 1, [(211, 90, 90, 1), (21, 5, e, 3), (211, 2, 2.1, -1)])
                for at, e in enumerate((4.9, 5, 5.2))
            ]
        )
    )
    assert found.jets.pt.to_list() == pytest.approx([93, 83, 83])
    write_hepmc(read_events(tmp_path / "events"), tmp_path / "again")
    roles = next(read_events(tmp_path / "again")).particles.role
    assert ak.flatten(roles).to_list() == [0, Role.TRANSFER, Role.HOLE, *[0, Role.HOLE, Role.HOLE] * 2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("30 0 0 0 22 0\n1 2 0 0 11 0\nend\n" * 40, "only 0% of the final particles are hadrons"),
        ("30 0 0 0.1 211 0\n1 2 0 0.5 321 0\n1 2 0 0.9 2212 0\nend\n" * 200, "charged particles only"),
        ("E 1 2\n1 211 0 0 0 0 1.0 0 0 1.0 0.1\n", "HEPEVT text: convert it"),
        ("#!OSCAR2013 particle_lists t x y z\n", "OSCAR"),
    ],
)
def test_pruned_events_and_known_formats_are_refused_by_name(jets_of, content, cause):
    with pytest.raises(InputError, match=cause):
        jets_of(content)


def test_the_public_samples(shared):
    hybrid = reconstruct(read_events(shared / "samples" / "hybrid_hadrons.out"), "inclusive", WIDE).jets
    np.testing.assert_allclose(hybrid.pt[hybrid.event == 3], [61.68, 26.15], atol=0.005)
    # The jets hold 28 and 25 particles, and seven holes each.
    assert hybrid.multiplicity[hybrid.event == 3].to_list() == [21, 18]
    batches = read_events(shared / "samples" / "jetscape_full_ascii.dat")
    assert sum(ak.count(batch.particles.pid) for batch in batches) == 1864
