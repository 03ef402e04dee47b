"""Delphes and PFNano files, stored as a ROOT TTree or RNTuple."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import awkward as ak
import numpy as np

from ..errors import InputError
from .chunks import Chunk, Particles
from .compression import open_decompressed
from .record import NO_VERTEX, WHY_UNLABELLED, EventRecord
from .weights import choose_weight, no_such_weight

_MAGIC = b"root\x00"
_TABLE_CLASSES = ("TTree", "ROOT::RNTuple")
# Entries of the event record that are read at a time.
STEP_PARTICLES = 200_000
_FROM_HARD_PROCESS = 1 << 8
# In pb. Some of Delphes's readers leave the cross-section uninitialised.
_CREDIBLE_CROSS_SECTIONS = (1e-12, 1e14)


def recognises(head: bytes) -> bool:
    """Whether a file that starts so is a ROOT file."""
    return head.startswith(_MAGIC)


def read(path: Path, weight: str | None) -> Iterator[Chunk]:
    """The file's events."""
    with ExitStack() as stack:
        tables = _open_tables(path, stack)
        for table in tables.values():
            if collection := _delphes_particles(table):
                for events in table.steps(f"{collection}.PID"):
                    yield _delphes_chunk(table, events, collection, weight)
                return
            if "GenCands_pt" in table.columns:
                for events in table.steps("GenCands_pt"):
                    yield _pfnano_chunk(table, events, weight)
                return
    if any("GenPart_pt" in table.columns for table in tables.values()):
        raise InputError(
            "NanoAOD's GenPart is pruned: it lacks most hadrons, so its jets would be wrong. "
            "Use PFNano, whose GenCands hold the whole final state"
        )
    if "hepmc3_tree" in tables:
        raise InputError(
            "it is HepMC3's ROOT format: convert it to HepMC3 text, as HepMC3's convert_example does"
        )
    raise InputError(
        "the ROOT file has neither Delphes's Particle branch nor PFNano's GenCands; "
        f"its trees are: {', '.join(tables) or 'none'}"
    )


@contextmanager
def damage_refused(place: str) -> Iterator[None]:
    """Refuse the file if uproot fails within the block."""
    try:
        yield
    except InputError:
        raise
    # Damaged bytes surface as almost any exception of uproot or of a decompressor.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(f"the ROOT file is cut or damaged in {place} ({cause})") from error


def holds_numbers(array: ak.Array) -> bool:
    """Whether a branch has plain numbers, in lists of any depth, and not text or records."""
    leaf = array.type.content
    while isinstance(leaf, ak.types.ListType | ak.types.RegularType):
        leaf = leaf.content
    return isinstance(leaf, ak.types.NumpyType) and not leaf.parameter("__array__")


class _Tree:
    """A TTree or an RNTuple. Of two columns with the same name, the first counts."""

    def __init__(self, tree: Any) -> None:
        self.events = tree.num_entries
        self.columns: dict[str, Any] = {}
        if hasattr(tree, "branches"):
            for branch in tree.itervalues(recursive=True):
                self.columns.setdefault(branch.name, branch)
            return
        # uproot takes seconds to look for subfields in every field of a NanoAOD.
        for field in tree.fields:
            self.columns[field.name] = field
            if field.name in ("Particle", "Event", "Weight"):
                self.columns |= {f"{field.name}.{part.name}": part for part in field.fields}

    def steps(self, column: str) -> Iterator[range]:
        """Ranges of events that hold about `STEP_PARTICLES` values of a column, judged by the first few."""
        first_few = self.array(column, range(min(self.events, 20)))
        step = max(1, STEP_PARTICLES * len(first_few) // (ak.count(first_few) + 10 * len(first_few) + 1))
        for start in range(0, self.events, step):
            yield range(start, min(start + step, self.events))

    def array(self, column: str, events: range) -> ak.Array:
        if column not in self.columns:
            raise InputError(f"the branch {column} is missing")
        with damage_refused(f"the branch {column}, events {events.start} to {events.stop - 1}"):
            array = self.columns[column].array(entry_start=events.start, entry_stop=events.stop)
        if not holds_numbers(array):
            raise InputError(f"the branch {column} does not hold numbers")
        return array

    def lists(self, column: str, events: range) -> ak.Array:
        if (array := self.array(column, events)).ndim != 2:
            raise InputError(f"the branch {column} does not hold a list for each event")
        return array

    def flat(self, column: str, events: range) -> np.ndarray:
        return ak.to_numpy(ak.ravel(self.array(column, events))).astype(float)

    def pids(self, column: str, events: range) -> tuple[np.ndarray, np.ndarray]:
        """The event and the id of each particle."""
        lists = self.lists(column, events)
        event = np.repeat(np.arange(len(lists)), ak.to_numpy(ak.num(lists)))
        return event, ak.to_numpy(ak.flatten(lists)).astype(int)

    def per_particle(self, column: str, events: range, event: np.ndarray, dtype: type = float) -> np.ndarray:
        """Another column of the particles whose events `pids` gave."""
        values = ak.to_numpy(ak.flatten(self.lists(column, events))).astype(dtype)
        if len(values) != len(event):
            raise InputError(f"the branch {column} has {len(values)} values for {len(event)} particles")
        return values


def _open_tables(path: Path, stack: ExitStack) -> dict[str, _Tree]:
    import uproot

    source: IO[bytes] = stack.enter_context(path.open("rb"))
    if source.read(len(_MAGIC)) != _MAGIC:
        # ROOT files are read out of order, which a compressed stream does not allow.
        source = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with open_decompressed(path) as stream:
            shutil.copyfileobj(stream, source)
    size = source.seek(0, 2)
    with damage_refused("its directory"):
        directory = stack.enter_context(uproot.open(source, array_cache=None))
        if size < directory.file.fEND:
            raise EOFError(f"it has {size} of its {directory.file.fEND} bytes")
        names = directory.keys(cycle=False, filter_classname=_TABLE_CLASSES)
        return {name: _Tree(directory[name]) for name in names}


def _delphes_particles(table: _Tree) -> str | None:
    """The first collection of generated particles, whatever the Delphes card calls it."""
    collections = [name.removesuffix(".Status") for name in table.columns if name.endswith(".Status")]
    # Particles copied from a Les Houches file have a spin.
    generated = (c for c in collections if f"{c}.Px" in table.columns and f"{c}.Spin" not in table.columns)
    return next(generated, None)


def _delphes_chunk(table: _Tree, events: range, collection: str, wanted_weight: str | None) -> Chunk:
    event, pid = table.pids(f"{collection}.PID", events)
    momentum = np.stack(
        [table.per_particle(f"{collection}.{name}", events, event) for name in ("Px", "Py", "Pz", "E")]
    )
    _require_finite(momentum, event, events, "a momentum")
    status = table.per_particle(f"{collection}.Status", events, event, int)
    first, second = (_mother_rows(table, f"{collection}.{name}", events, event) for name in ("M1", "M2"))
    # A vertex takes the number of its first incoming particle.
    end = np.full(len(pid), NO_VERTEX)
    end[first[first >= 0]] = first[first >= 0]
    joint = (first >= 0) & (second >= 0)
    end[second[joint]] = first[joint]

    if wanted_weight is not None and "Weight.Weight" in table.columns:
        weights = table.lists("Weight.Weight", events)
        index, note = choose_weight((), int(ak.min(ak.num(weights))), wanted_weight)
        weight = ak.to_numpy(weights[:, index]).astype(float)
    else:
        names = ("Event.Weight",) if "Event.Weight" in table.columns else ()
        index, note = choose_weight(names, len(names), wanted_weight)
        weight = np.ones(len(events)) if index is None else table.flat(names[index], events)
    _require_weights(weight, events)

    cross_section = None
    if "Event.CrossSection" in table.columns:
        low, high = _CREDIBLE_CROSS_SECTIONS
        estimates = table.flat("Event.CrossSection", events)
        if len(estimates) and low < estimates[-1] < high:
            cross_section = float(estimates[-1])
    return EventRecord(Particles(event, pid, momentum), status, first, end).chunk(
        weight, cross_section, [note]
    )


def _pfnano_chunk(table: _Tree, events: range, wanted_weight: str | None) -> Chunk:
    particles = _nano_particles(table, "GenCands", events)
    _require_finite(particles.momentum, particles.event, events, "a momentum")
    partons = particles[np.empty(0, int)]
    if "GenPart_statusFlags" in table.columns:
        entries = _nano_particles(table, "GenPart", events)
        mother = _mother_rows(table, "GenPart_genPartIdxMother", events, entries.event)
        # Pruning makes any survivor of a shower look like a copy; the flag tells the true ones.
        is_copy = (
            table.per_particle("GenPart_statusFlags", events, entries.event, int) & _FROM_HARD_PROCESS > 0
        )
        status = table.per_particle("GenPart_status", events, entries.event, int)
        origin = np.where(is_copy | (status == 23), mother, NO_VERTEX)
        partons = EventRecord(entries, status, origin, np.arange(len(status))).hard_partons()
        _require_finite(partons.momentum, partons.event, events, "a hard parton's momentum")

    name = wanted_weight or "genWeight"
    if name in table.columns:
        weight, note = table.flat(name, events), f"Events are weighted by {name!r}."
    elif wanted_weight is None:
        weight, (_, note) = np.ones(len(events)), choose_weight((), 0, None)
    else:
        names = [column for column in table.columns if "weight" in column.lower()]
        raise no_such_weight(name, names, len(names))
    _require_weights(weight, events)
    return Chunk(particles, np.zeros(len(particles.pid), bool), weight, partons, WHY_UNLABELLED, notes=[note])


def _nano_particles(table: _Tree, collection: str, events: range) -> Particles:
    event, pid = table.pids(f"{collection}_pdgId", events)
    pt, eta, phi, mass = (
        table.per_particle(f"{collection}_{name}", events, event) for name in ("pt", "eta", "phi", "mass")
    )
    # Incoming partons have no pT and an η in the tens of thousands.
    with np.errstate(over="ignore", invalid="ignore"):
        pz = pt * np.sinh(eta)
        momentum = np.stack([pt * np.cos(phi), pt * np.sin(phi), pz, np.sqrt(pt**2 + pz**2 + mass**2)])
    momentum[:, (pt == 0) & (np.abs(eta) > 700)] = 0
    return Particles(event, pid, momentum)


def _mother_rows(table: _Tree, column: str, events: range, event: np.ndarray) -> np.ndarray:
    """A column of positions in each event's list, as rows of the flat arrays; −1 where there is none."""
    if column not in table.columns:
        return np.full(len(event), -1)
    mother, counts = table.per_particle(column, events, event, int), np.bincount(event)
    return np.where(
        (mother >= 0) & (mother < counts[event]), mother + (np.cumsum(counts) - counts)[event], -1
    )


def _require_weights(weight: np.ndarray, events: range) -> None:
    if len(weight) != len(events):
        raise InputError("the weight's branch does not hold one number for each event")
    _require_finite(weight[np.newaxis], np.arange(len(events)), events, "the weight")


def _require_finite(values: np.ndarray, event: np.ndarray, events: range, meaning: str) -> None:
    finite = np.isfinite(values).all(axis=0)
    if not finite.all():
        raise InputError(f"event {events[event[np.argmin(finite)]]}: {meaning} is not a finite number")
