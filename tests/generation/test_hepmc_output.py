"""Event files, read back with HepMC3's own reader."""

import gzip

import awkward as ak
import pyhepmc
import pytest

from jettopics.generation import (
    GeneratorSettings,
    MediumSettings,
    generate_events,
    hepmc,
    join_hepmc,
    write_hepmc,
)
from jettopics.reconstruction import Role, read_events


@pytest.fixture(scope="module")
def runs():
    generator = GeneratorSettings(sqrt_s=2760, pthat_bias=3)
    return [list(generate_events("dijet", events, seed=events, generator=generator)) for events in (6, 3)]


@pytest.fixture
def parts(runs, tmp_path):
    paths = [tmp_path / "first.hepmc3.gz", tmp_path / "empty.hepmc3", tmp_path / "second.hepmc3"]
    for batches, path, first in zip([runs[0], [], runs[1]], paths, (0, 6, 6), strict=True):
        write_hepmc(batches, path, first_event=first, sqrt_s=2760)
    return paths


def read(path):
    with pyhepmc.open(path) as file:
        return list(file)


def test_events_read_back_exactly(runs, parts):
    (batch,), events = runs[0], read(parts[0])
    assert [event.weights[0] for event in events] == batch.weight.tolist()
    assert events[-1].cross_section.xsec() == pytest.approx(batch.cross_section)
    for i, event in enumerate(events):
        assert [(p.pid, p.momentum.e) for p in event.beams] == [(2212, 1380)] * 2
        for status, written in ((1, batch.particles[i]), (23, batch.partons[i])):
            found = [(*p.momentum, p.pid) for p in event.particles if p.status == status]
            assert found == [tuple(p.values()) for p in written[["px", "py", "pz", "e", "pid"]].tolist()]


@pytest.mark.parametrize("chunk", [1, 5000, 1 << 22])
def test_joined_files_hold_every_event_and_the_mean_cross_section(runs, parts, tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(hepmc, "_CHUNK_BYTES", chunk)
    join_hepmc(parts, tmp_path / "all.hepmc3.gz")
    events = read(tmp_path / "all.hepmc3.gz")
    assert [event.event_number for event in events] == list(range(9))
    assert [len(event.particles) for event in events] == [
        len(e.particles) for e in read(parts[0]) + read(parts[2])
    ]
    mean = (6 * runs[0][0].cross_section + 3 * runs[1][0].cross_section) / 9
    assert events[-1].cross_section.xsec() == pytest.approx(mean)
    assert gzip.decompress((tmp_path / "all.hepmc3.gz").read_bytes()).count(b"_EVENT_LISTING") == 2


@pytest.mark.parametrize("events", [4, 6, 7])
def test_a_joined_file_can_end_early(parts, tmp_path, events):
    join_hepmc(parts, tmp_path / "some.hepmc3", events=events)
    assert [event.event_number for event in read(tmp_path / "some.hepmc3")] == list(range(events))
    assert (tmp_path / "some.hepmc3").read_text().endswith(" 1\nHepMC::Asciiv3-END_EVENT_LISTING\n")


def test_a_cut_part_is_refused(parts, tmp_path):
    parts[2].write_bytes(parts[2].read_bytes()[:-500])
    with pytest.raises(ValueError, match=r"second.hepmc3: the file is cut short"):
        join_hepmc(parts, tmp_path / "all.hepmc3")


def test_a_heavy_ion_event_has_its_beams_its_holes_and_one_hard_prompt_photon(tmp_path):
    generator, medium = (
        GeneratorSettings(sqrt_s=200, pthat_min=20),
        MediumSettings(model="hybrid", centrality=(10, 20), kappa=0.5),
    )
    (batch,) = generate_events("gamma-jet", 8, seed=1, generator=generator, medium=medium)
    write_hepmc([batch], tmp_path / "gold.hepmc3")
    for event in read(tmp_path / "gold.hepmc3"):
        assert [(p.pid, p.momentum.e) for p in event.beams] == [(1000791970, 19700)] * 2
        assert 400 < event.heavy_ion.Ncoll < 850
        assert 10 <= event.heavy_ion.centrality <= 20
        assert 4.6 < event.heavy_ion.impact_parameter < 6.6
        photons = [p for p in event.particles if p.pid == 22 and p.status == 1]
        prompt = [p.momentum.pt() for p in photons if p.parents[0].status == 4]
        assert len(prompt) <= 2 < len(photons)
        assert max(prompt) > 12
    (again,) = read_events(tmp_path / "gold.hepmc3")
    assert (again.sqrt_s, again.particles.role.tolist()) == (200, batch.particles.role.tolist())
    assert ak.sum(batch.particles.role == Role.HOLE.value) > 10
    assert (
        again.particles.prompt[again.particles.pid == 22].tolist()
        == batch.particles.prompt[batch.particles.pid == 22].tolist()
    )
