"""Opens a database, to read it or to write it."""

import errno
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from qapla_gateway.errors import GatewayError, StorageError
from qapla_gateway.store import schema

BUSY_TIMEOUT_S = 10.0
# A long read, such as a backup, makes the write-ahead log grow. Afterwards it shrinks to this.
LOG_BYTES = 32 * 2**20
# More than SQLite needs to open a database.
PROBE_BYTES = 64 * 1024
GATEWAY_IS_RUNNING = "SELECT 1 FROM gateway WHERE stopped_at IS NULL AND abs(strftime('%s') - beat_at) < 60"


class _Writer(sqlite3.Connection):
    """Leaves its emptied log behind: a user who may not write in the folder cannot read a database without one."""

    def close(self) -> None:
        with suppress(sqlite3.Error):
            # A running gateway writes the log out itself. Half done by us, the file would change without growing
            # older, and an earlier copy could then be put over it unseen.
            if not self.execute(GATEWAY_IS_RUNNING).fetchone():
                write_out_log(self)
        # The last connection to close deletes the log, unless it is read-only.
        with suppress(sqlite3.Error), closing(connect(file_of(self), "ro")) as last:
            last.execute("PRAGMA user_version")
            super().close()
        super().close()


def write_out_log(db: sqlite3.Connection) -> None:
    """As much of it as no reader still needs. For a connection that is about to close."""
    with suppress(sqlite3.Error):
        db.execute("PRAGMA busy_timeout = 0")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def file_of(db: sqlite3.Connection) -> Path:
    return Path(db.execute("PRAGMA database_list").fetchone()[2])


@contextmanager
def storage_errors(place: object, file: Path | str | None = None) -> Iterator[None]:
    """Turns a full disk, a lock or a damaged file into one sentence. A fault in our own SQL stays what it is."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if type(error) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise
        vague = file and getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
        cause = _why_unwritable(Path(file).absolute().parent) if file and vague else None
        raise StorageError(f"{place}: {cause or error}") from error


def is_full(folder: Path) -> bool:
    error = _try_writing(folder)
    return error is not None and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _why_unwritable(folder: Path) -> str | None:
    """The system's own reason, where SQLite says only "disk I/O error"."""
    if (error := _try_writing(folder)) is None:
        return None
    return f"{'the disk is full' if is_full(folder) else f'cannot write in {folder}'} ({error.strerror})"


def _try_writing(folder: Path) -> OSError | None:
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(PROBE_BYTES))
    except OSError as error:
        return error
    return None


def open_reader(path: Path | str) -> sqlite3.Connection:
    """Read-only. Creates and migrates nothing, and never blocks the gateway."""
    try:
        return _open_reader(path, "ro")
    except StorageError:
        log = Path(f"{Path(path).resolve()}-wal")
        if log.exists() and log.stat().st_size:
            raise
        # We could not make the log's files. With nothing in a log, the file itself holds everything.
        return _open_reader(path, "ro&immutable=1")


def _open_reader(path: Path | str, mode: str) -> sqlite3.Connection:
    with _opening(path, mode) as db:
        schema.require_content(db, path)
        schema.read_as_current(db, path)
    return db


def open_writer(path: Path | str, *, create: bool = False) -> sqlite3.Connection:
    """An older database is migrated. With `create`, a missing one is made."""
    with _opening(path, "rwc" if create else "rw", _Writer) as db:
        if create:
            schema.version(db, path)  # Another program's file is refused before anything in it changes.
            if db.execute("PRAGMA journal_mode = WAL").fetchone()[0] != "wal":
                raise GatewayError(f"{path} cannot use a write-ahead log; keep it on a local disk")
        else:
            schema.require_content(db, path)
        schema.migrate(db, path)
        db.execute("PRAGMA synchronous = FULL")  # Messages are acknowledged on the strength of a commit.
        db.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")
    return db


def require_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise GatewayError(f"cannot create {path}: there is no folder {path.parent}")


def connect(path: Path | str, mode: str, kind: type[sqlite3.Connection] = sqlite3.Connection) -> sqlite3.Connection:
    """Any SQLite file, with rows by name and explicit transactions. Threads that share it must take turns."""
    uri = f"{Path(path).absolute().as_uri()}?mode={mode}"
    db = sqlite3.connect(
        uri, uri=True, timeout=BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False, factory=kind
    )
    db.row_factory = sqlite3.Row
    return db


@contextmanager
def _opening(
    path: Path | str, mode: str, kind: type[sqlite3.Connection] = sqlite3.Connection
) -> Iterator[sqlite3.Connection]:
    if mode != "rwc" and not Path(path).exists():
        raise GatewayError(f"there is no database at {path}; `qapla-gateway` or `qapla demo --db` makes one")
    require_folder(Path(path))
    with storage_errors(path, path):
        db = connect(path, mode, kind)
        try:
            yield db
        except BaseException:
            sqlite3.Connection.close(db)  # A file that is refused gets no log.
            raise
