"""A decoded report as the columns that `reports` and `nodes` share."""

import json
import struct
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from operator import itemgetter
from typing import Any

from qapla_gateway.messages import Uplink
from qapla_gateway.wire.forms import Array, Code, Flag, Flags, Form
from qapla_gateway.wire.layout import Entity, Layout
from qapla_gateway.wire.report import HEADER, PARTS, Report

TREND_POINTS = 24
TREND_POINT = struct.Struct(">e")
# sqlite3 binds its own types much faster than their subclasses.
CONVERTERS: dict[type[Form], Callable[[Any], object]] = {Flag: int, Code: str, Flags: " ".join, Array: json.dumps}


@dataclass(frozen=True, slots=True)
class Measurement:
    """One column, and the field that fills it."""

    column: str
    form: Form | None  # None for a list of records.
    views: tuple[str, ...]
    field: str
    convert: Callable[[Any], object] | None = None
    as_time: bool = False
    entity: Entity | None = None
    kind: str | None = None

    @property
    def sql_type(self) -> str:
        return self.form.sql_type if self.form else "TEXT"


def _columns_of(layout: Layout, kind: str | None) -> Iterator[Measurement]:
    for field in layout.fields:
        form, column = field.form, field.column
        if not column.stored:
            continue
        name = column.names[0] if column.names else field.name
        convert = CONVERTERS.get(type(form))
        whole = Measurement(name, form, column.views, field.name, convert, column.as_time, field.entity, kind)
        if isinstance(form, Array) and column.names[1:]:
            for index, name in enumerate(column.names):
                entity = field.entity and replace(field.entity, name=f"{field.entity.name} {name.rpartition('_')[2]}")
                yield replace(whole, column=name, form=form.item, convert=itemgetter(index), entity=entity)
        else:
            yield whole


_LISTS = [
    Measurement(part.name, None, part.column.views, part.name)
    for part in PARTS
    if part.column.stored and part.section and part.section.repeats
]
# By the name of their part of the report. The header has none.
_RECORDS = {"": list(_columns_of(HEADER, None))} | {
    part.name: list(_columns_of(part.layout, part.kind))
    for part in PARTS
    if part.column.stored and not (part.section and part.section.repeats)
}
MEASUREMENTS = [*_RECORDS[""], *_LISTS, *(each for part in _RECORDS if part for each in _RECORDS[part])]
JSON_COLUMNS = [each.column for each in MEASUREMENTS if isinstance(each.form, Array | None)]


def columns_of(part: str) -> list[str]:
    return [each.column for each in _RECORDS[part]]


def measurements(report: Report, uplink: Uplink, time: float) -> dict[str, Any]:
    """A section that the report lacks adds no column, so `nodes` keeps its last value."""
    columns: dict[str, Any] = {
        "rssi_dbm": uplink.rssi_dbm,
        "snr_db": uplink.snr_db,
        "spreading_factor": uplink.spreading_factor,
    }
    for part, wanted in _RECORDS.items():
        if record := getattr(report, part) if part else report:
            for each in wanted:
                value = getattr(record, each.field)
                if value is not None and (each.convert or each.as_time):
                    value = each.convert(value) if each.convert else time - value
                columns[each.column] = value
    for each in _LISTS:
        if records := getattr(report, each.field):
            columns[each.column] = json.dumps([asdict(record) for record in records])
    return columns


def extend_trend(trend: bytes, value: float | None) -> bytes:
    return trend if value is None else (trend + TREND_POINT.pack(value))[-TREND_POINTS * TREND_POINT.size :]


def unpack_trend(trend: bytes) -> list[float]:
    """`nodes.trend`: the last scores or moistures, oldest first."""
    return [value for (value,) in TREND_POINT.iter_unpack(trend)]
