"""A moment that is spread over several columns, or that a spreadsheet has turned into a count of days."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta

from qapla_datasets.columns import Column
from qapla_datasets.errors import DamagedError
from qapla_datasets.tables.dates import is_date

DAY_NAMES = frozenset({"day", "dy", "dd", "doy", "jday"})
SPREADSHEET_DAY = re.compile(r"[3-6]\d{4}([.,]\d+)?")  # 1982 to 2091
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)

Speller = Callable[[Sequence[str]], str]


def speller(columns: Sequence[Column]) -> Speller | None:
    """Joins a row's cells into one date and time that `parse_date` reads."""
    first = columns[0].typical
    if is_date(first) or SPREADSHEET_DAY.fullmatch(first):
        day_cells, spell_day = 1, _day_from_cell
    elif re.fullmatch(r"(19|20)\d\d", first) and len(columns) > 1:
        day_cells, spell_day = 2 if columns[1].words & DAY_NAMES else 3, _day_from_parts
    else:
        return None
    if len(columns) <= day_cells:
        return spell_day
    spell_clock = _clock_speller(columns[day_cells:])

    def spell(cells: Sequence[str]) -> str:
        if not all(cells[day_cells:]):
            raise DamagedError("its time of day is missing")
        return f"{re.split('[ T]0?0:00', spell_day(cells[:day_cells]))[0]} {spell_clock(cells[day_cells:])}"

    return spell


def has_twelve_hours(clock: Column) -> bool:
    return all(re.fullmatch(r"(0?[1-9]|1[0-2])(\d\d|\D.*)?", cell) for cell in clock.examples)


def holds_am_or_pm(column: Column) -> bool:
    return bool(column.examples) and {cell.casefold() for cell in column.examples} <= {"am", "pm"}


def _day_from_cell(cells: Sequence[str]) -> str:
    if not SPREADSHEET_DAY.fullmatch(cells[0]):
        return cells[0]
    return f"{SPREADSHEET_EPOCH + _in_days(cells[0]):%Y-%m-%d %H:%M:%S}"


def _day_from_parts(cells: Sequence[str]) -> str:
    """Year, month and day, or year and day of the year."""
    try:
        year, *rest = map(int, cells)
        return str(date(year, *rest) if len(rest) == 2 else date(year, 1, 1) + timedelta(rest[0] - 1))
    except (ValueError, OverflowError):
        raise DamagedError(f"{' '.join(cells)[:40]!r} is not a date") from None


def _in_days(cell: str) -> timedelta:
    return timedelta(seconds=round(float(cell.replace(",", ".")) * 86_400))


def _clock_speller(columns: Sequence[Column]) -> Speller:
    """The whole column decides whether 15 is three in the afternoon or a quarter past midnight."""
    examples = columns[0].examples
    if len(columns) > 1 and holds_am_or_pm(columns[-1]):
        spell_clock = _clock_speller(columns[:-1])
        return lambda cells: f"{spell_clock(cells[:-1])} {cells[-1]}"
    if len(columns) > 1:
        return lambda cells: ":".join(cell.zfill(2) for cell in cells)
    if any(re.fullmatch(r"0[.,]\d+", cell) for cell in examples):
        return lambda cells: str(_in_days(cells[0])) if re.fullmatch(r"0([.,]\d+)?", cells[0]) else cells[0]
    digits = max(map(len, examples))
    digits += digits % 2

    def spell(cells: Sequence[str]) -> str:
        return ":".join(re.findall("..", cells[0].zfill(digits).ljust(4, "0"))) if cells[0].isdecimal() else cells[0]

    return spell
