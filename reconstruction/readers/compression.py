"""Files that may be compressed, whatever their names say."""

import bz2
import lzma
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from isal import igzip, isal_zlib

from ..errors import InputError

_OPENERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
_DAMAGE: tuple[Any, ...] = (EOFError, OSError, isal_zlib.error, lzma.LZMAError, zstd.ZstdError)


@contextmanager
def open_decompressed(path: Path) -> Iterator[IO[bytes]]:
    """Open a file's content for reading; damaged compression raises InputError."""
    with path.open("rb") as raw:
        opener = next((opener for magic, opener in _OPENERS.items() if raw.peek().startswith(magic)), None)
        if opener is None:
            yield raw
            return
        try:
            with opener(raw) as stream:
                yield stream
        except _DAMAGE as error:
            raise InputError(
                f"the compressed file is cut or damaged at or before byte {raw.tell()} ({error})"
            ) from error
