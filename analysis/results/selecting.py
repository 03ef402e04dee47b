"""Picking entries by their fields, as users type them."""

from collections.abc import Mapping
from typing import Any

from .records import PLACE_FIELDS, Entry, Refusal, Result, Results

UNTREATED = {"smearing": 0, "background": "none"}


class SelectionError(KeyError):
    """A plain KeyError would show its message as a quoted string."""

    __str__ = Exception.__str__


def _comparable(value: Any) -> Any:
    if isinstance(value, str):
        return " ".join(value.casefold().replace("–", "-").split())
    return tuple(value) if isinstance(value, list) else value


def _choices(results: Results) -> str:
    """The fields in which its results differ, with their values."""
    values = {
        name: list(dict.fromkeys(getattr(one, name) for one in results.results)) for name in PLACE_FIELDS
    }
    differing = {name: own for name, own in values.items() if len(own) > 1} or {"system": values["system"]}
    return "; ".join(f"{name} = {' or '.join(map(repr, own))}" for name, own in differing.items())


def selected(results: Results, wanted: Mapping[str, Any]) -> Results:
    baseline, wanted = wanted.get("baseline"), {key: wanted[key] for key in wanted if key != "baseline"}
    if unknown := wanted.keys() - Result.model_fields.keys():
        raise SelectionError(f"a result has no field {unknown.pop()}; there is {_choices(results)}")

    def has(entry: Entry, name: str, value: Any) -> bool:
        own = [key := getattr(entry, name)]
        if name in ("system", "baseline") and key in results.systems:
            own.append(results.systems[key].name)
        return _comparable(value) in map(_comparable, own)

    found = [one for one in results.results if all(has(one, *field) for field in wanted.items())]
    if not found:
        raise SelectionError(f"no result has {dict(wanted)}; there is {_choices(results)}")
    for name in UNTREATED:
        if name not in wanted:
            found = [one for one in found if has(one, name, UNTREATED[name])] or found
    places, systems = {one.place for one in found}, {(one.system, one.background) for one in found}
    kept: dict[str, Any] = {"results": tuple(found)}
    for field in ("modification", "raa"):
        ratios = (one for one in getattr(results, field) if one.place in places)
        kept[field] = tuple(one for one in ratios if baseline is None or has(one, "baseline", baseline))
    for field in ("matching", "corrections"):
        kept[field] = tuple(one for one in getattr(results, field) if (one.system, one.background) in systems)
    return results.model_copy(update=kept)


def only_result(results: Results) -> Result | Refusal:
    if len(results.results) > 1:
        raise SelectionError(f"{len(results.results)} results fit; choose with {_choices(results)}")
    return results.results[0]
