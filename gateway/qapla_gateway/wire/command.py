"""Encodes the downlink that device/core/wire/command.c decodes."""

import struct
from enum import StrEnum

from qapla_gateway.wire import VERSION, FrameError
from qapla_gateway.wire.report import EPISODE_MODULUS
from qapla_gateway.wire.spectra import MAX_BLOCKS, SERIALS

MIN_INTERVAL_S, MAX_INTERVAL_S = 60, 86_400
MAX_COMMAND_ID = 15
MAX_REFILL_POINT = 65_504  # The largest level that a report can carry back.


class Action(StrEnum):
    ACCEPT_NORMAL = "accept_normal"
    LEARN_AGAIN = "learn_again"
    SET_REFILL_POINT = "set_refill_point"
    SET_INTERVAL = "set_interval"
    SEND_SPECTRUM = "send_spectrum"
    CHANGE_SETTINGS = "change_settings"


def next_command_id(reported_id: int, skipped: int = 0) -> int:
    """Follows the id that the node reported last, so the gateway keeps no counter that a restore could set back."""
    return (reported_id + skipped % (MAX_COMMAND_ID - 1)) % MAX_COMMAND_ID + 1


def _value_bytes(action: Action, value: float | None) -> bytes:
    if action is Action.SET_INTERVAL:
        if value is None or not MIN_INTERVAL_S <= value <= MAX_INTERVAL_S:
            raise FrameError(f"the interval must be from {MIN_INTERVAL_S} to {MAX_INTERVAL_S} seconds")
        return round(value).to_bytes(4)
    if action is Action.CHANGE_SETTINGS:
        if value is None or not (0 <= value < 2**32 and value == int(value)):
            raise FrameError("a piece of settings is a whole number of 32 bits")
        return int(value).to_bytes(4)
    if value is None:
        return b""
    if action is Action.ACCEPT_NORMAL:
        if value not in range(EPISODE_MODULUS):
            raise FrameError(f"an episode is a whole number below {EPISODE_MODULUS}")
        return round(value).to_bytes(4)
    if action is Action.SEND_SPECTRUM:
        if not (0 < value < SERIALS << MAX_BLOCKS and value == int(value) and value % (1 << MAX_BLOCKS)):
            raise FrameError("a request for lost pieces names a serial and at least one block")
        return int(value).to_bytes(4)
    if action is not Action.SET_REFILL_POINT:
        raise FrameError(f"{action} takes no value")
    if not abs(value) <= MAX_REFILL_POINT:
        raise FrameError(f"the refill point must be a number from -{MAX_REFILL_POINT} to {MAX_REFILL_POINT}")
    return struct.pack(">f", value)


def encode_command(command_id: int, action: Action, value: float | None = None) -> bytes:
    """The value is an episode, an interval in seconds, a refill point, lost pieces or a piece of settings."""
    if not 1 <= command_id <= MAX_COMMAND_ID:
        raise FrameError(f"a command's id must be from 1 to {MAX_COMMAND_ID}")
    return bytes([VERSION << 5 | command_id, 1 + list(Action).index(action)]) + _value_bytes(action, value)
