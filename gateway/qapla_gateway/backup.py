"""A backup is one SQLite file: the database, and a table of the plain LoRa keys."""

import glob
import re
import shutil
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from qapla_gateway.errors import GatewayError
from qapla_gateway.logic import commands
from qapla_gateway.store import schema
from qapla_gateway.store.database import connect, open_reader, open_writer, storage_errors
from qapla_gateway.store.files import appearing_whole, move_aside, take_access_from
from qapla_gateway.store.keys import CREATE_KEYS, KeyFile, NodeKey
from qapla_gateway.store.lock import sole_owner
from qapla_gateway.store.transaction import Transaction, transaction

# Commands that the lost database sent may still wait at a network server.
STRAY_COMMANDS_ASSUMED = 4
IDENTITY, KEYED_NODES = "SELECT identity FROM gateway", "SELECT node FROM lora_keys"


def back_up(database: Path, target: Path) -> None:
    """Safe while the gateway runs. Writes nothing unless the copy is sound."""
    if target.exists():
        raise GatewayError(f"{target} exists already")
    with (
        closing(open_reader(database)) as source,
        storage_errors(target, target),
        appearing_whole(target) as draft,
        closing(connect(draft, "rw")) as copy,
    ):
        source.backup(copy)  # Page by page, damage and all.
        if not _is_sound(copy, "integrity_check"):
            raise GatewayError(f"{database} is damaged, so no backup was made; restore the last good one")
        copy.execute("PRAGMA journal_mode = DELETE")
        with copy:
            copy.execute("BEGIN")
            copy.execute(CREATE_KEYS)
            copy.executemany("INSERT INTO lora_keys VALUES (?, ?, ?)", KeyFile(database).all())


def back_up_in_rotation(database: Path, folder: Path, keep: int, now: float) -> Path:
    """The files are numbered, so that a wrong date cannot make the newest look like the oldest."""
    folder.mkdir(mode=0o700, exist_ok=True)
    ours = re.compile(rf"{re.escape(database.stem)}-(\d{{6,}})-\d{{4}}-\d\d-\d\d\.backup")
    earlier = sorted((int(match[1]), path) for path in folder.iterdir() if (match := ours.fullmatch(path.name)))
    number = earlier[-1][0] + 1 if earlier else 1
    for abandoned in folder.glob(f".{glob.escape(database.stem)}-{number:06d}-*.backup.partial*"):
        abandoned.unlink()  # By a power cut, perhaps on another date.
    target = folder / f"{database.stem}-{number:06d}-{datetime.fromtimestamp(now, UTC):%Y-%m-%d}.backup"
    # A database that was started afresh must not push out the backups of the one that was lost.
    identity = _values(database, IDENTITY)
    rotating = [path for _, path in earlier if _values(path, IDENTITY) <= identity]
    _require_keys_of(rotating, KeyFile(database))
    back_up(database, target)
    for _, path in earlier[: max(len(earlier) + 1 - keep, 0)]:
        if path in rotating and _values(path, KEYED_NODES) <= _values(target, KEYED_NODES):
            path.unlink()
    return target


def restore(backup: Path, database: Path, now: float) -> Path | None:
    """Returns where the database that was there has been moved to."""
    with sole_owner(database), storage_errors(backup), appearing_whole(database) as draft:
        keys = _copy_checked(backup, draft)
        with closing(open_writer(draft, create=True)) as db, transaction(db, now) as tx:
            _forget_what_may_have_happened_since(tx)
            _keep_newer_counters(tx, database)
        key_file = KeyFile(database)
        key_file.save([*keys, *key_file.all()])  # A key that is on disk is at least as new as the backup's.
        if database.exists():
            take_access_from(database, draft)
            with suppress(PermissionError):
                shutil.chown(key_file.path, database.stat().st_uid)
        else:
            draft.chmod(0o644)
        aside = move_aside(database)
    open_writer(database).close()  # Leaves the log that other users need in order to read.
    return aside


def _is_sound(db: sqlite3.Connection, check: str) -> bool:
    try:
        return bool(db.execute(f"PRAGMA {check}(1)").fetchone()[0] == "ok")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_CORRUPT:
            raise
        return False


def _values(file: Path, query: str) -> set[str]:
    """Empty if the file cannot answer."""
    with suppress(sqlite3.DatabaseError), closing(connect(file, "ro")) as db:
        return {value for (value,) in db.execute(query)}
    return set()


def _require_keys_of(backups: list[Path], key_file: KeyFile) -> None:
    keyed = {key.node for key in key_file.all()}
    for backup in reversed(backups):
        if lost := _values(backup, KEYED_NODES) - keyed:
            raise GatewayError(
                f"keys that {backup} holds are gone from {key_file.path} ({len(lost)}, such as node {min(lost)}'s), so"
                " no backup was made; restore that backup, or move it away if those nodes are gone for good"
            )


def _copy_checked(backup: Path, draft: Path) -> list[NodeKey]:
    """Returns the keys, and leaves no trace of them in the copy."""
    if not backup.is_file():
        raise GatewayError(f"there is no backup at {backup}")
    with closing(connect(backup, "ro")) as source, closing(connect(draft, "rw")) as copy:
        if not schema.version(source, backup):
            raise GatewayError(f"{backup} is empty")
        if not _is_sound(source, "quick_check"):
            raise GatewayError(f"{backup} is damaged; try an older backup")
        source.backup(copy)
        copy.execute(CREATE_KEYS)
        keys = [NodeKey(*row) for row in copy.execute("SELECT node, key, name FROM lora_keys")]
        copy.executescript("PRAGMA secure_delete = ON; DROP TABLE lora_keys")
    return keys


def _forget_what_may_have_happened_since(tx: Transaction) -> None:
    """A command that was pending then may have been carried out long ago, and a message delivered."""
    commands.cancel(tx, tx.rows("SELECT * FROM commands WHERE status = 'pending'"))
    tx.run("UPDATE nodes SET command_id = NULL, stray_commands = ?", STRAY_COMMANDS_ASSUMED)
    tx.run("DELETE FROM cursors")
    tx.run("UPDATE alerts SET settles_at = NULL")


def _keep_newer_counters(tx: Transaction, database: Path) -> None:
    """If the old database can still be read, the frames that it accepted stay used up."""
    with suppress(sqlite3.DatabaseError), closing(connect(database, "ro")) as old:
        merge = """INSERT INTO lora_counters VALUES (?, ?, ?)
            ON CONFLICT (node, key_digest) DO UPDATE SET counter = max(counter, excluded.counter)"""
        tx.db.executemany(merge, old.execute("SELECT node, key_digest, counter FROM lora_counters").fetchall())
