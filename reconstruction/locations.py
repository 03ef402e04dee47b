"""Where a ROOT file lies: on disk, or at an address."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .errors import InputError


class Address(str):
    """A root:// or http(s):// address. It is shown without its user and query, which may hold a secret."""

    @property
    def url(self) -> str:
        return self[:]

    def __str__(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


Location = Path | str


def is_address(name: Location) -> bool:
    return isinstance(name, str) and re.match("(?i)(roots?|https?)://", name) is not None


def as_location(name: Location) -> Path | Address:
    return Address(name[:]) if isinstance(name, str) and is_address(name) else Path(name)


def is_root(location: Location) -> bool:
    """Only ROOT files are read from addresses."""
    if is_address(location):
        return True
    with Path(location).open("rb") as stream:
        return stream.read(4) == b"root"


@contextmanager
def open_root(location: Location) -> Iterator[Any]:
    """Open a ROOT file so that whatever damage does to uproot comes out as an InputError with its place."""
    import uproot

    location = as_location(location)
    if not is_root(location):
        raise InputError(f"{location}: not a ROOT file")
    if isinstance(location, Path):
        source, handler, problem = (
            str(location.absolute()),
            uproot.MultithreadedFileSource,
            "is cut or damaged",
        )
    elif not location.lower().startswith("root"):
        source, handler, problem = location.url, uproot.HTTPSource, "cannot be read"
    elif find_spec("fsspec_xrootd"):
        source, handler, problem = location.url, None, "cannot be read"
    else:
        raise InputError(f"{location}: root:// needs XRootD; install jettopics[xrootd]")
    try:
        with uproot.open({source: None}, array_cache=None, handler=handler) as file:
            yield file
    except Exception as error:
        cause = (str(error) or repr(error)).splitlines()[0].replace(source, str(location))
        raise InputError(f"{location}: the ROOT file {problem} ({cause})") from error
