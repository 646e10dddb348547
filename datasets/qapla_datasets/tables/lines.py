"""The text of a file, which may be compressed, or of a sheet: its head to look at, and then all of it once."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from qapla_datasets.errors import DamagedError, as_damage
from qapla_datasets.notes import Notes
from qapla_datasets.options import TableOptions
from qapla_datasets.tables.cells import ends_inside_quotes
from qapla_datasets.tables.layouts import refuse_other_formats
from qapla_datasets.tables.workbook import WORKBOOK_SUFFIXES, open_sheet

MAX_LINE_CHARACTERS, CHUNK_CHARACTERS = 2**20, 2**17
HEAD_LINES, HEAD_CHARACTERS = 1000, 2**18
MOST_LINES_IN_A_ROW = 10
DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


class Lines:
    def __init__(self, path: Path, stored: IO[bytes], chunks: Iterator[str], first_line: int) -> None:
        self.name, self._stored, self._stored_bytes = path.name, stored, path.stat().st_size
        self._chunks, self._held = chunks, list[str]()
        self.head: list[str] = []  # A quoted line break does not end an entry.
        characters = 0
        for line in chain.from_iterable(map(self._hold, chunks)):
            if self.head and ends_inside_quotes(self.head[-1]) and self.head[-1].count("\n") < MOST_LINES_IN_A_ROW:
                self.head[-1] += line
            else:
                self.head.append(line)
            characters += len(line)
            if len(self.head) - first_line >= (3 if characters > HEAD_CHARACTERS else HEAD_LINES - 1):
                break
        if not "".join(self.head).strip():
            raise DamagedError("it is empty")

    @property
    def share_read(self) -> float:
        return self._stored.tell() / self._stored_bytes if self._stored_bytes else 0.0

    def after(self, head_entries: int) -> Iterator[str]:
        """The rest of the text, in chunks of whole rows."""
        return chain(["".join(self._held)[len("".join(self.head[:head_entries])) :]], self._chunks)

    def _hold(self, chunk: str) -> IO[str]:
        self._held.append(chunk)
        return io.StringIO(chunk)


def _chunks(text: IO[str]) -> Iterator[str]:
    with as_damage("it cannot be read to its end", OSError, EOFError, zlib.error, lzma.LZMAError):
        refuse_other_formats(chunk := text.read(CHUNK_CHARACTERS))
        while chunk:
            chunk += text.readline(MAX_LINE_CHARACTERS)
            if len(chunk) - chunk.rfind("\n", 0, -1) > MAX_LINE_CHARACTERS:
                raise DamagedError(f"a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
            for _ in range(MOST_LINES_IN_A_ROW):
                if '"' in chunk and chunk.count('"') % 2:
                    chunk += text.readline(MAX_LINE_CHARACTERS)
            yield chunk
            chunk = text.read(CHUNK_CHARACTERS)


@contextmanager
def open_lines(path: Path, options: TableOptions, notes: Notes) -> Iterator[Lines]:
    first_line = options.first_line or options.header_line or 1
    with path.open("rb") as stored:
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            with open_sheet(stored, options.sheet, notes) as chunks:
                yield Lines(path, stored, chunks, first_line)
            return
        decompressor = DECOMPRESSORS.get(path.suffix.lower())
        with io.TextIOWrapper(decompressor(stored) if decompressor else stored, "utf-8-sig", errors="replace") as text:
            yield Lines(path, stored, _chunks(text), first_line)
