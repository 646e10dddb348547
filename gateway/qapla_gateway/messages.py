"""What passes between a link and the gateway's logic."""

from dataclasses import dataclass
from enum import StrEnum

from qapla_gateway.wire import LORAWAN_PORT

__all__ = ["Uplink"]


@dataclass(slots=True)
class Uplink:
    """One report's bytes and what the link knows about them."""

    node: str  # The DevEUI or the plain LoRa id, in lower-case hex.
    frame: bytes
    time: float | None = None  # By the network server. Without it, the time of arrival.
    name: str | None = None
    frame_counter: int = 0
    rssi_dbm: float | None = None
    snr_db: float | None = None
    spreading_factor: int | None = None
    downlink_topic: str | None = None
    known_newest: bool = False  # An authenticated counter proves that the node has sent nothing later to us.
    port: int = LORAWAN_PORT  # On any other it is another maker's, and the frame is left empty.
    decoded: object = None  # What the network server's decoder made of it.


@dataclass(frozen=True, slots=True)
class Downlink:
    """Something to send on the link that carried the node's last report."""

    link: str
    node: str
    frame: bytes  # What the node is to receive.
    topic: str = ""  # MQTT only: publish `payload` here.
    payload: bytes = b""


class Outcome(StrEnum):
    """What became of a message. Each has a counter."""

    STORED = "stored"
    DUPLICATE = "duplicate"
    NO_REPORT = "no_report"
    FOREIGN = "foreign"
    MALFORMED = "malformed"
    OVERSIZED = "oversized"
    UNKNOWN_NODE = "unknown_node"
    FORGED = "forged"
    REPLAYED = "replayed"
    SIMULATED = "simulated"


class Refused(Exception):
    """A message that is counted, and kept among the rejects with this reason."""

    def __init__(self, outcome: Outcome, reason: str) -> None:
        super().__init__(reason)
        self.outcome = outcome
