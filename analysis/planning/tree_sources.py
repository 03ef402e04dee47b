"""A sample of other people's jet trees, with its map completed from what the first file holds."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial

import awkward as ak

from jettopics.reconstruction import InputError
from jettopics.reconstruction.foreign import BranchMap, JetColumns, read_foreign_jets
from jettopics.reconstruction.foreign.inspecting import WEIGHT_NAME
from jettopics.reconstruction.foreign.layouts import with_layout
from jettopics.reconstruction.foreign.storage import Branch, branches_of, chosen_tree, entry_ranges
from jettopics.reconstruction.ntuple import COLUMNS, TRUE
from jettopics.reconstruction.readers.root import holds_numbers

from ..runtime.digests import digest
from ..study.validation import validated
from .files import InputFile
from .jet_sources import JetSource

OUR_NAMES = frozenset({*COLUMNS, "constituent_charge"} & BranchMap.model_fields.keys())


def tree_source(
    files: Sequence[InputFile],
    stated: BranchMap,
    *,
    with_photon: bool,
    wanted: Collection[str],
    truth: JetColumns | None = None,
) -> JetSource:
    """A map without columns stands for our own names, and a `truth` without any for those with `true_` before them.

    Args:
        wanted: Names that observables may read. Those that are branches become columns.
    """
    first = files[0]
    if not (stated.columns or stated.layout or stated.tree or first.inner) and first.branches:
        stated = stated.model_copy(update={"tree": "jets"})
    branches = with_layout(first.path, stated.model_copy(update={"tree": first.inner or stated.tree}))
    tree = chosen_tree(first.path, branches.tree)
    known = branches_of(first.path, tree, branches.friends)
    if not branches.columns:
        branches = branches.over(validated(BranchMap, {name: name for name in OUR_NAMES & known.keys()}))
    own = {
        name: name
        for name in sorted(wanted)
        if name in known and name not in {*BranchMap.model_fields, *branches.own}
    }
    branches = branches.model_copy(update={"own": branches.own | own})
    if not branches.columns:
        raise InputError(
            f"{first}: the tree has no branch called multiplicity; name its branches in a study file, "
            "under [systems.NAME.branches]. jettopics inspect proposes them"
        )
    if not with_photon:
        branches = branches.model_copy(update={name: None for name in OUR_NAMES if "photon" in name})
    if truth and not truth.columns:
        truth = validated(
            JetColumns, {name: TRUE + name for name in JetColumns.model_fields if TRUE + name in known}
        )
    if truth and not (truth.pt if branches.pt else truth.columns):
        raise InputError(
            f"{first}: response.truth must name the true pt, and the true value of each observable"
        )
    notes = []
    if not branches.weight and (weight := _unmapped_weight(first, tree, known)):
        branches = branches.model_copy(update={"weight": weight})
        notes.append(f'its branch {weight} is taken for the weight. To do without, set weight = "1".')
    left_out: Counter[str] = Counter()

    def read(file: InputFile, _: Sequence[str]) -> Iterator[ak.Array]:
        own_tree = branches.model_copy(update={"tree": file.inner or branches.tree})
        return read_foreign_jets(file.path, own_tree, truth=truth, left_out=left_out)

    return JetSource(
        {str(file): (partial(read, file), 1.0, 0) for file in files},
        frozenset(
            {
                "event",
                "weight",
                "label",
                *branches.given,
                *(TRUE + name for name in (truth.given if truth else ())),
            }
        ),
        digest([(file.digest, file.inner) for file in files], branches, truth),
        notes=tuple(notes),
        left_out=left_out,
        counted=(truth or branches).multiplicity,
    )


def _unmapped_weight(file: InputFile, tree: str, known: dict[str, Branch]) -> str | None:
    """A branch that is called weight. One that is called almost so, and is not constant, has to be decided on."""
    names = sorted((name for name in known if WEIGHT_NAME.fullmatch(name.rpartition(".")[2])), key=len)
    if names and names[0].lower() == "weight":
        return names[0]
    for name in names:
        for _, arrays in entry_ranges(file.path, tree, {name: known[name]}):
            if holds_numbers(arrays[name]) and ak.ptp(arrays[name], axis=None):
                raise InputError(
                    f'{file}: its branch {name} is not mapped. Set weight to it, or to "1" to do without'
                )
            break
    return None
