from tests.support.farm import Farm
from tests.support.monitor import monitor
from tests.support.probes import PROBE, dragino_fields, probe_uplink


async def test_a_probe_is_listed_and_added(tmp_path):
    farm = Farm(tmp_path / "farm.db")
    with farm.gateway:
        async with monitor(farm.path, farm.clock.time) as user:
            await user.press("p")
            await user.sees("No other maker's device")
            farm.gateway.take_mqtt(*probe_uplink(dragino_fields(24.31) | {"[bold]": "\x1b[2J"}))
            await user.press("escape", "p")
            await user.sees(PROBE, "north-4", "water_SOIL=24.31", "[bold]=")
            await user.press("enter")
            await user.sees("Add · north-4", "tektelic")
            await user.type("lse0")
            await user.sees("is not one of the models")
            await user.type("1")
            await user.sees("is a plot from its next uplink")
            await user.press("escape")
            await user.sees("not yet heard")
        assert farm.column("SELECT model FROM probes") == ["dragino-lse01"]
