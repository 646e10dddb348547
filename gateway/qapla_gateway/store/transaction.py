"""One write transaction, with the time at which it happens."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from qapla_gateway.store.database import storage_errors

Row = sqlite3.Row


class Transaction:
    """Table and column names come from this package's code alone; every value is bound."""

    def __init__(self, db: sqlite3.Connection, now: float) -> None:
        self.db = db
        self.now = now
        self.memo: dict[object, Any] = {}

    @cached_property
    def revision(self) -> int:
        return int(self.value("SELECT coalesce(max(revision), 0) + 1 FROM nodes"))

    def run(self, sql: str, *values: object) -> int:
        """Returns the number of rows changed."""
        return self.db.execute(sql, values).rowcount

    def rows(self, sql: str, *values: object) -> list[Row]:
        return self.db.execute(sql, values).fetchall()

    def row(self, sql: str, *values: object) -> Row | None:
        found: Row | None = self.db.execute(sql, values).fetchone()
        return found

    def value(self, sql: str, *values: object) -> Any:
        found = self.row(sql, *values)
        return found[0] if found else None

    def node(self, node_id: int) -> Row:
        return self.rows("SELECT * FROM nodes WHERE id = ?", node_id)[0]

    def insert(self, table: str, columns: Mapping[str, object]) -> int:
        return self.db.execute(_insert_sql(table, tuple(columns)), tuple(columns.values())).lastrowid or 0

    def update(self, table: str, row_id: int, columns: Mapping[str, object]) -> None:
        self.db.execute(_update_sql(table, tuple(columns)), (*columns.values(), row_id))

    def update_node(self, node_id: int, **columns: object) -> None:
        columns["revision"] = self.revision
        self.update("nodes", node_id, columns)

    def touch_node(self, node_id: int) -> None:
        """Tells readers that something about it has changed."""
        self.run("UPDATE nodes SET revision = ?1 WHERE id = ?2 AND revision != ?1", self.revision, node_id)

    def append_bounded(self, table: str, columns: Mapping[str, object], keep_rows: int) -> None:
        self.run(f"DELETE FROM {table} WHERE id <= ?", self.insert(table, columns) - keep_rows)


@contextmanager
def transaction(db: sqlite3.Connection, now: float, file: Path | None = None) -> Iterator[Transaction]:
    """Commits on leaving, or keeps nothing. Raises StorageError when the database is at fault."""
    with storage_errors("cannot write to the database", file), db:
        db.execute("BEGIN IMMEDIATE")
        yield Transaction(db, now)


@lru_cache(maxsize=256)
def _insert_sql(table: str, columns: tuple[str, ...]) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


@lru_cache(maxsize=256)
def _update_sql(table: str, columns: tuple[str, ...]) -> str:
    return f"UPDATE {table} SET {' = ?, '.join(columns)} = ? WHERE id = ?"
