import bz2
import gzip
import io
import lzma
from compression import zstd

import awkward as ak
import pyhepmc
import pytest

from jettopics.generation import generate_events, write_hepmc
from jettopics.reconstruction import JetSettings, reconstruct
from jettopics.reconstruction.readers import read_events, text

# A gluon that recoils and splits, a quark, and a W that decays to quarks.
EVENT = """\
E 7 7 15
U GEV MM
W 3.0 -2.0
A 0 GenCrossSection 5.0e+02 1.0e+01 -1 -1
P 1 0 2212 0 0 2510 2510 0.938 4
P 2 1 21 0 0 100 100 0 21
P 3 0 2212 0 0 -2510 2510 0.938 4
P 4 3 2 0 0 -100 100 0 21
V -3 0 [2,4] @ 0 0 0 0
P 5 -3 21 30 0 40 50 0 23
P 6 -3 1 -30 0 0 30 0 23
P 7 -3 24 0 0 0 80 80 22
P 8 5 21 33 0 44 55 0 44
P 9 7 4 0 40 0 40 0 23
P 10 7 -3 0 -40 0 40 0 23
P 11 8 21 30 0 40 50 0 51
P 12 8 21 3 0 4 5 0 51
P 13 11 211 0.3 0 0.4 0.519114 0.13957 1
P 14 11 22 3 0 4 5 0 1
P 15 11 12 0 1 0 1 0 1
"""
START = "HepMC::Version 3.02.06\nHepMC::Asciiv3-START_EVENT_LISTING\nW MUR=2\\|Weight\n"
END = "HepMC::Asciiv3-END_EVENT_LISTING\n"
HEPMC3 = START + EVENT * 2 + END


def as_hepmc2(hepmc3):
    written = io.BytesIO()
    with (
        pyhepmc.open(io.BytesIO(hepmc3.encode())) as events,
        pyhepmc.open(written, "w", format="hepmc2") as out,
    ):
        for event in events:
            out.write(event)
    return written.getvalue().decode()


HEPMC2 = as_hepmc2(HEPMC3)
both_versions = pytest.mark.parametrize("listing", [HEPMC2, HEPMC3], ids=["2", "3"])


def jewel(*particles):
    """An event in the Fortran columns of JEWEL's short output, from (pid, px, energy, status)."""
    lines = [
        f"P {n:6d}{pid:6d}{px:14.6E}{0:14.6E}{0:14.6E}{e:14.6E}{0:14.6E}{status:2d} 0 0     0 0\n"
        for n, (pid, px, e, status) in enumerate(particles, start=1)
    ]
    return (
        "\nHepMC::Version 2.06.05\nHepMC::IO_GenEvent-START_EVENT_LISTING\n"
        "E          1 -1  0.000000E+00  0.000000E+00  0.000000E+00 0 0     1 1 2 0 1  0.703264E-11\n"
        f"U GEV MM\nV     -1     0 0 0 0 0 0{len(lines):6d} 0\n{''.join(lines)}"
        "HepMC::IO_GenEvent-END_EVENT_LISTING\n"
    )


@both_versions
def test_an_event_is_read(read, listing):
    batch = read(listing)
    assert batch.event.tolist() == [0, 1]
    assert batch.particles.pid.to_list() == [[211, 22, 12]] * 2
    assert batch.particles[1, 1].to_list() == {
        "px": 3,
        "py": 0,
        "pz": 4,
        "e": 5,
        "pid": 22,
        "role": 0,
        "prompt": True,
    }
    assert (batch.weight.tolist(), batch.source_weight, batch.cross_section) == ([-2, -2], -4, 500)
    assert sorted(zip(batch.partons.pid[1], batch.partons.px[1], strict=True)) == [(1, -30), (21, 33)]


@both_versions
@pytest.mark.parametrize(
    "save",
    [
        lambda listing: listing.replace(b"\n", b"\r\n"),
        lambda listing: listing.replace(b"\nP ", b"\n\nP   ").rstrip(),
        lambda listing: b"Printed by a generator\nEvents follow\n" + listing + b"Program ends\n",
        lambda listing: listing.replace(b"Asciiv3", b"IO_GenEvent"),
        gzip.compress,
        bz2.compress,
        lzma.compress,
        zstd.compress,
    ],
)
def test_the_way_a_file_is_saved_changes_nothing(read, listing, save):
    assert ak.array_equal(read(save(listing.encode())).particles, read(listing).particles)


@pytest.mark.parametrize("block_bytes", [100, 1 << 20])
def test_joined_listings_each_have_their_own_weight_names(read, monkeypatch, block_bytes):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    second = HEPMC3.replace("MUR=2\\|Weight", "Default other")
    assert read(gzip.compress(HEPMC3.encode()) + gzip.compress(second.encode())).weight.tolist() == [
        -2,
        -2,
        3,
        3,
    ]


@both_versions
def test_a_weight_is_chosen_by_name_or_position(read, listing):
    assert read(listing, weight="MUR=2").weight[0] == read(listing, weight="0").weight[0] == 3
    with pytest.raises(ValueError, match="no weight 'mur=2'; the nearest names are 'MUR=2'"):
        read(listing, weight="mur=2")


def test_a_chosen_weight_has_its_own_cross_section(read):
    listing = HEPMC3.replace("-1 -1\n", "-1 -1 7.0e+02 1.0e+01\n")
    assert (read(listing).cross_section, read(listing, weight="MUR=2").cross_section) == (700, 500)


@pytest.mark.parametrize(("unit", "scale"), [("MEV", 1000), ("MEV", 1), ("GEV", 1000)])
def test_units_are_honoured_unless_beams_and_masses_contradict_them(read, unit, scale):
    lines = [line.split() for line in HEPMC3.replace("GEV", unit).splitlines()]
    for words in lines:
        if words[0] == "P":
            words[4:9] = [str(scale * float(word)) for word in words[4:9]]
    batch = read("\n".join(map(" ".join, lines)))
    assert batch.particles.e[0, 1] == pytest.approx(5)
    assert any("contradicts" in note for note in batch.notes) == ((unit, scale) != ("MEV", 1000))


def test_an_odd_beam_alone_is_reported_but_changes_nothing(read):
    batch = read(HEPMC3.replace("2510", "2510000"))
    assert batch.particles.e[0, 1] == 5
    assert any("contradicts" in note for note in batch.notes)


def test_status_3_marks_only_the_products_of_the_hard_vertex(read):
    old_style = HEPMC3
    for status in (" 4\n", " 21\n", " 22\n", " 23\n"):
        old_style = old_style.replace(status, " 3\n")
    batch = read(old_style)
    assert batch.partons.pid[0].to_list() == [21, 1]
    assert batch.particles.pid[0].to_list() == [211, 22, 12]


@pytest.mark.parametrize("dummies", [[], [(111, 1e-6, 1e-6, 1)]])
def test_jewels_centres_are_holes_and_its_dummies_vanish(read, dummies):
    batch = read(jewel((21, 2, 2, 3), *dummies, (111, 50, 50, 1), (-20213, 1, 2, 2), (100443, 9, 10, 1)))
    assert batch.particles[["pid", "role"]][0].to_list() == [
        {"pid": 21, "role": 2},
        {"pid": 111, "role": 0},
        {"pid": 100443, "role": 0},
    ]
    assert ak.count(batch.partons.pid) == 0


def test_jewel_events_that_have_run_together_are_refused(read):
    *start, last, footer = jewel((211, 5, 5, 1), (22, 1, 1, 1)).splitlines(keepends=True)
    with pytest.raises(ValueError, match="line 4: the event is cut"):
        read("".join([*start, last, last, footer]))


def test_partons_without_hadrons_are_refused(read):
    with pytest.raises(ValueError, match="hadronisation"):
        read(jewel((21, 50, 50, 1), (2212, 1, 2, 1)))


@both_versions
def test_a_file_cut_anywhere_is_refused(read, listing):
    for length in range(0, len(listing.rstrip()), 13):
        with pytest.raises(ValueError, match="events: "):
            read(listing[:length])


@both_versions
def test_a_lost_or_repeated_particle_is_refused(read, listing):
    lines = listing.splitlines(keepends=True)
    for at in (at for at, line in enumerate(lines) if line[0] in "EP"):
        for damaged in (lines[:at] + lines[at + 1 :], lines[: at + 1] + lines[at:]):
            with pytest.raises(ValueError, match=r"events: line \d+"):
                read("".join(damaged))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("22 3 0 4", "22 nan 0 4", "line 22: the momentum is not a finite"),
        ("22 3 0 4", "22 3 -inf 4", "line 22: the momentum is not a finite"),
        ("22 3 0 4", "22 3 0 4e999", "line 22: the momentum is not a finite"),
        ("22 3 0 4", "22 3x 0 4", "line 22: the momentum"),
        ("W 3.0 -2.0", "W 3.0 nan", "line 6: the weight"),
        ("W 3.0 -2.0", "W 3.0", "line 6: .*weights"),
        ("U GEV", "U TEV", "line 5: expected the unit"),
        ("U GEV MM", "\0\0\0", "line 5: not a line of HepMC"),
        ("[2,4]", "[2,40]", "line 12: the vertex lists"),
        (END, HEPMC3, "line 45: a listing starts before"),
    ],
)
def test_damage_is_refused_with_its_line(read, old, new, message):
    with pytest.raises(ValueError, match=message):
        read(HEPMC3.replace(old, new))


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd.compress])
def test_cut_or_damaged_compression_is_refused(read, compress):
    packed = compress(HEPMC3.encode())
    for damaged in (packed[:-5], packed[:60] + bytes(40) + packed[100:]):
        with pytest.raises(ValueError, match="events: "):
            read(damaged)


def test_an_endless_event_is_refused(read, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 50)
    monkeypatch.setattr(text, "LARGEST_EVENT_BYTES", 100)
    with pytest.raises(ValueError, match="no event ends"):
        read(HEPMC3)


def test_written_events_give_the_same_ntuple_as_the_direct_path(tmp_path):
    batches = list(generate_events("dijet", 60, seed=5))
    write_hepmc(batches, tmp_path / "events.hepmc3.gz")
    settings = JetSettings(pt=(50, 200), eta_max=2)
    direct = reconstruct(batches, "dijet", settings)
    read_back = reconstruct(read_events(tmp_path / "events.hepmc3.gz"), "dijet", settings)
    assert len(direct) > 40
    assert ak.array_equal(read_back.jets, direct.jets, equal_nan=True)
    assert read_back.info.cut_flow == direct.info.cut_flow
    assert read_back.info.cross_section == pytest.approx(direct.info.cross_section)
