"""Puts a database file in place whole, and notices when one is taken away or written over."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

from qapla_gateway.store.database import connect, file_of, storage_errors

SQLITE_SUFFIXES = ("", "-wal", "-shm", "-journal")


class OpenFiles:
    """A connection goes on writing to files that have been deleted, moved or replaced, and SQLite does not say so."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.path = file_of(db)
        self._opened = {file: file.stat() for file in (Path(f"{self.path}{suffix}") for suffix in ("", "-wal", "-shm"))}
        self._checked_mtime_ns = 0
        with suppress(sqlite3.Error):
            db.execute("PRAGMA wal_checkpoint(PASSIVE)")  # A new database is all in its log.
        self._age: tuple[str, float] | None = None
        self.overwritten()

    def overwritten(self) -> bool:
        """`cp` keeps the file's inode. But SQLite's own writes never make the file older, or another gateway's."""
        if self.displaced() or (mtime_ns := self.path.stat().st_mtime_ns) == self._checked_mtime_ns:
            return False
        try:
            age = self._age_of_file()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                return False  # Without its log, our own file looks damaged while a checkpoint is half done.
            age = None
        if self._age and not (age and age[0] == self._age[0] and age[1] >= self._age[1]):
            return True
        self._age, self._checked_mtime_ns = age, mtime_ns
        return False

    def _age_of_file(self) -> tuple[str, float] | None:
        """Whose it is and how long it has run, leaving the log out. None for a backup."""
        query = "SELECT identity, ran_s FROM gateway WHERE 'lora_keys' NOT IN (SELECT name FROM sqlite_master)"
        with closing(connect(self.path, "ro&immutable=1")) as file:
            for identity, ran_s in file.execute(query):
                return identity, ran_s
        return None

    def abandon(self) -> None:
        """Closes the connection and moves its log aside, since the log would damage the file that is there now."""
        with closing(connect(self.path, "ro")) as last:  # Only the last connection to close writes its log out.
            with suppress(sqlite3.Error):
                last.execute("PRAGMA user_version")
            sqlite3.Connection.close(self._db)
        for suffix in ("-wal", "-shm"):
            with suppress(FileNotFoundError):
                Path(f"{self.path}{suffix}").rename(f"{self.path}.overwritten{suffix}")

    def displaced(self) -> Path | None:
        """The first that is no longer under its name."""
        for file, opened in self._opened.items():
            try:
                if not os.path.samestat(file.stat(), opened):
                    return file
            except OSError:
                return file
        return None

    def put_back(self) -> Path | None:
        """Writes out all that the connection holds, and closes it. Returns where another file at its path went."""
        with suppress(sqlite3.Error):
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # A file that was moved lacks what is in the log.
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with storage_errors(self.path, self.path), appearing_whole(self.path) as draft:
            with closing(connect(draft, "rw")) as copy:
                self._db.backup(copy)
            draft.chmod(self._opened[self.path].st_mode)
            if self.path.exists() and self.displaced() == self.path:
                aside = move_aside(self.path)
            else:
                aside = None
                _remove(self.path)
        sqlite3.Connection.close(self._db)
        return aside


def take_access_from(model: Path, file: Path) -> None:
    """The mode, and the owner too if we may give files away."""
    shutil.copymode(model, file)
    with suppress(PermissionError):
        os.chown(file, model.stat().st_uid, model.stat().st_gid)


def move_aside(database: Path) -> Path | None:
    """With its log, which SQLite would otherwise play into the next file of that name."""
    candidates = (Path(f"{database}.before-restore-{number}") for number in count(1))
    aside = next(path for path in candidates if not path.exists())
    for suffix in SQLITE_SUFFIXES:
        with suppress(FileNotFoundError):
            Path(f"{database}{suffix}").rename(f"{aside}{suffix}")
    return aside if aside.exists() else None


@contextmanager
def appearing_whole(target: Path) -> Iterator[Path]:
    """Yields a private draft, which takes the target's name only when it is complete and on disk."""
    draft = target.with_name(f".{target.name}.partial")
    _remove(draft)
    try:
        draft.touch(mode=0o600)
        yield draft
        _sync(draft)
        draft.rename(target)
        _sync(target.parent)
    finally:
        _remove(draft)


def _remove(database: Path) -> None:
    for suffix in SQLITE_SUFFIXES:
        Path(f"{database}{suffix}").unlink(missing_ok=True)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
