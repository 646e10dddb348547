import pytest

from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.wire.command import Action
from tests.support.farm import PUMP, START


def test_an_alarm_is_raised_once_acknowledged_and_cleared(farm):
    bands = [{"low_hz": 1200, "high_hz": 1600, "change_db": 9}]
    farm.report(state="alarm", episode=1, vibration={"score": 3}, bands=bands)
    farm.actions.acknowledge(1, "bearing ordered")
    farm.restart()
    farm.report(after_s=60, state="alarm", episode=1)
    assert farm.alerts() == [("pump-1", "alarm", "acknowledged")]
    farm.report(after_s=60, episode=1)
    assert farm.alerts() == [("pump-1", "alarm", "cleared")]
    assert farm.column("SELECT note FROM alert_log") == ["bearing ordered"]
    farm.actions.pause(PUMP, until=START + 2 * DAY_S)  # Or it would fall silent.
    farm.wait(DAY_S)
    assert farm.told() == ["pump-1: unusual vibration", "pump-1: the alarm is over"]
    assert farm.column("SELECT body FROM outbox")[0].startswith("Act now: go and look at it.")


def test_an_alarm_after_an_answer_is_a_new_alert_though_the_calm_between_them_was_lost(farm):
    farm.report(state="alarm", episode=3)
    farm.actions.queue_command(PUMP, Action.LEARN_AGAIN)
    farm.wait(1)
    farm.report(after_s=60, state="alarm", episode=3, command_id=1)
    farm.report(after_s=60, state="alarm", episode=0)
    assert farm.alerts() == [("pump-1", "alarm", "cleared"), ("pump-1", "alarm", "raised")]
    assert farm.told() == ["pump-1: unusual vibration"] * 2


@pytest.mark.parametrize("node_knows", [True, False])
def test_an_alarm_that_came_and_went_unheard_is_told_once(farm, node_knows):
    farm.report()
    for _ in range(3):
        farm.report(after_s=60, episode=1, missed_alarm=node_knows)
    assert farm.alerts() == [("pump-1", "alarm", "cleared")]
    assert farm.told() == ["pump-1: had an alarm"]


def test_an_alarm_that_was_heard_is_not_told_again_because_the_node_missed_the_confirmation(farm):
    farm.report(state="alarm", episode=1)
    farm.report(after_s=60, episode=1, missed_alarm=True)
    assert len(farm.alerts()) == 1


def test_a_dry_spell_is_told_once_at_each_stage(farm):
    for state, episode in [("water_soon", 0), ("normal", 0), ("water_soon", 0), ("water_now", 1), ("frozen", 1)]:
        farm.report(after_s=HOUR_S, kind="soil", state=state, episode=episode, soil={"water_in_h": 20})
    farm.report(after_s=HOUR_S, kind="soil", state="water_now", episode=1)
    assert farm.told() == ["pump-1: water soon", "pump-1: water now"]
    farm.report(after_s=HOUR_S, kind="soil", episode=1)
    farm.report(after_s=HOUR_S, kind="soil", state="water_now", episode=2)
    assert farm.told()[2:] == ["pump-1: water now"]


def test_a_probe_fault_does_not_end_the_need_for_water(farm):
    farm.report(kind="soil", state="water_now")
    farm.report(after_s=60, kind="soil", state="sensor_fault", cause="pulled_out")
    assert farm.node()["open_alerts"] == "sensor_fault water_now"
    assert "out of the soil" in farm.column("SELECT body FROM outbox")[1]


def test_a_sensor_that_flickers_is_one_event(farm):
    for _ in range(5):
        farm.report(after_s=HOUR_S, state="sensor_fault", cause="absent", next_within_s=DAY_S)
        farm.report(after_s=HOUR_S, next_within_s=DAY_S)
        farm.wait(1)
    assert farm.told() == ["pump-1: sensor fault"]
    farm.wait(6 * HOUR_S)
    assert farm.told() == ["pump-1: sensor fault", "pump-1: the sensor works again"]


def test_a_battery_must_really_recover(farm):
    for volts in (3.5, 3.35, 3.45, 3.3, 3.55):
        farm.report(after_s=2 * DAY_S, battery_v=volts)
    assert farm.alerts() == [("pump-1", "low_battery", "raised")]
    farm.report(after_s=60, battery_v=3.9)
    assert farm.alerts() == [("pump-1", "low_battery", "cleared")]


def test_failing_flash_stands_until_a_health_section_says_otherwise(farm):
    farm.report(health={"notices": ["storage_failed"]})
    farm.report(after_s=60)
    assert farm.node()["open_alerts"] == "storage_failed"
    farm.report(after_s=60, health={"notices": []})
    assert farm.node()["open_alerts"] == ""


@pytest.mark.parametrize(("running", "kind"), [(True, "running_too_long"), (False, "stopped_too_long")])
def test_a_machine_past_its_owners_limit(farm, running, kind):
    farm.report(vibration={"running": running, "stretch_s": 2 * HOUR_S})
    farm.actions.set_limits(PUMP, max_running_s=4 * HOUR_S, max_stopped_s=4 * HOUR_S)
    farm.report(after_s=60, vibration={"running": running, "stretch_s": 3 * HOUR_S})
    assert farm.alerts() == []
    for hours in (5, 0, 6):  # A power cut may cost the node its count.
        farm.report(after_s=60, vibration={"running": running, "stretch_s": hours * HOUR_S})
    assert farm.alerts() == [("pump-1", kind, "raised")]
    farm.report(after_s=60, vibration={"running": not running})
    assert farm.alerts() == [("pump-1", kind, "cleared")]


def test_lifting_a_limit_clears_its_alert(farm):
    farm.report()
    farm.actions.set_limits(PUMP, max_running_s=None, max_stopped_s=HOUR_S)
    farm.report(after_s=60, vibration={"stretch_s": DAY_S})
    farm.actions.set_limits(PUMP, max_running_s=None, max_stopped_s=None)
    assert farm.alerts() == [("pump-1", "stopped_too_long", "cleared")]


def test_what_arises_in_a_pause_is_raised_only_if_it_outlasts_it(farm):
    farm.report()
    farm.actions.pause(PUMP, until=START + DAY_S)
    farm.report(after_s=60, state="sensor_fault")
    farm.report(after_s=60, state="alarm", episode=1)
    assert farm.alerts() == []
    farm.report(after_s=DAY_S, state="alarm", episode=1)
    assert farm.alerts() == [("pump-1", "alarm", "raised")]


def test_a_name_cannot_add_a_line_to_a_notification(farm):
    farm.report()
    farm.actions.rename(PUMP, "pump\nBcc: x\x1b[2J")
    farm.report(after_s=60, state="alarm")
    assert farm.told() == ["pump\\nBcc: x\\x1b[2J: unusual vibration"]
