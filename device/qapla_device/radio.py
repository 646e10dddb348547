"""What a node on the PC puts on the air, and how its caller answers."""

from collections.abc import Callable
from dataclasses import dataclass

__all__ = ["Uplink"]


@dataclass(frozen=True, slots=True)
class Uplink:
    time: float
    payload: bytes  # On LoRaWAN a report, or nothing when MAC answers go alone. On the plain link a sealed packet.
    frame_counter: int  # LoRaWAN only, like `confirmed`.
    confirmed: bool
    spreading_factor: int
    bandwidth_khz: int
    frequency_hz: int
    airtime_s: float


@dataclass(frozen=True, slots=True)
class JoinRequest:
    time: float
    dev_nonce: int
    spreading_factor: int
    airtime_s: float


Radio = Callable[[Uplink], bytes | None]
"""Returns None if nothing comes back. On LoRaWAN, b"" acknowledges and other bytes are a command too; on the plain link
the bytes are the packet that the node hears."""

JoinServer = Callable[[JoinRequest], bool]
"""Returns whether the node hears a join accept."""
