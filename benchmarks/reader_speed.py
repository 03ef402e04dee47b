"""Time event files to ntuples, per format, beside a plain per-event script.

    python benchmarks/reader_speed.py [--events N] [HEPMC_FILE ...]

The same Pythia dijet events are written in every format; further HepMC files are repeated to about N
events, and their jets are kept from 20 GeV, not 80.

Each measurement is the CPU time of a fresh process, after its imports and a warm-up on a few events. The
plain script finds the same jets and stores their constituents, but computes no z_g, labels or cut flow.
"""

import argparse
import gzip
import math
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import awkward as ak
import fastjet
import numpy as np
import pyhepmc
import uproot

from jettopics.generation import generate_events, write_hepmc
from jettopics.reconstruction import EventBatch, JetSettings
from jettopics.reconstruction.files import reconstruct_files

DISTINCT_EVENTS = 500
Particle = tuple[float, float, float, float, int]
Events = Iterator[list[Particle]]
# Writes a file that holds its events so many times.
Writer = Callable[[Path, int], None]


def write_text(head: bytes, body: bytes, foot: bytes, compress: bool, path: Path, repeats: int) -> None:
    pack = partial(gzip.compress, compresslevel=6) if compress else bytes
    packed = pack(body)
    with path.open("wb") as file:
        file.writelines([pack(head), *[packed] * repeats, pack(foot)])


def hepmc_writer(path: Path, *, compress: bool) -> Writer:
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    start, stop = text.index(b"\nE ") + 1, text.rindex(b"HepMC::")
    return partial(write_text, text[:start], text[start:stop], text[stop:], compress)


def write_root(tree: str, columns: dict, joint: str, rntuple: bool, path: Path, repeats: int) -> None:
    with uproot.recreate(path) as file:
        types = {name: column.type.content for name, column in columns.items()}
        if rntuple:
            table = file.mkrntuple(tree, types)
        else:
            table = file.mktree(tree, types, field_name=lambda outer, inner: outer + joint + inner)
        for _ in range(repeats):
            table.extend(columns)


def formats(batch: EventBatch, folder: Path) -> dict[str, tuple[Writer, Callable[[Path], Events]]]:
    write_hepmc([batch], folder / "3.hepmc")
    with (
        pyhepmc.open(folder / "3.hepmc") as source,
        pyhepmc.open(folder / "2.hepmc", "w", format="hepmc2") as to,
    ):
        for event in source:
            to.write(event)
    p = batch.particles
    pt, mass = np.hypot(p.px, p.py), np.sqrt(abs(p.e**2 - p.px**2 - p.py**2 - p.pz**2))
    jetscape, pu14 = [], []
    for number, event in enumerate(ak.zip([p.px, p.py, p.pz, p.e, mass, p.pid]).to_list()):
        jetscape.append(f"#\tEvent\t{number}\tweight\t1\tEPangle\t0\tN_hadrons\t{len(event)}\n")
        jetscape += [f"{n} {i} 0 {e:g} {x:g} {y:g} {z:g}\n" for n, (x, y, z, e, _, i) in enumerate(event)]
        pu14 += [f"{x:g} {y:g} {z:g} {m:g} {i} 0\n" for x, y, z, _, m, i in event] + ["end\n"]
    single = partial(ak.values_astype, to=np.float32)
    delphes = {"Px": single(p.px), "Py": single(p.py), "Pz": single(p.pz), "E": single(p.e), "PID": p.pid}
    delphes |= {name: ak.full_like(p.pid, value) for name, value in (("Status", 1), ("M1", -1), ("M2", -1))}
    nano = {"pt": pt, "eta": np.arcsinh(p.pz / pt), "phi": np.arctan2(p.py, p.px), "mass": mass}
    nano = {name: single(column) for name, column in nano.items()} | {"pdgId": p.pid}
    flat_nano = {f"GenCands_{name}": column for name, column in nano.items()}
    head, foot = b"#\tJETSCAPE_FINAL_STATE\tv2\n", b"#\tsigmaGen\t1\tsigmaErr\t0\n"
    return {
        "HepMC3": (hepmc_writer(folder / "3.hepmc", compress=False), plain_hepmc),
        "HepMC3.gz": (hepmc_writer(folder / "3.hepmc", compress=True), plain_hepmc),
        "HepMC2": (hepmc_writer(folder / "2.hepmc", compress=False), plain_hepmc),
        "JETSCAPE": (partial(write_text, head, "".join(jetscape).encode(), foot, False), plain_jetscape),
        "pu14": (partial(write_text, b"", "".join(pu14).encode(), b"", False), plain_pu14),
        "Delphes": (partial(write_root, "Delphes", {"Particle": ak.zip(delphes)}, ".", False), plain_delphes),
        "PFNano TTree": (partial(write_root, "Events", {"GenCands": ak.zip(nano)}, "_", False), plain_pfnano),
        "PFNano RNTuple": (partial(write_root, "Events", flat_nano, "", True), plain_pfnano),
    }


def plain_hepmc(path: Path) -> Events:
    with pyhepmc.open(path) as events:
        for event in events:
            p = event.numpy.particles
            final = p.status == 1
            yield list(
                zip(*(column[final].tolist() for column in (p.px, p.py, p.pz, p.e, p.pid)), strict=True)
            )


def plain_jetscape(path: Path) -> Events:
    event: list[Particle] = []
    with path.open() as lines:
        for line in lines:
            if line[0] != "#":
                _, pid, _, e, px, py, pz = line.split()
                event.append((float(px), float(py), float(pz), float(e), int(pid)))
            elif event:
                yield event
                event = []


def plain_pu14(path: Path) -> Events:
    event: list[Particle] = []
    with path.open() as lines:
        for line in lines:
            if line[0] == "e":
                yield event
                event = []
            else:
                px, py, pz, mass, pid, _ = map(float, line.split())
                event.append((px, py, pz, math.hypot(px, py, pz, mass), int(pid)))


def per_event(columns: list[ak.Array]) -> Events:
    for event in zip(*(column.to_list() for column in columns), strict=True):
        yield list(zip(*event, strict=True))


def plain_delphes(path: Path) -> Events:
    with uproot.open(path) as file:
        for p in file["Delphes"].iterate(filter_name="Particle.*", step_size=1000):
            final = p["Particle.Status"] == 1
            yield from per_event([p[f"Particle.{name}"][final] for name in ("Px", "Py", "Pz", "E", "PID")])


def plain_pfnano(path: Path) -> Events:
    with uproot.open(path) as file:
        for p in file["Events"].iterate(filter_name="GenCands_*", step_size=1000):
            pt, eta, phi, mass, pid = (
                p[f"GenCands_{name}"] for name in ("pt", "eta", "phi", "mass", "pdgId")
            )
            energy = np.hypot(pt * np.cosh(eta), mass)
            yield from per_event([pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta), energy, pid])


def plain_script(read: Callable[[Path], Events], pt_min: float, path: Path, out: Path) -> int:
    fastjet._swig.ClusterSequence.set_fastjet_banner_stream(None)
    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, 0.4)
    rows = []
    for number, event in enumerate(read(path)):
        inputs = [fastjet.PseudoJet(*p[:4]) for p in event if abs(p[4]) not in (12, 14, 16)]
        sequence = fastjet._swig.ClusterSequence(inputs, definition)
        for jet in fastjet._swig.sorted_by_pt(sequence.inclusive_jets(pt_min)):
            if jet.pt() < 100 and abs(jet.eta()) < 1:
                parts = [
                    {"pt": c.pt(), "eta": c.eta(), "phi": c.phi(), "m": c.m()} for c in jet.constituents()
                ]
                rows.append({"event": number, "pt": jet.pt(), "eta": jet.eta(), "constituent": parts})
    with uproot.recreate(out) as file:
        if rows:
            jets = ak.Array(rows)
            file.mktree("jets", {name: jets[name] for name in jets.fields})
    return len(rows)


def ours(pt_min: float, path: Path, out: Path) -> int:
    settings = JetSettings(pt=(pt_min, 100))
    return reconstruct_files(path, "inclusive", out, settings, workers=1, overwrite=True).jets


def timed(program: Callable[[Path, Path], int], warm_up: Path, path: Path) -> tuple[float, int, float]:
    program(warm_up, path.with_name("jets.root"))
    start = time.process_time()
    jets = program(path, path.with_name("jets.root"))
    seconds = time.process_time() - start
    return seconds, jets, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=3000)
    parser.add_argument("hepmc", nargs="*", type=Path)
    arguments = parser.parse_args()
    # Unlike a spawned process, one from the fork server does not inherit this one's peak memory.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["fastjet", "pyhepmc", "uproot", "jettopics.reconstruction.files"])
    with tempfile.TemporaryDirectory() as folder, context.Pool(1, maxtasksperchild=1) as pool:
        (batch,) = generate_events("dijet", DISTINCT_EVENTS, seed=1)
        cases = {name: (*case, len(batch), 80) for name, case in formats(batch, Path(folder)).items()}
        for path in arguments.hepmc:
            events = sum(1 for _ in plain_hepmc(path))
            cases[path.name] = (hepmc_writer(path, compress=path.suffix == ".gz"), plain_hepmc, events, 20)
        print("| Format | Events/s | Plain script | Ratio | Events/s at 10× | Peak MB | Peak MB at 10× |")
        for name, (write, read, events, pt_min) in cases.items():
            repeats = math.ceil(arguments.events / events)
            suffix = ".gz" if name.endswith(".gz") else ""
            few, usual, large = paths = [
                Path(folder) / f"{size}{suffix}" for size in ("few", "usual", "large")
            ]
            for path, times in zip(paths, (1, repeats, 10 * repeats), strict=True):
                write(path, times)
            seconds, jets, memory = pool.apply(timed, (partial(ours, pt_min), few, usual))
            plain_seconds, plain_jets, _ = pool.apply(
                timed, (partial(plain_script, read, pt_min), few, usual)
            )
            large_seconds, _, large_memory = pool.apply(timed, (partial(ours, pt_min), few, large))
            assert jets == plain_jets, f"{name}: {jets} jets against the plain script's {plain_jets}"
            total = repeats * events
            print(
                f"| {name} | {total / seconds:.0f} | {total / plain_seconds:.0f} "
                f"| {plain_seconds / seconds:.1f} | {10 * total / large_seconds:.0f} "
                f"| {memory:.0f} | {large_memory:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
