"""The CSV file that lists the nodes to provision: one a row, one setting a column."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from qapla_device.errors import DeviceError
from qapla_device.settings import NAMES, Settings
from qapla_gateway.actions import checked_location
from qapla_gateway.errors import DoubtError, GatewayError
from qapla_gateway.irrigation.settings import HELP as PLOT_COLUMNS
from qapla_gateway.irrigation.settings import PlotSettings

MAX_FILE_BYTES = 1 << 20
SEPARATORS = ",;\t|"
REMARKS = ("note", "notes", "comment", "comments", "remark", "remarks", "description", "location")
LOCATION = ("block", "place")
UNIQUE = ("name", "dev_eui", "node_id")
STAND_IN_KEY = "01" * 16


class PlannedNode(NamedTuple):
    settings: Settings
    port: str | None
    details: Mapping[str, str] = {}  # For the gateway: its location, and a plot's settings.


def wished(values: Mapping[str, str | None]) -> Settings:
    if values.get("key"):
        raise DeviceError("a key cannot be given: one that is used twice is unsafe, so provisioning makes them")
    return Settings(**values)


def check_probe(resolved: Mapping[str, str]) -> None:
    """A replay may give any probe a unit and depths, so the core allows what a wired one cannot deliver."""
    if resolved["role"] != "soil" or resolved["sensor"] == "modbus":
        return
    if resolved["unit"] != "raw" and resolved["calibration"] == "none":
        raise DeviceError(f"a capacitive probe reads millivolts, so the unit {resolved['unit']} needs a calibration")
    if "/" in resolved["depths_cm"]:
        raise DeviceError("only Modbus probes give more than one depth: set sensor=modbus, or one depth")


def read_text(path: Path) -> str:
    with path.open("rb") as stored:
        content = stored.read(MAX_FILE_BYTES + 1)  # A pipe or a device states no size.
    if len(content) > MAX_FILE_BYTES:
        raise DeviceError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise DeviceError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from error


def _column(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


def _cleaned(cell: str) -> str:
    return cell.replace("\N{NO-BREAK SPACE}", " ").strip()


def _as_plain_number(value: str) -> str:
    """A spreadsheet may write 600 as 600.0 or 6.00E+02, and 7.5 as 7,5 or 7.5E+00. 1.800 and 1,000 stay."""
    if re.fullmatch(r"\d+[.,]0{1,2}|-?\d+([.,]\d+)?[Ee][-+]0?\d", value):
        return f"{Decimal(value.replace(',', '.')).normalize():f}"
    return re.sub(r"(?<=\d),(?=\d\d?(?!\d))", ".", value)


def _find_header(lines: list[str]) -> tuple[int, str]:
    """The line that names most settings, of those with a `name` column, and the separator that splits it."""
    candidates = [
        (-len(columns & {*NAMES, "port"}), index, order)
        for index, line in enumerate(lines[:50])
        for order, separator in enumerate(SEPARATORS)
        if "name" in (columns := {_column(cell.strip().strip('"')) for cell in line.split(separator)})
    ]
    if not candidates:
        raise DeviceError("it needs a header row with a column called name")
    _, index, order = min(candidates)
    return index, SEPARATORS[order]


def _check_columns(columns: list[str]) -> None:
    known = (*NAMES, *LOCATION, *PLOT_COLUMNS)
    for column in filter(None, columns):
        if column not in (*known, *REMARKS, "port"):
            raise DeviceError(f"the column {column!r} is not notes, port or a setting: {', '.join(known)}")
        if columns.count(column) > 1:
            raise DeviceError(f"there are two columns called {column}")


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    lines = io.StringIO(text).readlines()
    skipped, separator = _find_header(lines)
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        columns = [_column(heading) for heading in next(reader)]
        _check_columns(columns)
        for row in reader:
            cells = [_cleaned(cell) for cell in row]
            if not any(cells) or cells[0].startswith("# ") or list(map(_column, cells)) == columns:
                continue
            values = {column: cell for column, cell in zip(columns, cells, strict=False) if cell}
            if "" in values or any(cells[len(columns) :]):
                raise DeviceError(f"line {skipped + reader.line_num} has a value under no column")
            yield skipped + reader.line_num, {column: values[column] for column in values if column not in REMARKS}
    except csv.Error as error:
        raise DeviceError(f"line {skipped + reader.line_num}: {error}") from error


def _planned(values: dict[str, str], shared: Settings, taken: set[tuple[str, str]]) -> PlannedNode:
    port = values.pop("port", None)
    plot = {name: values.pop(name) for name in PLOT_COLUMNS if name in values}
    location = {name: checked_location(values.pop(name)) for name in LOCATION if name in values}
    numbers = {name: _as_plain_number(value) for name, value in values.items() if name not in UNIQUE}
    settings = wished({**shared, **values, **numbers})
    for needed in ("name", "role"):
        if needed not in settings:
            raise DeviceError(f"the {needed} is missing")
    Settings(**settings, key=STAND_IN_KEY).check()
    check_probe(resolved := settings.resolved())
    if plot and resolved["role"] != "soil":
        raise DeviceError(f"{next(iter(plot))} describes a plot, and this node's role is {resolved['role']}")
    for name in UNIQUE:
        if name in settings and (name, settings[name].casefold()) in taken:
            raise DeviceError(f"an earlier row has the {name} {settings[name]!r} too")
        taken.add((name, settings.get(name, "").casefold()))
    return PlannedNode(settings, port, location | plot)


def _nodes(text: str, shared: Settings, doubts: list[str]) -> Iterator[PlannedNode]:
    taken: set[tuple[str, str]] = set()
    for line_number, values in _rows(text):
        try:
            node = _planned(values, shared, taken)
            PlotSettings().changed({name: text for name, text in node.details.items() if name in PLOT_COLUMNS})
        except DoubtError as doubt:
            doubts.append(f"line {line_number}: {doubt}")
        except (DeviceError, GatewayError) as error:
            raise DeviceError(f"line {line_number}: {error}") from error
        yield node


def read_plan(path: Path, shared: Settings, *, confirmed: bool = False) -> list[PlannedNode]:
    """Checks every row before any board is touched. `shared` fills the cells that are empty or missing."""
    text = read_text(path)
    doubts: list[str] = []
    try:
        nodes = list(_nodes(text, shared, doubts))
    except DeviceError as error:
        raise DeviceError(f"{path}: {error}") from error
    if not nodes:
        raise DeviceError(f"{path} lists no node")
    if doubts and not confirmed:
        raise DoubtError(f"{path}: " + "\n".join(doubts))
    return nodes
