"""One observable on a chunk of jets. A user's function is checked here, and its entries are binned."""

from collections.abc import Mapping, Sequence
from typing import Any

import awkward as ak
import numpy as np

from jettopics.reconstruction import InputError, Observable, standard_observables
from jettopics.reconstruction.flat import Lists
from jettopics.reconstruction.observables import Axes
from jettopics.reconstruction.profiles import binned_per_jet
from jettopics.topics.binning import MOST_BINS, SUBSTRUCTURE_BINS, stretched, substructure_edges

from ..planning.observables import CLASSIFIER

BUILT_IN = {*standard_observables(), CLASSIFIER.name}
AXIS_KEYS = ("x", "y")
FORMS = "one number per jet, a list of entries per jet, or a dict of such lists with the keys x, y and weight"


def measure(observable: Observable, jets: ak.Array, sample: str) -> np.ndarray | Lists:
    """A number for each jet, a row of bin contents, or entries that are still to be binned."""
    place = f"{sample}: the observable {observable.name}"
    try:
        found = observable.compute(jets)
        if (entries := _entries(found)) is None:
            if isinstance(found, ak.Array) and ak.any(ak.is_none(found)):
                raise InputError("it gives None for some jets; give those a number with ak.fill_none")
            values = np.asarray(found)
            row_type = np.float16 if values.dtype == np.float16 else np.float32
            values = values.astype(row_type if values.ndim == 2 else np.float64)
    except InputError as error:
        raise InputError(f"{place} failed: {error}") from error
    except Exception as error:
        if observable.name not in BUILT_IN:
            raise InputError(f"{place} failed with {error!r}") from error
        raise
    if entries is None:
        if values.ndim != 1 + bool(observable.profile) or len(values) != len(jets):
            raise InputError(f"{place} must give {FORMS}, but gave shape {values.shape} for {len(jets)} jets")
        require_finite(values, jets["event"], place)
        return values
    if entries.size != len(jets):
        raise InputError(f"{place} gave {entries.size} lists for {len(jets)} jets")
    for key, column in entries.columns.items():
        # An infinite place, such as ln 0, lies in no bin.
        if (wrong := ~np.isfinite(column) if key == "weight" else np.isnan(column)).any():
            require_finite(column[wrong], jets["event"][entries.owner[wrong]], f"{place}'s {key}")
    return entries


def _entries(found: Any) -> Lists | None:
    """What a function gave as lists of entries, if that is what it gave. A missing entry is left out."""
    if isinstance(found, ak.Array) and found.fields:
        found = dict(zip(found.fields, ak.unzip(found), strict=True))
    elif isinstance(found, ak.Array) and not found.layout.purelist_isregular:
        found = {"x": found}
    if not isinstance(found, Mapping):
        return None
    if "x" not in found or found.keys() - {*AXIS_KEYS, "weight"}:
        raise InputError(f"its keys must be x and, if wanted, y and weight; not {', '.join(map(str, found))}")
    columns = ak.broadcast_arrays(*found.values())
    if columns[0].ndim == 1:
        columns = [ak.unflatten(column, np.ones(len(column), int)) for column in columns]
    lists = ak.zip(dict(zip(found, columns, strict=True)), optiontype_outside_record=True)
    lists = ak.fill_none(lists, [], axis=0)
    while lists.ndim > 2:
        lists = ak.flatten(lists, axis=2)
    return Lists.from_awkward(ak.values_astype(ak.drop_none(lists, axis=1), np.float64))


def require_finite(values: np.ndarray, events: Any, place: str) -> None:
    if not np.isfinite(values).all():
        raise InputError(
            f"{place} is not finite for a jet of event {events[np.argwhere(~np.isfinite(values))[0, 0]]}"
        )


def chosen_axes(observable: Observable, samples: Sequence[Any]) -> Axes:
    """Its bins as substructure: its own, or else ones that follow what `measure` gave for some jets."""
    own = observable.edges, observable.y_edges
    if entries := [one for one in samples if isinstance(one, Lists)]:
        columns = [
            np.concatenate([one[key] for one in entries]) for key in AXIS_KEYS if key in entries[0].columns
        ]
    elif (values := np.concatenate(samples)).ndim == 1:
        if observable.widen_edges and own[0] is not None:
            return (stretched(own[0], values),)
        columns = [values]
    else:
        axes = tuple(edges for edges in own if edges is not None)
        if not axes or np.prod([len(edges) - 1 for edges in axes]) != values.shape[1]:
            raise InputError(
                f"{observable.name} fills {values.shape[1]} bins by itself, and needs the edges of those"
            )
        return axes
    if own[1] is not None and len(columns) == 1:
        raise InputError(f"{observable.name} has bins for two axes, but its function gives no y")

    def following(values: np.ndarray) -> np.ndarray:
        if not len(values := values[np.isfinite(values)]):
            raise InputError(
                f"the first jets give {observable.name} no entries to choose bins by; set its bins"
            )
        return substructure_edges(values, observable.counting, SUBSTRUCTURE_BINS // len(columns))

    axes = tuple(
        following(values) if edges is None else edges for edges, values in zip(own, columns, strict=False)
    )
    if (cells := np.prod([len(edges) - 1 for edges in axes])) > MOST_BINS:
        raise InputError(f"{observable.name} would have {cells} bins, and may have {MOST_BINS}")
    return axes


def binned_entries(entries: Lists, axes: Axes) -> np.ndarray:
    """A row of bin contents for each jet."""
    places = [(entries[key], edges) for key, edges in zip(AXIS_KEYS, axes, strict=False)]
    return binned_per_jet(entries, places, entries.columns.get("weight")).astype(np.float32)
