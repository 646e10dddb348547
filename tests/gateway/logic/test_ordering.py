"""Repeats, late reports, restarts and wrong clocks."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.store.columns import unpack_trend
from tests.support.farm import INTERVAL_S, OTHER, PUMP, START, Farm, chirpstack, things_stack
from tests.support.frames import encode

HISTORY = "SELECT sequence FROM readings ORDER BY ts"


@settings(max_examples=40)
@given(
    first=st.sampled_from([0, 8185]),
    arrivals=st.lists(st.integers(0, 20) | st.integers(0, 300), min_size=1, max_size=25),
    dated_from=st.sampled_from([START - 30 * DAY_S, START + 30 * DAY_S]),
)
def test_any_order_with_repeats_and_losses_leaves_the_same_state(tmp_path_factory, first, arrivals, dated_from):
    farm = Farm(tmp_path_factory.mktemp("order") / "farm.db")
    states = ("normal", "warning", "off")
    with farm.gateway:
        for step in arrivals:
            frame = encode(sequence=first + step, state=states[step % 3])
            farm.gateway.take_mqtt(*chirpstack(frame, time=dated_from + step * INTERVAL_S))
        node, distinct = farm.node(), sorted(set(arrivals))
        assert (node["state"], node["received"]) == (states[distinct[-1] % 3], len(distinct))
        assert node["last_seen"] < START + 1
        if dated_from < START:  # Reports from the future can only be dated by their arrival.
            assert farm.column(HISTORY) == [(first + step) % 8192 for step in distinct]
            assert node["lost"] == distinct[-1] - distinct[0] + 1 - len(distinct)
            assert farm.column("SELECT sum(lost_before) FROM reports") == [node["lost"]]


def test_one_report_through_two_servers_is_stored_once(farm):
    frame = farm.frame()
    farm.gateway.take_mqtt(*chirpstack(frame))
    farm.gateway.take_mqtt(*things_stack(frame, time=START + 0.3), link="ttn")
    assert farm.counters() == {"stored": 1, "duplicate": 1}


@pytest.mark.parametrize("last_sequence", [0, 3, 500, 5000, 8100])
def test_an_erased_node_starts_again_with_nothing_counted_lost(farm, last_sequence):
    farm.report(sequence=last_sequence, state="alarm", episode=1)
    farm.report(after_s=HOUR_S, sequence=0, state="learning")
    farm.report(after_s=INTERVAL_S, state="learning")
    assert (farm.node()["state"], farm.node()["lost"]) == ("learning", 0)
    assert farm.column("SELECT sequence_restarted FROM reports ORDER BY id") == [0, 1, 0]
    assert farm.alerts() == [("pump-1", "alarm", "cleared")]


def test_a_report_from_before_a_restart_does_not_come_back_to_life(farm):
    farm.report(sequence=20)
    farm.clock.now += INTERVAL_S
    delayed = farm.message(state="warning")
    farm.report(after_s=HOUR_S, sequence=0, state="learning")
    farm.gateway.take_mqtt(*delayed)
    assert farm.node()["state"] == "learning"
    assert farm.column(HISTORY) == [20, 21, 0]


def test_a_late_alarm_is_told_once_and_does_not_stand(farm):
    farm.report()
    farm.clock.now += INTERVAL_S
    delayed = farm.message(state="alarm", episode=1)
    farm.report(after_s=INTERVAL_S, episode=1)
    farm.gateway.take_mqtt(*delayed)
    assert (farm.node()["state"], farm.node()["lost"]) == ("normal", 0)
    assert farm.told() == ["pump-1: had an alarm"]


@pytest.mark.parametrize("lag_s", [HOUR_S, START - 100])
def test_a_clock_that_boots_early_and_then_leaps_keeps_order_and_silences_nobody(farm, lag_s):
    farm.report(OTHER)
    farm.report(state="normal")
    farm.clock.wall_error_s = -lag_s
    farm.restart(off_s=60)
    second = farm.message(state="warning")
    farm.gateway.take_mqtt(*second)
    farm.gateway.take_mqtt(*second)
    assert farm.column("SELECT state FROM readings WHERE name = 'pump-1' ORDER BY ts") == ["normal", "warning"]
    assert farm.node()["state"] == "warning"

    farm.clock.wall_error_s = 3 * DAY_S
    farm.wait(5)
    assert farm.alerts() == []
    farm.report(after_s=INTERVAL_S, state="off")
    assert (farm.node()["state"], farm.node()["last_seen"]) == ("off", farm.clock.time())


def test_old_reports_with_equal_or_wobbling_dates_stay_at_those_dates(farm):
    for offset_s in (0, 0, 0, -20, 900):
        farm.gateway.take_mqtt(*chirpstack(farm.frame(), time=START - DAY_S + offset_s))
    assert farm.column(HISTORY) == [0, 1, 2, 3, 4]
    assert farm.node()["last_seen"] == START - DAY_S + 900


def test_no_age_is_negative(farm):
    farm.clock.now = 4_000_000_000
    farm.report()
    assert farm.column("SELECT age_s FROM fleet") == [0]


@pytest.mark.parametrize("sequence", [1, 4000])
def test_a_spell_in_the_far_future_does_not_freeze_a_node(farm, sequence):
    farm.report()
    farm.clock.wall_error_s = 3650 * DAY_S
    farm.report(after_s=60, sequence=sequence)
    farm.clock.wall_error_s = 0
    farm.report(after_s=60, sequence=2, state="alarm")
    assert (farm.node()["state"], farm.node()["last_seen"]) == ("alarm", farm.clock.time())


def test_the_node_keeps_the_latest_of_each_section_and_a_short_trend(farm):
    plot = {"field_capacity": 31, "refill_point": 20, "temperature_c": -15, "watered_ago_s": 0}
    farm.report(kind="soil", plot=plot, learning={"phase": "adapting", "steps": 70})
    for moisture in range(30):
        farm.report(after_s=60, kind="soil", soil={"moisture": moisture})
    node = farm.node(PUMP)
    assert (node["temperature_c"], node["watered_at"], node["phase"], node["steps"]) == (-15, START, "adapting", 70)
    assert unpack_trend(node["trend"]) == list(range(6, 30))
    assert node["state_since"] == START


def test_changed_bands_are_shown_until_the_machine_is_calm(farm):
    farm.report(state="warning", bands=[{"low_hz": 100, "high_hz": 200, "change_db": 6}])
    farm.report(after_s=60, state="alarm")
    assert farm.node()["bands_since"] == START
    farm.report(after_s=60)
    assert farm.node()["bands"] is None


def test_a_node_erased_on_its_second_day_is_current_at_once(farm):
    for _ in range(30):
        farm.report(after_s=HOUR_S)
    farm.report(after_s=600, sequence=0, state="learning")
    assert (farm.node()["state"], farm.node()["sequence"], farm.node()["lost"]) == ("learning", 0, 0)


def test_an_overtaken_report_with_a_later_date_fills_its_gap(farm):
    for sequence, after_s in ((0, 0), (2, INTERVAL_S), (1, 5)):
        farm.report(after_s=after_s, sequence=sequence)
    assert (farm.column(HISTORY), farm.node()["sequence"], farm.node()["lost"]) == ([0, 1, 2], 2, 0)


def test_under_one_date_the_numbers_say_which_report_is_newest_and_which_a_repeat(farm):
    for sequence in (5, 100, 60, 100):
        farm.report(sequence=sequence)
        assert farm.node()["sequence"] == (5 if sequence == 5 else 100)
    assert farm.counters() == {"stored": 3, "duplicate": 1}


def test_a_board_that_moves_from_a_pump_to_a_plot_keeps_no_measurement_of_the_pump(farm):
    farm.report(state="alarm", vibration={"score": 3}, usage={"run_hours": 12})
    farm.report(after_s=HOUR_S, kind="soil", soil={"moisture": 25})
    node = farm.node()
    assert (node["score"], node["run_hours"], node["open_alerts"]) == (None, None, "")
    assert (node["moisture"], unpack_trend(node["trend"])) == (25, [25])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"sequence": 5000}, {"sequence": 0, "state": "learning"}),
        ({"sequence": 8150}, {"sequence": 0, "state": "learning"}),
        ({"sequence": 20}, {"sequence": 25, "state": "learning"}),
        ({"sequence": 5000}, {"sequence": 90}),
        ({"sequence": 8150, "command_id": 3}, {"sequence": 90}),
    ],
)
def test_a_node_erased_days_ago_has_a_new_life_even_if_its_numbers_could_follow(farm, old, new):
    farm.report(episode=1, **old)
    farm.report(after_s=3 * DAY_S, **new)
    assert (farm.alerts(), farm.node()["lost"], farm.node()["sequence"]) == ([], 0, new["sequence"])


@pytest.mark.parametrize(("counter", "lost", "alerts"), [(8150 + 132, 131, 1), (90, 0, 0)])
def test_the_frame_counter_tells_a_wrap_from_a_new_life(farm, counter, lost, alerts):
    farm.gateway.take_mqtt(*chirpstack(farm.frame(sequence=8150, episode=1), fCnt=8150))
    farm.clock.now += 2 * DAY_S
    farm.gateway.take_mqtt(*chirpstack(farm.frame(sequence=90), time=farm.clock.now, fCnt=counter))
    assert (farm.node()["lost"], len(farm.alerts())) == (lost, alerts)
