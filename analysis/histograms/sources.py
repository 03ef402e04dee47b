"""Finding a histogram or a matrix by `FILE` or `FILE:NAME`, in any format."""

import difflib
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from jettopics.reconstruction.errors import InputError, located
from jettopics.reconstruction.readers.root import recognises as is_root
from jettopics.topics.histogram import Histogram

from . import csv_files, hepdata_files, root_files
from .covariance import with_covariance
from .limits import MAX_BYTES, check_limit
from .table import Readers, interpret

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
        found = re.search(r"\.(root|csv|tsv|txt|dat|ya?ml|json)(?=:|$)", text, re.IGNORECASE)
        found = found or re.search(r"(?<=..)(?=:[^:/\\]*$)", text)
        end = found.end() if found else len(text)
    return Path(text[:end]), text[end + 1 :] or None


def read_histogram(
    source: str | Path, *, values_are_densities: bool = False, whole_numbers: bool = False
) -> Histogram:
    """Read a histogram from a ROOT file, a HEPData table or a CSV file, recognised by its content.

    Args:
        source: `FILE:NAME`, or a file that holds a single histogram.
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
    return read_with_labels(
        source, values_are_densities=values_are_densities, whole_numbers=whole_numbers, labels=False
    )[0]


def read_with_labels(source: str | Path, *, labels: bool = True, **meaning: bool) -> list[Histogram]:
    """A histogram, followed by its `NAME_quark_truth` and `NAME_gluon_truth` if the file has either."""
    with _opened(source, matrices=False) as (readers, name):
        names = [name]
        companions = [name + suffix for suffix in _TRUTH_SUFFIXES]
        if labels and {name.casefold() for name in companions} & {known.casefold() for known in readers}:
            names += [_choose(name, list(readers), "histogram") for name in companions]
        return [interpret(readers[name](), **meaning) for name in names]


def read_covariance(source: str | Path, histogram: Histogram) -> Histogram:
    """Attach a covariance or correlation matrix, from CSV, a ROOT TH2 or a HEPData table, to a histogram.

    A diagonal of ones (or hundreds) marks correlations. A covariance may be that of bin contents or of
    densities. Attach it before `align`, while the histogram has the bins of its file.

    Raises:
        InputError: If the matrix has the wrong shape or units, or is not symmetric and positive.
    """
    with _opened(source, matrices=True) as (readers, name):
        return with_covariance(histogram, readers[name]())


@contextmanager
def _opened(source: str | Path, matrices: bool) -> Iterator[tuple[Readers, str]]:
    """The file's histograms or matrices, and the name of the one that is meant. Failures name the source."""
    path, name = split_source(source)
    try:
        # Numbers that overflow need no warning, since they are refused as not finite.
        with located(source), np.errstate(all="ignore"), path.open("rb") as file:
            readers = _readers(path, file, matrices)
            yield readers, _choose(name, list(readers), "matrix" if matrices else "histogram")
    except OSError as error:
        raise type(error)(f"{error.filename or source}: {error.strerror or error}") from error


def _readers(path: Path, file: io.BufferedReader, matrices: bool) -> Readers:
    if is_root(file.peek()):
        return root_files.readers(file, matrices)
    check_limit(path.stat().st_size, MAX_BYTES, "bytes")
    with io.TextIOWrapper(file, "utf-8-sig", errors="replace") as stream:
        text = stream.read()
    if "\0" in text:
        raise InputError("it is neither a ROOT file nor UTF-8 text; save the table as CSV in UTF-8")
    is_hepdata = path.suffix.lower() in (".yaml", ".yml", ".json") or "dependent_variables" in text
    return (hepdata_files if is_hepdata else csv_files).readers(text, matrices)


def _choose(wanted: str | None, names: Sequence[str], kind: str) -> str:
    """The name that is meant: as written, in another letter case, or by its position from 1."""
    if not names:
        raise InputError(f"the file holds no {kind}")
    if wanted is None:
        main = [name for name in names if not name.casefold().endswith(_TRUTH_SUFFIXES)] or names
        if len(main) == 1:
            return main[0]
        raise InputError(f"the file holds more than one {kind}; write FILE:NAME with one of {_listing(main)}")
    if wanted in names:
        return wanted
    folded = wanted.strip().lstrip("/").casefold()
    if len(alike := [name for name in names if name.casefold() == folded]) == 1:
        return alike[0]
    if folded.isdecimal() and 1 <= int(folded) <= len(names):
        return names[int(folded) - 1]
    if list(names) == [""]:
        raise InputError(f"the file holds one {kind} without a name; leave out ':{wanted}'")
    nearest = sorted(names, key=lambda name: -difflib.SequenceMatcher(None, folded, name.casefold()).ratio())
    raise InputError(f"there is no {kind} {wanted!r}; the nearest names are {_listing(nearest)}")


def _listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED_NAMES} more" if len(names) > _LISTED_NAMES else ""
    return ", ".join(map(repr, names[:_LISTED_NAMES])) + more
