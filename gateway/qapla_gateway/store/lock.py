"""One daemon for each database. The kernel releases the lock however the process ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qapla_gateway.errors import GatewayError
from qapla_gateway.store.database import require_folder


@contextmanager
def sole_owner(database: Path) -> Iterator[None]:
    import fcntl  # Here, so that on Windows the command gets as far as saying what it needs.

    require_folder(database)
    with Path(f"{database.resolve()}.lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise GatewayError(f"a gateway is already running on {database}") from None
        yield
