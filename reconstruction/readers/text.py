"""Text event files as blocks of whole events, with their numbers already parsed."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ..errors import InputError
from . import scanner
from .compression import open_decompressed

BLOCK_BYTES = 1 << 21
LARGEST_EVENT_BYTES = 1 << 28
BLANK = ord("\n")
PB_PER_MB = 1e9


def numbers_after(tags: bytes) -> np.ndarray:
    """The layout of a format whose lines of numbers start with one of these letters."""
    layout = np.full(256, scanner.IGNORE, np.uint8)
    layout[list(tags)] = scanner.TAGGED_NUMBERS
    return layout


def numbers_unless(tags: bytes) -> np.ndarray:
    """The layout of a format in which every line holds numbers unless it starts with one of these letters."""
    layout = np.full(256, scanner.NUMBERS, np.uint8)
    layout[[*tags, BLANK]] = scanner.IGNORE
    return layout


def positive_or_none(word: bytes, unit: float = 1.0) -> float | None:
    """A cross-section; writers that have none put 0, −1 or NaN."""
    try:
        value = unit * float(word)
    except ValueError:
        return None
    return value if 0 < value < math.inf else None


def word_after(words: list[bytes], key: bytes) -> bytes:
    """Empty if there is none."""
    return b"".join(words[words.index(key) + 1 :][:1]) if key in words else b""


class TextBlock:
    """Consecutive lines of a file. A row is the index of a line in the block.

    Attributes:
        tags: The first character of each line.
        widths: How many numbers it holds. A word that is no number counts, as NaN.
        values: All the numbers.
        firsts: Where those of each line start in `values`.
    """

    def __init__(self, text: bytes | memoryview, layout: np.ndarray, first_line: int) -> None:
        self._layout, self._first_line = layout, first_line
        self._scan(text)

    def _scan(self, text: bytes | memoryview) -> None:
        self._text = text
        characters = np.frombuffer(text, np.uint8)
        # Room for the worst case costs nothing: untouched pages are never allocated.
        starts, firsts = np.empty((2, len(text) + 1), np.int32)
        tags, self.values = np.empty(len(text), np.uint8), np.empty(len(text) // 2 + 1)
        lines = scanner.scan(characters, self._layout, starts, tags, firsts, self.values)
        self._starts, self.tags = starts[: lines + 1], tags[:lines]
        self.firsts, self.widths = firsts[:lines].astype(np.intp), np.diff(firsts[: lines + 1])

    def insert_spaces(self, rows: np.ndarray, column: int) -> None:
        """Part two numbers that touch at a column of these lines."""
        if len(rows):
            at = np.minimum(self._starts[rows] + column, self._starts[rows + 1] - 1)
            self._scan(np.insert(np.frombuffer(self._text, np.uint8), at, ord(" ")).tobytes())

    def rows(self, tag: str) -> np.ndarray:
        """The lines that start with a character."""
        return np.flatnonzero(self.tags == ord(tag))

    def events_of(self, rows: np.ndarray, events: np.ndarray) -> np.ndarray:
        """The event that each line is in, given the rows at which the events start."""
        counts = np.diff(rows.searchsorted(events), prepend=0, append=len(rows))
        if counts[0]:
            raise self.error(rows[0], "the line belongs to no event")
        return np.repeat(np.arange(len(events)), counts[1:])

    def line(self, row: int) -> bytes:
        """The text of a line."""
        return bytes(self._text[self._starts[row] : self._starts[row + 1]]).strip()

    def error(self, row: int, cause: str) -> InputError:
        """The refusal of a line."""
        text = self.line(row).decode(errors="replace")
        shown = text if len(text) <= 160 else text[:160] + "…"
        return InputError(f"line {self._first_line + row}: {cause}: {shown!r}")

    def require(self, rows: np.ndarray, good: np.ndarray, cause: str) -> None:
        """Refuse the first of the lines that is not good."""
        if not good.all():
            raise self.error(rows[np.argmin(good)], cause)

    def number(self, row: int, words: list[bytes], index: int, meaning: str) -> float:
        """One of the words of a line, which must be a finite number."""
        try:
            value = float(words[index])
        except IndexError, ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(row, f"{meaning} is missing or not a finite number")
        return value

    def integers(self, rows: np.ndarray, column: int | np.ndarray) -> np.ndarray:
        """A column of whole numbers from lines that are known to be wide enough."""
        values = self.values[self.firsts[rows] + column]
        whole = (np.abs(values) < 2**31) & (values == np.rint(values))
        self.require(rows, whole, "the line is damaged, a whole number is expected")
        return values.astype(np.int64)

    def momenta(self, rows: np.ndarray, columns: tuple[int, int, int, int]) -> np.ndarray:
        """Four columns of finite numbers, with shape (4, lines)."""
        values = self.values[np.add.outer(columns, self.firsts[rows])]
        self.require(rows, np.isfinite(values).all(axis=0), "the momentum is not a finite number")
        return values


def read_blocks(path: Path, layout: np.ndarray, whole_events: Callable[[bytes], int]) -> Iterator[TextBlock]:
    """Cut a file into blocks; `whole_events` says how many bytes at the start of a text are whole events."""
    pending, first_line = b"", 1
    with open_decompressed(path) as stream:
        while more := stream.read(max(BLOCK_BYTES, len(pending))):
            text = pending + more
            end = whole_events(text)
            pending = text[end:]
            if len(pending) > LARGEST_EVENT_BYTES:
                raise InputError(f"line {first_line}: no event ends within {LARGEST_EVENT_BYTES >> 20} MB")
            # A short read is the last: its final event need not wait for a block of its own.
            if len(more) < BLOCK_BYTES:
                pending = text
            elif end:
                block = TextBlock(memoryview(text)[:end], layout, first_line)
                first_line += len(block.tags)
                yield block
    if pending:
        yield TextBlock(pending + b"\n", layout, first_line)
