"""The gateway without its links: messages and time go in, rows and downlinks come out.

clock = SimulatedClock(now=1_780_000_000)
with Gateway("farm.db", clock) as gateway:
    downlinks = gateway.take_uplink(Uplink("02a1b2c3d4e5f601", frame, name="pump-1"))
    clock.now += 600
    downlinks = gateway.tick()
"""

import json
import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from qapla_gateway.clock import HOUR_S, SYSTEM_CLOCK, CautiousDate, Clock
from qapla_gateway.logic import alerts, commands, links, plain_lora, reports, silence, spectra, unheard
from qapla_gateway.logic.links import LINK_GRACE_S, Link
from qapla_gateway.logic.plain_lora import DutyCycle
from qapla_gateway.messages import Downlink, Outcome, Refused, Uplink
from qapla_gateway.network_servers import parse_uplink
from qapla_gateway.probes import devices, hosting
from qapla_gateway.probes.fields import flattened
from qapla_gateway.store.database import open_writer, write_out_log
from qapla_gateway.store.keys import KeyFile
from qapla_gateway.store.known import farm_of
from qapla_gateway.store.transaction import Transaction, transaction
from qapla_gateway.text import duration, local_time, storable
from qapla_gateway.wire import LORAWAN_PORT
from qapla_gateway.wire.envelope import SALT_BYTES

__all__ = ["Gateway"]

REJECT_ROWS, REJECT_BYTES = 1000, 2048
# A node listens for two seconds after its uplink.
REPLY_WITHIN_S = 1.7
OUTAGE_S = HOUR_S  # A shorter one is a restart.
KEY_FAULTS = (Outcome.UNKNOWN_NODE, Outcome.FORGED)


@dataclass
class _Batch:
    tx: Transaction
    links: dict[str, Link] = field(default_factory=dict)
    outcomes: Counter[tuple[str, Outcome]] = field(default_factory=Counter)


class Gateway:
    """Each call is one durable transaction, unless it is made inside `batch`.

    A bad message is counted and kept, never raised. A StorageError means that nothing was stored.
    """

    def __init__(
        self,
        path: Path | str,
        clock: Clock = SYSTEM_CLOCK,
        *,
        link_grace_s: float = LINK_GRACE_S,
    ) -> None:
        self.db = open_writer(path, create=True)
        self._path = Path(path)
        self.clock = clock
        self._keys = KeyFile(path)
        self._keys.make_private()
        self._link_grace_s = link_grace_s
        # Only the links that this gateway serves age with its clock, so a replay cannot silence a live fleet.
        self._links: set[str] = set()
        self._counted_until = clock.monotonic()
        self._date = CautiousDate(clock)
        self._batch: _Batch | None = None
        self._has_beaten = False
        self._probes = hosting.ProbeHost()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._has_beaten:  # A replay may share the file with a running gateway, whose log it must leave alone.
            write_out_log(self.db)
        self.db.close()

    def reopen(self) -> None:
        """After its file has been put back."""
        self.db = open_writer(self._path, create=True)

    @contextmanager
    def batch(self) -> Iterator[Transaction]:
        """One commit for many calls. Send their downlinks only after it."""
        if self._batch:
            self._pass_time(self._batch)
            yield self._batch.tx
            return
        try:
            with transaction(self.db, self.clock.time(), self._path) as tx:
                self._batch = _Batch(tx)
                self._pass_time(self._batch)
                yield tx
                self._flush(self._batch)
        except BaseException:
            self._counted_until = self.clock.monotonic()  # Time in which nothing could be stored is not listening.
            raise
        finally:
            self._batch = None

    def take_mqtt(self, topic: str, payload: bytes, link: str = "mqtt") -> list[Downlink]:
        """A message from ChirpStack or The Things Stack."""
        return self.take_mqtt_burst([(topic, payload)], link)

    def take_mqtt_burst(self, messages: Iterable[tuple[str, bytes]], link: str) -> list[Downlink]:
        """Decodes them all and then stores them all: two short loops suit the processor's caches."""
        decoded, downlinks = [], []
        with self.batch() as tx:
            for topic, payload in messages:
                try:
                    uplink = parse_uplink(topic, payload)
                    if isinstance(uplink, Outcome):
                        self._count(link, uplink)
                    else:
                        decoded.append((topic, payload, uplink, reports.decode(uplink)))
                except Refused as refusal:
                    self._refuse_mqtt(refusal, payload, link, topic)
            for topic, payload, uplink, report in decoded:
                try:
                    if uplink.port not in (0, LORAWAN_PORT) or hosting.is_probe(tx, uplink.node):
                        self._take_other_makers(tx, link, uplink)
                    elif node_id := self._record(tx, link, uplink, report):
                        downlinks += commands.send_through_server(tx, node_id)
                except Refused as refusal:
                    self._refuse_mqtt(refusal, payload, link, topic)
        return downlinks

    def take_serial(
        self,
        frame: bytes,
        rssi_dbm: float | None = None,
        snr_db: float | None = None,
        link: str = "serial",
        *,
        waited_s: float = 0.0,
        duty_cycle: DutyCycle | None = None,
    ) -> list[Downlink]:
        """A sealed plain LoRa frame, received `waited_s` ago. A reply must go out at once."""
        with self.batch() as tx:
            try:
                envelope, key, report = plain_lora.authenticate(tx, frame, self._keys.find)
                uplink = Uplink(key.node, report, tx.now - waited_s, key.name, envelope.counter, rssi_dbm, snr_db)
                uplink.known_newest = True
                node_id = self._record(tx, link, uplink, reports.decode(uplink))
            except Refused as refusal:
                self.reject(refusal, frame, link)
                if refusal.outcome in KEY_FAULTS and not links.has_nodes(tx, link):  # Later it may be a neighbour.
                    links.refused(tx, self._link(link), str(refusal))
                return []
            if waited_s > REPLY_WITHIN_S or (duty_cycle and not duty_cycle.allows_reply(tx, link)):
                return []
            command = commands.send_now(tx, node_id) if node_id else b""
            if not (command or envelope.wants_reply):
                return []
            reply = envelope.seal_reply(key.key, secrets.token_bytes(SALT_BYTES), command)
            if duty_cycle:
                duty_cycle.charge(tx, link, len(reply))
            return [Downlink(link, key.node, reply)]

    def take_uplink(self, uplink: Uplink, link: str = "direct") -> list[Downlink]:
        """A bare report, as from a replay. A waiting command comes back at once, unsealed."""
        with self.batch() as tx:
            try:
                node_id = self._record(tx, link, uplink, reports.decode(uplink))
            except Refused as refusal:
                self.reject(refusal, uplink.frame, link)
                return []
            command = commands.send_now(tx, node_id) if node_id else b""
            return [Downlink(link, uplink.node, command)] if command else []

    def reject(self, refusal: Refused, payload: bytes, link: str, topic: str = "") -> None:
        with self.batch() as tx:
            self._count(link, refusal.outcome)
            why = {"time": tx.now, "link": link, "outcome": refusal.outcome, "reason": storable(str(refusal))}
            what = {"topic": storable(topic[:REJECT_BYTES]), "payload": payload[:REJECT_BYTES]}
            tx.append_bounded("rejects", why | what, REJECT_ROWS)

    def tick(self) -> list[Downlink]:
        """What time alone brings about. Returns new commands for the network servers."""
        with self.batch() as tx:
            self._flush(self._current)
            silence.end_pauses(tx, self._date.surely_past())
            alerts.pass_time(tx)
            for name in sorted(self._links):
                links.ensure(tx, name)  # The transaction that first used it may have failed.
                links.review(tx, name, self._link_grace_s)
                silence.review(tx, name)
                unheard.review(tx, name)
            spectra.ask_for_lost_pieces(tx)
            return [downlink for name in sorted(self._links) for downlink in commands.send_new(tx, name)]

    def declare_links(self, names: Collection[str]) -> None:
        """For a daemon: its links are down until `set_link` says otherwise. Undeclared, a link is up once used."""
        with self.batch() as tx:
            self._links = set(links.declare(tx, names))
            since = tx.value("SELECT beat_at FROM gateway")
            if since and tx.now - since > OUTAGE_S:
                detail = f"Nothing was watched for {duration(tx.now - since)}, from {local_time(since)}."
                alerts.open_alert(tx, "outage", detail, tx.now)
                tx.run("UPDATE gateway SET beat_at = ?", tx.now)

    def declare_wishes(self, low_battery_v: float, heard_blocks: Mapping[str, list[str] | None]) -> None:
        """The daemon's settings that an assessment needs, as in `Farm`."""
        with self.batch() as tx:
            if farm_of(tx).heard_blocks not in ({}, heard_blocks):
                alerts.remind_now(tx)
            tx.update("gateway", 1, {"low_battery_v": low_battery_v, "heard_blocks": json.dumps(heard_blocks)})
            alerts.follow_standing(tx)

    def set_link(self, name: str, problem: str | None) -> None:
        """Says that a link is up, or why it is down."""
        with self.batch() as tx:
            self._link(name)
            if problem is None:
                links.went_up(tx, name)
            else:
                links.set_state(tx, name, "down", problem)

    def beat(self, interval_s: float, *, stopping: bool = False) -> None:
        """Tells monitors that the gateway is alive, and when to expect the next sign."""
        self._has_beaten = True
        with self.batch() as tx:
            stopped_at = tx.now if stopping else None
            tx.update("gateway", 1, {"beat_at": tx.now, "beat_interval_s": interval_s, "stopped_at": stopped_at})

    def _refuse_mqtt(self, refusal: Refused, payload: bytes, link: str, topic: str) -> None:
        self.reject(refusal, payload, link, topic)
        if refusal.outcome is not Outcome.SIMULATED:
            links.refused(self._current.tx, self._link(link), str(refusal))

    def _take_other_makers(self, tx: Transaction, link: str, uplink: Uplink) -> None:
        fields, outcome = flattened(uplink.decoded), Outcome.FOREIGN
        if hosting.is_probe(tx, uplink.node):
            outcome = self._probes.take(tx, self._link(link), uplink, fields)
        if outcome is not Outcome.DUPLICATE:
            devices.note_heard(tx, uplink, fields)
        self._count(link, outcome)

    def _record(self, tx: Transaction, link: str, uplink: Uplink, report: reports.Decoded) -> int | None:
        outcome, node_with_commands = reports.record(tx, self._link(link), uplink, report)
        self._count(link, outcome)
        return node_with_commands

    @property
    def _current(self) -> _Batch:
        assert self._batch
        return self._batch

    def _link(self, name: str) -> Link:
        batch = self._current
        if name not in batch.links:
            self._links.add(name)
            batch.links[name] = links.load(batch.tx, name)
        return batch.links[name]

    def _count(self, link: str, outcome: Outcome) -> None:
        self._current.outcomes[link, outcome] += 1

    def _pass_time(self, batch: _Batch) -> None:
        """Whole seconds are fine enough, and spare a busy batch these writes. A simulated clock may leap within one."""
        batch.tx.now = self.clock.time()
        elapsed_s = self.clock.monotonic() - self._counted_until
        if abs(elapsed_s) < 1:
            return
        self._flush(batch)
        self._counted_until += elapsed_s
        for name in self._links:
            links.pass_time(batch.tx, name, max(elapsed_s, 0))

    def _flush(self, batch: _Batch) -> None:
        for link in batch.links.values():
            if link.heard:
                links.heard(batch.tx, link.name)
        add = """INSERT INTO counters VALUES (?, ?, ?)
            ON CONFLICT (link, outcome) DO UPDATE SET messages = messages + excluded.messages"""
        batch.tx.db.executemany(add, [(*key, count) for key, count in batch.outcomes.items()])
        batch.links.clear()
        batch.outcomes.clear()
