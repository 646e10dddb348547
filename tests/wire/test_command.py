import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qapla_device.core import ffi, lib
from qapla_gateway.wire import FrameError
from qapla_gateway.wire.command import Action, encode_command, next_command_id
from tests.support.wire import VECTORS

pytestmark = pytest.mark.sanitized


def decode_in_c(frame):
    command = ffi.new("qapla_command *")
    if not lib.qapla_command_decode(ffi.new(f"uint8_t[{len(frame)}]", list(frame)), len(frame), command):
        return None
    action = ffi.string(ffi.cast("qapla_action", command.action)).removeprefix("QAPLA_ACTION_").lower()
    lost = command.spectra_serial << lib.QAPLA_SPECTRA_MAX_BLOCKS | command.missing_blocks
    if action == "change_settings":
        return {"id": command.id, "action": action, "value": command.settings_piece}
    value = command.interval_s or lost or (None if math.isnan(command.refill_point) else command.refill_point)
    return {"id": command.id, "action": action, "value": value if command.episode < 0 else command.episode}


@pytest.mark.parametrize("vector", VECTORS["commands"], ids=lambda vector: vector["hex"])
def test_python_encodes_and_c_decodes_each_vector(vector):
    command = vector["command"]
    assert encode_command(command["id"], Action(command["action"]), command["value"]).hex() == vector["hex"]
    assert decode_in_c(bytes.fromhex(vector["hex"])) == command


@pytest.mark.parametrize(
    "frame",
    [
        "",
        "21",
        "4101",
        "2001",
        "3001",
        "21ff",
        "210510000000",
        "210580000001",
        "210200000000",
        "210100000004",
        "2104",
        "2106",
        "21040000003b",
        "21037fc00000",
    ],
)
def test_the_node_refuses_a_bad_command(frame):
    assert decode_in_c(bytes.fromhex(frame)) is None


@pytest.mark.parametrize(
    "arguments",
    [
        (0, Action.LEARN_AGAIN),
        (1, Action.LEARN_AGAIN, 5),
        (1, Action.ACCEPT_NORMAL, 4),
        (1, Action.SET_INTERVAL),
        (1, Action.SET_INTERVAL, 59),
        (1, Action.CHANGE_SETTINGS),
        (1, Action.SET_REFILL_POINT, math.nan),
        (1, Action.SET_REFILL_POINT, 1e300),
    ],
)
def test_the_gateway_refuses_to_send_one(arguments):
    with pytest.raises(FrameError):
        encode_command(*arguments)


@given(st.integers(0x1F, 0x31), st.integers(0, 7), st.binary(max_size=6))
def test_whatever_the_node_accepts_is_what_the_gateway_would_send(first, action, rest):
    frame = bytes([first, action]) + rest
    command = decode_in_c(frame)
    assert command is None or encode_command(command["id"], Action(command["action"]), command["value"]) == frame


def test_ids_wrap_past_zero():
    assert [next_command_id(reported) for reported in (0, 1, 15)] == [1, 2, 1]
