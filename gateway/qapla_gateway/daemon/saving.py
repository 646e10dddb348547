"""Tells people that reports are not being saved, which the database itself cannot."""

from collections.abc import Sequence

from qapla_gateway.assessment.kinds import NOT_SAVING
from qapla_gateway.clock import Clock
from qapla_gateway.daemon.service import Service
from qapla_gateway.daemon.worker import Pace
from qapla_gateway.logic.alerts import clear_alert, open_alert
from qapla_gateway.notify.mailbox import Fate
from qapla_gateway.notify.notice import Notice
from qapla_gateway.store.transaction import Transaction

# The database must fail for this many ticks before anybody is told, and work for as many before it counts as mended.
PATIENCE_TICKS = 4
RESEND_AFTER_TICKS = 60


class SavingWatch:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._fault: tuple[str, float] | None = None  # Why, and since when.
        self._ticks_of_doubt = 0

    def judge(self, failures: Sequence[str]) -> Notice | None:
        """Once a tick. Returns what to tell, when a fault has lasted."""
        self._ticks_of_doubt = 0 if bool(failures) == bool(self._fault) else self._ticks_of_doubt + 1
        if self._ticks_of_doubt < PATIENCE_TICKS:
            return None
        self._ticks_of_doubt, self._fault = 0, None
        return self.declare(f"Cause: {failures[0]}.") if failures else None

    def declare(self, detail: str) -> Notice:
        self._ticks_of_doubt, self._fault = 0, (detail, self._clock.time())
        return Notice("failure", f"gateway: {NOT_SAVING.headline}", detail, time=self._clock.time())

    def record(self, tx: Transaction) -> None:
        if self._fault:
            open_alert(tx, "not_saving", *self._fault, tell=False)
        else:
            clear_alert(tx, "not_saving", tx.now)

    def keep_sending(self, service: Service, notice: Notice, pace: Pace) -> None:
        """For when there is no database, and so no notifier. The network may come up later than the gateway."""
        while self._fault and not pace.stopping.is_set() and service.send(notice).fate is not Fate.TAKEN:
            pace.sleep(RESEND_AFTER_TICKS)
