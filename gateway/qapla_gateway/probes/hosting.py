"""Turns a probe's uplink into a reading for its node, whose reports then go the way of any other node's.

The node is woken from the database and put back within the uplink's transaction, so a kill loses nothing.
"""

import json
from dataclasses import replace
from functools import cached_property
from statistics import median_low
from typing import TYPE_CHECKING, Any

from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.logic import commands, reports
from qapla_gateway.logic.links import Link
from qapla_gateway.logic.ordering import CLOCK_WOBBLE_S, NEARBY_STEPS, START_OF_2001
from qapla_gateway.messages import Outcome, Uplink
from qapla_gateway.probes import devices, models
from qapla_gateway.probes.fields import Fields
from qapla_gateway.probes.models import Reading
from qapla_gateway.store.transaction import Row, Transaction
from qapla_gateway.wire.command import MAX_COMMAND_ID
from qapla_gateway.wire.report import SEQUENCE_MODULUS, Report

if TYPE_CHECKING:
    from qapla_device.hosted import HostedNodes

GAPS_KEPT = 5
MISSED_BEFORE_ABSENT = 2  # Uplinks with no moisture are news of something else, until the readings stay away.


def is_probe(tx: Transaction, device: str) -> bool:
    if "probes" not in tx.memo:
        tx.memo["probes"] = {device for (device,) in tx.rows("SELECT device FROM probes")}
    return device in tx.memo["probes"]


class ProbeHost:
    @cached_property
    def _nodes(self) -> "HostedNodes":
        from qapla_device.hosted import HostedNodes  # Only now, since it brings the core and numpy along.

        return HostedNodes()

    def take(self, tx: Transaction, link: Link, uplink: Uplink, fields: Fields) -> Outcome:
        probe = tx.rows("SELECT * FROM probes WHERE device = ?", uplink.node)[0]
        sent_at = tx.now if uplink.time is None else uplink.time
        if (elapsed_s := _elapsed_s(probe, uplink, sent_at, tx.now)) is None:
            return Outcome.DUPLICATE
        skipped = uplink.frame_counter - (probe["frame_counter"] or uplink.frame_counter) - 1
        now: dict[str, Any] = {
            "sent_at": sent_at,
            "arrived_at": tx.now,
            "frame_counter": uplink.frame_counter,
            "lost": probe["lost"] + (skipped if 0 < skipped < NEARBY_STEPS else 0),
            "unread_s": probe["unread_s"] + elapsed_s,
            "unmeasured_s": probe["unmeasured_s"] + elapsed_s,
        }
        gaps_s = json.loads(probe["gaps_s"]) or _first_gap(tx, uplink.node, sent_at)
        unit, reading = _read(tx, probe, fields, uplink.port)
        if reading is None and now["unmeasured_s"] > MISSED_BEFORE_ABSENT * _interval_s(gaps_s):
            reading = Reading(None)
        if reading:
            gaps_s = [*gaps_s, now["unread_s"]][-GAPS_KEPT:] if now["unread_s"] else gaps_s
            self._feed(tx, link, uplink, probe["id"], unit, reading, now["unread_s"], now["lost"], _interval_s(gaps_s))
            now["unread_s"] = 0
            if reading.moisture is not None:
                now["unmeasured_s"] = 0
        tx.update("probes", probe["id"], now | {"gaps_s": json.dumps(gaps_s)})
        return Outcome.STORED if reading else Outcome.NO_REPORT

    def _feed(
        self,
        tx: Transaction,
        link: Link,
        uplink: Uplink,
        probe_id: int,
        unit: str,
        reading: Reading,
        elapsed_s: float,
        lost: int,
        interval_s: float,
    ) -> None:
        answers_left = MAX_COMMAND_ID

        def exchange(frame: bytes) -> bytes:
            nonlocal answers_left
            # With no topic, a command for the node can never be sent to the probe itself.
            heard = replace(uplink, frame=frame, downlink_topic=None, known_newest=True)
            if isinstance(report := reports.decode(heard), Report):
                # The radio is the probe's: its pace and its losses count, and the node's airtime and firmware do not.
                report.next_within_s = interval_s
                report.sequence = (report.sequence + lost) % SEQUENCE_MODULUS
                report.health = None
            _, waiting = reports.record(tx, link, heard, report)
            answers_left -= 1
            return commands.send_now(tx, waiting) if waiting and answers_left >= 0 else b""

        stored = tx.rows("SELECT part, content FROM probe_nodes WHERE probe_id = ?", probe_id)
        parts = {row["part"]: row["content"] for row in stored}
        changed = self._nodes.take_reading(parts, models.NODE_UNITS[unit], elapsed_s, *reading, exchange)
        save = "INSERT INTO probe_nodes VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET content = excluded.content"
        tx.db.executemany(save, [(probe_id, *part) for part in changed.items()])


def _read(tx: Transaction, probe: Row, fields: Fields, port: int) -> tuple[str, Reading | None]:
    """With its unit. A probe keeps to one channel, since the next may lie at another depth."""
    if not probe["model"]:
        channel = models.named_channel(probe["moisture"], probe["unit"], probe["temperature"])
        return channel.unit, channel.read(fields, port)
    channels = tuple(each for each in models.MODELS[probe["model"]] if probe["moisture"] in (None, each.moisture))
    channel, reading = models.first_reading(channels, fields, port)
    if probe["moisture"] or not reading or reading.moisture is None:
        return probe["unit"], reading
    devices.set_unit(tx, probe["id"], channel.unit)
    tx.update("probes", probe["id"], {"moisture": channel.moisture})
    return channel.unit, reading


def _elapsed_s(probe: Row, uplink: Uplink, sent_at: float, now: float) -> float | None:
    """Since the probe's last uplink, by the server's clock unless that has jumped. None for a repeat or a latecomer."""
    if probe["sent_at"] is None:
        return 0
    gap_s, waited_s = float(sent_at - probe["sent_at"]), float(max(now - probe["arrived_at"], 0))
    counted = uplink.frame_counter - probe["frame_counter"]
    if uplink.time is None and uplink.frame_counter and not counted:
        return None
    if gap_s > 0:
        has_jumped = probe["sent_at"] < START_OF_2001 <= sent_at or (gap_s > DAY_S and sent_at > now + DAY_S)
        return waited_s if has_jumped else gap_s
    just_sent = gap_s < -CLOCK_WOBBLE_S and abs(now - sent_at) < CLOCK_WOBBLE_S
    was_misdated = probe["sent_at"] > now + DAY_S >= sent_at
    return waited_s if 0 < counted < NEARBY_STEPS or just_sent or was_misdated else None


def _first_gap(tx: Transaction, device: str, sent_at: float) -> list[float]:
    """From the uplink before the probe was added, so that a slow one is not missed after its first reading."""
    heard_at = tx.value("SELECT heard_at FROM other_devices WHERE device = ?", device)
    return [sent_at - heard_at] if heard_at and sent_at > heard_at else []


def _interval_s(gaps_s: list[float]) -> float:
    return min(max(median_low(gaps_s or [0]), HOUR_S), DAY_S)
