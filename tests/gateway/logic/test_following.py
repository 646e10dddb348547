"""What is said of a fault as it grows, flickers and lingers."""

import random

import pytest

from qapla_gateway.assessment.kinds import DAMAGE, UNNAMED
from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.text import alert_text
from qapla_gateway.wire.command import Action
from tests.support.farm import PUMP, START


def live(farm, hours, **fields):
    for _ in range(hours):
        farm.report(after_s=HOUR_S, next_within_s=HOUR_S, **fields)
        farm.wait(0)


def alarm(score=1.3, episode=1, **fields):
    return {"state": "alarm", "episode": episode, "vibration": {"running": True, "score": score}} | fields


def diagnosed(finding="bearing", mm_s=3.1, zone="C", trend="steady", running=True):
    return {
        "vibration": {"running": running, "score": 1.3 if running else None},
        "condition": {"finding": finding, "zone": zone, "level_trend": trend},
        "velocity": {"velocity_mm_s": mm_s},
    }


def said(farm):
    return farm.column("SELECT title || '. ' || body FROM outbox ORDER BY id")


def test_an_alarm_says_what_how_bad_how_fast_and_what_to_do(farm):
    farm.report(**alarm(**diagnosed(trend="doubled_in_4_days")))
    assert said(farm) == [
        "pump-1: bearing damage likely. Act today: plan a repair. The knocking is at 1.3 times the alarm level, and "
        "has doubled in 4 days. Its vibration (3.1 mm/s, zone C) is too rough for long running."
    ]


@pytest.mark.parametrize("zone", ["C", "D"])
def test_an_alarm_that_had_no_room_for_its_velocity_does_not_quote_the_healthy_one(farm, zone):
    live(farm, 1, **diagnosed(None, mm_s=0.5, zone="A"))
    short = diagnosed("imbalance", zone=zone)
    velocity = short.pop("velocity")
    live(farm, 1, **alarm(**short))
    assert f"Its vibration (zone {zone})" in said(farm)[0]
    live(farm, 1, **alarm(velocity=velocity))
    live(farm, 1, **alarm(**short))
    assert "(3.1 mm/s" in farm.column("SELECT detail FROM alerts")[0]


@pytest.mark.parametrize(
    ("fields", "urgency"),
    [
        (diagnosed(), "high"),
        (diagnosed(trend="doubled_in_2_days"), "urgent"),
        (diagnosed("cavitation", zone="A"), "urgent"),
        (diagnosed(zone="D"), "urgent"),
        (diagnosed("unnamed_change"), "high"),
        ({"score": 1.3}, "high"),
        ({"score": 3}, "urgent"),
    ],
)
def test_an_alarm_is_urgent_if_it_cannot_wait_for_the_morning(farm, fields, urgency):
    farm.report(**alarm(**fields))
    assert farm.column("SELECT urgency FROM alert_log WHERE kind = 'alarm'") == [urgency]


@pytest.mark.parametrize("seed", range(3))
def test_a_slow_doubling_is_told_again_though_each_message_is_acknowledged(farm, seed):
    scatter = random.Random(seed)
    for hour in range(16 * 24):
        mm_s = 2.0 * 2 ** (hour / (16 * 24)) * scatter.uniform(0.95, 1.05)
        live(farm, 1, **alarm(**diagnosed(mm_s=mm_s, zone="B")))
        farm.actions.acknowledge(1)
    assert farm.told()[0] == "pump-1: bearing damage likely"
    assert farm.told()[1:] in [["pump-1: bearing damage likely, getting worse"] * times for times in (1, 2)]


def test_worse_needs_a_new_acknowledgement_and_the_worst_is_remembered(farm):
    live(farm, 1, **alarm(score=2))
    farm.actions.acknowledge(1, "parts ordered")
    live(farm, 1, **alarm(score=8.1))
    assert farm.alerts() == [("pump-1", "alarm", "raised")]
    assert farm.column("SELECT note FROM alerts") == ["parts ordered"]
    live(farm, 1, **alarm(score=4))
    live(farm, 24, state="alarm", episode=1, vibration={"running": False, "score": None})
    assert said(farm)[2:] == [
        "pump-1: unusual vibration (reminder). Act now: go and look at it. The change is at 4 times the alarm level. "
        "At its worst: 8 times the alarm level."
    ]


def test_an_alarm_that_gets_a_name_is_told_under_it(farm):
    live(farm, 1, **alarm(**diagnosed("unnamed_change")))
    live(farm, 2, **alarm(**diagnosed("imbalance")))
    assert farm.told() == ["pump-1: unusual vibration", "pump-1: imbalance likely"]


@pytest.mark.parametrize(
    "see_to_it",
    [
        lambda actions: actions.acknowledge(1),
        lambda actions: actions.pause(PUMP, until=START + 30 * DAY_S),
        lambda actions: actions.queue_command(PUMP, Action.LEARN_AGAIN),
    ],
)
def test_reminders_come_daily_until_somebody_sees_to_it(farm, see_to_it):
    live(farm, 60, **alarm())
    see_to_it(farm.actions)
    live(farm, 72, **alarm())
    assert farm.told() == ["pump-1: unusual vibration", *["pump-1: unusual vibration (reminder)"] * 2]


def test_a_clock_that_was_ahead_does_not_put_off_the_reminder(farm):
    farm.clock.wall_error_s = 10 * DAY_S
    live(farm, 1, **alarm())
    farm.clock.wall_error_s = 0
    live(farm, 26, **alarm())
    assert farm.told()[1:] == ["pump-1: unusual vibration (reminder)"]


def test_a_fault_that_flickers_is_one_event_until_it_comes_back_to_stay(farm):
    for _ in range(20):
        live(farm, 2, state="sensor_fault")
        farm.actions.acknowledge(1)
        live(farm, 3)
    assert farm.told() == ["pump-1: sensor fault"]
    live(farm, 8, state="sensor_fault")
    assert farm.told()[1:] == ["pump-1: sensor fault, back again"]
    assert farm.alerts() == [("pump-1", "sensor_fault", "raised")]


def test_a_new_episode_is_told_at_once_though_the_last_was_acknowledged(farm):
    live(farm, 3, **alarm(**diagnosed("cavitation", zone="A")))
    farm.actions.acknowledge(1)
    live(farm, 8, episode=1, **diagnosed(None, zone="A"))
    live(farm, 1, **alarm(episode=2, **diagnosed("unnamed_change", zone="A")))
    assert farm.told() == ["pump-1: cavitation likely", "pump-1: unusual vibration"]
    farm.actions.acknowledge(2)
    live(farm, 48, **alarm(episode=2, **diagnosed("unnamed_change", zone="A")))
    assert len(farm.told()) == 2  # And no all-clear of the first.


def test_a_finding_that_turns_is_told_at_once_and_one_that_wavers_only_when_it_stays(farm):
    for finding in ["bearing", "imbalance"] * 3 + ["bearing"] * 7:
        live(farm, 1, **alarm(**diagnosed(finding)))
        farm.actions.acknowledge(1)
    assert farm.told() == [f"pump-1: {each} likely" for each in ("bearing damage", "imbalance", "bearing damage")]


@pytest.mark.parametrize("seed", range(20))
def test_no_episode_or_finding_is_swallowed_by_an_earlier_one(farm, seed):
    rng, episode, found = random.Random(seed), 0, set()
    for _ in range(40):
        told, finding = len(farm.told()), rng.choice(["bearing", "imbalance", "cavitation", "unnamed_change", None])
        if finding and (not found or rng.random() < 0.3):
            episode, found = episode + 1, set()
        fields = diagnosed(finding, zone="B") | {"state": "alarm" if finding else "normal", "episode": episode}
        live(farm, 1, **fields)
        if finding and finding not in found:
            headline = DAMAGE.get(finding, UNNAMED)[0]
            assert f"pump-1: {headline}" in farm.told()[told:]
        found = found | {finding} if finding else set()
        live(farm, rng.choice([0, 0, 7, 30]), **fields)
        farm.actions.acknowledge_node(PUMP)


def test_each_alarm_that_was_over_before_it_was_heard_is_told(farm):
    for episode in range(6):
        live(farm, 2, episode=episode)
    assert farm.told() == ["pump-1: had an alarm"] * 5


def test_a_node_that_keeps_falling_silent_is_not_told_of_each_time(farm):
    for _ in range(4):
        farm.report()
        farm.wait(2 * HOUR_S)
    assert farm.told() == ["pump-1: silent", "pump-1: heard again", "pump-1: silent"]


def test_zone_d_stands_whatever_the_node_has_learned(farm):
    rough = diagnosed(None, 8.0, "D")
    live(farm, 1, state="learning", **rough)
    assert said(farm) == [
        "pump-1: damaging vibration. Act now: stop it as soon as you can, and have it inspected. 8.0 mm/s, zone D."
    ]
    live(farm, 1, **alarm(**rough))
    live(farm, 1, episode=1, **rough)
    live(farm, 1, episode=1, vibration={"running": True})
    live(farm, 1, state="off", episode=1, **diagnosed(None, None, "A", running=False))
    assert farm.node()["open_alerts"] == "zone_d"
    live(farm, 1, episode=1, **diagnosed(None))
    assert farm.node()["open_alerts"] == ""


def test_a_bearing_that_was_worn_when_fitted_is_told(farm):
    live(farm, 3, state="learning", **diagnosed())
    live(farm, 3, **diagnosed())
    assert farm.told() == ["pump-1: bearing damage possible"]
    assert farm.alerts() == [("pump-1", "damage", "raised")]
    assert ("inspect the bearing." in said(farm)[0], "repair" in said(farm)[0]) == (True, False)


def test_a_lasting_change_is_told_once_through_stops_and_flickers_and_can_be_answered(farm):
    changed = diagnosed("unnamed_change", zone="A")
    for _ in range(4):
        live(farm, 8, **changed)
        live(farm, 1, state="warning", **changed)
        live(farm, 1, **diagnosed(None, zone="A"))
        live(farm, 1, **changed)
        live(farm, 13, state="off", **diagnosed(None, zone="A", running=False))
    assert farm.told() == ["pump-1: a change worth a look"]
    assert farm.alerts() == [("pump-1", "change", "raised")]
    farm.actions.queue_command(PUMP, Action.ACCEPT_NORMAL)
    assert [alert.answer for alert in FleetDatabase(farm.path).all_alerts()] == ["accept_normal"]
    live(farm, 1, state="learning", **diagnosed(None, zone="A", running=False))
    assert farm.alerts() == [("pump-1", "change", "cleared")]


@pytest.mark.parametrize("before", [{"state": "warning"}, {"state": "alarm", "episode": 1}])
def test_the_finding_of_a_warning_or_an_alarm_is_not_taken_for_a_lasting_change(farm, before):
    live(farm, 1, **before, **diagnosed("unnamed_change", zone="A"))
    live(farm, 1, episode=before.get("episode", 0))
    assert "change" not in farm.column("SELECT kind FROM alerts")


def test_a_new_operating_point_is_noted_and_asks_nothing(farm):
    live(farm, 30, **diagnosed("new_operating_point", zone="B"))
    live(farm, 30, **diagnosed(None, zone="B"))
    assert farm.alerts() == [("pump-1", "new_operating_point", "cleared")]
    assert farm.column("SELECT urgency FROM outbox") == ["low"]


def test_a_sensor_that_never_feels_its_pump(farm):
    farm.report(state="learning", cause="too_quiet", age_s=DAY_S)
    assert farm.alerts() == []
    farm.report(after_s=3 * DAY_S, state="learning", cause="too_quiet", age_s=4 * DAY_S)
    assert "check the sensor's mounting" in said(farm)[0]
    farm.report(after_s=60, state="learning", vibration={"running": True})
    assert farm.alerts() == [("pump-1", "mounting", "cleared")]


@pytest.mark.parametrize(
    ("unit", "moisture", "refill_point", "words"),
    [
        ("vwc", 0.182, 0.2, "20.0%. Moisture 18.2%."),
        ("percent", 18.2, 20, "20.0%. Moisture 18.2%."),
        ("kpa", -62, -50, "50 kPa. Tension 62 kPa."),
        (None, 1820, 2000, "2000. Moisture 1820."),
    ],
)
def test_a_dry_plot_is_told_in_its_unit(farm, unit, moisture, refill_point, words):
    probe = {"probe": {"unit": unit}} if unit else {}
    farm.report(
        kind="soil", state="water_now", soil={"moisture": moisture}, plot={"refill_point": refill_point}, **probe
    )
    assert said(farm) == [
        f"pump-1: water now. Act today: give it water. The soil has reached its refill point of {words}"
    ]


def test_a_plot_that_goes_on_drying_is_told_again(farm):
    levels = {"field_capacity": 0.3, "refill_point": 0.2}
    for moisture in (0.199, 0.17, 0.14):
        live(farm, 1, kind="soil", state="water_now", soil={"moisture": moisture}, plot=levels)
    assert farm.told() == ["pump-1: water now", "pump-1: water now, getting worse"]


@pytest.mark.parametrize(
    ("flag", "kind"), [("reached_deepest", "watered_too_deep"), ("thermometer_doubted", "thermometer")]
)
def test_a_probes_flag_stands_until_a_report_says_otherwise(farm, flag, kind):
    live(farm, 1, kind="soil", probe={flag: True})
    live(farm, 1, kind="soil")
    assert farm.node()["open_alerts"] == kind
    live(farm, 1, kind="soil", probe={flag: False})
    assert farm.alerts() == [("pump-1", kind, "cleared")]


def test_each_figure_is_shown_as_it_stands_and_has_its_own_worst(farm):
    live(farm, 1, **alarm(score=1.1))
    for score, mm_s in ((3.8, 0.8), (2, 0.9)):
        live(farm, 1, **alarm(**diagnosed(mm_s=mm_s, zone="A") | {"vibration": {"running": True, "score": score}}))
    assert said(farm)[1].endswith("Act today: plan a repair. The knocking is at 4 times the alarm level.")
    (alert,) = FleetDatabase(farm.path).all_alerts()
    assert alert_text(alert.detail, alert.worst) == (
        "The knocking is at 2 times the alarm level. At its worst: 4 times the alarm level."
    )


def test_a_paused_nodes_alarm_keeps_up_in_silence_and_is_told_afterwards(farm):
    live(farm, 1, **alarm(score=1.1))
    farm.actions.pause(PUMP, until=START + 30 * DAY_S)
    live(farm, 1, **alarm(score=3.8))
    assert "4 times" in farm.column("SELECT detail FROM alerts")[0]
    assert farm.told() == ["pump-1: unusual vibration"]
    farm.actions.resume(PUMP)
    live(farm, 1, **alarm(score=3.8))
    assert farm.told()[1:] == ["pump-1: unusual vibration, getting worse"]


@pytest.mark.parametrize(("fast_for_h", "still_paused"), [(3, True), (26, False)])
def test_a_leap_of_the_clock_ends_a_pause_only_if_it_lasts(farm, fast_for_h, still_paused):
    farm.report()
    farm.actions.pause(PUMP, until=START + 5 * DAY_S)
    farm.clock.wall_error_s = 10 * DAY_S
    for _ in range(fast_for_h):
        farm.wait(HOUR_S)
    farm.clock.wall_error_s = 0
    farm.wait(HOUR_S)
    assert (farm.node()["paused_until"] is not None) == still_paused


def test_a_finding_that_wavers_in_urgency_too_is_told_once_under_each_name(farm):
    for finding in ["bearing", "cavitation"] * 30:
        live(farm, 1, **alarm(**diagnosed(finding)))
        farm.actions.acknowledge(1)
    assert len(farm.told()) == 2


def test_a_pump_that_goes_quiet_behind_an_acknowledged_alarm_is_told(farm):
    for change_db in (9, -20):
        live(farm, 1, **alarm(3, bands=[{"low_hz": 100, "high_hz": 400, "change_db": change_db}]))
        farm.actions.acknowledge(1)
    assert farm.told() == ["pump-1: unusual vibration", "pump-1: may be running dry"]


@pytest.mark.parametrize("fault", [{"state": "alarm"}, {"state": "sensor_fault"}])
def test_a_fault_that_returns_in_a_pause_gets_no_all_clear(farm, fault):
    live(farm, 1, **fault, episode=1)
    farm.actions.pause(PUMP, until=START + 7 * DAY_S)
    live(farm, 2, episode=1)
    live(farm, 48, **fault, episode=2)
    assert len(farm.told()) == 1


@pytest.mark.parametrize("then", [{"state": "waiting"}, {"kind": "soil", "state": "learning"}])
def test_a_node_that_no_longer_watches_its_pump_gives_no_all_clear(farm, then):
    live(farm, 1, **alarm(**diagnosed(zone="D")))
    live(farm, 48, episode=1, **then)
    assert farm.column("SELECT title FROM outbox WHERE severity = 'success'") == []


def test_a_new_episode_is_told_though_the_sequence_has_jumped(farm):
    live(farm, 1, **alarm())
    farm.actions.acknowledge(1)
    live(farm, 1, **alarm(episode=2), sequence=5000)
    assert len(farm.told()) == 2
