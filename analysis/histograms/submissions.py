"""A HEPData submission, packed or not: its tables by their names or by those of their files."""

import io
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path, PurePosixPath

from jettopics.reconstruction.errors import InputError

from .hepdata_files import yaml_documents
from .limits import MAX_BYTES, check_limit

Files = Mapping[str, Callable[[], bytes]]
"""The contents of files by their names, without folders."""
_TABLE_ENDINGS = (".yaml", ".yml", ".json", ".csv", ".yoda", ".root")
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


def is_archive(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04") or content[257:262] == b"ustar"


def archived_files(content: bytes) -> Files:
    """Of a tar or zip archive. Nothing is written, and a file is unpacked only when it is read."""
    members: dict[str, tuple[int, Callable[[], bytes]]]
    try:
        if content.startswith(b"PK"):
            zipped = zipfile.ZipFile(io.BytesIO(content))
            members = {one.filename: (one.file_size, partial(zipped.read, one)) for one in zipped.infolist()}
        else:
            with tarfile.open(fileobj=io.BytesIO(content)) as tar:
                members = {
                    one.name: (
                        one.size,
                        partial(bytes, memoryview(content)[one.offset_data :][: one.size]),
                    )
                    for one in tar
                    if one.isfile()
                }
    except _DAMAGE as error:
        raise InputError(f"the archive is cut or damaged ({error})") from error

    def read(size: int, unpack: Callable[[], bytes]) -> bytes:
        check_limit(size, MAX_BYTES, "bytes")
        try:
            return unpack()
        except _DAMAGE as error:
            raise InputError(f"the archive is cut or damaged ({error})") from error

    names = {name: PurePosixPath(name).name for name in members}
    # macOS adds a hidden file beside each one that it packs.
    return {
        short: partial(read, *members[name]) for name, short in names.items() if not short.startswith(".")
    }


def neighbours(path: Path) -> Files:
    def read(file: Path) -> bytes:
        check_limit(file.stat().st_size, MAX_BYTES, "bytes")
        return file.read_bytes()

    return {file.name: partial(read, file) for file in path.parent.iterdir()}


def table_files(files: Files, submission: bytes | None) -> dict[str, str]:
    """The file of each table, by the table's name. Without a `submission.yaml`, that is its file's, less the ending."""
    documents = [] if submission is None else yaml_documents(submission.decode("utf-8-sig", errors="replace"))
    listed = {str(one.get("name")): str(one["data_file"]) for one in documents if "data_file" in one}
    return listed or {
        PurePosixPath(name).stem: name for name in files if name.lower().endswith(_TABLE_ENDINGS)
    }


def split_table(wanted: str, tables: Mapping[str, str]) -> tuple[str, str | None]:
    """`TABLE`, `TABLE/VARIABLE` or `TABLE:VARIABLE` as the table and the variable. A table's file names it too."""
    aliases = {
        alias.casefold(): name
        for name, file in tables.items()
        for alias in (PurePosixPath(file).stem, file, name)
    }
    for start in (0, wanted.find("/") + 1):
        for end in range(len(wanted), start, -1):
            if wanted[end : end + 1] in ("", "/", ":") and (
                name := aliases.get(wanted[start:end].casefold())
            ):
                return name, wanted[end + 1 :] or None
    return wanted, None
