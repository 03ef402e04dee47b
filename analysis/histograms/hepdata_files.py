"""HEPData's data tables, in YAML or JSON (`docs/data_yaml.rst` of HEPData/hepdata-submission)."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from jettopics.analysis.histograms.limits import MAX_MATRIX_BINS, check_limit, read_text
from jettopics.analysis.histograms.published import meaning_of, source_size
from jettopics.analysis.histograms.safe_yaml import load_documents
from jettopics.analysis.histograms.table import FileBins
from jettopics.reconstruction.errors import InputError

_MISSING = ("", "-", "--", "–", "—", "nan", ".nan", "n/a")
_RANGE = re.compile(r"(-?[\d.]+) *(?:-|–|to) *(-?[\d.]+)", re.IGNORECASE)


def _as_text(given: Any) -> Any:
    return "" if given is None else given if isinstance(given, list | dict) else str(given)


_Text = Annotated[str, BeforeValidator(_as_text)]


class _Model(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, defer_build=True)


class _Strict(_Model):
    """A part of a table in which a misspelt key would lose a number."""

    model_config = ConfigDict(extra="forbid")


class _Shifts(_Strict):
    plus: _Text
    minus: _Text


class _Error(_Strict):
    symerror: _Text = ""
    asymerror: _Shifts | None = None
    label: _Text = ""


class _Point(_Strict):
    value: _Text = ""
    low: _Text = ""
    high: _Text = ""
    errors: list[_Error] | None = None


class _Header(_Model):
    name: _Text = ""
    units: _Text = ""
    value: Any = ""


class _Variable(_Model):
    header: _Header
    qualifiers: list[_Header] | None = None
    values: list[_Point]


class _Document(_Model):
    name: _Text = ""
    independent_variables: list[_Variable]
    dependent_variables: list[_Variable]


def recognises(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml", ".json") or "dependent_variables" in read_text(path)


def tables(path: Path) -> dict[str, Callable[[], FileBins]]:
    return {name: partial(_table, *variables) for name, variables in _catalogue(path).items()}


def matrices(path: Path) -> dict[str, Callable[[], np.ndarray]]:
    return {name: partial(_matrix, *variables) for name, variables in _catalogue(path).items()}


def _documents(path: Path) -> list[_Document]:
    found = [
        document
        for document in load_documents(read_text(path))
        if isinstance(document, dict) and document.keys() & {"independent_variables", "dependent_variables"}
    ]
    if not found:
        raise InputError(
            "it holds no HEPData table, with the keys independent_variables and dependent_variables; "
            "of a submission, give the table's own YAML file"
        )
    try:
        return [_Document.model_validate(document) for document in found]
    except ValidationError as error:
        first = error.errors()[0]
        place = ", ".join(f"item {part + 1}" if isinstance(part, int) else part for part in first["loc"])
        cause = {"missing": "is missing", "extra_forbidden": "is no key of HEPData's format"}
        raise InputError(f"{place} {cause.get(first['type'], 'is not of the expected type')}") from error


def _catalogue(path: Path) -> dict[str, tuple[list[_Variable], _Variable]]:
    """Each dependent variable with its axes, under its name and the qualifiers that set it apart."""
    documents = _documents(path)
    catalogue: dict[str, tuple[list[_Variable], _Variable]] = {}
    for document in documents:
        variables = document.dependent_variables
        namesakes = Counter(variable.header.name for variable in variables)
        labels = [{q.name: str(q.value) for q in variable.qualifiers or []} for variable in variables]
        uses = Counter(
            (v.header.name, *q) for v, own in zip(variables, labels, strict=True) for q in own.items()
        )
        for variable, own in zip(variables, labels, strict=True):
            name = variable.header.name
            name = ", ".join([name, *(v for key, v in own.items() if uses[name, key, v] < namesakes[name])])
            if len(documents) > 1 and document.name:
                name = document.name if len(variables) == 1 else f"{document.name}/{name}"
            if name in catalogue:
                name = f"{name} ({len(catalogue) + 1})"
            catalogue[name] = (document.independent_variables, variable)
    return catalogue


def _number(text: str, row: int, what: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise InputError(f"row {row + 1}: {what} must be a number, not {text[:40]!r}") from None


def _bin(point: _Point, row: int) -> tuple[float, float]:
    low, high = point.low, point.high
    if not low and not high:
        written_out = _RANGE.fullmatch(point.value[:100])
        low, high = written_out.groups() if written_out else (point.value, point.value)
    return _number(low, row, "the bin's low edge or value"), _number(high, row, "the bin's high edge")


def _present_rows(axes: list[_Variable], variable: _Variable) -> list[int]:
    for axis in axes:
        if len(axis.values) != len(variable.values):
            raise InputError(
                f"{axis.header.name!r} has {len(axis.values)} rows for {len(variable.values)} values"
            )
    return [row for row, point in enumerate(variable.values) if point.value.casefold() not in _MISSING]


def _total_error(point: _Point, value: float, row: int) -> float:
    """The sources in quadrature, or the one that is labelled as the total."""

    def shift(text: str) -> float:
        size = _number(text.removesuffix("%") or "0", row, "an error")
        return size * value / 100 if text.endswith("%") else size

    def size(source: _Error) -> float:
        if source.asymerror is None:
            return abs(shift(source.symerror))
        return float(source_size(shift(source.asymerror.plus), shift(source.asymerror.minus)))

    sources = point.errors or []
    total = r"tot(al)?\W*(unc\w*|err\w*)?\W*"
    totals = [source for source in sources if re.fullmatch(total, source.label[:100], re.IGNORECASE)]
    return math.hypot(*map(size, totals[:1] or sources))


def _table(axes: list[_Variable], variable: _Variable) -> FileBins:
    # An independent variable that never changes is a qualifier.
    varying = [axis for axis in axes if any(point != axis.values[0] for point in axis.values)] or axes
    if len(varying) != 1:
        raise InputError(f"a histogram has one independent variable, but this table has {len(varying)}")
    rows = _present_rows(varying, variable)
    bins = np.array([_bin(varying[0].values[row], row) for row in rows]).reshape(-1, 2)
    values = [_number(variable.values[row].value, row, "the value") for row in rows]
    errors = [_total_error(variable.values[row], value, row) for row, value in zip(rows, values, strict=True)]
    meaning = meaning_of(variable.header.name + variable.header.units)
    return FileBins(bins[:, 0], bins[:, 1], np.array(values), np.array(errors), meaning, published=True)


def _matrix(axes: list[_Variable], variable: _Variable) -> np.ndarray:
    if len(axes) != 2:
        raise InputError(f"a matrix has two independent variables, but this table has {len(axes)}")
    rows = _present_rows(axes, variable)
    pairs = [[_bin(axis.values[row], row) for axis in axes] for row in rows]
    position = {limits: i for i, limits in enumerate(sorted({limits for pair in pairs for limits in pair}))}
    check_limit(len(position), MAX_MATRIX_BINS, "bins in a matrix")
    matrix = np.full((len(position), len(position)), np.nan)
    for row, (first, second) in zip(rows, pairs, strict=True):
        element = position[first], position[second]
        if not np.isnan(matrix[element]):
            raise InputError(f"row {row + 1} repeats the bins of an earlier row")
        matrix[element] = _number(variable.values[row].value, row, "the value")
    return matrix
