"""The one writer, which the threads take in turn."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Protocol, TypeVar

from qapla_gateway.daemon.worker import log
from qapla_gateway.errors import StorageError
from qapla_gateway.gateway import Gateway
from qapla_gateway.messages import Downlink, Outcome, Refused
from qapla_gateway.store.files import OpenFiles
from qapla_gateway.store.transaction import Transaction

# Short, so that a locked database delays neither a keep-alive nor a stop.
BUSY_TIMEOUT_MS = 1000
DISPLACED = "deleted, moved or replaced while the gateway ran"
OVERWRITTEN = "was written over while the gateway ran; stop the gateway and use `qapla-gateway restore`"


class Message(Protocol):
    @property
    def payload(self) -> bytes: ...


M = TypeVar("M", bound=Message)


class SharedGateway:
    def __init__(self, gateway: Gateway, set_up: Callable[[Transaction], None]) -> None:
        """`set_up` joins the first transaction that commits, so the daemon starts even on a busy or full database."""
        self.gateway = gateway
        self.failures: dict[str, str] = {}  # By link: a small write may succeed where a batch does not.
        self._set_up: Callable[[Transaction], None] | None = set_up
        self._unsaved_cursors: dict[str, int] = {}
        self._lock = threading.RLock()
        self._adopt_connection()

    def _adopt_connection(self) -> None:
        self.gateway.db.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_MS}")
        self._files = OpenFiles(self.gateway.db)

    def put_back_if_displaced(self) -> str | None:
        """Says what happened, if the database had been taken away. Its readers must then be opened again."""
        with self._lock:
            if not (file := self._files.displaced()):
                return None
            try:
                aside = self._files.put_back()
            except (StorageError, OSError):
                return None  # Every transaction fails meanwhile, and says why.
            self.gateway.reopen()
            self._adopt_connection()
        other = f" The file that had taken its place is now {aside}." if aside else ""
        return f"{file} was {DISPLACED}. The gateway has put the database back, and no report was lost.{other}"

    @contextmanager
    def transaction(self, user: str = "") -> Iterator[Transaction]:
        with self._lock:
            try:
                self._require_own_file()
                with self.gateway.batch() as tx:
                    if self._set_up:
                        self._set_up(tx)
                    for name, position in self._unsaved_cursors.items():
                        tx.run("INSERT OR REPLACE INTO cursors VALUES (?, ?)", name, position)
                    yield tx
                    self._require_own_file()
            except StorageError as error:
                if not self.failures:
                    log.error("reports are not being saved: %s", error)
                self.failures[user] = str(error)
                raise
            self._set_up = None
            self._unsaved_cursors.clear()
            if self.failures.pop(user, None) and not self.failures:
                log.info("reports are being saved again")

    def _require_own_file(self) -> None:
        if file := self._files.displaced():
            raise StorageError(f"{file} was {DISPLACED}")
        if self._files.overwritten():
            raise StorageError(f"{self._files.path} {OVERWRITTEN}")

    def store(self, link: str, messages: Sequence[M], take: Callable[[Sequence[M]], list[Downlink]]) -> list[Downlink]:
        """Returns once all are on disk. A message that trips a fault of ours is rejected, and the others go on."""
        try:
            with self.transaction(link):
                return take(messages)
        except StorageError:
            raise
        except Exception as error:
            if len(messages) > 1:
                return [downlink for message in messages for downlink in self.store(link, [message], take)]
            log.exception("%s: a message could not be handled, and is kept among the rejects", link)
            with self.transaction(link):
                self.gateway.reject(Refused(Outcome.MALFORMED, f"internal error: {error!r}"), messages[0].payload, link)
            return []

    def save_cursor(self, name: str, position: int) -> None:
        """Now if possible, or else with the next transaction."""
        with self._lock, suppress(StorageError):
            self._unsaved_cursors[name] = position
            with self.transaction():
                pass

    def close(self) -> None:
        """Keeps the lock for good, so that a thread still stuck on the network cannot reach a closed database."""
        self._lock.acquire()
        if self.failures and self._files.overwritten():
            self._files.abandon()
        self.gateway.close()
