"""All histograms of a study in one ROOT file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..results.grouping import full_name, unique_slugs
from ..results.records import Results
from .curves import MEANINGS, CurveSet, curve_sets


def write_root(results: Results, path: str | Path) -> None:
    """Write a TH1D for each input and curve, and a TH2D for each plane and covariance; or no file, without any."""
    import uproot

    sets, entries = curve_sets(results), {full_name(one, results): one for one in results.results}
    groups = dict.fromkeys([*entries, *(found.group for found in sets)])
    histograms: dict[str, Any] = {}
    for group, folder in zip(groups, unique_slugs(groups), strict=True):
        own = [found for found in sets if found.group == group]
        for found, name in zip(own, unique_slugs(found.name for found in own), strict=True):
            histograms |= {f"{folder}/{name}/{key}": histogram for key, histogram in _histograms(found)}
        for role in "ab":
            if given := getattr(entries.get(group), role, None):
                made, variable = given.histogram, entries[group].observable
                histogram = _histogram(given.name, variable, (made.edges,), made.values, made.variances)
                histograms[f"{folder}/input_{role}"] = histogram
    if histograms:
        # Given a name, uproot would read a colon in it as the start of an object's path.
        with Path(path).open("w+b") as stream, uproot.recreate(stream) as file:
            file.update(histograms)


def _histograms(found: CurveSet) -> Iterator[tuple[str, Any]]:
    for path, curve in found.curves.items():
        key = path.removeprefix("spectra.").replace(".", "_")
        title, axis = f"{found.group}: {MEANINGS[path]}", (found.variable, curve.all_edges)
        yield key, _histogram(title, *axis, curve.values, curve.errors**2)
        if not np.array_equal(curve.stat, curve.errors, equal_nan=True):
            yield (
                f"{key}_stat",
                _histogram(f"{title}, statistical errors", *axis, curve.values, curve.stat**2),
            )
        for name, (source, shift) in zip(
            unique_slugs(curve.systematics), curve.systematics.items(), strict=True
        ):
            yield f"{key}_shift_{name}", _histogram(f"{title}, shift by {source}", *axis, shift, 0 * shift)
        if curve.covariance is not None:
            # The cells of two axes are counted through, along the second fastest.
            cells = curve.edges if curve.y_edges is None else np.arange(curve.values.size + 1.0)
            yield f"{key}_covariance", (np.nan_to_num(curve.covariance), cells, cells)


def _histogram(
    title: str, variable: str, edges: Sequence[np.ndarray], values: np.ndarray, variances: np.ndarray
) -> Any:
    """A bin without a value is 0 ± 0, as ROOT's own division leaves it."""
    import hist

    axes = [hist.axis.Variable(one, label=variable) for one in edges]
    histogram = hist.Hist(*axes, storage=hist.storage.Weight(), name=title)
    histogram[...] = np.moveaxis(np.where(np.isfinite(values), np.nan_to_num([values, variances]), 0), 0, -1)
    return histogram
