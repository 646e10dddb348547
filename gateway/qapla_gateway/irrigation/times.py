"""A date, and the hours of a day, as people write them."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from qapla_gateway.errors import GatewayError

DAY_MIN = 24 * 60
USUAL_OPENING_MIN = 6 * 60
SHORTEST_OPENING_MIN = 60
_DATE = re.compile(r"(\d{1,4})[-./] ?(\d\d?)[-./] ?(\d{1,4})(?:[ t]0?0:00(?::00)?)?")
_CLOCK = r"([01]?\d|2[0-4])(?:[:.]([0-5]\d))?"
_FROM_TO = re.compile(rf"{_CLOCK} *(?:-|\N{{EN DASH}}|to) *{_CLOCK}")
_LENGTH = re.compile(r"(\d\d?(?:[.,]\d\d?)?) *(?:h|hours?)?")


class Hours(NamedTuple):
    """Of each day, by the local clock. They may cross midnight."""

    opens_min: int
    length_min: int

    def __str__(self) -> str:
        ends = self.opens_min, self.opens_min + self.length_min
        return "-".join(f"{minute // 60 % 24:02}:{minute % 60:02}" for minute in ends)


def parse_hours(text: str) -> Hours:
    hours = Hours(0, 0)
    if match := _FROM_TO.fullmatch(text):
        opens, closes = (60 * int(match[group]) + int(match[group + 1] or 0) for group in (1, 3))
        hours = Hours(opens % DAY_MIN, (closes - opens) % DAY_MIN or DAY_MIN)
    elif match := _LENGTH.fullmatch(text):
        hours = Hours(USUAL_OPENING_MIN, round(60 * float(match[1].replace(",", "."))))
    if not SHORTEST_OPENING_MIN <= hours.length_min <= DAY_MIN:
        raise GatewayError(f"supply hours {text!r} must be 1 to 24 hours a day, such as 18:00-06:00 or 12h")
    return hours


def parse_date(text: str) -> date:
    """A spreadsheet writes the day or the month first, which is taken only where that cannot be mistaken."""
    meanings = set()
    if match := _DATE.fullmatch(text):
        first, second, third = map(int, match.groups())
        for year, month, day in ((first, second, third), (third, first, second), (third, second, first)):
            with suppress(ValueError):
                meanings.add(date(year, month, day))
    possible = sorted(each for each in meanings if 1900 <= each.year < 2200)
    if not possible:
        raise GatewayError(f"planted {text!r} must be a date such as 2027-04-15")
    if possible[1:]:
        raise GatewayError(f"planted {text!r} has two meanings; write {possible[0]} or {possible[1]}")
    return possible[0]
