"""Starts the workers, keeps the gateway's time, and stops everything cleanly."""

import hashlib
import os
import signal
import socket
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from qapla_gateway.clock import SYSTEM_CLOCK, Clock
from qapla_gateway.config import Config
from qapla_gateway.daemon.chores import BackupWorker, PingWorker
from qapla_gateway.daemon.mqtt_link import MqttWorker
from qapla_gateway.daemon.notifier import Notifier
from qapla_gateway.daemon.republisher import Republisher
from qapla_gateway.daemon.saving import SavingWatch
from qapla_gateway.daemon.serial_link import SerialWorker
from qapla_gateway.daemon.service import Service
from qapla_gateway.daemon.shared_gateway import SharedGateway
from qapla_gateway.daemon.weather import WeatherWorker
from qapla_gateway.daemon.worker import Pace, Worker, log
from qapla_gateway.errors import GatewayError, StorageError
from qapla_gateway.fleet import health
from qapla_gateway.gateway import Gateway
from qapla_gateway.logic import retention
from qapla_gateway.notify.notice import Notice
from qapla_gateway.store.database import is_full
from qapla_gateway.store.lock import sole_owner
from qapla_gateway.store.transaction import Transaction
from qapla_gateway.text import printable

TICK_S = 5.0
STOP_WITHIN_S = 5.0
ALIVE = "READY=1\nWATCHDOG=1"
MACHINE_ID = Path("/etc/machine-id")


class Daemon:
    """`clock` dates reports and judges silence. Sockets, ports and `tick_s` run on real time."""

    def __init__(self, config: Config, clock: Clock = SYSTEM_CLOCK, tick_s: float = TICK_S) -> None:
        if not (config.mqtt or config.serial):
            raise GatewayError("there is nothing to listen to: pass --mqtt or --serial, or name a link in --config")
        self._config = config
        self._clock = clock
        self._stopping = threading.Event()
        self._pace = Pace(tick_s)
        self._ticked_at = clock.monotonic()
        self._saving = SavingWatch(clock)
        self._untold: Notice | None = None
        self._refusing: dict[str, str] = {}
        self._home = _home(config.database)

    def run(self) -> None:
        """Until `stop`, or SIGTERM or SIGINT if this is the main thread."""
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGINT):
                # From a thread: the handler may interrupt code that holds the event's own lock.
                signal.signal(number, lambda *_: threading.Thread(target=self.stop).start())
        while not self._stopping.is_set():  # Again after the database has been put back.
            with ExitStack() as stack:
                if self._wait_for_database(stack):
                    self._make_workers()
                    self._supervise()
            self._pace = Pace(self._pace.tick_s)

    def stop(self) -> None:
        self._stopping.set()
        self._pace.stopping.set()

    def _wait_for_database(self, stack: ExitStack) -> bool:
        """A service that exits is restarted in silence, so this stays to tell people. False if it is stopped first."""
        told = False
        while not self._stopping.is_set():
            try:
                with ExitStack() as attempt:
                    attempt.enter_context(sole_owner(self._config.database))
                    attempt.enter_context(closing(self._open()))
                    stack.push(attempt.pop_all())
                return True
            except (StorageError, OSError) as error:
                if not (self._config.notify or is_full(self._config.database.parent)):
                    raise
                if not told:
                    told = True
                    log.error("reports are not being saved: %s", error)
                    notice = self._saving.declare(f"Cause: {error}.")
                    for name, settings in self._config.notify.items():
                        errand = Service(name, settings), notice, self._pace
                        threading.Thread(target=self._saving.keep_sending, args=errand, daemon=True).start()
            _tell_systemd(ALIVE)
            self._stopping.wait(2 * self._pace.tick_s)
        return False

    def _open(self) -> SharedGateway:
        config = self._config
        self._gateway = Gateway(
            config.database,
            self._clock,
            link_grace_s=config.alerts.link_down_after_s,
        )
        self._shared = SharedGateway(self._gateway, self._set_up)
        return self._shared

    def _make_workers(self) -> None:
        config, pace, shared = self._config, self._pace, self._shared
        database = config.database
        identity, home, beat_at = self._gateway.db.execute("SELECT identity, home, beat_at FROM gateway").fetchone()
        self._brokers = {}
        for name, link in config.mqtt.items():
            # A database that has never run has an identity that no other can have.
            newcomer = home != self._home and bool(beat_at or link.client_id)
            self._brokers[name] = MqttWorker(name, pace, link, identity, shared, newcomer=newcomer)
        ports = [SerialWorker(name, pace, each, shared) for name, each in config.serial.items()]
        self._links: list[Worker] = [*self._brokers.values(), *ports]
        self._notifiers = [
            Notifier(name, pace, each, database, shared, config.alerts.web_url) for name, each in config.notify.items()
        ]
        self._tell_unsaved(self._untold)
        self._untold = None
        self._followers: list[Notifier | Republisher] = [*self._notifiers]
        if config.republish:
            self._followers.append(Republisher(pace, config.republish, identity, database, shared))
        self._workers: list[Worker] = [*self._links, *self._followers]
        if config.backup:
            self._workers.append(BackupWorker(pace, config.backup, database, shared))
        if config.rain:
            self._workers.append(WeatherWorker(pace, config.rain, shared))
        if config.ping:
            self._workers.append(PingWorker(pace, config.ping, database, shared))

    def _set_up(self, tx: Transaction) -> None:
        self._gateway.declare_links([link.name for link in self._links])
        self._gateway.declare_wishes(self._config.alerts.low_battery_v, self._config.heard_blocks())
        tx.run("DELETE FROM cursors WHERE name != 'backup'")
        for follower in self._followers:
            tx.insert("cursors", {"name": follower.name, "position": follower.position})

    def _supervise(self) -> None:
        threads = [threading.Thread(target=each.run, name=each.name, daemon=True) for each in self._workers]
        for thread in threads:
            thread.start()
        log.info("storing reports in %s", self._config.database)
        try:
            while not (self._stopping.is_set() or self._put_database_back()):
                dead = [thread.name for thread in threads if not thread.is_alive()]
                if dead and not self._pace.stopping.is_set():
                    raise GatewayError(f"stopping, because {dead[0]} failed; nothing acknowledged is lost")
                self._tick()
                _tell_systemd(ALIVE)
                self._wait_for_next_tick()
        finally:
            self._pace.stopping.set()
            self._put_database_back()
            deadline = time.monotonic() + STOP_WITHIN_S
            for thread in threads:
                thread.join(max(deadline - time.monotonic(), 0))
        with suppress(StorageError), self._shared.transaction():
            self._gateway.beat(self._pace.tick_s, stopping=True)
        log.info("stopped" if self._stopping.is_set() else "starting again")

    def _put_database_back(self) -> bool:
        if story := self._shared.put_back_if_displaced():
            log.error("%s", story)
            self._untold = self._saving.declare(story)
        return story is not None

    def _wait_for_next_tick(self) -> None:
        """A link that comes or goes is recorded sooner."""
        deadline = time.monotonic() + self._pace.tick_s
        while time.monotonic() < deadline and not self._pace.stopping.wait(self._pace.poll_s):
            if self._link_problems != [link.problem for link in self._links]:
                return

    def _tick(self) -> None:
        self._link_problems = [link.problem for link in self._links]
        self._tell_unsaved(self._saving.judge(list(self._shared.failures.values())))
        elapsed_s = self._clock.monotonic() - self._ticked_at
        self._ticked_at += elapsed_s
        with suppress(StorageError):
            with self._shared.transaction() as tx:
                for link, problem in zip(self._links, self._link_problems, strict=True):
                    self._gateway.set_link(link.name, problem or self._shared.failures.get(link.name))
                downlinks = self._gateway.tick()
                retention.pass_time(tx, max(elapsed_s, 0), self._config.keep_days)
                self._saving.record(tx)
                tx.run("DELETE FROM workers")
                for worker in self._followers:
                    if isinstance(worker, Republisher) and (problem := worker.problem):
                        tx.insert("workers", {"name": worker.name, "problem": problem})
                self._log_refusals(health.links_refusing(tx.db))
                if all(broker.owns_its_queue for broker in self._brokers.values()):
                    tx.update("gateway", 1, {"home": self._home})
                self._gateway.beat(self._pace.tick_s)
            for downlink in downlinks:
                if downlink.link in self._brokers:
                    self._brokers[downlink.link].downlinks.append(downlink)

    def _tell_unsaved(self, notice: Notice | None) -> None:
        if notice:
            for notifier in self._notifiers:
                notifier.unsaved.append(notice)

    def _log_refusals(self, refusing: dict[str, str]) -> None:
        for name in refusing.keys() - self._refusing.keys():
            log.warning("%s: %s", name, printable(refusing[name]))
        self._refusing = refusing


def _home(database: Path) -> str:
    machine = MACHINE_ID.read_bytes() if MACHINE_ID.is_file() else b""
    return hashlib.sha256(machine + os.fsencode(database.resolve())).hexdigest()[:16]


def _tell_systemd(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection:
            connection.sendto(
                state.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address.startswith("@") else address
            )
