"""The JSON of ChirpStack v4 and The Things Stack v3, in and out.

Both leave out fields that are zero. Only the device and its bytes are essential: a damaged detail never costs a report.
"""

import binascii
import json
import re
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json

from qapla_gateway.messages import Outcome, Refused, Uplink
from qapla_gateway.text import MAX_NAME_CHARACTERS, storable
from qapla_gateway.wire import LORAWAN_PORT

UPLINK_TOPICS = ("application/+/device/+/event/up", "v3/+/devices/+/up")
MAX_MESSAGE_BYTES = 64 * 1024
CHIRPSTACK_DOWN, TTS_DOWN = "/command/down", "/down/push"
EUI = re.compile(r"[0-9a-fA-F]{16}")
IDENTIFIER = re.compile(r"[0-9a-zA-Z_-]{1,64}")


def parse_uplink(topic: str, payload: bytes) -> Uplink | Outcome:
    """An uplink, whose frame is empty unless it came on our port, or the reason why the message holds none."""
    if len(payload) > MAX_MESSAGE_BYTES:
        raise Refused(Outcome.OVERSIZED, f"a message has at most {MAX_MESSAGE_BYTES} bytes")
    try:
        event = _parsed(payload)
    except (ValueError, RecursionError):
        raise _malformed("not JSON; with ChirpStack, set json = true under [integration.mqtt]") from None
    if isinstance(device := _at(event, "deviceInfo"), dict):
        return _chirpstack(topic, event, device)
    if isinstance(device := _at(event, "end_device_ids"), dict):
        return _things_stack(topic, event, device)
    raise _malformed("neither deviceInfo (ChirpStack v4) nor end_device_ids (The Things Stack v3) is present")


def _parsed(payload: bytes) -> Any:
    try:
        return from_json(payload, cache_strings="keys")
    except ValueError:  # The slower parser also takes half a surrogate pair.
        return json.loads(payload.decode())


def downlink_payload(topic: str, node: str, frame: bytes) -> bytes:
    data = binascii.b2a_base64(frame, newline=False).decode()
    if topic.endswith(CHIRPSTACK_DOWN):
        return json.dumps({"devEui": node, "confirmed": False, "fPort": LORAWAN_PORT, "data": data}).encode()
    return json.dumps({"downlinks": [{"f_port": LORAWAN_PORT, "frm_payload": data, "priority": "NORMAL"}]}).encode()


def _chirpstack(topic: str, event: dict[str, Any], device: dict[str, Any]) -> Uplink | Outcome:
    if "data" not in event and "rxInfo" not in event:
        return Outcome.NO_REPORT
    port = _port(event.get("fPort"))
    node = _matching(EUI, device.get("devEui"), "deviceInfo.devEui").lower()
    return Uplink(
        node,
        _frame(port, event.get("data")),
        _time(event.get("time")),
        _name(device.get("deviceName")),
        _whole(event.get("fCnt")),
        *_best_signal(event.get("rxInfo")),
        _whole(_at(event, "txInfo", "modulation", "lora", "spreadingFactor")) or None,
        _chirpstack_downlink_topic(topic, device.get("applicationId"), node),
        port=port,
        decoded=event.get("object"),
    )


def _chirpstack_downlink_topic(topic: str, application: object, node: str) -> str | None:
    if topic.endswith("/event/up"):
        return topic.removesuffix("/event/up") + CHIRPSTACK_DOWN
    if isinstance(application, str) and IDENTIFIER.fullmatch(application):
        return f"application/{application}/device/{node}{CHIRPSTACK_DOWN}"
    return None


def _things_stack(topic: str, event: dict[str, Any], device: dict[str, Any]) -> Uplink | Outcome:
    if event.get("simulated"):
        raise Refused(Outcome.SIMULATED, "simulated in The Things Stack, not sent by a node")
    message = event.get("uplink_message")
    if not isinstance(message, dict):
        return Outcome.NO_REPORT
    port = _port(message.get("f_port"))
    return Uplink(
        _things_stack_node(device),
        _frame(port, message.get("frm_payload")),
        _time(event.get("received_at")),
        _name(device.get("device_id")),
        _whole(message.get("f_cnt")),
        *_best_signal(message.get("rx_metadata")),
        _whole(_at(message, "settings", "data_rate", "lora", "spreading_factor")) or None,
        topic.removesuffix("/up") + TTS_DOWN if topic.endswith("/up") else None,
        port=port,
        decoded=message.get("decoded_payload"),
    )


def _things_stack_node(device: dict[str, Any]) -> str:
    if "dev_eui" in device:
        return _matching(EUI, device["dev_eui"], "end_device_ids.dev_eui").lower()
    application = _matching(IDENTIFIER, _at(device, "application_ids", "application_id"), "application_id")
    return f"{application}.{_matching(IDENTIFIER, device.get('device_id'), 'end_device_ids.device_id')}"


def _port(value: object) -> int:
    """0 is for MAC commands."""
    return LORAWAN_PORT if value == LORAWAN_PORT else _whole(value) or -bool(value)


def _frame(port: int, data: Any) -> bytes:
    if port != LORAWAN_PORT:
        return b""
    try:
        return binascii.a2b_base64(data or "", strict_mode=True)
    except (ValueError, TypeError):
        raise _malformed("the frame is not base64") from None


def _best_signal(receptions: object) -> tuple[float | None, float | None]:
    """RSSI and SNR at the radio gateway that heard the frame best."""
    if not isinstance(receptions, list):
        return None, None
    signals = [(_decibels(each.get("snr")), _decibels(each.get("rssi"))) for each in receptions if type(each) is dict]
    if not signals:
        return None, None
    snr_db, rssi_dbm = max(signals)
    return rssi_dbm or None, snr_db


def _time(stamp: Any) -> float | None:
    try:
        moment = datetime.fromisoformat(stamp)
    except (ValueError, TypeError):
        return None
    unix_s = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return unix_s if unix_s > 0 else None


def _at(tree: Any, *keys: str) -> Any:
    for key in keys:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree


def _matching(pattern: re.Pattern[str], value: object, field: str) -> str:
    if isinstance(value, str) and pattern.fullmatch(value):
        return value
    raise _malformed(f"{field} is missing or malformed")


def _name(value: object) -> str | None:
    return storable(value[:MAX_NAME_CHARACTERS]) if isinstance(value, str) else None


def _whole(value: object) -> int:
    return value if isinstance(value, int) and 0 <= value < 2**32 else 0


def _decibels(value: object) -> float:
    return value if isinstance(value, int | float) and -300 < value < 300 else 0.0


def _malformed(reason: str) -> Refused:
    return Refused(Outcome.MALFORMED, reason)
