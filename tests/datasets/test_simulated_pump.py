import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qapla_datasets.simulated.calendar import DAY_S
from qapla_datasets.simulated.pump import Pump, PumpFault
from qapla_datasets.simulated.pump_signal import BearingPart
from qapla_datasets.simulated.surroundings import Disturbance

START_S = 1_775_001_600.0
seeds = st.integers(0, 2**31)


def power(pump, time_s, low_hz=5, high_hz=3200):
    bursts = np.array([pump.burst(time_s + index) for index in range(8)])
    spectrum = np.abs(np.fft.rfft((bursts - bursts.mean()) * np.hanning(pump.samples))) ** 2
    bins_hz = np.fft.rfftfreq(pump.samples, 1 / pump.rate_hz)
    return spectrum[:, (low_hz <= bins_hz) & (bins_hz < high_hz)].sum()


def test_a_burst_depends_on_the_seed_and_time_and_not_on_what_was_asked_before():
    pump = Pump(3)
    pump.burst(START_S + DAY_S)
    assert np.array_equal(pump.burst(START_S), Pump(3).burst(START_S))
    assert not np.array_equal(pump.burst(START_S), Pump(4).burst(START_S))


@pytest.mark.parametrize("hours_per_day", [2, 9, 24])
def test_it_runs_for_its_hours_and_is_quiet_otherwise(hours_per_day):
    pump = Pump(1, speeds=2, hours_per_day=hours_per_day)
    times_s = START_S + 600 * np.arange(3 * 144)
    running = np.array([pump.running(time_s) for time_s in times_s])
    rms_g = np.array([pump.burst(time_s).std() for time_s in times_s])
    assert running.mean() * 24 == pytest.approx(hours_per_day, abs=0.4)
    assert np.all(rms_g[~running] < 0.007)
    assert np.median(rms_g[running]) > 0.015


@pytest.mark.parametrize(
    ("fault", "band_hz", "least", "most"),
    [
        (PumpFault.BEARING_WEAR, (1000, 3200), 10, np.inf),
        (PumpFault.IMBALANCE, (10, 70), 4, 40),
        (PumpFault.CAVITATION, (1500, 3200), 10, np.inf),
        (PumpFault.FALLEN_SENSOR, (5, 1000), 0, 0.05),
        (PumpFault.LOST_BELT, (5, 3200), 0, 0.5),
        (PumpFault.RUNNING_DRY, (65, 3200), 0, 0.6),
    ],
)
@settings(max_examples=15)
@given(seed=seeds)
def test_a_fault_changes_the_band_that_physics_says_until_it_is_repaired(fault, band_hz, least, most, seed):
    healthy, faulty = Pump(seed), Pump(seed)
    faulty.faults.plant(fault, START_S, onset_s=DAY_S)
    faulty.faults.repair(START_S + 3 * DAY_S)
    assert least < power(faulty, START_S + DAY_S, *band_hz) / power(healthy, START_S + DAY_S, *band_hz) < most
    for time_s in (START_S - 1, START_S + 3 * DAY_S):
        assert np.array_equal(faulty.burst(time_s), healthy.burst(time_s))


def test_sensor_faults():
    pump = Pump(0, range_g=8)
    pump.faults.plant(PumpFault.STUCK_SENSOR, START_S, lasts_s=60)
    pump.faults.plant(PumpFault.CLIPPING_SENSOR, START_S + 60)
    assert np.ptp(pump.burst(START_S)) == 0
    assert np.mean(np.abs(pump.burst(START_S + 60)) == 8) > 0.05


@pytest.mark.parametrize("change", [Pump.change_speed, Pump.change_load, Pump.remount])
def test_a_benign_change_alters_the_signal_from_its_time_on_and_is_no_fault(change):
    before, after = Pump(5), Pump(5)
    change(after, START_S)
    assert np.array_equal(after.burst(START_S - 1), before.burst(START_S - 1))
    assert power(after, START_S) != pytest.approx(power(before, START_S), rel=0.05)
    assert after.faults.at(START_S) == {}


def velocity_mm_s(pump, low_hz=10, high_hz=1000, time_s=START_S):
    """The RMS of each axis."""
    window, bins_hz = np.hanning(pump.samples), np.fft.rfftfreq(pump.samples, 1 / pump.rate_hz)
    band = (low_hz <= bins_hz) & (bins_hz <= high_hz)
    lines = np.fft.rfft(pump.burst(time_s) * window)[..., band] * 9806.65 / (2 * np.pi * bins_hz[band])
    return np.sqrt(2 * np.sum(np.abs(lines) ** 2, axis=-1) / pump.samples / np.sum(window**2))


def order_mm_s(pump, order):
    line_hz = order * pump.shaft_hz(START_S)
    return velocity_mm_s(pump, line_hz - 2, line_hz + 2)


def with_fault(seed, fault, **options):
    pump = Pump(seed, samples=8192, **options)
    pump.faults.plant(fault, 0)
    return pump


def test_healthy_pumps_run_as_smoothly_as_real_ones_and_unbalanced_ones_do_not():
    healthy = [velocity_mm_s(Pump(seed, samples=8192)) for seed in range(100)]
    assert 0.4 < min(healthy) < np.median(healthy) < 1.4 < max(healthy) < 2.8
    assert np.median([velocity_mm_s(with_fault(seed, PumpFault.IMBALANCE)) for seed in range(30)]) > 4.5


@pytest.mark.parametrize("seed", range(5))
def test_misalignment_shows_at_twice_the_speed_and_along_the_shaft_and_looseness_in_many_orders(seed):
    options = {"belt": False, "axes": 3, "drive": True}
    healthy, bent = Pump(seed, samples=8192, **options), with_fault(seed, PumpFault.MISALIGNMENT, **options)
    assert order_mm_s(bent, 2)[0] > 5 * order_mm_s(healthy, 2)[0]
    across, _, along = order_mm_s(bent, 1) / order_mm_s(healthy, 1)
    assert across < 2 < 5 < along
    loose = with_fault(seed, PumpFault.LOOSENESS, **options)
    assert all(order_mm_s(loose, order)[0] > 3 * order_mm_s(healthy, order)[0] for order in (1.5, 3, 9))


@pytest.mark.parametrize(
    ("part", "orders"),
    [(BearingPart.OUTER_RACE, (3, 3.6)), (BearingPart.INNER_RACE, (4.9, 5.5)), (BearingPart.BALL, (3.9, 4.8))],
)
@pytest.mark.parametrize("seed", range(3))
def test_a_worn_bearing_beats_in_the_envelope_at_its_defect_frequency(part, orders, seed):
    pump = with_fault(seed, PumpFault.BEARING_WEAR, damaged=part, drive=True)
    bins_hz = np.fft.rfftfreq(pump.samples, 1 / pump.rate_hz)
    high_band = np.fft.rfft(pump.burst(START_S)) * (bins_hz > 1000)
    envelope = np.abs(np.fft.rfft(np.abs(np.fft.ifft(high_band, pump.samples)) * np.hanning(pump.samples)))
    by_order = bins_hz / pump.shaft_hz(START_S)
    strongest = by_order[np.argmax(envelope * (by_order > 2.5) * (by_order < 5.8))]
    assert orders[0] < pump.defect_order < orders[1]
    assert strongest == pytest.approx(pump.defect_order, rel=0.02)


def test_a_drive_roams_over_the_range_on_its_nameplate():
    pump = Pump(2, drive=True, valves=True, belt=False)
    rpm = [60 * pump.shaft_hz(START_S + 7200 * period) for period in range(200)]
    assert (min(rpm), max(rpm)) == pytest.approx(tuple(map(float, pump.rpm.split("-"))), rel=0.03)
    assert len(set(np.round(rpm, -1))) > 30


@pytest.mark.parametrize(
    ("kind", "rms_g"), [(Disturbance.HUM, 0.003), (Disturbance.TRACTOR, 0.02), (Disturbance.KNOCK, 0.2)]
)
def test_a_disturbance_reaches_a_stopped_pump_in_its_share_of_the_bursts(kind, rms_g):
    quiet, disturbed = Pump(1, hours_per_day=0), Pump(1, hours_per_day=0)
    disturbed.disturbances.plant(kind, START_S, share=0.25)
    added_g = np.array([(disturbed.burst(at) - quiet.burst(at)).std() for at in START_S + 600 * np.arange(200)])
    assert np.mean(added_g > 0) == pytest.approx(0.25, abs=0.08)
    assert np.median(added_g[added_g > 0]) == pytest.approx(rms_g, rel=0.4)


def test_the_first_of_three_axes_is_the_one_axis_burst():
    assert np.array_equal(Pump(7, axes=3).burst(START_S)[0], Pump(7).burst(START_S))


def strongest_beat_hz(pump):
    bins_hz = np.fft.rfftfreq(pump.samples, 1 / pump.rate_hz)
    high_band = np.fft.rfft(pump.burst(START_S)) * (bins_hz > 1200)
    envelope = np.abs(np.fft.rfft(np.abs(np.fft.ifft(high_band, pump.samples)) * np.hanning(pump.samples)))
    return bins_hz[np.argmax(envelope * (bins_hz > 15) * (bins_hz < 150))]


@pytest.mark.parametrize("clock_error", [-0.02, 0, 0.005])
@pytest.mark.parametrize("seed", range(3))
def test_hum_beats_at_twice_the_mains_by_the_sensors_own_clock(seed, clock_error):
    pump = Pump(seed, samples=32768, hum=True, drive=True, clock_error=clock_error)
    assert min(abs(strongest_beat_hz(pump) * (1 + clock_error) - twice_hz) for twice_hz in (100, 120)) < 0.2


@pytest.mark.parametrize("seed", range(5))
def test_a_healthy_gearbox_knocks_out_of_step_with_its_slow_shaft(seed):
    pump = Pump(seed, samples=32768, gearbox=True)
    order = strongest_beat_hz(pump) / pump.shaft_hz(START_S)
    assert order > 2.5
    assert abs(order - round(order)) > 0.04


def test_a_fans_slack_belt_keeps_its_speed_and_moves_its_bands_more_than_its_days_do():
    def bands_db(fan, time_s):
        return 10 * np.log10([power(fan, time_s, low_hz, 2 * low_hz) for low_hz in 25 * 2 ** np.arange(7)])

    daily_db, slack_db = [], []
    for seed in range(8):
        fan, slack = Pump(seed, fan=True, samples=8192), with_fault(seed, PumpFault.SLACK_BELT, fan=True)
        assert slack.shaft_hz(START_S) == fan.shaft_hz(START_S)
        daily_db.append(bands_db(fan, START_S + DAY_S) - bands_db(fan, START_S))
        slack_db.append(bands_db(slack, START_S) - bands_db(fan, START_S))
    assert 1 < np.std(daily_db) < 3 < np.sqrt(np.mean(np.square(slack_db))) < 5
    assert np.mean(slack_db) < -2


@pytest.mark.parametrize("divisor", [8, 16])
@pytest.mark.parametrize("fault", [None, PumpFault.BEARING_WEAR, PumpFault.CAVITATION, PumpFault.IMBALANCE])
def test_a_short_burst_is_as_loud_and_as_shrill_as_a_full_one(fault, divisor):
    pump = Pump(5, samples=8200, axes=3, hum=True)
    if fault:
        pump.faults.plant(fault, START_S)
    short = np.array([pump.burst(START_S + index, divisor) for index in range(40)])
    full = np.array([pump.burst(START_S + index)[0] for index in range(40)])
    assert short.shape == (40, 8200 // divisor)
    assert (short.var(), np.diff(short).var()) == pytest.approx((full.var(), np.diff(full).var()), rel=0.15)


def test_a_worn_bearing_can_be_felt_at_a_crawl():
    pump = Pump(2, samples=256, hours_per_day=24)
    pump.faults.plant(PumpFault.BEARING_WEAR, START_S)
    pump.change_speed(START_S, 0.01)
    assert all(np.isfinite(pump.burst(START_S + index)).all() for index in range(200))
