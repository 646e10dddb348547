"""What the daemon does on a schedule, away from the reports: backups, and the ping to a dead-man service."""

import urllib.request
from contextlib import closing, suppress
from http.client import HTTPException
from pathlib import Path

from qapla_gateway.backup import back_up_in_rotation
from qapla_gateway.clock import HOUR_S
from qapla_gateway.config import Backup, Ping
from qapla_gateway.daemon.shared_gateway import SharedGateway
from qapla_gateway.daemon.worker import Backoff, Pace, Worker, log
from qapla_gateway.errors import GatewayError, StorageError
from qapla_gateway.fleet import health
from qapla_gateway.logic.alerts import clear_alert, open_alert
from qapla_gateway.store.database import open_reader, storage_errors

PING_TIMEOUT_S = 10


class BackupWorker(Worker):
    """The schedule runs on the time that the daemon ran, and so outlasts restarts and wrong dates."""

    def __init__(self, pace: Pace, settings: Backup, database: Path, shared: SharedGateway) -> None:
        super().__init__("backup", pace)
        self._settings = settings
        self._database = database
        self._shared = shared
        self._backoff = Backoff(pace.tick_s * 12, pace.tick_s * 720)
        self._db = open_reader(database)
        last = self._db.execute("SELECT position FROM cursors WHERE name = ?", [self.name]).fetchone()
        self._due_at_ran_s = last[0] + settings.every_hours * HOUR_S if last else 0

    def step(self) -> None:
        self.pace.sleep()
        with suppress(StorageError), storage_errors(self._database):
            ran_s = self._db.execute("SELECT ran_s FROM gateway").fetchone()[0]
            if ran_s >= self._due_at_ran_s and self._backoff.is_over and not self.pace.stopping.is_set():
                self._back_up(ran_s)
                self._record_outcome()

    def finish(self) -> None:
        self._db.close()

    def _back_up(self, ran_s: float) -> None:
        now = self._shared.gateway.clock.time()
        try:
            target = back_up_in_rotation(self._database, self._settings.folder, self._settings.keep, now)
        except (GatewayError, OSError) as error:
            self._backoff.failed()
            self.set_problem(str(error))
            return
        log.info("backup: wrote %s", target)
        self._backoff.succeeded()
        self.set_problem(None)
        self._due_at_ran_s = ran_s + self._settings.every_hours * HOUR_S
        self._shared.save_cursor(self.name, int(ran_s))

    def _record_outcome(self) -> None:
        with self._shared.transaction() as tx:
            if self.problem:
                open_alert(tx, "backup_failed", f"{self.problem}.", tx.now)
            else:
                clear_alert(tx, "backup_failed", tx.now)


class PingWorker(Worker):
    """Calls only while the gateway is healthy, so the service also notices what the gateway cannot announce."""

    def __init__(self, pace: Pace, settings: Ping, database: Path, shared: SharedGateway) -> None:
        super().__init__("ping", pace)
        self._settings = settings
        self._database = database
        self._shared = shared

    def step(self) -> None:
        self.pace.sleep()
        self.set_problem(self._reason_to_hold_back() or self._ping())
        if not self.problem:
            self.pace.stopping.wait(max(self._settings.every_s - self.pace.tick_s, 0))
        else:
            self.pace.sleep(5)

    def _reason_to_hold_back(self) -> str | None:
        try:
            with closing(open_reader(self._database)) as db, storage_errors(self._database):
                healthy = not (self._shared.failures or health.problems(db, self._shared.gateway.clock.time()))
        except GatewayError:
            healthy = False
        return None if healthy else "held back; `qapla-gateway health` says why"

    def _ping(self) -> str | None:
        try:
            urllib.request.urlopen(self._settings.url.get_secret_value(), timeout=PING_TIMEOUT_S).close()
        except (OSError, HTTPException, ValueError) as error:
            return f"the service did not take the call ({type(error).__name__})"  # The text may quote the URL.
        return None
