"""Dates and times of day as they are spelled in cells and file names."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

import numpy as np
from dateutil import parser
from numpy.typing import NDArray

from qapla_datasets.errors import DamagedError, DataError
from qapla_datasets.tables.readers import Faults, distinct, each

LONGEST_VALUE = 64
DATE_ORDERS = ("dmy", "mdy", "ymd")
ByOrder = tuple[float, ...]
"""The Unix seconds that a spelling means in each of DATE_ORDERS; NaN where it means nothing."""

SHORTEST_MONTH_S = 27 * 86_400  # From the end of one day to the start of the same day a month on.
OFFSET = r"(?P<sign>[-+])(?P<zone_hours>[01]?\d):?(?P<zone_minutes>[0-5]\d)?"
CLOCK = re.compile(
    r"(?:^|(?<=[\sT_,-]))(?P<hour>\d\d?):(?P<minute>[0-5]?\d)(?::(?P<second>[0-6]?\d(?:[.,]\d+|:\d{1,3})?))?(?!\d)"
    rf"\s*(?:(?P<half>[aApP])(?:\.? ?[mM])?\b\.?)?\s*(?P<zone>Z|UTC|[A-Z]{{2,3}}T)?\s*(?:{OFFSET})?"
)
DOTTED_CLOCK = re.compile(r"(?<=\d[ T_])(\d\d?)[.h-](\d\d)(?:[.-](\d\d))?$")
BARE_CLOCK = re.compile(r"(?<=\d{4}-\d\d-\d\d[ T])(\d\d)(\d\d)?$")
COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[T_ ]?([01]\d|2[0-4])(?:(\d\d)(\d\d)?)?(Z?))?")
COMPACT_SHAPE = re.compile(r"0{8}[T_ ]?(?P<hour>00)(?P<minute>00)(?P<second>00)?Z?")
NUMERIC_DATE = re.compile(r"(\d{4}|\d\d?)[-/.年] ?(\d\d?)[-/.月] ?(\d{4}|\d\d?)日?")
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DAY = r"\d\d?(?:st|nd|rd|th)?"
WORDED_DATE = re.compile(
    rf"(?:{DAY}\W*{MONTH}|{MONTH}\W*{DAY}\b)\W*(?:\d\d){{1,2}}|\d{{4}}\W*{MONTH}\W*{DAY}", re.IGNORECASE
)
WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+", re.IGNORECASE)


def is_date(cell: str) -> bool:
    return any(_days(_split(cell)[0]))


def is_clock(cell: str) -> bool:
    return bool(CLOCK.fullmatch(cell))


def states_zone(cell: str) -> bool:
    clock = _split(cell)[1]
    return bool(clock and (clock["zone"] or clock["sign"]))


def zone_in(text: str) -> tzinfo | None:
    """As in a column called `Date Time, GMT-05:00`."""
    named = re.search(rf"(?<![a-z])(?:UTC|GMT)(?![a-z]) ?(?:{OFFSET})?", text, re.IGNORECASE)
    return _offset(named) if named else None


def parse_dates(cells: Sequence[str], zone: tzinfo | None, faults: Faults, whole_ms: bool) -> NDArray[np.float64]:
    """A row of `ByOrder` for each cell. The clock's digits are taken out in bulk, which leaves few cells to parse."""
    spelled = np.array(cells, f"U{min(LONGEST_VALUE, max(map(len, cells), default=0)) + 1}")
    codes = spelled.view(np.uint32).reshape(len(cells), spelled.itemsize // 4)
    digits, clock_s = codes - np.uint32(ord("0")), np.zeros(len(cells))
    shapes, shape_of_row = distinct(np.where(digits < 10, np.uint32(ord("0")), codes).view(spelled.dtype).ravel())
    for number, shape in enumerate(shapes):
        if not (clock := CLOCK.search(shape) or COMPACT_SHAPE.fullmatch(shape)):
            continue
        hours_are_even = not clock.groupdict().get("half") and isinstance(zone, timezone | None)
        for part, unit_s, limit in [("second", 1, 60), ("minute", 60, 60), ("hour", 3600, 24)][: 2 + hours_are_even]:
            places = [at for at in range(*clock.span(part)) if shape[at] == "0"]
            decimals = len(_with_point(clock[part]).partition(".")[2])
            weights = 10.0 ** np.arange(len(places) - decimals - 1, -decimals - 1, -1)
            weights[len(places) - decimals :] /= 10 ** max(0, 3 - decimals) if whole_ms else 1
            rows = np.flatnonzero(shape_of_row == number)
            values = digits[rows[:, None], places] @ weights if places else np.zeros(len(rows))
            rows, values = rows[values < limit], values[values < limit]
            clock_s[rows] += unit_s * values
            codes[rows[:, None], places] = ord("0")
    nothing, (days, day_of_row) = (math.nan,) * len(DATE_ORDERS), distinct(spelled)
    times_s = np.reshape(each(lambda day: parse_date(day, zone), days, {}, nothing), (-1, len(nothing)))[day_of_row]
    unread, found = np.flatnonzero(np.isnan(times_s).all(axis=1)).tolist(), Faults()
    each(lambda at: parse_date(cells[at], zone), unread, found, None)  # For a message that quotes the cell as it is.
    for position, at in enumerate(unread):
        faults.setdefault(at, found.get(position, DamagedError(f"{cells[at][:40]!r} is not a date")))
    return times_s + clock_s[:, None]


def parse_date(cell: str, zone: tzinfo | None) -> ByOrder:
    """A date with or without a time of day. `zone` serves where the cell states none, and UTC without that."""
    date_text, clock = _split(cell)
    days = _days(date_text)
    if not any(days):
        raise DamagedError(f"{cell[:40]!r} is not a date that qapla knows, such as 2024-05-31 14:30")
    seconds = {day: _unix_seconds(day, clock, zone) for day in set(days) if day}
    return tuple(seconds[day] if day else math.nan for day in days)


def settle_order(times: NDArray[np.float64], example: str, date_order: str | None) -> int:
    """Which of DATE_ORDERS these dates are in, given a row of `ByOrder` for each."""
    _refuse_half_converted(times)
    possible = [order for order in range(len(DATE_ORDERS)) if not np.isnan(times[:, order]).any()]
    if date_order:
        if DATE_ORDERS.index(date_order) not in possible:
            raise DataError(f"some dates cannot be in the order that --date-order {date_order} gives")
        return DATE_ORDERS.index(date_order)
    if not possible:
        raise DataError("some dates have the day first and others the month. Write them all one way")
    # Read as year first, 25/12/23 and 26/12/23 lie a year apart; so do 23/12/25 and 23/12/26 read as day first.
    spans_s = np.ptp(times, axis=0)
    possible = [order for order in possible if spans_s[order] <= 100 * spans_s[possible].min()]
    nobody_writes_month_first = re.search(r"\b\d\d?\. ?\d\d?\. ?\d{4}", example)
    if nobody_writes_month_first or all(np.array_equal(times[:, order], times[:, possible[0]]) for order in possible):
        return possible[0]
    choices = " or ".join(f"--date-order {DATE_ORDERS[order]}" for order in possible)
    raise DataError(f"dates such as {example!r} can be read in more than one order. Pass {choices}")


def _refuse_half_converted(times: NDArray[np.float64]) -> None:
    """A spreadsheet that expects the other order turns 1 to 12 June into twelve months, and leaves the 13th as text."""
    converted = times[:, 0] == times[:, -1]
    between_converted = np.diff(times[:, 0])[converted[1:] & converted[:-1]]
    month_long_steps = np.count_nonzero(np.abs(between_converted) > SHORTEST_MONTH_S)
    if month_long_steps > 1 and np.isnan(times[:, -1]).any():
        raise DataError(
            "some dates are text and the others leap by months, as when a spreadsheet has swapped day and month. "
            "Use the logger's own file, or import its dates as text"
        )


def _split(cell: str) -> tuple[str, re.Match[str] | None]:
    cell = cell.strip("' ")
    if compact := COMPACT.fullmatch(cell):
        cell = "{}-{}-{} {}:{}:{}{}".format(*compact.groups("00")[:6], compact[7] or "")
    elif ":" not in cell:
        for spelling in (DOTTED_CLOCK, BARE_CLOCK):
            cell = spelling.sub(lambda clock: ":".join(clock.groups("00")), cell)
    clock = CLOCK.search(cell)
    if not clock:
        return cell, None
    return f"{cell[: clock.start()].rstrip('T_,- ').removesuffix(' at')} {cell[clock.end() :]}".strip(), clock


@lru_cache(maxsize=256)
def _days(text: str) -> tuple[datetime | None, ...]:
    """The midnight meant, in each of DATE_ORDERS."""
    text = WEEKDAY.sub("", text)
    if numeric := NUMERIC_DATE.fullmatch(text) or COMPACT.fullmatch(text):
        first, second, third = numeric.groups()[:3]
        if len(first) == 4:
            return (_day(first, second, third),) * len(DATE_ORDERS)
        return _day(third, second, first), _day(third, first, second), _day(first, second, third)
    try:
        day = parser.parse(text, dayfirst=not text[:4].isdecimal()) if WORDED_DATE.fullmatch(text) else None
    except ValueError:
        day = None
    return (day,) * len(DATE_ORDERS)


def _day(year: str, month: str, day: str) -> datetime | None:
    try:
        midnight = datetime.strptime(f"{year} {month} {day} Z", "%Y %m %d %z" if len(year) == 4 else "%y %m %d %z")  # noqa: DTZ007
    except ValueError:
        return None
    return midnight if 1900 <= midnight.year < 2200 else None


def _with_point(digits: str | None) -> str:
    return (digits or "0").replace(",", ".").replace(":", ".")


def _since_midnight(clock: re.Match[str]) -> timedelta:
    hour = int(clock["hour"])
    if hour > 24:  # Some loggers end a day at 24:00.
        raise DamagedError(f"{clock[0]!r} is not a time of day")
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] in "pP")
    return timedelta(hours=hour, minutes=int(clock["minute"]), seconds=float(_with_point(clock["second"])))


def _offset(match: re.Match[str]) -> tzinfo:
    offset = timedelta(hours=int(match["zone_hours"] or 0), minutes=int(match["zone_minutes"] or 0))
    return timezone(-offset if match["sign"] == "-" else offset)


def _unix_seconds(day: datetime, clock: re.Match[str] | None, zone: tzinfo | None) -> float:
    moment = day.replace(tzinfo=zone or UTC)
    if clock is None:
        return moment.timestamp()
    moment += _since_midnight(clock)
    if clock["sign"] or clock["zone"] in ("Z", "UTC", "GMT"):
        return moment.replace(tzinfo=_offset(clock)).timestamp()
    if clock["zone"] and zone is None:
        raise DataError(f"{clock['zone']} may mean several zones. Pass --time-zone with a name such as Europe/Rome")
    # In the hour that autumn repeats, the abbreviation tells which pass this is.
    return moment.replace(fold=bool(clock["zone"]) and moment.tzname() != clock["zone"]).timestamp()
