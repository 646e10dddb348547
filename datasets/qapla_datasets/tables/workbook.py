"""One sheet of an Excel workbook, as the text of a table with tabs between its cells."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time, timedelta
from itertools import islice
from typing import IO, Any

from qapla_datasets.errors import DamagedError, DataError, as_damage
from qapla_datasets.notes import Notes
from qapla_datasets.tables.cells import trimmed
from qapla_datasets.tables.numbers import GROUPED_OR_DECIMAL, match_number

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
UNREADABLE = "it cannot be read as an Excel workbook"  # openpyxl passes on whatever its zip and XML readers raise.
MAX_UNPACKED_BYTES = 500 * 10**6
ROWS_LOOKED_AT, FEWEST_ROWS_OF_DATA = 1000, 20


@contextmanager
def open_sheet(stored: IO[bytes], wanted: str | None, notes: Notes) -> Iterator[Iterator[str]]:
    import openpyxl  # Only now, since most files are not workbooks.

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of styles and extensions that it drops.
        with as_damage(UNREADABLE, Exception):
            if sum(member.file_size for member in zipfile.ZipFile(stored).infolist()) > MAX_UNPACKED_BYTES:
                raise DataError(f"unpacked, it is over the limit of {MAX_UNPACKED_BYTES // 10**6} MB. Save it as CSV")
            workbook = openpyxl.load_workbook(stored, read_only=True, data_only=True)
        with closing(workbook):
            yield _chunks(_rows(_chosen(workbook.worksheets, wanted, notes)))


def _chosen(sheets: list[Any], wanted: str | None, notes: Notes) -> Any:
    if wanted:
        for sheet in sheets:
            if sheet.title.casefold() == wanted.casefold():
                return sheet
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise DataError(f"there is no sheet {wanted!r}. Pass --sheet with one of {titles}")
    filled = [sheet for sheet in sheets if sheet.sheet_state == "visible" and _holds_data(sheet)] or sheets
    if not filled:
        raise DamagedError("it has no sheet of cells")
    if len(filled) > 1:
        others = ", ".join(repr(sheet.title) for sheet in filled[1:])
        notes.say(f"The sheet {filled[0].title!r} was read, and not {others} (--sheet).")
    return filled[0]


def _holds_data(sheet: Any) -> bool:
    """A sheet of details about the logger has a word and one value in each row."""
    rows = ([bool(re.match(r"-?\d", cell)) for cell in row if cell] for row in islice(_rows(sheet), ROWS_LOOKED_AT))
    return sum(any(numeric[:1]) or sum(numeric) > 1 for numeric in rows) >= FEWEST_ROWS_OF_DATA


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the sheet short.
    with as_damage(UNREADABLE, Exception):
        yield from (list(trimmed(map(_as_shown, cells))) for cells in sheet.iter_rows())


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime | time):
        return value.isoformat()
    if isinstance(value, bool | str | timedelta):
        return " ".join(str(value).split())
    if value is None:
        return ""
    if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        return f"{100 * value:.12g}%"
    number = f"{value}0" if GROUPED_OR_DECIMAL.fullmatch(str(value)) else str(value)  # 1.234 here is never thousands.
    unit = re.search(r'"([^"]+)"$', cell.number_format)
    return number + unit[1] if unit and match_number(number + unit[1]) else number


def _chunks(rows: Iterator[list[str]]) -> Iterator[str]:
    head = list(islice(rows, ROWS_LOOKED_AT))
    width = max(map(len, head), default=0)
    while head:
        text = io.StringIO()
        padded = (row and row + [""] * (width - len(row)) for row in head)
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(padded)
        yield text.getvalue()
        head = list(islice(rows, ROWS_LOOKED_AT))
