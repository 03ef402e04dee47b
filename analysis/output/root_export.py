"""All histograms of a study in one ROOT file."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jettopics.reconstruction.atomic import atomic_path

from ..results import Results
from .grouping import full_name, unique_slugs
from .tables import Table, binned_tables


def write_root(results: Results, path: str | Path) -> None:
    """Write a TH1D for every input and curve, and a TH2D for every covariance. Without any, no file is made."""
    import uproot

    tables = binned_tables(results)
    groups = list(dict.fromkeys(table.group for table in tables))
    folders = dict(zip(groups, unique_slugs(groups), strict=True))
    histograms: dict[str, Any] = {}
    for group, folder in folders.items():
        own = [table for table in tables if table.group == group]
        for table, name in zip(own, unique_slugs(table.name for table in own), strict=True):
            histograms |= {f"{folder}/{name}/{key}": histogram for key, histogram in _of_table(table)}
    for result in results.results:
        folder = folders.get(full_name(result, results), "")
        for role, given in (("a", result.a), ("b", result.b)):
            if given and folder:
                made = given.histogram
                histograms[f"{folder}/input_{role}"] = _th1(
                    given.name, result.observable, made.edges, made.values, np.sqrt(made.variances)
                )
    if histograms:
        with (
            atomic_path(Path(path)) as scratch,
            scratch.open("w+b") as stream,
            uproot.recreate(stream) as file,
        ):
            file.update(histograms)


def _of_table(table: Table) -> Iterator[tuple[str, Any]]:
    for column in table.columns:
        curve, key = column.curve, column.key.replace(".", "_")
        title, axis = f"{table.group}: {column.meaning}", (table.variable, curve.edges)
        yield key, _th1(title, *axis, curve.values, curve.errors)
        if not np.array_equal(curve.stat, curve.errors, equal_nan=True):
            yield f"{key}_stat", _th1(f"{title}, statistical errors", *axis, curve.values, curve.stat)
        for (source, shift), name in zip(
            curve.systematics.items(), unique_slugs(curve.systematics), strict=True
        ):
            yield (
                f"{key}_shift_{name}",
                _th1(f"{title}, shift by {source}", *axis, shift, np.zeros_like(shift)),
            )
        if curve.covariance is not None:
            yield f"{key}_covariance", (np.nan_to_num(curve.covariance), curve.edges, curve.edges)


def _th1(title: str, variable: str, edges: np.ndarray, values: np.ndarray, errors: np.ndarray) -> Any:
    """A bin without a value is 0 ± 0, as ROOT's own division leaves it."""
    from uproot.writing.identify import to_TAxis, to_TH1x

    known = np.isfinite(values)
    values, variances = (np.where(known, np.nan_to_num(part), 0) for part in (values, errors**2))
    centres = (edges[:-1] + edges[1:]) / 2
    return to_TH1x(
        fName=None,
        fTitle=title,
        data=np.pad(values, 1),
        fEntries=values.sum() ** 2 / variances.sum() if variances.any() else len(values),
        fTsumw=values.sum(),
        fTsumw2=variances.sum(),
        fTsumwx=values @ centres,
        fTsumwx2=values @ centres**2,
        fSumw2=np.pad(variances, 1),
        fXaxis=to_TAxis("xaxis", variable, len(values), edges[0], edges[-1], edges),
    )
