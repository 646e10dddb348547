"""The plot's levels and states, and the user's answers."""

import math

import numpy as np
import pytest

from benchmarks.soil.plots import WatchedPlot, alerts
from qapla_datasets.simulated.calendar import DAY_S
from qapla_datasets.simulated.plot import PlotFault
from qapla_device.soil_learner import Learner
from tests.support.soil import drying, watered_every


def run_until(watched, state, days):
    results = []
    for result in watched.hours(24 * days):
        results.append(result)
        if result.state == state:
            return results
    pytest.fail(f"no {state} in {days} days")


@pytest.mark.parametrize("seed", range(3))
def test_a_watered_plot_is_quiet_and_its_levels_are_learned(seed):
    watched = WatchedPlot(seed)
    results = watched.run(60)
    # A week, or until the first good watering has drained, which for one of these plots is on day 10.
    assert (results[24 * 6].state, results[24 * 11].state) == ("learning", "normal")
    assert results[24 * 3].progress == pytest.approx(3 / 7, abs=0.02)
    assert alerts(results) == []
    assert watched.depletion(results[-1].field_capacity) == pytest.approx(0, abs=0.1)
    assert watched.depletion(results[-1].refill_point) == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize(("seed", "onset_days"), [(0, 0), (1, 0), (2, 0), (3, 40)])
def test_a_blocked_or_clogging_dripper_ends_in_water_now_until_water_comes(seed, onset_days):
    watched = WatchedPlot(seed)
    watched.run(20)
    watched.plot.faults.plant(PlotFault.BLOCKED_DRIPPER, watched.time_s, onset_s=onset_days * DAY_S)
    results = run_until(watched, "water_now", 45 + onset_days)
    assert alerts(results)[-2:] == ["water_soon", "water_now"]
    assert 0.3 < watched.depletion(results[-1].moisture) < 0.7
    watched.plot.water_now(watched.time_s)
    assert watched.run(1)[-1].state == "normal"


@pytest.mark.parametrize("zero", [2000, -3000])
def test_a_missed_routine_is_noticed_in_a_unit_whose_zero_means_nothing(zero):
    moisture = np.r_[watered_every(days=2, cycles=8), drying(0.28, 0.012, 12)]
    results = Learner().observe_hourly(zero + 3000 * moisture)
    assert alerts(results[: 16 * 24]) == []
    assert results[-1].state == "water_now"


def test_a_routine_is_left_alone_where_readings_under_zero_give_nothing_else_to_go_by():
    results = Learner().observe_hourly(watered_every(days=5, cycles=8, per_day=0.02) - 0.6)
    assert alerts(results[15 * 24 :]) == []


@pytest.mark.parametrize("days", [1, 3])
def test_each_watering_is_noticed_once(days):
    results = Learner().observe_hourly(watered_every(days=days, cycles=10))
    noticed_h = [hour for hour, result in enumerate(results) if result.watering_noticed]
    assert noticed_h == [24 * days * cycle + 1 for cycle in range(1, 10)]
    assert results[-1].since_watering_h == 24 * days - 1


def test_a_daily_wave_is_not_watering_and_does_not_make_the_state_flap():
    moisture = drying(0.30, 0.002, 50)
    moisture += 0.01 * np.sin(np.arange(len(moisture)) * math.tau / 24)
    learner = Learner()
    learner.set_refill_point(0.25)
    results = learner.observe_hourly(moisture)
    assert not any(result.watering_noticed for result in results)
    assert alerts(results) in (["water_soon", "water_now"], ["water_now"])


@pytest.mark.parametrize(("fault", "state"), [(PlotFault.FROST, "frozen"), (PlotFault.WATERLOGGING, "waterlogged")])
@pytest.mark.parametrize("onset_s", [0, DAY_S / 2])
def test_frost_and_flood_are_one_alert_each_and_move_no_level(fault, state, onset_s):
    watched = WatchedPlot(4)
    before = watched.run(25)[-1]
    watched.plot.faults.plant(fault, watched.time_s, onset_s=onset_s, lasts_s=8 * DAY_S)
    results = watched.run(14)
    assert alerts(results) == [state]
    assert results[-1].state == "normal"
    assert watched.depletion(results[-1].refill_point) == pytest.approx(watched.depletion(before.refill_point), abs=0.1)


def test_frozen_soil_reads_dry_but_needs_no_water():
    learner = Learner()
    learner.observe_hourly(watered_every(days=3, cycles=4), 8)
    results = [learner.observe(*pair) for pair in [(0.26, 1), (0.2, 0), (0.1, -2), *[(0.06, -15)] * 12]]
    assert [result.temperature_c for result in results[:4]] == [1, 0, -2, -15]
    assert alerts(results) == ["frozen"]
    assert results[-1].water_in_h is None


@pytest.mark.parametrize("impossible_c", [85, -127, math.inf])
def test_an_impossible_temperature_is_dropped_and_not_trained_on(impossible_c):
    spoilt, without = Learner(), Learner()
    result = spoilt.observe_hourly(drying(0.3, 0.01, 4), impossible_c)[-1]
    without.observe_hourly(drying(0.3, 0.01, 4))
    assert (result.temperature_c, result.state) == (None, "learning")
    assert spoilt.parts()[130][:] == without.parts()[130][:]  # The weights.


def test_the_users_refill_point_acts_at_once_and_can_be_cleared():
    learner = Learner()
    proposed = learner.observe_hourly(watered_every(days=3, cycles=4))[-1].refill_point
    assert learner.set_refill_point(0.29)
    status = learner.status()
    assert (status.state, status.refill_point, status.refill_set_by_user) == ("water_now", pytest.approx(0.29), True)
    assert not learner.set_refill_point(math.inf)
    assert learner.set_refill_point(math.nan)
    status = learner.status()
    assert (status.state, status.refill_point, status.refill_set_by_user) == ("normal", proposed, False)


def test_accepting_dryness_as_normal_still_catches_worse():
    learner, moisture = Learner(), drying(0.35, 0.005, 45)
    assert learner.observe_hourly(moisture[: 20 * 24])[-1].state == "water_now"
    learner.accept_as_normal()
    results = learner.observe_hourly(moisture[20 * 24 :])
    assert alerts(results[:48]) == []
    assert results[-1].state == "water_now"


def test_accepting_standing_water_as_normal_ends_the_alert():
    watched = WatchedPlot(4)
    watched.run(25)
    watched.plot.faults.plant(PlotFault.WATERLOGGING, watched.time_s)
    run_until(watched, "waterlogged", 4)
    watched.learner.accept_as_normal()
    assert alerts(watched.run(5)) == []


def test_learning_again_forgets_all_but_the_users_refill_point():
    used, fresh = Learner(), Learner()
    for learner in (used, fresh):
        learner.set_refill_point(0.1)
    used.observe_hourly(watered_every(days=3, cycles=4))
    used.learn_again()
    assert used.observe_hourly(drying(0.3, 0.01, 3)) == fresh.observe_hourly(drying(0.3, 0.01, 3))
