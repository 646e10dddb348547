"""Brings a database to the present schema: the scripts in migrations/, then a column for each field, then the views.

sqlite-utils records each script by name, so two that were written side by side may arrive in either order.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from qapla_gateway.errors import GatewayError
from qapla_gateway.store.columns import MEASUREMENTS
from qapla_gateway.store.views import QUERIES

APPLICATION_ID = int.from_bytes(b"qpla")
MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
MEASUREMENT_TABLES = ("nodes", "reports")


def version(db: sqlite3.Connection, path: Path | str) -> int:
    """0 for an empty file."""
    application_id, found, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application_id != APPLICATION_ID:
        raise GatewayError(f"{path} is another program's database")
    if found > len(MIGRATIONS):
        raise GatewayError(f"{path} has schema version {found}, from a newer qapla; upgrade this one")
    return int(found)


def require_content(db: sqlite3.Connection, path: Path | str) -> None:
    if not version(db, path):
        raise GatewayError(f"{path} is empty; start `qapla-gateway` on it once")


def migrate(db: sqlite3.Connection, path: Path | str) -> None:
    """All the way or not at all."""
    if _is_current(db, path):
        return
    from sqlite_utils import Database, Migrations  # Only now, since it brings numpy along.

    with db:
        db.execute("BEGIN IMMEDIATE")
        migrations, done = Migrations("qapla"), _applied_by_an_early_release(db, path)
        for script in MIGRATIONS:
            sql = "" if script.name in done else script.read_text(encoding="utf-8")
            migrations(name=script.name)(lambda database, sql=sql: database.executescript(sql))
        migrations.apply(Database(db, execute_plugins=False))
        db.execute("DROP TABLE IF EXISTS migrations")
        _add_missing_columns(db)
        for view, query in QUERIES.items():
            db.execute(f"DROP VIEW IF EXISTS {view}")
            db.execute(f"CREATE VIEW {view} AS {query}")
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def read_as_current(db: sqlite3.Connection, path: Path | str) -> None:
    """Lets a reader see an older file as if it were migrated: new tables are empty, new columns hold their defaults."""
    if _is_current(db, path):
        return
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as model:
        for script in MIGRATIONS:
            model.executescript(script.read_text(encoding="utf-8"))
        _add_missing_columns(model)
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
        for (table,) in model.execute(query).fetchall():
            present, wanted = _columns(db, table), _columns(model, table)
            if wanted.keys() - present.keys():
                values = (
                    f'"{name}"' if name in present else f'{wanted[name] or "NULL"} AS "{name}"' for name in wanted
                )
                source = f"FROM main.{table}" if present else "WHERE 0"
                db.execute(f"CREATE TEMP VIEW {table} AS SELECT {', '.join(values)} {source}")
    for view, query in QUERIES.items():
        db.execute(f"CREATE TEMP VIEW {view} AS {query}")


def _columns(db: sqlite3.Connection, table: str) -> dict[str, str | None]:
    """With the default of each, as SQL. Empty if there is no such table."""
    return {row[0]: row[1] for row in db.execute("SELECT name, dflt_value FROM pragma_table_info(?, 'main')", [table])}


def _applied_by_an_early_release(db: sqlite3.Connection, path: Path | str) -> set[str]:
    """The first release had one script, and the second kept a table of its own."""
    if _columns(db, "migrations"):
        return {name for (name,) in db.execute("SELECT name FROM migrations")}
    return {MIGRATIONS[0].name} if version(db, path) else set()


def _missing_columns(db: sqlite3.Connection) -> list[tuple[str, str, str]]:
    present = {table: _columns(db, table) for table in MEASUREMENT_TABLES}
    return [(t, each.column, each.sql_type) for t in present for each in MEASUREMENTS if each.column not in present[t]]


def _is_current(db: sqlite3.Connection, path: Path | str) -> bool:
    if version(db, path) < len(MIGRATIONS) or _missing_columns(db) or not _columns(db, "_sqlite_migrations"):
        return False
    views = {row[0]: row[1] for row in db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'view'")}
    return all(views.get(view) == f"CREATE VIEW {view} AS {query}" for view, query in QUERIES.items())


def _add_missing_columns(db: sqlite3.Connection) -> None:
    for table, column, sql_type in _missing_columns(db):
        db.execute(f'ALTER TABLE {table} ADD COLUMN "{column}" {sql_type}')
