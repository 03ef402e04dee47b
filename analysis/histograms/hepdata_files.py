"""HEPData's data tables, in YAML or JSON (`docs/data_yaml.rst` of HEPData/hepdata-submission)."""

import json
import re
from collections import defaultdict
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import yaml
from pydantic import BaseModel, BeforeValidator, ValidationError

from jettopics.reconstruction.errors import InputError, located

from ..study.model import TableMeaning
from .error_sources import symmetrised, total_error
from .hepdata_downloads import of_json
from .limits import MAX_MATRIX_BINS, check_limit, check_yaml_size
from .table import FileBins, Readers

_MISSING = ("", "-", "--", "–", "—", "nan", ".nan", "n/a")
# Texts are cut short before they meet these patterns, which would be slow on long ones.
_RANGE = re.compile(r"(-?[\d.]+) *(?:-|–|to) *(-?[\d.]+)", re.IGNORECASE)
_HEADERS: tuple[tuple[Literal["contents", "densities"], str], ...] = (
    ("contents", r"perbin(?!width|size)|/bin(?!width|size)"),
    ("densities", r"density|bin(width|size)|/\(?[dδ]\S|/\(?[mgt]ev|ev\)?(\^|\*\*)\(?-1"),
    ("contents", r"fraction|share|probability"),
    ("contents", r"^(numberof)?(events|entries|counts?|jets)$"),
)


def values_in_header(header: str) -> Literal["contents", "densities"] | None:
    """What a header and its unit, in plain text or LaTeX, say of the numbers below."""
    text = re.sub(r"\\(math[a-z]+|text[a-z]*|rm|left|right)|\\[,;! ]|[\s$~]", "", header[:500].casefold())
    text = re.sub(r"[{}\\]", "", text.replace("}{", "/").replace("\\over", "/"))
    return next((kind for kind, pattern in _HEADERS if re.search(pattern, text)), None)


def _as_text(given: Any) -> Any:
    return "" if given is None else given if isinstance(given, list | dict) else str(given).strip()


_Text = Annotated[str, BeforeValidator(_as_text)]


# Unknown keys are forbidden where a misspelt one would lose a number.
class _Shifts(BaseModel, extra="forbid"):
    plus: _Text
    minus: _Text


class _ErrorSource(BaseModel, extra="forbid"):
    hide: Any = None
    symerror: _Text = ""
    asymerror: _Shifts | None = None
    label: _Text = ""


class _Point(BaseModel, extra="forbid"):
    value: _Text = ""
    low: _Text = ""
    high: _Text = ""
    errors: list[_ErrorSource] | None = None


class _Header(BaseModel):
    name: _Text = ""
    units: _Text = ""
    value: Any = ""


class _Variable(BaseModel):
    header: _Header
    qualifiers: list[_Header] | None = None
    values: list[_Point]


class _Document(BaseModel):
    name: _Text = ""
    independent_variables: list[_Variable]
    dependent_variables: list[_Variable]


def readers(loaded: list[dict[str, Any]], matrices: bool) -> Readers:
    """Each dependent variable, under its name and the qualifiers that set it apart from its namesakes."""
    tables: dict[str, list[tuple[list[_Variable], _Variable]]] = defaultdict(list)
    for document in _documents(loaded):
        tables[document.name] += [
            (document.independent_variables, one) for one in document.dependent_variables
        ]
    found: Readers = {}
    for table, columns in tables.items():
        variables = [variable for _, variable in columns]
        qualifiers = [{q.name: str(q.value) for q in v.qualifiers or []}.items() for v in variables]
        shared: dict[str, set[tuple[str, str]]] = {}
        for variable, own in zip(variables, qualifiers, strict=True):
            shared.setdefault(variable.header.name, set(own)).intersection_update(own)
        for (axes, variable), own in zip(columns, qualifiers, strict=True):
            name = variable.header.name
            name = ", ".join([name, *(value for key, value in own if (key, value) not in shared[name])])
            if len(tables) > 1 and table:
                name = table if len(variables) == 1 else f"{table}/{name}"
            if name in found:
                name = f"{name} ({len(found) + 1})"
            found[name] = partial(_matrix if matrices else _bins, axes, variable)
    return found


def json_documents(text: str) -> list[dict[str, Any]]:
    try:
        loaded = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON ({error})") from error
    return [loaded] if isinstance(loaded, dict) else []


def yaml_documents(text: str) -> list[dict[str, Any]]:
    try:
        check_yaml_size(text)
        loaded = list(yaml.load_all(text, Loader=yaml.CSafeLoader))
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{place}not valid YAML ({error.problem})") from error
    except InputError:
        raise
    # PyYAML lets Python's own errors through, for a date like 2021-13-45 or a tag that does not fit its text.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        raise InputError(f"not valid YAML ({str(error).splitlines()[0]})") from error
    return [entry for entry in loaded if isinstance(entry, dict)]


def _documents(loaded: list[dict[str, Any]]) -> list[_Document]:
    loaded = [of_json(entry) if {"headers", "values"} <= entry.keys() else entry for entry in loaded]
    keys = {"independent_variables", "dependent_variables"}
    if not (tables := [entry for entry in loaded if entry.keys() & keys]):
        raise InputError(
            "it holds no HEPData table, with the keys independent_variables and dependent_variables"
        )
    try:
        return [_Document.model_validate(table) for table in tables]
    except ValidationError as error:
        first = error.errors()[0]
        place = ", ".join(f"item {part + 1}" if isinstance(part, int) else part for part in first["loc"])
        cause = {"missing": "is missing", "extra_forbidden": "is no key of HEPData's format"}
        raise InputError(f"{place} {cause.get(first['type'], 'is not of the expected type')}") from error


def _number(text: str, what: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise InputError(f"{what} must be a number, not {text[:40]!r}") from None


def _edges(point: _Point) -> tuple[float, float]:
    low, high = point.low, point.high
    if not low and not high:
        written_out = _RANGE.fullmatch(point.value[:100])
        low, high = written_out.groups() if written_out else (point.value, point.value)
    low, high = (end.replace(".inf", "inf") for end in (low, high))
    return _number(low, "the bin's low edge or value"), _number(high, "the bin's high edge")


def _total_error(sources: list[_ErrorSource], value: float) -> float:
    def shift(text: str) -> float:
        size = _number(text.removesuffix("%") or "0", "an error")
        return size * value / 100 if text.endswith("%") else size

    def size(source: _ErrorSource) -> float:
        if source.asymerror is None:
            return shift(source.symerror)
        return float(symmetrised(shift(source.asymerror.plus), shift(source.asymerror.minus)))

    return float(total_error([(source.label, size(source)) for source in sources]))


def _present_rows(axes: list[_Variable], variable: _Variable) -> dict[int, _Point]:
    for axis in axes:
        if (rows := len(axis.values)) != len(variable.values):
            raise InputError(f"{axis.header.name!r} has {rows} rows for {len(variable.values)} values")
    return {row: point for row, point in enumerate(variable.values) if point.value.casefold() not in _MISSING}


def _bins(axes: list[_Variable], variable: _Variable) -> FileBins:
    # An independent variable that never changes is a qualifier.
    varying = [axis for axis in axes if any(point != axis.values[0] for point in axis.values)] or axes
    if len(varying) != 1:
        raise InputError(f"a histogram has one independent variable, but this table has {len(varying)}")
    rows = []
    for row, point in _present_rows(varying, variable).items():
        with located(f"row {row + 1}"):
            edges, value = _edges(varying[0].values[row]), _number(point.value, "the value")
            rows.append((*edges, value, _total_error(point.errors or [], value)))
    low, high, values, errors = np.reshape(rows, (-1, 4)).T
    declared = TableMeaning(
        kind="measurement", values=values_in_header(variable.header.name + variable.header.units)
    )
    return FileBins(
        low,
        high,
        values,
        errors,
        declared,
        usually_contents=False,
        axis=varying[0].header.name,
        is_published=True,
    )


def _matrix(axes: list[_Variable], variable: _Variable) -> np.ndarray:
    if len(axes) != 2:
        raise InputError(f"a matrix has two independent variables, but this table has {len(axes)}")
    elements = {}
    for row, point in _present_rows(axes, variable).items():
        with located(f"row {row + 1}"):
            if (pair := tuple(_edges(axis.values[row]) for axis in axes)) in elements:
                raise InputError("it repeats the bins of an earlier row")
            elements[pair] = _number(point.value, "the value")
    bins = sorted({edges for pair in elements for edges in pair})
    check_limit(len(bins), MAX_MATRIX_BINS, "bins in a matrix")
    return np.array([[elements.get((first, second), np.nan) for second in bins] for first in bins], ndmin=2)
