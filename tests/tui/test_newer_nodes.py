"""The monitor with a node whose firmware is newer than the gateway."""

from qapla_gateway.actions import Actions
from qapla_gateway.fleet.database import FleetDatabase
from qapla_tui.operations import operations_for
from tests.support.farm import chirpstack
from tests.support.monitor import monitor
from tests.wire.test_growth import LAST_STATE, with_codes


def operations_after(farm, frame):
    farm.clock.now += 60
    farm.gateway.take_mqtt(*chirpstack(frame, time=farm.clock.now))
    (node,) = FleetDatabase(farm.path).fleet(farm.clock.now).nodes
    return operations_for(node, None, Actions(farm.path), farm.clock.now)


async def test_an_unknown_kind_shows_its_alarm_and_is_not_taken_for_a_plot(farm):
    operations = operations_after(farm, with_codes(farm.frame(state="alarm", episode=1), kind=3))
    assert not {"Set the refill point", "Probe moved, learn again"} & {each.label for each in operations}
    async with monitor(farm.path, farm.clock.time, size=(160, 48)) as user:
        await user.until(lambda: "other" in user.selected_row and "alarm" in user.selected_row)
        await user.press("2")
        await user.sees("Its measurements are unknown.", "Signal, dBm", "Also: unknown kind of node")


def test_an_alarm_still_asks_for_its_answer_in_an_unknown_state(farm):
    farm.report(state="alarm", episode=1)
    operations = operations_after(farm, with_codes(farm.frame(episode=1), state=LAST_STATE))
    assert [each.key for each in operations if each.prominent] == ["n", "r"]
