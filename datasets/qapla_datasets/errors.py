from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

__all__ = ["DataError"]


class DataError(Exception):
    """A file or download that cannot be used. The message is written for the user."""


class DamagedError(DataError):
    """A cell, row or file that no option would make readable, but that the user may choose to skip."""


@contextmanager
def as_damage(complaint: str, *kinds: type[Exception]) -> Iterator[None]:
    """Passes on what a library raises about a file, after this complaint."""
    try:
        yield
    except (DataError, MemoryError):
        raise
    except kinds as error:
        raise DamagedError(f"{complaint}: {getattr(error, 'error_string', error)}") from error


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name before any complaint about it."""
    try:
        yield
    except DataError as error:
        raise type(error)(f"{path}: {error}") from error
    except MemoryError:
        raise DataError(f"{path}: it is past the limit of this computer's memory. Split it") from None
