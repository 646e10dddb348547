"""Carries one recipient's mailbox to its service. Each recipient has its own thread."""

import threading
import time
from collections import deque
from concurrent.futures import Future, wait
from pathlib import Path

from qapla_gateway.config import Notify
from qapla_gateway.daemon.service import NO_ANSWER, Service
from qapla_gateway.daemon.shared_gateway import SharedGateway
from qapla_gateway.daemon.worker import Backoff, Pace, Worker
from qapla_gateway.errors import StorageError
from qapla_gateway.notify.mailbox import Mailbox, Receipt
from qapla_gateway.notify.notice import Notice
from qapla_gateway.store.database import open_reader, storage_errors

# A service that answers a byte at a time trips no timeout of the socket.
SLOW_AFTER_S, ABANDON_AFTER_S = 5.0, 90.0


class Notifier(Worker):
    def __init__(
        self, name: str, pace: Pace, settings: Notify, database: Path, shared: SharedGateway, web_url: str | None = None
    ) -> None:
        super().__init__(f"notify.{name}", pace)
        self.unsaved: deque[Notice] = deque(maxlen=1)  # For the one thing that the database cannot tell.
        self._service = Service(name, settings)
        self._shared = shared
        self._db = open_reader(database)
        self._mailbox = Mailbox(
            self.name,
            settings,
            self._db,
            shared.gateway.clock,
            web_url=web_url,
            max_characters=self._service.max_characters,
            tick_s=pace.tick_s,
            timer=time.monotonic,
        )
        self._saved: dict[str, object] = {}
        self._save_backoff = Backoff(pace.tick_s, pace.tick_s * 12)
        self.position = self._mailbox.position

    def step(self) -> None:
        while self.unsaved:
            self._mailbox.add_not_saving(self.unsaved.popleft())
        unreadable = None
        try:
            with storage_errors("cannot read the outbox"):
                self._mailbox.collect()
        except StorageError as error:
            unreadable = str(error)
        if parcel := self._mailbox.next_parcel():
            self._mailbox.record(parcel, self._send(parcel.notice))
        self.set_problem(self._mailbox.problem or unreadable)
        self._save()
        if not parcel:
            self.pace.sleep(0.2)

    def finish(self) -> None:
        self._db.close()

    def _send(self, notice: Notice) -> Receipt:
        receipt: Future[Receipt] = Future()
        threading.Thread(target=lambda: receipt.set_result(self._service.send(notice)), daemon=True).start()
        if not wait([receipt], SLOW_AFTER_S).done:
            self._mailbox.problem = NO_ANSWER.problem
            self._save()
            wait([receipt], ABANDON_AFTER_S - SLOW_AFTER_S)
        return receipt.result() if receipt.done() else NO_ANSWER

    def _save(self) -> None:
        state = self._mailbox.state()
        if state == self._saved or not self._save_backoff.is_over:
            return
        try:
            with self._shared.transaction() as tx:
                self._mailbox.save(tx)
        except StorageError:
            self._save_backoff.failed()
        else:
            self._saved = state
            self._save_backoff.succeeded()
