"""A HEPData submission: `submission.yaml` and a file per table, in version 1.1.1 of HEPData's schema."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from jettopics.reconstruction.atomic import atomic_path
from jettopics.topics import Quantity

from ..results import Entry, Result, Results
from .breakdown import ESTIMATOR, STATISTICAL, error_sources
from .grouping import full_name, quantity_at, unique_slugs
from .tables import Column, Table, binned_tables

LONGEST_TABLE_NAME = 64
# With more bins, a covariance table would pass HEPData's limit of 10 MB.
MOST_COVARIANCE_BINS = 250
NUMBERS = {
    "kappa_ab": r"$\kappa_{AB}$",
    "kappa_ba": r"$\kappa_{BA}$",
    "fraction_a": "quark-like fraction of A",
    "fraction_b": "quark-like fraction of B",
    "closure.fraction": "quark-like fraction of the third sample",
    "truth.fraction_a": "labelled quark fraction of A",
    "truth.fraction_b": "labelled quark fraction of B",
    "truth.kappa_qg": r"$\kappa_{qg}$",
    "truth.kappa_gq": r"$\kappa_{gq}$",
    "parton_fractions.fraction_a": "parton-label fraction of A (model-dependent)",
    "parton_fractions.fraction_b": "parton-label fraction of B (model-dependent)",
}
ERRORS = (
    "The error stat is statistical; sys,estimator is that of the estimator of kappa (model, mode, range and "
    "method); each sys,variation is the largest shift under one source of variations. They add in quadrature."
)


@dataclass(frozen=True)
class _Page:
    name: str
    description: str
    text: str


def write_hepdata(results: Results, folder: str | Path) -> None:
    """Write a submission into `folder`. Refused entries have no tables; without any table, nothing is written."""
    pages = [_numbers(result, full_name(result, results)) for result in results.results if result.fraction_a]
    for table in binned_tables(results):
        pages += _binned(table)
    if not pages:
        return
    version = results.provenance.versions.get("jettopics", "")
    comment = (
        f"Quark-like and gluon-like jet topics (arXiv:2204.00641), found with jettopics {version}. {ERRORS}"
    )
    documents: list[dict[str, Any]] = [{"comment": comment}]
    for page, name in zip(
        pages, unique_slugs((page.name for page in pages), LONGEST_TABLE_NAME), strict=True
    ):
        _write(Path(folder) / f"{name}.yaml", page.text)
        keywords = [{"name": "phrases", "values": ["Jet Production", "Jet Topics"]}]
        documents.append(
            {
                "name": name,
                "description": _text(page.description),
                "keywords": keywords,
                "data_file": f"{name}.yaml",
            }
        )
    _write(Path(folder) / "submission.yaml", _dump(*documents))


def _write(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _dump(*documents: Any) -> str:
    # Escaped letters read the same in any locale, and HEPData's validator opens files in the user's.
    return yaml.dump_all(
        documents, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=None, width=110
    )


def _text(words: str) -> str:
    """HEPData would take what lies between two $ for LaTeX."""
    return words.replace("$", r"\$")


def _rounded(number: Any, digits: int = 6) -> float:
    return float(f"{number:.{digits}g}")


def _value(value: float, sources: Mapping[str, Any]) -> dict[str, Any]:
    """HEPData marks a missing value with a dash, and takes no errors that are all zero."""
    if not np.isfinite(value):
        return {"value": "-"}
    errors = [
        {"symerror": _rounded(error), "label": "stat" if source == STATISTICAL else f"sys,{_text(source)}"}
        for source, error in sources.items()
        if np.isfinite(error) and (error or source != ESTIMATOR)
    ]
    return {"value": _rounded(value)} | ({"errors": errors} if any(one["symerror"] for one in errors) else {})


def _qualifiers(entries: Sequence[Entry], **others: str) -> list[dict[str, Any]]:
    entry = entries[0]
    found = {
        "system": entry.title,
        "baseline": getattr(entry, "baseline", None),
        "topics from": entry.observable,
    }
    listed = [{"name": name, "value": _text(value)} for name, value in (found | others).items() if value]
    if entry.pt and len(entries) == 1:
        listed.append({"name": "jet pT", "value": f"{entry.pt[0]:g}-{entry.pt[1]:g}", "units": "GeV"})
    return listed


def _caveats(entries: Sequence[Entry]) -> str:
    remarks = (
        (f" At {entry.pt[0]:g}-{entry.pt[1]:g} GeV," if entry.pt and len(entries) > 1 else "")
        + f" {entry.status.replace('-', ' ').capitalize()}: {entry.reason.rstrip('.')}."
        for entry in entries
        if entry.reason
    )
    return "".join(remarks)


def _numbers(result: Result, group: str) -> _Page:
    rows: dict[str, Quantity] = {
        name: found for path, name in NUMBERS.items() if (found := quantity_at(result, path))
    }
    for name, estimate in result.estimators.items():
        rows |= {f"{NUMBERS[key]} of {name}": getattr(estimate, key) for key in ("kappa_ab", "kappa_ba")}
    table = {
        "independent_variables": [
            {"header": {"name": "Quantity"}, "values": [{"value": name} for name in rows]}
        ],
        "dependent_variables": [
            {
                "header": {"name": "Value"},
                "qualifiers": _qualifiers([result]),
                "values": [_value(found.value, error_sources(found)) for found in rows.values()],
            }
        ],
    }
    description = (
        f"{group}: the reducibility factors and fractions, set by the {result.estimator} estimator. The total "
        f"errors of the two fractions have the correlation {result.fraction_correlation or 0:.3f}."
    )
    if result.truth and (check := result.truth.irreducibility):
        anchors = {"kappa_qg": check.anchor_ab, "kappa_gq": check.anchor_ba}
        description += "".join(
            f" {name} is an upper limit." for name, anchor in anchors.items() if not anchor.levelled
        )
    return _Page(f"{group} fractions", description + _caveats([result]), _dump(table))


def _bins(edges: np.ndarray) -> list[dict[str, float]]:
    return [{"low": _rounded(low, 10), "high": _rounded(high, 10)} for low, high in pairwise(edges)]


def _binned(table: Table) -> Iterator[_Page]:
    dependent = []
    for column in table.columns:
        sources = error_sources(column.curve)
        values = [
            _value(value, {source: errors[at] for source, errors in sources.items()})
            for at, value in enumerate(column.curve.values)
        ]
        qualifiers = _qualifiers(table.entries, jets=column.meaning)
        dependent.append({"header": {"name": table.y_title}, "qualifiers": qualifiers, "values": values})
    independent = [{"header": {"name": table.x_title}, "values": _bins(table.edges)}]
    name, description = (
        f"{table.group} {table.name}",
        f"{table.group}: {table.name}, in bins of {table.variable}.",
    )
    correlated = [column for column in table.columns if column.curve.covariance is not None]
    too_large = len(table.edges) - 1 > MOST_COVARIANCE_BINS
    remark = " Its covariance is too large for HEPData." * (bool(correlated) and too_large)
    text = _dump({"independent_variables": independent, "dependent_variables": dependent})
    yield _Page(name, description + _caveats(table.entries) + remark, text)
    if correlated and not too_large:
        description = f"{table.group}: the covariance of the total errors of {table.name}, within each topic."
        yield _Page(f"{table.group} cov {table.name}", description, _covariance(table, correlated))


def _covariance(table: Table, columns: Sequence[Column]) -> str:
    """A row per pair of bins. PyYAML would take seconds over their tens of thousands, so they are formatted here."""

    def variable(head: dict[str, Any], rows: Sequence[str]) -> str:
        return _dump([head]) + "  values:\n" + "".join(f"  - {row}\n" for row in rows)

    bins = [_dump(one).strip() for one in _bins(table.edges)]
    text = "independent_variables:\n"
    for rows in (np.repeat(bins, len(bins)), np.tile(bins, len(bins))):
        text += variable({"header": {"name": table.x_title}}, rows.tolist())
    text += "dependent_variables:\n"
    for column in columns:
        head = {
            "header": {"name": "Covariance"},
            "qualifiers": _qualifiers(table.entries, jets=column.meaning),
        }
        cells = np.ravel(np.asarray(column.curve.covariance)).tolist()
        text += variable(
            head, [f"value: {cell:.6e}" if math.isfinite(cell) else "value: '-'" for cell in cells]
        )
    return text
