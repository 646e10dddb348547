"""Names a table's columns from the rows above its data, which may also hold titles, groups and units."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise

from qapla_datasets.columns import Column, words
from qapla_datasets.tables.cells import SPACES, VALUES, Kind, Row, is_comment, kind_of, split_line
from qapla_datasets.tables.numbers import is_missing, match_number
from qapla_datasets.units import is_unit

HEADER_ROWS = 6
STATISTICS = frozenset({"min", "max", "avg", "mean"})
SECTION_RULE = re.compile(r"([*=-]{3,}).*\1|\[\w+\]")  # Such as ***End_of_Header*** or [Data].
FAMILIAR_NAME = re.compile(r"time|date|moist|water|vwc|temp|acc|vib|^[xyz]$", re.IGNORECASE)


def only_counts(row: Sequence[str]) -> bool:
    """How pandas heads columns that have no names. Fewer than three such cells could be samples."""
    cells = list(row[1:] if row and not row[0] else row)
    return (len(cells) > 2 or 0 < len(cells) < len(row)) and cells == list(map(str, range(len(cells))))


def aligned(names: Row, kinds: list[Kind], separator: str, first_lines: Sequence[str]) -> Row:
    """R names no column of row numbers, and between spaces a date and its time are two cells under one name."""
    if len(names) >= len(kinds):
        return names
    # Between commas, only the quotes tell R's row numbers from an id before a number split at its decimal comma.
    rows = [split_line(line, separator) for line in first_lines if separator != "," or line.startswith('"')]
    nameless = [0] if [row[:1] for row in rows] == [["1"], ["2"]] and rows[0][-1] else []
    if separator == SPACES:
        nameless += [index for index, pair in enumerate(pairwise(kinds), 1) if pair == (Kind.DATE, Kind.CLOCK)]
    if len(names) + len(nameless) != len(kinds) or set(map(kind_of, names)) != {Kind.TEXT}:
        return names
    cells = iter(names)
    return ["" if index in nameless else next(cells) for index in range(len(kinds))]


def header_rows(preamble: list[Row], kinds: list[Kind], separator: str, names_at: int | None) -> dict[int, Row]:
    """By their places, the rows just above the data that have a cell for every column. Any other could misname them."""
    width = max((index + 1 for index, kind in enumerate(kinds) if kind != Kind.MISSING), default=len(kinds))
    places = [at for at, row in enumerate(preamble) if re.search(r"[\w%]", "".join(row)) and not only_counts(row)]
    rules = [at for at in places[:-1] if SECTION_RULE.fullmatch(preamble[at][0]) and not any(preamble[at][1:])]
    places = [at for at in places[-HEADER_ROWS:] if at > max(rules, default=-1)]
    if any(not is_comment(preamble[at]) and FAMILIAR_NAME.search(" ".join(preamble[at])) for at in places[-1:]):
        places = [at for at in places if not is_comment(preamble[at])]
    header = {}
    for at, row in enumerate(preamble):
        is_marker = row[:1] in (["#"], ["%"]) if separator == SPACES else len(row) > width and row[0].startswith(";")
        cells = row[1:] if is_marker else row
        if at == names_at or (at in places and (len(cells) == width or (len(cells) > width and separator != SPACES))):
            header[at] = [_tidy(cell) for cell in cells]
    return header


def row_of_names(header: dict[int, Row], width: int) -> int | None:
    """None if there is at most a title, which a spreadsheet has padded with separators."""
    rows = [row[:width] for row in header.values()]
    best = max(range(len(rows)), key=lambda position: _naming_power(rows[position], position), default=0)
    return list(header)[best] if rows and 2 * sum(map(bool, rows[best])) >= width else None


def labelled_units(preamble: list[Row]) -> Row:
    """A row of units that says so in its first cell, as LabVIEW's does, may stand anywhere among the details."""
    labelled = (row for row in preamble if len(row) > 2 and {"unit", "units"} & set(words(row[0])) - set(words(row[1])))
    return next((["", *map(_tidy, row[1:])] for row in labelled if not row[0].casefold().startswith("x")), [])


def name_columns(header: dict[int, Row], names_at: int | None, units: Row, data: list[Row], width: int) -> list[Column]:
    header, names_at = ({0: []}, 0) if names_at is None else (header, names_at)
    width = max(width, len(header[names_at]))
    header = {at: (row + [""] * width)[:width] for at, row in header.items()}
    first_named = next((index for index, name in enumerate(header[names_at]) if name), 0)
    above = [row for at, row in header.items() if at < names_at and _heads_groups(row, first_named, data)]
    below = [row for at, row in header.items() if at > names_at]
    origins = [_origins(row) for row in above]
    names = _unmerged(header[names_at], *below[:1])
    repeats = Counter(names)
    columns = []
    for index in range(width):
        examples = tuple(row[index] for row in data if index < len(row) and not is_missing(row[index]))
        number = match_number(examples[0]) if examples else None
        own = " ".join([*(row[index] for row in below), (number and number["unit"]) or ""]).strip()
        spanning = [(row[at[index]], at[index]) for row, at in zip(above, origins, strict=True) if row[at[index]]]
        group = " ".join(heading for heading, _ in spanning)
        name = f"{group} {names[index]}".strip() if names[index] and repeats[names[index]] > 1 else names[index]
        headings = tuple(heading for heading, at in spanning if _reaches(heading, names[at], names[index]))
        columns.append(Column(index, name, own or "".join(units[index : index + 1]), examples, headings, group))
    return columns


def _tidy(cell: str) -> str:
    return "".join(filter(str.isprintable, " ".join(cell.split()))).lstrip("# ")


def _naming_power(row: Row, position: int) -> tuple[bool, int, int, int]:
    """Names are not units, sound familiar, and differ from one another. Between equals, the later row names."""
    distinct = set(filter(None, row))
    are_units = position > 0 and 2 * sum(is_unit(cell) for cell in distinct) > len(distinct)
    is_sparse = 2 * row.count("") >= len(row) or any(kind_of(cell) in VALUES for cell in row)
    familiar = 0 if is_sparse else sum(bool(FAMILIAR_NAME.search(cell)) for cell in row)
    return not are_units, familiar, len(distinct), position


def _heads_groups(row: Row, first_named: int, data: list[Row]) -> bool:
    """A title stands alone above the first column, or above the times."""
    filled = [index for index, cell in enumerate(row) if cell]
    if len(filled) != 1 or not data or filled[0] >= len(data[0]):
        return True
    return filled[0] > 0 and (filled[0] > first_named or kind_of(data[0][filled[0]]) == Kind.NUMBER)


def _unmerged(names: Row, below: Row | None = None) -> Row:
    """A name that is merged over several columns names each of them, together with what stands under it."""
    if not below:
        return names
    spanning = [names[at] for at in _origins(names)]
    continued = [bool(under and not name and not is_unit(under)) for name, under in zip(names, below, strict=True)]
    return [
        f"{spanning[index]} {below[index]}".strip() if below[index] and any(continued[index : index + 2]) else name
        for index, name in enumerate(names)
    ]


def _origins(row: Row) -> list[int]:
    """A heading such as Port 2 spans the empty cells after it. For each column, where its heading stands."""
    return list(accumulate((index if cell else 0 for index, cell in enumerate(row)), max))


def _reaches(heading: str, name_under: str, name: str) -> bool:
    """A unit stays in its own column, and in those whose names differ from it only in a number, letter or statistic."""
    stems = [{word for word in words(each) if word.isalpha() and len(word) > 1} for each in (name_under, name)]
    return (stems[0] ^ stems[1]) <= STATISTICS or not (is_unit(heading) or FAMILIAR_NAME.search(name))
