"""A HEPData submission: `submission.yaml` and a file per table."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import yaml

from jettopics.topics import Binned

from ..results.grouping import full_name, quantity_at, unique_slugs
from ..results.names import Names, centrality_class
from ..results.records import Entry, Result, Results
from ..results.wording import fraction_source, verdict
from .breakdown import estimator_part
from .curves import MEANINGS, CurveSet, curve_sets, stacked

if TYPE_CHECKING:
    from hepdata_lib import Variable

# HEPData's own limit.
LONGEST_TABLE_NAME = 64
# With more bins, a covariance table would pass HEPData's limit of 10 MB.
MOST_COVARIANCE_BINS = 250
# Significant digits: far finer than any error, and enough to keep narrow bins apart.
DIGITS, EDGE_DIGITS = 6, 10
NUMBERS = {
    "kappa_ab": r"$\kappa_{AB}$",
    "kappa_ba": r"$\kappa_{BA}$",
    "fraction_a": "quark-like fraction of A",
    "fraction_b": "quark-like fraction of B",
    "link.ratio": "gluon over quark R_AA",
    "independent.fraction_a": "quark-like fraction of A from independent DEMIX",
    "independent.fraction_b": "quark-like fraction of B from independent DEMIX",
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
    "method) and of what a link and a correction for the detector assume; "
    "each sys,variation is the largest shift under one source of variations. "
    "They add in quadrature."
)
# A table's name, description and variables, and the matrices if it is a table of covariances.
HepDataTable = tuple[str, str, list["Variable"], list[np.ndarray]]


def write_hepdata(results: Results, folder: str | Path) -> None:
    """Write a submission into `folder`. Without any table, nothing is written."""
    # Its validator uses a deprecated part of jsonschema.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        from hepdata_lib import Table
    # The import also leaves PyYAML's CLoader unable to read a mapping, for all code in the process.
    yaml.CLoader.yaml_constructors["tag:yaml.org,2002:map"] = yaml.CLoader.construct_yaml_map

    names = Names(results)
    tables = [_numbers(result, results, names) for result in results.results if isinstance(result, Result)]
    tables += [table for found in curve_sets(results) for table in _binned(found, names)]
    if not tables:
        return
    folder, version = Path(folder), results.provenance.versions.get("jettopics", "")
    folder.mkdir(parents=True, exist_ok=True)
    # The library's `Submission` would leave an archive in the working directory and choose the data's licence.
    comment = f"Quark-like and gluon-like jet topics (arXiv:2204.00641), found with jettopics {version}."
    (folder / "submission.yaml").write_text(yaml.safe_dump({"comment": f"{comment} {ERRORS}"}))
    slugs = unique_slugs((name for name, *_ in tables), LONGEST_TABLE_NAME)
    for name, (_, description, variables, covariances) in zip(slugs, tables, strict=True):
        table = Table(name)
        table.description, table.location = _text(description), "results.json"
        table.keywords["phrases"] = ["Jet Production", "Jet Topics"]
        table.variables = [] if covariances else variables
        path = folder / table.write_yaml(folder)
        if covariances:
            path.write_text(_covariance_text(variables, covariances))


def _text(words: str) -> str:
    """HEPData would take what lies between two $ for LaTeX."""
    return words.replace("$", r"\$")


def _caveats(entries: Sequence[Entry]) -> str:
    return "".join(
        (f" At {entry.pt[0]:g}-{entry.pt[1]:g} GeV," if entry.pt and len(entries) > 1 else "")
        + f" {verdict(entry).rstrip('.')}."
        for entry in entries
        if entry.reason
    )


def _column(names: Names, title: str, entries: Sequence[Entry], jets: str | None = None) -> Variable:
    """A dependent variable with its qualifiers, as yet without values."""
    from hepdata_lib import Variable

    column = Variable(title, is_independent=False, is_binned=False, zero_uncertainties_warning=False)
    entry, baseline = entries[0], getattr(entries[0], "baseline", None)
    known, samples = names.system(entry.system), names.samples(*entries)
    qualifiers = {
        "system": entry.title,
        "baseline": baseline,
        "topics from": entry.observable,
        "method": entry.method,
        "level": entry.level,
        "sample A": samples["a"],
        "sample B": samples["b"],
        "source": known.source,
        "centrality": centrality_class(known.centrality),
        "SQRT(S)": known.sqrt_s and f"{known.sqrt_s:g} GeV",
        "anti-kt R": known.radius and f"{known.radius:g}",
        "jets": jets,
    }
    for name, value in qualifiers.items():
        if value:
            column.add_qualifier(name, _text(value))
    if entry.pt and len(entries) == 1:
        column.add_qualifier("jet pT", f"{entry.pt[0]:g}-{entry.pt[1]:g}", "GeV")
    return column


def _filled(column: Variable, curve: Binned) -> Variable:
    """The column with the values and errors of a curve. HEPData marks a missing value with a dash."""
    from hepdata_lib import Uncertainty

    column.digits, known = DIGITS, np.isfinite(curve.values)
    column.values = [value if math.isfinite(value) else "-" for value in curve.values]
    down, up = (estimator_part(curve, end - curve.values) for end in (curve.low, curve.high))
    # The library writes a symmetric error where the sides cancel exactly.
    down = np.where(np.isclose(down, up, rtol=10**-DIGITS, atol=0), up, down)
    sources = {"stat": curve.stat, "sys,estimator": np.where(up + down > 0, [-down, up], np.nan).T}
    sources |= {f"sys,variation: {_text(name)}": shift for name, shift in curve.systematics.items()}
    for label, errors in sources.items():
        uncertainty = Uncertainty(label, is_symmetric=errors.ndim == 1)
        # Assigning to `values` would allow no gaps among asymmetric errors.
        uncertainty.values.extend(
            error.tolist() if given and np.isfinite(error).all() else None
            for error, given in zip(errors, known, strict=True)
        )
        column.add_uncertainty(uncertainty)
    return column


def _numbers(result: Result, results: Results, names: Names) -> HepDataTable:
    from hepdata_lib import Variable

    rows = {name: found for path, name in NUMBERS.items() if (found := quantity_at(result, path))}
    for name, estimate in result.estimators.items():
        rows |= {f"{NUMBERS[key]} of {name}": getattr(estimate, key) for key in ("kappa_ab", "kappa_ba")}
    quantities = Variable("Quantity", is_binned=False, values=list(rows))
    values = _filled(
        _column(names, "Value", [result]), stacked(np.arange(len(rows) + 1), list(rows.values()))
    )
    group = full_name(result, results)
    errors = "Without the variations, the errors" if results.format == 1 else "The total errors"
    description = f"{group}: the fractions, {fraction_source(result, names)}."
    description += f" The {result.estimator} estimator sets the reducibility factors." * bool(
        result.estimator
    )
    description += f" {errors} of the two fractions have the correlation {result.fraction_correlation:.3f}."
    if result.truth and (check := result.truth.irreducibility):
        anchors = {"kappa_qg": check.anchor_ab, "kappa_gq": check.anchor_ba}
        description += "".join(f" {key} is an upper limit." for key, at in anchors.items() if not at.levelled)
    return f"{group} fractions", description + _caveats([result]), [quantities, values], []


def _binned(found: CurveSet, names: Names) -> Iterator[HepDataTable]:
    from hepdata_lib import Variable

    first = next(iter(found.curves.values()))
    cells = list(product(*map(pairwise, first.all_edges)))
    axes = [
        Variable(title, values=list(ranges))
        for title, ranges in zip((found.titles[0], found.y_title), zip(*cells, strict=True), strict=False)
    ]
    for axis in axes:
        axis.digits = EDGE_DIGITS
    bins = (
        axes[0]
        if len(axes) == 1
        else Variable("Row of its table", is_binned=False, values=list(range(1, len(cells) + 1)))
    )
    curves = {MEANINGS[key]: curve.on_axes(np.arange(len(cells) + 1)) for key, curve in found.curves.items()}
    columns = [
        _filled(_column(names, found.titles[1], found.entries, jets), one) for jets, one in curves.items()
    ]
    covariances = {jets: curve.covariance for jets, curve in curves.items() if curve.covariance is not None}
    description = f"{found.group}: {found.name}, in bins of {found.variable}.{_caveats(found.entries)}"
    if covariances and len(bins.values) > MOST_COVARIANCE_BINS:
        covariances, description = {}, description + " Its covariance is too large for HEPData."
    yield f"{found.group} {found.name}", description, [*axes, *columns], []
    if covariances:
        columns = [_column(names, "Covariance", found.entries, jets) for jets in covariances]
        description = f"{found.group}: the covariance of the total errors of {found.name}, within each topic."
        yield f"{found.group} cov {found.name}", description, [bins, *columns], list(covariances.values())


def _covariance_text(variables: Sequence[Variable], covariances: Sequence[np.ndarray]) -> str:
    """A row per pair of bins, formatted here because the library takes two seconds for 100 × 100 of them."""

    def listed(variable: Variable, rows: Iterable[str]) -> str:
        head = {key: part for key, part in variable.make_dict().items() if key != "values"}
        return yaml.safe_dump([head]) + "  values:\n" + "".join(f"  - {row}\n" for row in rows)

    bins, *columns = variables
    ranges = [
        yaml.safe_dump(dict(one), default_flow_style=True).strip() for one in bins.make_dict()["values"]
    ]
    text = "independent_variables:\n" + listed(bins, np.repeat(ranges, len(ranges)))
    text += listed(bins, ranges * len(ranges)) + "dependent_variables:\n"
    for column, matrix in zip(columns, covariances, strict=True):
        cells = matrix.ravel().tolist()
        text += listed(column, (f"value: {x:.6e}" if math.isfinite(x) else "value: '-'" for x in cells))
    return text
