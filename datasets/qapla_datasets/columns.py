"""The columns, channels or variables of a file, and how a user picks one."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from qapla_datasets.errors import DataError

MOST_LISTED, LONGEST_LISTED_NAME = 40, 400
IDENTITY_WORDS = frozenset(
    {"id", "name", "line", "device", "dev", "sensor", "probe", "station", "node", "logger", "depth", "port", "plot"}
    | {"site", "location", "serial", "bed", "variable", "parameter", "entity", "identifier", "eui", "axis", "address"}
)
QUALIFIERS = frozenset({"no", "nr", "num", "number", "code", "cm", "m", "in", "end", "soil"})


def words(text: str) -> list[str]:
    """`SoilTemp_10cm (°C)` gives soil, temp, 10, cm, c."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold())


def phrase(text: str) -> str:
    """Its words with one space between them, for a pattern to search."""
    return " ".join(words(text))


def folded(text: str) -> str:
    """Without case or typography, but with its signs: `m/s²` gives m/s2."""
    return unicodedata.normalize("NFKC", text).casefold()


def heading_parts(heading: str) -> list[str]:
    """The name, and then whatever follows each bracket or comma."""
    return re.split(r"[(\[,]", heading)


@dataclass(frozen=True)
class Column:
    index: int  # From 0. Users count from 1.
    name: str = ""
    unit: str = ""  # From a row of units, or from beside the numbers.
    examples: tuple[str, ...] = ()  # The first cells that hold something.
    above: tuple[str, ...] = ()  # The headings above its name that may give its unit, from the top down.
    group: str = ""  # Every heading that spans it, such as a logger's port.

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words(self.name))

    @property
    def identifies(self) -> bool:
        """Its name says that it tells which sensor a row is from."""
        return bool(self.words & IDENTITY_WORDS) and self.words <= IDENTITY_WORDS | QUALIFIERS

    @property
    def typical(self) -> str:
        """From among the examples, away from a damaged first row or a footer."""
        return self.examples[(len(self.examples) - 1) // 2]

    @property
    def name_and_unit(self) -> str:
        return folded(f"{self.name} {self.unit}")

    def __str__(self) -> str:
        return f"column {self.index + 1}" + (f" ({self.name})" if self.name else "")


def listing(columns: Sequence[Column]) -> str:
    lines = []
    for column in columns[:MOST_LISTED]:
        examples = ", ".join(repr(cell)[1:-1][:24] + "…" * (len(cell) > 24) for cell in column.examples[:3])
        lines.append(f"\n  {column.index + 1:>3}  {column.name[:LONGEST_LISTED_NAME]:<20}  {examples}".rstrip())
    return "".join(lines) + (f"\n  and {len(columns) - MOST_LISTED} more" if len(columns) > MOST_LISTED else "")


def several_sources(column: Column, labels: Sequence[str], plural: str) -> DataError:
    choices = "".join(f"\n  --where {f'{column.name or column.index + 1}={label}'!r}" for label in labels[:12])
    return DataError(f"it holds {len(labels)} {plural}, which {column} tells apart. Choose one:{choices}")


def pick(columns: Sequence[Column], wanted: str, option: str) -> Column:
    """By number, by name however it is capitalised and with or without its unit, or by a part such as `10 cm`."""
    matches = [column for column in columns if column.name == wanted]
    if not matches and wanted.isdecimal():
        matches = [column for column in columns if str(column.index + 1) == wanted]
    elif not matches and (wanted_words := words(wanted)):
        matches = [column for column in columns if words(column.name) == wanted_words] or [
            column for column in columns if words(heading_parts(column.name)[0]) == wanted_words
        ]
        part = f" {' '.join(wanted_words)} "
        matches = matches or [c for c in columns if part in " ".join(["", *words(c.group), *words(c.name), ""])]
        matches = matches or [c for c in columns if folded(heading_parts(c.name)[0]).strip() == folded(wanted)]
    if len(matches) > 1:
        raise DataError(f"several columns are called {wanted!r}. Pass {option} with a number:{listing(matches)}")
    if not matches:
        raise DataError(f"there is no column {wanted!r}. Pass {option} with one of these:{listing(columns)}")
    return matches[0]
