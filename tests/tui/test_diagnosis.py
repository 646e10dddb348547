"""What the monitor says of a machine's condition and a plot's water."""

import pytest

from qapla_device.core import ffi, lib
from qapla_gateway.wire.report import Kind
from qapla_gateway.wire.spectra import BLOCK_BYTES, PIECE_MARK
from tests.support.farm import PUMP, chirpstack
from tests.support.monitor import monitor

BLOCKS = 14


def machine(state, zone, velocity_mm_s, finding=None):
    return {
        "state": state,
        "vibration": {"running": True, "score": 3 if state == "alarm" else 0.3},
        "condition": {"zone": zone, "finding": finding, "level_trend": "rising"},
        "velocity": {"velocity_mm_s": velocity_mm_s},
        "zones": {"limits_mm_s": [1.4, 2.8, 4.5]},
    }


def pieces():
    """Two halves of a spectrum with one line that the healthy machine lacks."""
    hz, healthy_g = [4.0 * n for n in range(1, 257)], [0.02 / n**0.5 for n in range(1, 257)]
    present_g = [0.2 if at == 88 else level for at, level in zip(hz, healthy_g, strict=True)]
    curves = {"count": len(hz), "hz": hz, "present_g": present_g, "healthy_g": healthy_g}
    spectra = ffi.new("qapla_spectra *", {"shaft_hz": 24.5, "spectrum": curves, "envelope": curves})
    packed = ffi.new("uint8_t[]", BLOCKS * BLOCK_BYTES)
    lib.qapla_spectra_pack(spectra, BLOCKS, packed)
    for first in (0, BLOCKS // 2):
        body = ffi.buffer(packed)[first * BLOCK_BYTES : (first + BLOCKS // 2) * BLOCK_BYTES]
        yield (PIECE_MARK << 13 | BLOCKS << 5 | first).to_bytes(2) + body


@pytest.mark.parametrize(
    ("report", "said"),
    [
        (machine("normal", "D", 6), ("▲ zone D", "Act now: stop it as soon as you can")),
        (machine("learning", "B", 2, "bearing"), ("▲ damaged", "Bearing damage possible.", "inspect the bearing.")),
        (machine("normal", "A", 1, "unnamed_change"), ("◆ changed", "A change worth a look.")),
        ({"state": "learning", "cause": "too_quiet", "age_s": 4 * 86400}, ("✕ mounting", "mounting.")),
        ({"state": "sensor_fault", "cause": "pulled_out"}, ("check the sensor's mounting.", "off the machine.")),
    ],
)
async def test_a_machine_in_trouble_with_no_alarm_needs_somebody(farm, report, said):
    farm.report(**report)
    async with monitor(farm.path, farm.clock.time) as user:
        await user.sees("1 of 1 needs you", *said)


async def test_the_zone_stands_after_this_is_normal_now(farm):
    farm.report(episode=1, **machine("alarm", "C", 3.1, "imbalance"))
    async with monitor(farm.path, farm.clock.time) as user:
        await user.press("enter")
        await user.sees("Velocity of pump-1, mm/s", "zone B", "zone D")
        await user.press("c")
        await user.sees("Score of pump-1")
        await user.press("n")
        await user.sees("This is normal now · pump-1", "The shaking", "still be in zone C")
        await user.press("y")
        await user.sees("“normal now” pending")
        farm.wait(1)
        farm.report(after_s=900, episode=1, command_id=1, **machine("normal", "C", 3.1))
        await user.sees("Too rough for long running.")
        assert "as it usually does" not in user.screen


async def test_a_key_asks_for_the_spectrum_and_it_is_drawn_as_it_arrives(farm):
    farm.report(**machine("alarm", "C", 3.1, "bearing"))
    async with monitor(farm.path, farm.clock.time) as user:
        await user.press("h")
        await user.sees("Asked.")
        assert len(farm.wait(1)) == 1
        farm.report(after_s=60, command_id=1, **machine("alarm", "C", 3.1, "bearing"))
        first, second = pieces()
        farm.gateway.take_mqtt(*chirpstack(first, time=farm.clock.now))
        await user.sees("50% has arrived", "Shaft at 24.5 Hz")
        farm.gateway.take_mqtt(*chirpstack(second, time=farm.clock.now))
        await user.sees_snapshot("spectra-80x24")
        await user.press("escape", "h")
        await user.sees("Shaft at 24.5 Hz")
        assert farm.column("SELECT action FROM commands") == ["send_spectrum"]


async def test_a_tension_plot_is_described_and_then_planned(farm):
    depths = {"depths_cm": [15, 30, None], "deeper": [-35, None], "deeper_field_capacity": [None, None]}
    levels = {"field_capacity": -10, "refill_point": -50}
    farm.report(
        kind="soil", state="water_now", soil={"moisture": -62}, probe={"unit": "kpa"}, depths=depths, plot=levels
    )
    async with monitor(farm.path, farm.clock.time) as user:
        await user.press("enter")
        await user.sees("Tension 62 kPa", "Tension of pump-1, kPa", "62/35 kPa at 15/30 cm")
        assert "-62" not in user.screen
        await user.press("5")
        await user.sees("For an amount, set its crop or root depth")
        await user.press("o")
        await user.sees("Such as tomato")
        await user.press(*"tomato", "down", *"lom", "enter")
        await user.sees("did you mean loam")
        await user.press("backspace", *"am", "enter")
        await user.until(lambda: " mm " in user.selected_row)
    assert (farm.node()["crop"], farm.node()["soil"]) == ("tomato", "loam")


async def test_an_unheard_node_is_configured_and_a_doubtful_level_is_asked_twice(farm):
    farm.actions.expect(PUMP, "North 4", Kind.SOIL, "percent")
    async with monitor(farm.path, farm.clock.time) as user:
        await user.sees("not yet heard", "never")
        await user.press("enter", "3", "1", "e", "g")
        await user.sees("A group of nodes")
        await user.type("[red]N")
        await user.until(lambda: user.app.feed.fleet.nodes[0].block == "[red]N")
        await user.press("e", "f")
        await user.type("0.25")
        await user.sees("again if you mean it")
        assert farm.node()["pending_commands"] == 0
        await user.press("enter")
        await user.sees("“refill point” pending", "[red]N")
        await user.press("e", "z", "y")
        await user.no_longer_sees("pending")
    assert farm.column("SELECT status FROM commands") == ["cancelled"]


async def test_a_recipient_that_fails_is_named(farm):
    farm.report()
    farm.gateway.beat(10)
    farm.gateway.db.execute("INSERT INTO cursors VALUES ('notify.phone', 0)")
    farm.gateway.db.execute("INSERT INTO recipients VALUES ('notify.phone', '[]', 0, 'it answers 403', NULL)")
    async with monitor(farm.path, farm.clock.time) as user:
        await user.sees("✕ cannot notify", "Cannot notify phone: it answers 403")
