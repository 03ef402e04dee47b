"""Finding a histogram or a matrix by `FILE` or `FILE:NAME`, in any format."""

import difflib
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from jettopics.reconstruction.errors import InputError, located
from jettopics.reconstruction.readers.compression import open_decompressed
from jettopics.reconstruction.readers.root import recognises as is_root
from jettopics.reconstruction.readers.unread import refuse_unread_format
from jettopics.topics.histogram import Histogram

from ..study.model import TableMeaning
from ..study.validation import validated
from . import csv_files, curve_tables, hepdata_downloads, hepdata_files, root_files, submissions, yoda_files
from .cells import DelimitedText, is_number
from .covariance import with_covariance
from .limits import MAX_BYTES, MAX_LARGE_BYTES, check_limit
from .projection import Grid, projected, split_ranges
from .table import Aside, FileBins, Readers, interpret

_TRUTH_SUFFIXES = ("_quark_truth", "_gluon_truth")
_LISTED_NAMES = 8  # As many as a message of one line can hold.


def split_source(source: str | Path) -> tuple[Path, str | None]:
    """Split `FILE:NAME` or `FILE` into the path and the name, if there is one.

    Either part may hold colons. The path is the part that names an existing file; failing that, the part
    up to a usual file extension.

    >>> path, name = split_source("jets.root:pp/multiplicity")
    >>> path.name, name
    ('jets.root', 'pp/multiplicity')
    """
    text = str(source)
    ends = [len(text), *(colon.start() for colon in re.finditer(":", text))]
    end = next((end for end in ends if Path(text[:end]).is_file()), None)
    if end is None:
        found = re.search(
            r"\.(root|parquet|csv|tsv|txt|dat|ya?ml|json|yoda|gz|zip)(?=:|$)", text, re.IGNORECASE
        )
        found = found or re.search(r"(?<=..)(?=:[^:/\\]*$)", text)
        end = found.end() if found else len(text)
    return Path(text[:end]), text[end + 1 :] or None


def read_histogram(
    source: str | Path,
    *,
    kind: str | None = None,
    values: str | None = None,
    errors: str | None = None,
    values_are_densities: bool = False,
    whole_numbers: bool = False,
) -> Histogram:
    """Read a histogram from a ROOT, HEPData, YODA or CSV file, recognised by its content.

    Args:
        source: `FILE:NAME`, or a file that holds a single histogram. `FILE:NAME[100:120, :]` is a projection.
        kind: "counts", "weighted" or "measurement", where the file does not say or is wrong.
        values: The same for "contents" or "densities".
        errors: The same for "absolute", "relative" or "percent".
        values_are_densities: Numbers that the file does not declare are per unit of the observable, as those
            of a jet shape are. They are means per jet, so under- and overflow are left out.
        whole_numbers: The observable is a whole number, so a bin from 4 to 8 holds 4, 5, 6 and 7, and its
            edges become 3.5 and 7.5.

    Returns:
        The bin contents. A filled underflow or overflow is a bin of its own.

    Raises:
        InputError: If the histogram is missing, damaged or ambiguous.
        OSError: If the file cannot be read.
    """
    stated = validated(TableMeaning, {"kind": kind, "values": values, "errors": errors})
    options: dict[str, Any] = {
        "values_are_densities": values_are_densities,
        "separating": not values_are_densities,
    }
    return read_with_labels(source, stated, labels=False, whole_numbers=whole_numbers, **options)[0][0]


def read_with_labels(
    source: str | Path,
    stated: TableMeaning = TableMeaning(),
    windows: Sequence[tuple[float, float] | None] = (None,),
    *,
    labels: bool = True,
    **options: bool,
) -> list[list[Histogram]]:
    """For each window of pT a histogram, and its `NAME_quark_truth` and `NAME_gluon_truth` if there is either."""
    with _opened(source, matrices=False) as (readers, name, ranges):
        names = [name]
        companions = [name + suffix for suffix in _TRUTH_SUFFIXES]
        if labels and {name.casefold() for name in companions} & {known.casefold() for known in readers}:
            names += [_choose(name, readers, "histogram") for name in companions]
        tables = [readers[name]() for name in names]
        if ranges and not all(isinstance(table, Grid) for table in tables):
            raise InputError("it has one axis, so there is nothing to project")
        if len(windows) > 1 and (not isinstance(tables[0], Grid) or (ranges and "pt" not in ranges)):
            raise InputError(
                "it holds one pT bin, not several; give a TH2 of pT against the observable, as NAME[pt, :]"
            )
        return [
            [
                interpret(projected(one, ranges, pt) if isinstance(one, Grid) else one, stated, **options)
                for one in tables
            ]
            for pt in windows
        ]


def has_pt_axis(source: str | Path) -> bool:
    """Whether a window of pT acts on it."""
    with _opened(source, matrices=False) as (readers, name, ranges):
        return "pt" in ranges if ranges else isinstance(readers[name](), Grid)


def read_as_written(source: str | Path, *, any_curve: bool = False) -> FileBins | Grid:
    """A table's numbers as its file has them. With `any_curve`, a CSV file need not be that of a histogram."""
    with _opened(source, matrices=False, any_curve=any_curve) as (readers, name, _):
        return readers[name]()


def read_grid(source: str | Path) -> Grid:
    """A histogram of two axes, with its flow bins."""
    with _opened(source, matrices=False) as (readers, name, _):
        if not isinstance(grid := readers[name](), Grid) or len(grid.edges) != 2:
            raise InputError("it is no histogram of two axes")
        return grid


def read_covariance(source: str | Path, histogram: Histogram) -> Histogram:
    """Attach a covariance or correlation matrix, from CSV, a ROOT TH2 or a HEPData table, to a histogram.

    A diagonal of ones (or hundreds) marks correlations. A covariance may be that of bin contents or of
    densities. Attach it before `align`, while the histogram has the bins of its file.

    Raises:
        InputError: If the matrix has the wrong shape or units, or is not symmetric and positive.
    """
    with _opened(source, matrices=True) as (readers, name, _):
        return with_covariance(histogram, readers[name]())


@contextmanager
def _opened(
    source: str | Path, matrices: bool, any_curve: bool = False
) -> Iterator[tuple[Readers, str, list[str] | None]]:
    """The file's objects, the name of the one that is meant, and its ranges. Failures name the source."""
    path, wanted = split_source(source)
    wanted, ranges = split_ranges(wanted) if wanted else (None, None)
    try:
        # Numbers that overflow need no warning, since they are refused as not finite.
        with located(source), np.errstate(all="ignore"), path.open("rb") as file:
            if is_root(file.peek()):
                readers = root_files.readers(file, matrices)
            else:
                content, name, wanted = _table_file(path, wanted)
                readers = _readers(content, name, matrices, any_curve)
            yield readers, _choose(wanted, readers, "matrix" if matrices else "histogram"), ranges
    except OSError as error:
        raise type(error)(f"{error.filename or source}: {error.strerror or error}") from error


def _table_file(path: Path, wanted: str | None) -> tuple[bytes, str, str | None]:
    """The content and the name of the file that holds the table, and what is wanted within it."""
    with open_decompressed(path) as stream:
        content = stream.read(MAX_LARGE_BYTES + 1)
    check_limit(len(content), MAX_LARGE_BYTES, "bytes")
    refuse_unread_format(content)
    if submissions.is_archive(content):
        files = submissions.archived_files(content)
        submission = files["submission.yaml"]() if "submission.yaml" in files else None
    elif re.search(rb"(?m)^data_file:", content[:MAX_BYTES]):
        files, submission = submissions.neighbours(path), content
    else:
        return content, path.name, wanted
    tables = submissions.table_files(files, submission)
    table, variable = (
        submissions.split_table(wanted, {name: name for name in files} | tables) if wanted else (None, None)
    )
    name = (
        table if table and table in files else tables[_choose(table, dict.fromkeys(tables, bytes), "table")]
    )
    if name not in files:
        raise InputError(f"the table's file {name!r} is missing")
    return files[name](), name, variable


def _readers(content: bytes, name: str, matrices: bool, any_curve: bool) -> Readers:
    if is_root(content):
        return root_files.readers(io.BytesIO(content), matrices)
    with io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", errors="replace") as stream:
        text = stream.read()
    if yoda_files.recognises(text):
        return yoda_files.readers(text, matrices)
    check_limit(len(content), MAX_BYTES, "bytes")
    if "\0" in text:
        raise InputError("it is neither a ROOT file nor UTF-8 text; save the table as CSV in UTF-8")
    if name.lower().endswith(".json") or re.match(r'\s*\{\s*"', text):
        return hepdata_files.readers(hepdata_files.json_documents(text), matrices)
    if name.lower().endswith((".yaml", ".yml")) or "dependent_variables" in text:
        return hepdata_files.readers(hepdata_files.yaml_documents(text), matrices)
    if hepdata_downloads.is_download(cells := DelimitedText(text)):
        return hepdata_files.readers(list(hepdata_downloads.of_csv(cells)), matrices)
    if any_curve and any(is_number(row[0]) for row in cells.rows):
        return curve_tables.readers(cells)
    return csv_files.readers(cells, matrices)


def _choose(wanted: str | None, readers: Readers, kind: str) -> str:
    """The name that is meant: as written, in another letter case, by its folder, or by its position from 1."""
    names = [name for name, read in readers.items() if not isinstance(read, Aside)]
    main = [name for name in names if not name.casefold().endswith(_TRUTH_SUFFIXES)] or names
    if wanted is None:
        if len(main) > 1:
            raise InputError(
                f"the file holds more than one {kind}; write FILE:NAME with one of {_listing(main)}"
            )
        if not readers or (not main and len(readers) > 1):
            raise InputError(
                f"the file holds no {kind}" + f", only {_listing(list(readers))}" * bool(readers)
            )
        return next(iter(main or readers))
    if wanted in readers:
        return wanted
    folded = wanted.strip().strip("/").casefold()
    if len(alike := [name for name in readers if name.casefold() == folded]) == 1:
        return alike[0]
    if within := [name for name in main if name.casefold().startswith(f"{folded}/")]:
        return _choose(None, {name: readers[name] for name in within}, f"{kind} in {wanted!r}")
    folder, _, position = folded.rpartition("/")
    within = [name for name in names if not folder or name.casefold().startswith(f"{folder}/")]
    if position.isdecimal() and 1 <= int(position) <= len(within):
        return within[int(position) - 1]
    if list(readers) == [""]:
        raise InputError(f"the file holds one {kind} without a name; leave out ':{wanted}'")
    nearest = sorted(
        names or readers, key=lambda name: -difflib.SequenceMatcher(None, folded, name.casefold()).ratio()
    )
    raise InputError(f"there is nothing called {wanted!r}; the nearest names are {_listing(nearest)}")


def _listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED_NAMES} more" if len(names) > _LISTED_NAMES else ""
    return ", ".join(map(repr, names[:_LISTED_NAMES])) + more
