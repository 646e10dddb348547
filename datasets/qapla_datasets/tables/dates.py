"""Dates and times of day. Cells that differ only in their digits have one shape, and are read together."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache

import numpy as np

from qapla_datasets.errors import DataError
from qapla_datasets.tables.readers import Values, distinct

LONGEST_VALUE = 64
DATE_ORDERS = ("dmy", "mdy", "ymd")
SHORTEST_MONTH_S = 27 * 86_400  # From the end of one day to the start of the same day a month on.
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

# These patterns are for shapes, in which every digit is a 0.
DAY, MONTH, YEAR = "(?P<day>00?)(?:st|nd|rd|th)?", f"(?P<name>{'|'.join(MONTHS)})[a-z]*", "(?P<year>0000|00)"
DAYS = (
    "(?P<year>0000)[-/.年] ?(?P<month>00?)[-/.月] ?(?P<day>00?)日?",
    "(?P<any_order>(?P<day>00?)[-/.] ?(?P<month>00?)[-/.] ?(?P<year>0000|00?))",
    "(?P<year>0000)(?P<month>00)(?P<day>00)",
    "(?P<year>0000) day (?P<day_of_year>0{1,3})",
    rf"(?P<any_order>{DAY}\W*{MONTH}\W*{YEAR})",
    rf"{MONTH}\W*{DAY}\W+{YEAR}",
    rf"(?P<year>0000)\W*{MONTH}\W*{DAY}",
)
CLOCK = (
    r"(?P<hour>00?)(?:(?P<mark>[:.h-]?)(?P<minute>00|(?<=:)0)"
    r"(?:(?P=mark)(?P<second>00|(?<=:)0)(?:[.,:](?P<fraction>0+))?)?)?"
    r"\s*(?:(?P<half>[ap])(?:\.? ?m)?\b\.?)?\s*(?-i:(?P<zone>Z|UTC|[A-Z]{2,3}T))?"
    r"\s*(?:(?P<sign>[-+])(?P<zone_hours>00?):?(?P<zone_minutes>00)?)?"
)
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+)?"
SPELLINGS = (
    *(rf"{day}(?:(?:[\s,T_-]+(?:at )?|(?<=00000000)){CLOCK})?" for day in DAYS),
    *(rf"(?=00?:){CLOCK}[\s,]+{WEEKDAY}{day}" for day in DAYS),
    *(rf"{day}[\s,]+(?=00?:){CLOCK}[\s,]+{YEAR}" for day in (rf"{MONTH}\W*{DAY}", rf"{DAY}\W*{MONTH}")),
)


def shape_of(cell: str) -> str:
    return re.sub("[0-9]", "0", cell)


@lru_cache(maxsize=256)
def spelling_of(shape: str) -> re.Match[str] | None:
    """Where the parts of a date stand in this shape, if it is that of a date."""
    patterns = SPELLINGS if 4 <= shape.count("0") <= len(shape) <= LONGEST_VALUE else ()
    return next(filter(None, (re.fullmatch(rf"(?i)[\s']*{WEEKDAY}{each}[\s']*", shape) for each in patterns)), None)


def parse_dates(cells: Sequence[str], zone: tzinfo | None, whole_ms: bool = False) -> Values:
    """A row for each cell, with the Unix seconds that it means in each of DATE_ORDERS, or NaN.

    `zone` serves where a cell states none, and UTC without that.
    """
    spelled = np.array(cells, f"U{min(LONGEST_VALUE, max(map(len, cells), default=0)) + 1}")
    codes = spelled.view(np.uint32).reshape(len(cells), spelled.itemsize // 4)
    digits = codes - np.uint32(ord("0"))
    shapes, shape_of_row = distinct(np.where(digits < 10, np.uint32(ord("0")), codes).view(spelled.dtype).ravel())
    times_s = np.full((len(cells), len(DATE_ORDERS)), np.nan)
    for number, shape in enumerate(shapes):
        if spelling := spelling_of(shape):
            rows = np.flatnonzero(shape_of_row == number)
            times_s[rows] = _OneShape(spelling, digits[rows]).unix_s(zone, whole_ms)
    return times_s


class _OneShape:
    def __init__(self, spelling: re.Match[str], digits: Values) -> None:
        self._spelling, self._digits = spelling, digits
        self._text = {part: text for part, text in spelling.groupdict().items() if text}

    def unix_s(self, zone: tzinfo | None, whole_ms: bool) -> Values:
        orders = [("year", "month", "day"), ("year", "day", "month"), ("day", "month", "year")]
        if "name" in self._text:  # 24-May-28 leaves only its day and its year open.
            orders[1] = orders[0]
        midnights_s = [self._midnight_s(*order) for order in (orders if "any_order" in self._text else orders[:1])]
        wall_s: Values = np.column_stack(midnights_s) + self._clock_s(whole_ms)[:, None]
        stated = self._text.get("zone")
        if "sign" in self._text or stated in ("Z", "UTC", "GMT") or not (stated or zone):
            offset_s = 3600 * self._number("zone_hours") + 60 * self._number("zone_minutes")
            return np.asarray(wall_s - (-offset_s if self._text.get("sign") == "-" else offset_s)[:, None])
        if not zone:
            raise ambiguous_zone(str(stated))
        hours, hour_of_cell = np.unique(np.nan_to_num(wall_s.ravel()) // 3600, return_inverse=True)
        moments = [(EPOCH + timedelta(hours=hour)).replace(tzinfo=zone) for hour in hours]
        # In the hour that autumn repeats, the abbreviation tells which pass this is.
        starts_s = [moment.replace(fold=stated not in (None, moment.tzname())).timestamp() for moment in moments]
        offsets_s: Values = 3600 * hours - starts_s
        return wall_s - offsets_s[hour_of_cell].reshape(wall_s.shape)

    def _number(self, part: str) -> Values:
        """0 for a part that the shape lacks."""
        start, end = self._spelling.span(part) if part in self._text else (0, 0)
        return np.asarray(self._digits[:, start:end] @ 10.0 ** np.arange(end - start)[::-1])

    def _midnight_s(self, *parts: str) -> Values:
        year, month, day = (self._number(part).astype(int) for part in parts)
        if len(self._text[parts[0]]) == 2:
            year += np.where(year < 69, 2000, 1900)
        if "name" in self._text:
            month += MONTHS.index(self._text["name"].casefold()) + 1
        months_long = 1
        if "day_of_year" in self._text:
            month, day, months_long = month + 1, self._number("day_of_year").astype(int), 12
        months = (12 * (year - 1970) + month - 1).astype("M8[M]")
        start, end = (each.astype("M8[D]").astype(int) for each in (months, months + months_long))
        exists = (year >= 1900) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
        return np.where(exists, 86_400.0 * (start + day - 1), np.nan)

    def _clock_s(self, whole_ms: bool) -> Values:
        hour, minute, second, fraction = map(self._number, ("hour", "minute", "second", "fraction"))
        if "half" in self._text:
            hour = np.where(hour <= 12, hour % 12 + 12 * (self._text["half"] in "pP"), hour)
        second += fraction / 10 ** max(len(self._text.get("fraction", "")), 3 * whole_ms)
        exists = (hour <= 24) & (minute < 60) & (second < 61)  # Some loggers end a day at 24:00.
        return np.where(exists, 3600 * hour + 60 * minute + second, np.nan)


def ambiguous_zone(abbreviation: str) -> DataError:
    return DataError(f"{abbreviation} may mean several zones. Pass --time-zone with a name such as Europe/Rome")


def settle_order(times: Values, example: str, date_order: str | None) -> int:
    """Which of DATE_ORDERS these dates are in, given what `parse_dates` made of them."""
    _refuse_half_converted(times)
    possible = [order for order in range(len(DATE_ORDERS)) if not np.isnan(times[:, order]).any()]
    if date_order:
        if DATE_ORDERS.index(date_order) not in possible:
            raise DataError(f"some dates cannot be in the order that --date-order {date_order} gives")
        return DATE_ORDERS.index(date_order)
    if not possible:
        raise DataError("some dates have the day first and others the month. Write them all one way")
    # Read as year first, 25/12/23 and 26/12/23 lie a year apart; so do 23/12/25 and 23/12/26 read as day first.
    paths_s = np.abs(np.diff(times, axis=0)).sum(axis=0)
    possible = [order for order in possible if paths_s[order] <= 100 * paths_s[possible].min()]
    possible = [order for order in possible if order == possible[0] or np.any(times[:, order] != times[:, possible[0]])]
    nobody_writes_month_first = re.search(r"\b\d\d?\. ?\d\d?\. ?\d{4}", example)
    if nobody_writes_month_first or len(possible) == 1:
        return possible[0]
    choices = " or ".join(f"--date-order {DATE_ORDERS[order]}" for order in possible)
    raise DataError(f"dates such as {example!r} can be read in more than one order. Pass {choices}")


def _refuse_half_converted(times: Values) -> None:
    """A spreadsheet that expects the other order turns 1 to 12 June into twelve months, and leaves the 13th as text."""
    converted = times[:, 0] == times[:, -1]
    between_converted = np.diff(times[:, 0])[converted[1:] & converted[:-1]]
    month_long_steps = np.count_nonzero(np.abs(between_converted) > SHORTEST_MONTH_S)
    if month_long_steps > 1 and np.isnan(times[:, -1]).any():
        raise DataError(
            "some dates are text and the others leap by months, as when a spreadsheet has swapped day and month. "
            "Use the logger's own file, or import its dates as text"
        )
