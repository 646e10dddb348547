"""What a LoRaWAN network server does for us: publishes each uplink, and holds downlinks until the next one."""

import base64
import json
import random
import uuid
from collections import deque
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from qapla_device.radio import Uplink
from qapla_gateway.wire import LORAWAN_PORT

APPLICATION = "qapla"
APPLICATION_UUID = str(uuid.uuid5(uuid.NAMESPACE_OID, APPLICATION))
RADIO_GATEWAY_EUI = "0200000000000000"
Decoded = dict[str, Any] | None  # What the server's decoder makes of another maker's payload.


@dataclass(frozen=True)
class Message:
    time: float
    topic: str
    payload: dict[str, Any]

    @property
    def body(self) -> bytes:
        return json.dumps(self.payload).encode()


@dataclass
class Device:
    """One device's session. Its `receive` is the node's radio."""

    server: str  # One of FORMATS.
    name: str
    eui: str
    published: list[Message]
    downlinks: deque[bytes] = field(default_factory=deque)
    shift_s: float = 0  # From the simulation's dates to those that are published.

    def __post_init__(self) -> None:
        self._rng = random.Random(self.eui)
        self._usual_rssi_dbm = self._rng.uniform(-115, -85)

    def receive(self, uplink: Uplink, port: int = LORAWAN_PORT, decoded: Decoded = None) -> bytes | None:
        uplink = replace(uplink, time=uplink.time + self.shift_s)
        rssi_dbm = round(self._rng.gauss(self._usual_rssi_dbm, 2))
        signal = {"rssi": rssi_dbm, "snr": min(10.0, round(2 * (rssi_dbm + 108) + self._rng.gauss(0, 4)) / 4)}
        identity = str(uuid.UUID(int=self._rng.getrandbits(128), version=4))
        topic, payload = FORMATS[self.server](self, uplink, signal, identity, port, decoded)
        self.published.append(Message(uplink.time, topic, _without_zeros(payload, decoded)))
        if self.downlinks:
            return self.downlinks.popleft()
        return b"" if uplink.confirmed else None

    def queue_downlink(self, body: bytes) -> None:
        """Takes what the gateway published, in either server's form."""
        request = json.loads(body)
        self.downlinks.append(base64.b64decode(request.get("data") or request["downlinks"][0]["frm_payload"]))


def _chirpstack(
    device: Device, uplink: Uplink, signal: dict[str, float], identity: str, port: int, decoded: Decoded
) -> tuple[str, dict[str, Any]]:
    lora = {"bandwidth": 1000 * uplink.bandwidth_khz, "spreadingFactor": uplink.spreading_factor, "codeRate": "CR_4_5"}
    return f"application/{APPLICATION_UUID}/device/{device.eui}/event/up", {
        "deduplicationId": identity,
        "time": _stamp(uplink.time),
        "deviceInfo": {
            "applicationId": APPLICATION_UUID,
            "applicationName": APPLICATION,
            "deviceName": device.name,
            "devEui": device.eui,
        },
        "devAddr": device.eui[-8:],
        "fCnt": uplink.frame_counter,
        "fPort": port if uplink.payload else 0,
        "object": decoded,
        "confirmed": uplink.confirmed,
        "data": base64.b64encode(uplink.payload).decode(),
        "rxInfo": [{"gatewayId": RADIO_GATEWAY_EUI, **signal}],
        "txInfo": {"frequency": uplink.frequency_hz, "modulation": {"lora": lora}},
    }


def _tts(
    device: Device, uplink: Uplink, signal: dict[str, float], identity: str, port: int, decoded: Decoded
) -> tuple[str, dict[str, Any]]:
    lora = {"bandwidth": 1000 * uplink.bandwidth_khz, "spreading_factor": uplink.spreading_factor, "coding_rate": "4/5"}
    received_at = _stamp(uplink.time).replace("+00:00", "Z")
    return f"v3/{APPLICATION}@ttn/devices/{device.name}/up", {
        "end_device_ids": {
            "device_id": device.name,
            "application_ids": {"application_id": APPLICATION},
            "dev_eui": device.eui.upper(),
            "dev_addr": device.eui[-8:].upper(),
        },
        "correlation_ids": [f"gs:uplink:{identity}"],
        "received_at": received_at,
        "uplink_message": {
            "f_port": port if uplink.payload else 0,
            "decoded_payload": decoded,
            "f_cnt": uplink.frame_counter,
            "frm_payload": base64.b64encode(uplink.payload).decode(),
            "rx_metadata": [{"gateway_ids": {"gateway_id": "barn", "eui": RADIO_GATEWAY_EUI}, **signal}],
            "settings": {"data_rate": {"lora": lora}, "frequency": str(uplink.frequency_hz)},
            "received_at": received_at,
            "confirmed": uplink.confirmed,
            "consumed_airtime": f"{uplink.airtime_s:.6f}s",
        },
    }


FORMATS = {"chirpstack": _chirpstack, "tts": _tts}


def _stamp(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")


def _without_zeros(tree: Any, decoded: Decoded) -> Any:
    """Both servers leave out a field that is zero, false or empty, unless it is a decoder's."""
    if isinstance(tree, dict) and tree is not decoded:
        return {key: _without_zeros(value, decoded) for key, value in tree.items() if value}
    return [_without_zeros(value, decoded) for value in tree] if isinstance(tree, list) else tree
