"""The documented views as CSV or JSON Lines, in constant memory."""

import csv
import json
import math
import re
import sqlite3
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TextIO

from qapla_gateway.store.columns import JSON_COLUMNS
from qapla_gateway.store.transaction import Row
from qapla_gateway.text import printable

VIEWS = {"readings": "readings", "alerts": "alert_log", "fleet": "fleet"}
# Each page is a read of its own, so a slow pipe cannot keep the gateway from trimming its write-ahead log.
PAGE_ROWS = 5000
# Where a formula would begin. In much of the world a spreadsheet also starts a cell at each semicolon.
_BEFORE_A_FORMULA = r"(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])"
FORMULA, GUARDED_FORMULA = re.compile(f"(^|;){_BEFORE_A_FORMULA}"), re.compile(f"(^|;)'{_BEFORE_A_FORMULA}")


def column_names(db: sqlite3.Connection, what: str) -> list[str]:
    return [column["name"] for column in db.execute(f"PRAGMA table_info({VIEWS[what]})")]


def select(
    db: sqlite3.Connection, what: str, node_id: int | None = None, since: float = -math.inf, until: float = math.inf
) -> Iterator[Row]:
    """Readings come node by node, each in order of time."""
    if what == "fleet":
        yield from db.execute("SELECT * FROM fleet WHERE coalesce(id = ?, 1) ORDER BY name", [node_id]).fetchall()
    elif what == "alerts":
        query = "SELECT * FROM alert_log WHERE id > ? AND (?2 IS NULL OR node_id = ?2) AND ts >= ? AND ts < ?"
        last_id = 0
        while page := db.execute(f"{query} ORDER BY id LIMIT {PAGE_ROWS}", [last_id, node_id, since, until]).fetchall():
            yield from page
            last_id = page[-1]["id"]
    else:
        for node in db.execute("SELECT id FROM nodes WHERE coalesce(id = ?, 1) ORDER BY name", [node_id]).fetchall():
            yield from _readings(db, node["id"], since, until)


def _readings(db: sqlite3.Connection, node_id: int, since: float, until: float) -> Iterator[Row]:
    query = "SELECT * FROM readings WHERE node_id = ? AND (ts, id) > (?, ?) AND ts < ? ORDER BY ts, id LIMIT ?"
    last = (since, 0)
    while page := db.execute(query, [node_id, *last, until, PAGE_ROWS]).fetchall():
        yield from page
        last = (page[-1]["ts"], page[-1]["id"])


def as_json(row: Row) -> str:
    fields = dict(row)
    for name in JSON_COLUMNS:
        if fields.get(name):
            fields[name] = json.loads(fields[name])
    return json.dumps(fields)


def write_json_lines(rows: Iterable[Row], stream: TextIO) -> None:
    stream.writelines(f"{as_json(row)}\n" for row in rows)


@lru_cache  # Most text repeats from row to row.
def _as_text(cell: str) -> str:
    if cell[:1].isalnum() and ";" not in cell and cell.isprintable():  # Several times quicker than the patterns.
        return cell
    return FORMULA.sub(r"\1'", printable(cell))


def write_csv(columns: list[str], rows: Iterable[Iterable[object]], stream: TextIO) -> None:
    """An apostrophe goes before any text that a spreadsheet would run as a formula, and controls are spelled out."""
    writer = csv.writer(stream)
    writer.writerow(columns)
    for row in rows:
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in row)
