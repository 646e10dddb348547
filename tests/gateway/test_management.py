"""Nodes before their first report, and the actions that are questioned or taken back."""

import pytest

from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.errors import DoubtError, GatewayError
from qapla_gateway.wire.command import Action, encode_command
from qapla_gateway.wire.report import Kind
from tests.support.farm import INTERVAL_S, OTHER, PUMP


def plot(farm, unit, moisture, **fields):
    probe = {"probe": {"unit": unit}} if unit else {}
    return farm.report(kind="soil", soil={"moisture": moisture, "water_in_h": 30}, **probe | fields)


def test_settings_and_commands_wait_for_the_first_report(farm):
    farm.restart()
    node_id = farm.actions.expect(PUMP.upper(), "North 4", Kind.SOIL, "vwc")
    farm.actions.set_location(node_id, "North", "by the gate")
    farm.actions.describe_plots(["North 4"], {"crop": "tomato"})
    farm.actions.set_refill_point("North 4", "25%")
    farm.actions.pause(node_id, farm.clock.now + 1)
    assert farm.wait(HOUR_S) == []
    assert farm.column("SELECT last_seen FROM fleet") == [None]
    assert farm.column("SELECT name FROM links") == ["mqtt"]
    (downlink,) = plot(farm, "vwc", 0.3, sequence=40, command_id=3)
    assert downlink.frame == encode_command(4, Action.SET_REFILL_POINT, 0.25)
    row = dict(farm.node())
    assert row.items() >= {"id": node_id, "name": "North 4", "block": "North", "crop": "tomato", "lost": 0}.items()
    assert (row["state"], row["first_seen"], farm.alerts()) == ("normal", farm.clock.now, [])


def test_a_node_that_was_given_no_name_takes_the_servers(farm):
    farm.actions.expect(PUMP, PUMP)
    farm.report()
    assert (farm.node()["name"], farm.node()["kind"]) == ("pump-1", "vibration")


def test_a_node_that_never_reports_raises_one_alert_until_it_does(farm):
    farm.restart()
    farm.actions.expect(OTHER, "Lost", Kind.VIBRATION)
    for hour in range(1, 30):
        farm.report(after_s=HOUR_S)
        farm.wait(0)
        assert farm.told() == ["Lost: never heard"] * (hour * HOUR_S >= DAY_S)
    farm.report(OTHER)
    assert farm.alerts() == [("Lost", "silent", "cleared")]


@pytest.mark.parametrize(
    ("unit", "reading", "typed", "sent"),
    [
        ("vwc", 0.3, "25%", 0.25),
        ("vwc", 0.3, "0,22", 0.22),
        ("percent", 19.5, "25 %", 25),
        (None, 19.5, "25%", 25),
        ("raw", 0.3, "25%", 0.25),
        ("raw", 1800, "1500", 1500),
        ("kpa", -5, "30kPa", -30),
        ("kpa", -5, "30", -30),
        ("kpa", -5, "-30", -30),
    ],
)
def test_a_refill_point_is_sent_in_the_probes_unit(farm, unit, reading, typed, sent):
    plot(farm, unit, reading)
    farm.actions.set_refill_point(PUMP, typed)
    assert farm.column("SELECT value FROM commands") == [sent]


@pytest.mark.parametrize(
    ("unit", "reading", "typed"),
    [(None, 19.5, "0.25"), ("percent", 19.5, "0.25"), ("vwc", 0.3, "25"), ("kpa", -9, "0.25")],
)
def test_a_refill_point_that_does_not_fit_is_questioned(farm, unit, reading, typed):
    plot(farm, unit, reading)
    with pytest.raises(DoubtError, match="a refill point of"):
        farm.actions.set_refill_point(PUMP, typed)
    assert (farm.column("SELECT id FROM commands"), farm.node()["wanted_refill_point"]) == ([], None)
    farm.actions.set_refill_point(PUMP, typed, confirmed=True)
    assert farm.node()["pending_commands"] == 1


@pytest.mark.parametrize(
    ("unit", "reading", "typed", "said"),
    [
        *(("vwc", 0.3, typed, "neither a number") for typed in ("", "nan", "inf", "%", "1,500", "2\n2")),
        ("vwc", 0.3, "30kPa", "measures water content"),
        ("kpa", -9, "25%", "measures tension"),
        ("raw", 1800, "25%", "no known unit"),
    ],
)
def test_a_refill_point_that_cannot_be_meant_is_refused(farm, unit, reading, typed, said):
    plot(farm, unit, reading)
    with pytest.raises(GatewayError, match=said):
        farm.actions.set_refill_point(PUMP, typed, confirmed=True)


def test_a_cancelled_setting_is_not_sent_and_the_confirmed_one_stands(farm):
    plot(farm, "vwc", 0.3)
    farm.actions.set_refill_point(PUMP, "20%")
    farm.wait(1)
    plot(farm, "vwc", 0.3, after_s=INTERVAL_S, command_id=1)
    farm.actions.set_refill_point(PUMP, "25%")
    farm.actions.queue_command(PUMP, Action.ACCEPT_NORMAL)
    assert len(farm.actions.cancel_commands(PUMP)) == 2
    assert (farm.wait(1), farm.node()["wanted_refill_point"], farm.node()["pending_commands"]) == ([], 0.2, 0)


def test_a_new_device_takes_over_the_block_and_the_crop(farm):
    plot(farm, "vwc", 0.3)
    farm.actions.set_location(PUMP, "North", "row 3")
    farm.actions.describe_plots([PUMP], {"crop": "tomato"})
    farm.report(OTHER, after_s=60, kind="soil", state="learning")
    plot(farm, "vwc", 0.3, after_s=600)
    farm.actions.replace(PUMP, OTHER)
    assert [farm.node(OTHER)[column] for column in ("block", "place", "crop")] == ["North", "row 3", "tomato"]


def test_a_water_alert_gives_the_amount(farm):
    plot(farm, "vwc", 0.3)
    farm.actions.describe_plots([PUMP], {"soil": "loam", "root_depth": "40cm", "rate": "6mm/h"})
    plot(
        farm, "vwc", 0.25, after_s=60, state="water_now", episode=1, plot={"field_capacity": 0.3, "refill_point": 0.25}
    )
    assert "20 mm in 3 h 20 min." in farm.column("SELECT body FROM outbox")[0]
