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


def name_columns(
    above: list[Row], names_at: int | None, kinds: list[Kind], separator: str, data: list[Row], known: Sequence[str]
) -> tuple[list[Column], int | None]:
    """Also gives the place of the row of names, unless there is at most a title, padded with separators."""
    header = _header_rows(above, kinds, separator, names_at)
    if names_at is None and header:
        best = max(header, key=lambda at: _naming_power(header[at][: len(kinds)], at - min(header)))
        names_at = best if 2 * sum(map(bool, header[best][: len(kinds)])) >= len(kinds) else None
    header, own = ({0: list(known)}, 0) if names_at is None else (header, names_at)
    width = max(len(kinds), len(header[own]))
    header = {at: (row + [""] * width)[:width] for at, row in header.items()}
    below = [row for at, row in header.items() if at > own]
    names = _unmerged(header[own], below[0]) if below else header[own]
    groups = [(row, _origins(row)) for at, row in header.items() if at < own and not _is_title(row, names, kinds)]
    repeats, labelled_units, columns = Counter(names), _labelled_units(above) + [""] * width, []
    for index, name in enumerate(names):
        examples = tuple(row[index] for row in data if index < len(row) and not is_missing(row[index]))
        number = match_number(examples[0]) if examples else None
        unit = " ".join([*(row[index] for row in below), (number and number["unit"]) or ""]).strip()
        spanning = [(row[at[index]], at[index]) for row, at in groups if row[at[index]]]
        group = " ".join(heading for heading, _ in spanning)
        headings = tuple(heading for heading, at in spanning if _reaches(heading, names[at], name))
        full_name = f"{group} {name}".strip() if name and repeats[name] > 1 else name
        columns.append(Column(index, full_name, unit or labelled_units[index], examples, headings, group))
    return columns, names_at


def _header_rows(above: list[Row], kinds: list[Kind], separator: str, names_at: int | None) -> dict[int, Row]:
    """By their places, the rows just above the data that have a cell for every column. Any other could misname them."""
    width = max((index + 1 for index, kind in enumerate(kinds) if kind != Kind.MISSING), default=len(kinds))
    places = [at for at, row in enumerate(above) if re.search(r"[\w%]", "".join(row)) and not only_counts(row)]
    rules = [at for at in places[:-1] if SECTION_RULE.fullmatch("".join(above[at]))]
    places = [at for at in places[-HEADER_ROWS:] if at > max(rules, default=-1)]
    if any(not is_comment(above[at]) and FAMILIAR_NAME.search(" ".join(above[at])) for at in places[-1:]):
        places = [at for at in places if not is_comment(above[at])]
    header = {}
    for at, row in enumerate(above):
        is_marker = row[:1] in (["#"], ["%"]) if separator == SPACES else len(row) > width and row[0].startswith(";")
        cells = row[1:] if is_marker else row
        if at == names_at or (at in places and (len(cells) == width or (len(cells) > width and separator != SPACES))):
            header[at] = [_tidy(cell) for cell in cells]
    return header


def _labelled_units(above: list[Row]) -> Row:
    """A row of units that says so in its first cell, as LabVIEW's does, may stand anywhere among the details."""
    labelled = (row for row in above if len(row) > 2 and {"unit", "units"} & set(words(row[0])) - set(words(row[1])))
    return next((["", *map(_tidy, row[1:])] for row in labelled if not row[0].casefold().startswith("x")), [])


def _tidy(cell: str) -> str:
    return "".join(filter(str.isprintable, " ".join(cell.split()))).lstrip("# ")


def _naming_power(row: Row, position: int) -> tuple[bool, int, int, int]:
    """Names are not units, sound familiar, and differ from one another. Between equals, the later row names."""
    distinct = set(filter(None, row))
    are_units = position > 0 and 2 * sum(is_unit(cell) for cell in distinct) > len(distinct)
    is_sparse = 2 * row.count("") >= len(row) or any(kind_of(cell) in VALUES for cell in row)
    familiar = 0 if is_sparse else sum(bool(FAMILIAR_NAME.search(cell)) for cell in row)
    return not are_units, familiar, len(distinct), position


def _is_title(row: Row, names: Row, kinds: list[Kind]) -> bool:
    """A title stands alone above the first column, or above the times."""
    filled = [index for index, cell in enumerate(row) if cell]
    return filled == [0] or (
        len(filled) == 1 and not any(names[: filled[0]]) and kinds[filled[0] :][:1] != [Kind.NUMBER]
    )


def _unmerged(names: Row, below: Row) -> Row:
    """A name that is merged over several columns names each of them, together with what stands under it."""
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
