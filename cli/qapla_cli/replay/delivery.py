"""Carries a replayed node's frames through the gateway's logic into a database."""

import hashlib
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from qapla_device.radio import Uplink
from qapla_gateway import messages
from qapla_gateway.clock import SimulatedClock

LINK = "replay"
FRAMES_PER_COMMIT = 500  # A gateway that shares the database must not wait long for it.
INSTANT_S = 0.001


def device_id(*identity: object) -> str:
    """A DevEUI of the locally administered kind, which no manufacturer assigns."""
    return "02" + hashlib.sha256(repr(identity).encode()).hexdigest()[:14]


class Delivery:
    def __init__(self, database: Path) -> None:
        from qapla_gateway.fleet.lookup import NodeLookup
        from qapla_gateway.gateway import Gateway  # Only now, since most replays store nothing.

        # Only the date moves. If time passed as well, the nodes of earlier replays would fall silent.
        self._clock = SimulatedClock()
        self._gateway = Gateway(database, self._clock)
        self._nodes = NodeLookup(self._gateway.db, database)
        self.database = database

    def close(self) -> None:
        self._gateway.close()

    def unused_identity(self, name: str, origin: object) -> tuple[str, str]:
        """A name and DevEUI for a node that starts from nothing, so that a second replay does not join the first."""
        candidates = ((name if n == 1 else f"{name} ({n})", device_id(origin, n)) for n in count(1))
        return next(pair for pair in candidates if not self._nodes.is_taken(*pair))

    def has_commands_for(self, node: str) -> bool:
        return self._nodes.has_pending_commands(node)

    def deliver(self, node: str, name: str, uplinks: Sequence[Uplink], shift_s: float) -> None:
        for start in range(0, len(uplinks), FRAMES_PER_COMMIT):
            with self._gateway.batch():
                for uplink in uplinks[start : start + FRAMES_PER_COMMIT]:
                    self.exchange(node, name, uplink, uplink.time + shift_s)

    def exchange(self, node: str, name: str, uplink: Uplink, time_s: float) -> bytes:
        """Returns a command, if one waits. A node that is played again carries on after its last report."""
        last_s = self._nodes.last_report_time(node)
        time_s = self._clock.wall_error_s = max(time_s, last_s + INSTANT_S) if last_s else time_s
        self._gateway.tick()
        heard = messages.Uplink(node, uplink.payload, time_s, name, uplink.frame_counter)
        return b"".join(downlink.frame for downlink in self._gateway.take_uplink(heard, LINK))
