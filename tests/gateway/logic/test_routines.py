import random
import time
from datetime import datetime, timedelta

import pytest

from benchmarks import routines as benchmark
from qapla_gateway.clock import DAY_S, HOUR_S
from tests.support.farm import OTHER, PUMP

MONDAY = datetime(2026, 6, 1, tzinfo=benchmark.ZONE)


@pytest.fixture(autouse=True)
def central_european_time():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", benchmark.ZONE.key)
        time.tzset()
        yield
    time.tzset()


def at(day, hour=0):
    return (MONDAY + timedelta(days=day, hours=hour)).timestamp()


def runs_on(days, hours=(6,), length_h=2):
    return [(at(day, hour), at(day, hour + length_h)) for day in days for hour in hours]


def play(farm, days, fields, unheard=(0, 0), node=PUMP):
    """Hourly reports. Returns the times of those that came after a deadline."""
    late = []
    with farm.gateway.batch():
        for now in range(int(at(days.start, 0.5)), int(at(days.stop)), 3600):
            farm.clock.now = now
            if unheard[0] <= now < unheard[1]:
                farm.frame(node)
                continue
            farm.report(node, next_within_s=3600, **fields(now))
            row = farm.node(node)
            late += [now] * (now > (row["routine_late_at"] or row["routine_stop_by"] or now))
    return late


def pump(runs):
    def fields(now):
        edges = [edge for run in runs for edge in run if edge <= now]
        return {"vibration": {"running": len(edges) % 2, "stretch_s": now - max(edges, default=at(0))}}

    return fields


def plot(runs, dated=True):
    def fields(now):
        ago_s = now - max((start for start, _ in runs if start + HOUR_S <= now), default=at(-9))
        soil = {"moisture": 0.3 - 0.01 * ago_s / DAY_S, "watered": ago_s < 2 * HOUR_S}
        return {"kind": "soil", "soil": soil} | ({"plot": {"watered_ago_s": ago_s}} if dated else {})

    return fields


@pytest.mark.parametrize("subject", [pump, plot])
@pytest.mark.parametrize(
    ("days", "hours", "words", "missed_day"),
    [
        (range(8), [6], "every day at about 06:00", 8),
        (range(8), [6, 18], "every day at about 06:00 and 18:00", 8),
        ([day for day in range(19) if day % 7 < 5], [6], "on weekdays at about 06:00", 21),
        (
            [day for day in range(17) if day % 7 in (0, 2, 4)],
            [6],
            "every Monday, Wednesday and Friday at about 06:00",
            18,
        ),
        (range(0, 13, 3), [21], "every 3 days at about 21:00", 15),
    ],
)
def test_a_missed_run_is_late_within_a_day_and_stays_so(farm, subject, days, hours, words, missed_day):
    late = play(farm, range(missed_day + 20), subject(runs_on(days, hours)))
    assert farm.node()["routine"] == words
    assert farm.alerts() == [("pump-1", "stopped_too_long" if subject is pump else "not_watered", "raised")]
    assert farm.node()["routine_due_at"] == pytest.approx(at(missed_day, hours[0]), abs=600)
    assert 0 < late[0] - at(missed_day, hours[0]) < DAY_S
    assert late == list(range(late[0], int(farm.clock.now) + 1, 3600))


def test_a_start_ends_the_lateness_and_a_second_stop_is_still_noticed(farm):
    late = play(farm, range(30), pump(runs_on([*range(10), 13, 14])))
    assert not [now for now in late if at(13, 6) < now < at(16)]
    assert late[-1] == farm.clock.now


def test_one_breakdown_leaves_the_routine_as_it_was(farm):
    late = play(farm, range(18), pump(runs_on([*range(10), 12, 13, 14])))
    assert farm.node()["routine"] == "every day at about 06:00"
    assert 0 < next(now for now in late if now > at(13)) - at(15, 6) < DAY_S


def test_a_pump_that_ran_for_four_days_on_end_is_missed(farm):
    assert 0 < play(farm, range(6), pump([(at(0), at(4, 2))]))[0] - at(4, 2) < 6 * HOUR_S


def test_a_pump_that_runs_on_for_weeks_does_not_become_an_all_day_pump(farm):
    late = play(farm, range(30), pump([*runs_on(range(9), length_h=8), (at(9, 6), at(99))]))
    assert 0 < late[0] - at(9, 14) < DAY_S
    assert late == list(range(late[0], int(farm.clock.now) + 1, 3600))


def test_an_all_day_pump_may_pause_but_not_stop(farm):
    late = play(farm, range(30), pump([(at(0), at(8, 9)), (at(8, 11), at(10))]))
    assert farm.node()["routine"] == "all day"
    assert 0 < late[0] - at(10) < 6 * HOUR_S
    assert late[-1] == farm.clock.now


@pytest.mark.parametrize(("seed", "day"), [(0, 8), (1, 8), (2, 8), (3, 8), (4, 33)])
def test_a_day_of_short_stops_gives_an_all_day_pump_no_hours_to_keep(farm, seed, day):
    stops = sorted(at(day, random.Random(seed + 9 * turn).uniform(0, 2) + 5 * turn) for turn in range(6))
    runs = list(zip([at(0), *(stop + HOUR_S / 2 for stop in stops)], [*stops, at(99)], strict=True))
    assert not play(farm, range(day + 16), pump(runs))
    assert farm.node()["routine"] == "all day"


def test_an_outage_does_not_count_as_an_all_day_pumps_pause(farm):
    late = play(farm, range(13), pump([(at(0), at(10, 9)), (at(10, 10), at(12))]), unheard=(at(9), at(10, 12)))
    assert 0 < late[0] - at(12) < 6 * HOUR_S


def test_runs_shorter_than_the_time_between_reports_are_seen(farm):
    late = play(farm, range(11), pump(runs_on(range(9), length_h=0.25)))
    assert 0 < late[0] - at(9, 6) < DAY_S


@pytest.mark.parametrize("subject", [pump, plot, lambda runs: plot(runs, dated=False)])
def test_what_was_not_heard_is_not_held_against_a_node(farm, subject):
    assert not play(farm, range(20), subject(runs_on(range(20))), unheard=(at(10, 3), at(13, 3)))
    assert farm.node()["routine"].startswith("every day")


@pytest.mark.parametrize("subject", [pump, plot])
def test_a_routine_that_broke_in_an_outage_is_late_at_the_first_report(farm, subject):
    late = play(farm, range(15), subject(runs_on(range(10))), unheard=(at(9, 20), at(13)))
    assert late[0] == at(13, 0.5)


def test_soil_that_stays_moist_for_days_after_its_turn_was_watered_unseen(farm):
    runs = runs_on(range(0, 41, 5))
    truth, noticed = plot([*runs[:6], (at(29, 2), at(29, 4)), *runs[7:]]), plot([*runs[:6], *runs[7:]])
    gap = (at(28, 12), at(29, 12))
    assert not play(farm, range(42), lambda now: noticed(now) | {"soil": truth(now)["soil"]}, unheard=gap)


@pytest.mark.parametrize("every", [1, 2, 3])
def test_a_plot_is_never_late_while_its_soil_stays_moist(farm, every):
    watered = plot(runs_on(range(0, 19, every)))

    def in_a_wet_spell(now):
        return watered(now) | ({"soil": {"moisture": 0.298}} if now > at(18, 12) else {})

    assert not play(farm, range(30), in_a_wet_spell)


@pytest.mark.parametrize(("last_gap_days", "late_days"), [(5, []), (9, [46, 47, 48, 49, 50])])
def test_a_controller_that_has_slipped_a_day_before_may_do_so_again(farm, last_gap_days, late_days):
    days = [0, 6, 11, 16, 21, 25, 29, 33, 37, 41]
    late = play(farm, range(42 + last_gap_days), plot(runs_on([*days, 41 + last_gap_days])))
    assert sorted({(time - HOUR_S - at(0)) // DAY_S for time in late}) == late_days


def test_rain_excuses_the_next_watering(farm):
    waterings = sorted(runs_on({*range(16)} - {11}) + runs_on([10], [17]))
    assert not play(farm, range(16), plot(waterings))
    assert farm.node()["routine"] == "every day at about 06:00"


def test_a_daily_watering_that_the_node_does_not_notice_is_seen_in_the_readings(farm):
    noticed = plot(runs_on(range(10)), dated=False)

    def fields(now):
        return {"kind": "soil", "soil": {"moisture": 2 * noticed(now)["soil"]["moisture"] - 0.3}}

    assert 0 < play(farm, range(12), fields)[0] - at(10, 6) < DAY_S


def test_a_new_hour_is_learned_without_an_alert(farm):
    assert not play(farm, range(20), pump(runs_on(range(10)) + runs_on(range(10, 20), [20])))
    assert farm.node()["routine"] == "every day at about 20:00"


def test_the_hour_is_kept_when_the_clocks_go_back(farm):
    assert not play(farm, range(136, 146), pump(runs_on(range(136, 146))))
    assert farm.node()["routine_due_at"] == pytest.approx(at(146, 6), abs=600)
    assert at(146, 6) - at(145, 6) == 25 * HOUR_S


def test_irregular_runs_have_no_routine(farm):
    assert not play(farm, range(60), pump(runs_on([0, 1, 4, 6, 7, 12, 15, 16, 17, 23, 25, 30, 31, 34])))
    assert farm.node()["routine"] is None


def test_a_resting_pump_learns_afresh_from_its_next_start(farm):
    runs = runs_on(range(9)) + runs_on(range(20, 29), [15])
    play(farm, range(11), pump(runs))
    farm.actions.end_season(["pump-1"])
    assert not play(farm, range(11, 20), pump(runs))
    assert farm.node()["resting_since"]
    assert not play(farm, range(20, 22), pump(runs))
    assert (farm.node()["resting_since"], farm.node()["routine"]) == (None, None)
    play(farm, range(22, 29), pump(runs))
    assert farm.node()["routine"] == "every day at about 15:00"


def test_an_upgraded_database_learns_from_the_reports_that_it_holds(farm):
    fields = pump(runs_on(range(9)))
    play(farm, range(20), fields)
    farm.gateway.db.executescript(
        "DELETE FROM routines; UPDATE nodes SET routine = NULL, routine_due_at = NULL, routine_late_at = NULL"
    )
    assert play(farm, range(20, 21), fields)


def test_a_new_device_keeps_the_routine_of_its_place(farm):
    runs = runs_on(range(11))
    play(farm, range(9), pump(runs))
    farm.report(OTHER, after_s=600, vibration={"stretch_s": 0})
    farm.actions.replace("pump-1", "other", confirmed=True)
    assert farm.node(OTHER)["routine"] == "every day at about 06:00"
    assert 0 < play(farm, range(9, 13), pump(runs), node=OTHER)[0] - at(11, 6) < DAY_S


def test_the_benchmark_finds_a_stopped_pump():
    false_alerts, delay_h, known_days = benchmark.trial(random.Random(0), "pump stops", "daily")
    assert not false_alerts
    assert delay_h < 24
    assert known_days < 10
