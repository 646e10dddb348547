"""Finds the columns that say when a row was taken, and reads them."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from qapla_datasets.columns import Column, listing, pick, words
from qapla_datasets.errors import DamagedError, DataError
from qapla_datasets.tables.cells import Kind
from qapla_datasets.tables.dates import DATE_ORDERS, ambiguous_zone, parse_dates, shape_of, spelling_of
from qapla_datasets.tables.numbers import parse_number
from qapla_datasets.tables.readers import Reader, Values
from qapla_datasets.tables.table import Table

TIME_WORDS = frozenset(
    {"time", "times", "timestamp", "timestamps", "datetime", "date", "ts", "epoch", "unix", "unixtime", "utc"}
    | {"zeit", "uhrzeit", "datum", "fecha", "hora", "heure", "ora", "tijd"}
)
DAYS, HOURS, MINUTES = {"day", "dy", "dd", "doy", "jday"}, {"hour", "hr", "hh", "hhmm", "hrmn"}, {"minute", "min", "mn"}
PARTS = ({"year", "yr", "yyyy"}, {"month", "mon", "mo"}, DAYS, HOURS | {"time"}, MINUTES, {"second", "sec"})
HAS_TIME_OF_DAY = re.compile(r"[1-9]\d?:\d|:0?[1-9]|^\d{10}|^\d{5}[.,]\d*[1-9]")
SPREADSHEET_DAY, SHARE_OF_A_DAY = re.compile(r"[3-6]\d{4}([.,]\d+)?"), re.compile(r"0[.,]\d+")  # 1982 to 2091
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
ZONE_IN_A_NAME = (
    r"(?i)(?:(?<![a-z])(?:UTC|GMT)(?![a-z]) ?|\((?=[-+]\d\d:?\d\d\)))"
    r"(?:([-+]) ?([01]?\d(?:\.(?:5|75)\b)?)[:.]?([0-5]\d)?(?!\d| ?min))?"
)
ZONE_ABBREVIATION = r"\b(?:(?:[ACEHMNP]|AK|A[CEW]|NZ)[SD]T|[CEW]ES?T|[BIJ]ST)\b"
UNIX_RANGE_S = (6e8, 4.2e9)  # 1989 to 2103. The range is narrow enough to tell seconds from their thousandths.


def unix_seconds(numbers: Values | float) -> Values:
    """From seconds, milliseconds, microseconds or nanoseconds. NaN for a number that is none of them."""
    scaled = [np.divide(numbers, 1000.0**n) for n in range(4)]
    return np.select([(each > UNIX_RANGE_S[0]) & (each < UNIX_RANGE_S[1]) for each in scaled], scaled, np.nan)


def is_unix_time(cell: str) -> bool:
    try:
        return not np.isnan(unix_seconds(parse_number(cell, ".")))
    except DamagedError:
        return False


def find_timestamps(table: Table) -> Reader | None:
    """Its values are like those of `parse_dates`."""
    if wanted := table.options.time_column:
        names = [wanted] if any(column.name == wanted for column in table.columns) else wanted.split(",")
        columns = [pick(table.columns, name.strip(), "--time-column") for name in names]
    else:
        columns = _date_columns(table) or _part_columns(table) or _unix_column(table)
    if not columns or not all(column.examples for column in columns):
        return None
    if len(columns) == 1 and is_unix_time(columns[0].typical) and not _holds_dates(columns[0]):
        unix = table.numbers(columns[0]).then(unix_seconds).of_times()
        return unix.then(lambda times_s: np.c_[(times_s,) * len(DATE_ORDERS)])
    spell = _speller(columns)
    typical = [column.typical for column in columns]
    if not (spelling := spelling_of(shape_of(spell(*typical) if spell else typical[0]))):
        return None
    zone = _zone_in(columns[0].name) or _zone_in(columns[-1].name) or table.options.time_zone
    if not (zone or spelling["zone"] or spelling["sign"] or (zone := _zone_above(table, columns[-1]))):
        table.notes.say("The times state no zone and were taken as UTC (--time-zone).")
    return _date_reader(table, columns, spell, zone)


def times_of_day(table: Table) -> Reader | None:
    """For a table with a clock and no date."""
    clocks = table.columns_of(Kind.CLOCK)[:1]
    return _date_reader(table, clocks, "1970-01-01 {}".format, UTC) if clocks else None


def note_unread_times(table: Table, read: Sequence[Column]) -> None:
    for column in table.columns:
        spelled_as_time = any(re.search(r"\d:\d\d", cell) for cell in column.examples[:3])
        if column not in read and column.examples and (column.words & TIME_WORDS or spelled_as_time):
            table.notes.say(f"The times in {column}, such as {column.typical[:40]!r}, were not used (--time-column).")


def _date_reader(table: Table, columns: list[Column], spell: Callable[..., str] | None, zone: tzinfo | None) -> Reader:
    def reader(whole_ms: bool) -> Reader:
        def read(*cells: Values) -> Values:
            dates = list(map(spell, *(map(str.strip, each) for each in cells))) if spell else cells[0].tolist()
            times_s = parse_dates(dates, zone, whole_ms)
            if (unread := np.isnan(times_s).all(axis=1)).any():
                date = dates[unread.argmax()].strip()[:40]
                raise DamagedError(f"{date!r} is not a date that qapla knows, such as 2024-05-31 14:30")
            return times_s

        return Reader(columns, read)

    def steps_back(whole_ms: bool) -> int:
        return int(np.sum(np.diff(table.head(reader(whole_ms)), axis=0) < 0))

    # Some loggers write 26 ms as .26, which shows when .75 is followed by .106.
    has_fractions = bool(re.search(r":\d\d?:\d\d?[.,:]\d", " ".join(columns[-1].examples[:99])))
    return reader(has_fractions and steps_back(True) < steps_back(False))


def _speller(columns: list[Column]) -> Callable[..., str] | None:
    """Joins a row's cells into one date and time. None if one cell holds that already."""
    first = columns[0].typical
    if len(columns) == 1:
        return _from_spreadsheet if SPREADSHEET_DAY.fullmatch(first) else None
    has_no_month = DAYS & {*columns[1].words, columns[1].name.casefold()}
    day_cells = 1 if not re.fullmatch(r"(19|20)\d\d", first) else 2 if has_no_month else 3
    # The whole column decides whether 15 is three in the afternoon or a quarter past midnight.
    clocks = [cell for column in columns[day_cells:][:1] for cell in column.examples]
    digits, in_shares = max(map(len, clocks), default=0), any(map(SHARE_OF_A_DAY.fullmatch, clocks))
    if in_shares and any(re.match(r"[1-9]\d?[.,]\d*[1-9]", cell) for cell in clocks):
        raise DataError(f"{columns[day_cells]} holds decimal hours. Write its times as 14:30, or pass --interval")

    def spell(*cells: str) -> str:
        day = _from_spreadsheet((" day " if day_cells == 2 else "-").join(cells[:day_cells]))
        clock = cells[day_cells:]
        if not all(clock):
            raise DamagedError("its time of day is missing")
        if in_shares and SHARE_OF_A_DAY.fullmatch(clock[0]):
            clock = (str(_in_days(clock[0])),)
        elif clock and clock[0].isdecimal():
            clock = (clock[0].zfill(2 if in_shares else digits + digits % 2), *clock[1:])
        return f"{re.split('[ T]0?0:00', day)[0]} {re.sub(':(?=[AaPp])', ' ', ':'.join(clock))}"

    return spell


def _from_spreadsheet(cell: str) -> str:
    return f"{SPREADSHEET_EPOCH + _in_days(cell):%Y-%m-%d %H:%M:%S}" if SPREADSHEET_DAY.fullmatch(cell) else cell


def _in_days(cell: str) -> timedelta:
    return timedelta(seconds=round(float(cell.replace(",", ".")) * 86_400))


def _zone_in(name: str) -> tzinfo | None:
    """As in a column called `Date Time, GMT-05:00`, `timestamp (-0700)` or `date (Europe/Rome)`."""
    if not (zone := re.search(ZONE_IN_A_NAME, re.sub("[\N{MINUS SIGN}\N{EN DASH}]", "-", name))):
        place = re.search(r"\b(A[fmstu]\w+|Europe|Indian|Pacific)/[\w/-]+", name)
        return ZoneInfo(place[0]) if place and place[0] in available_timezones() else None
    offset = timedelta(hours=float(zone[2] or 0), minutes=int(zone[3] or 0))
    return timezone(-offset if zone[1] == "-" else offset)


def _zone_above(table: Table, clock: Column) -> tzinfo | None:
    """As in a detail such as `Time zone: UTC-05:00`. A name such as `Date-Time (CDT)` must not pass for UTC."""
    stated = "".join(re.findall(r"(?i)time ?zone(?:.*_abbreviation\n)?.*", "".join(table.details))[-1:])
    if not (zone := _zone_in(stated)) and (short := re.search(ZONE_ABBREVIATION, f"{clock.name} {stated}")):
        raise ambiguous_zone(short[0])
    return zone


def refuse_times(column: Column, timing: Sequence[Column], others: Sequence[Column]) -> None:
    """For a column that is to give readings. A table may have more clocks than the one that times its rows."""
    if column in timing or (column.examples and is_unix_time(column.typical)):
        raise DataError(f"{column} holds the time. Choose another with --column:{listing(others)}")


def _holds_dates(column: Column) -> bool:
    """2024053114 is also a Unix time, and 14.30.00 a time of day, but few of a run of those are dates."""
    if not spelling_of(shape_of(column.typical)):
        return False
    return bool(np.isfinite(parse_dates(column.examples, UTC)).any(axis=1).mean() > 0.5)


def _holds_spreadsheet_days(column: Column) -> bool:
    return bool(column.name) and all(map(SPREADSHEET_DAY.fullmatch, (column.examples[0], column.typical)))


def _date_columns(table: Table) -> list[Column]:
    """A date, written out or as 20240531 or 45443, and the time of day if that has columns of its own."""
    numbers = [column for column in table.columns_of(Kind.NUMBER) if column.words & TIME_WORDS or not column.name]
    as_numbers = [c for c in numbers if _holds_dates(c) or _holds_spreadsheet_days(c)]
    if not (dates := list(filter(_holds_dates, table.columns_of(Kind.DATE))) or as_numbers):
        return []
    changing = [column for column in dates if len(set(column.examples)) > 1] or dates
    day = next((column for column in changing if "utc" in column.words), changing[0])
    clocks = table.columns_of(Kind.CLOCK) + [c for c in table.columns_of(Kind.NUMBER) if _is_bare_clock(c, day)]
    if not clocks or any(map(HAS_TIME_OF_DAY.search, day.examples)):
        return [day]
    clock = min(clocks, key=lambda column: abs(column.index - day.index - 0.5))
    found = [day, clock, *(_called(MINUTES, table) if clock.words & HOURS else [])]
    has_twelve_hours = all(re.fullmatch(r"(0?[1-9]|1[0-2])(\d\d|\D.*)?", cell) for cell in clock.examples)
    following = table.columns[found[-1].index + 1 :][:1] if has_twelve_hours else []
    return found + [c for c in following if c.examples and set(map(str.casefold, c.examples)) <= {"am", "pm"}]


def _is_bare_clock(column: Column, day: Column) -> bool:
    """As 1430, 14, or a spreadsheet's 0.604."""
    cells = column.examples
    if column is day or not all(re.fullmatch(r"\d{1,6}|0[.,]\d+", cell) for cell in cells):
        return False
    if column.name:
        name = set(words(re.sub(ZONE_ABBREVIATION, "", column.name)))
        return bool(name) and name <= TIME_WORDS | HOURS | {"local", "lst"}
    return column.index == day.index + 1 and {len(cell) for cell in cells} == {4} and min(cells) < "1000"


def _called(names: set[str], table: Table) -> list[Column]:
    return [column for column in table.columns if column.name.casefold() in names][:1]


def _part_columns(table: Table) -> list[Column]:
    parts = [_called(names, table) for names in PARTS]
    return [column for part in parts for column in part] if parts[0] and parts[2] else []


def _unix_column(table: Table) -> list[Column]:
    unix = [column for column in table.columns_of(Kind.NUMBER) if is_unix_time(column.typical)]
    if named := [column for column in unix if column.words & TIME_WORDS]:
        return named[:1]
    changing = [column for column in unix if len(set(column.examples)) > 1]
    if len(changing) > 1:
        raise DataError(f"several columns look like Unix times. Pass --time-column:{listing(changing)}")
    return changing
