"""A node that glances at a calm machine, beside one that judges every burst. Both sleep deeply."""

import pytest

from qapla_datasets.simulated.pump import Pump, PumpFault
from qapla_device.core import lib
from qapla_device.node import Node
from qapla_device.settings import Settings
from qapla_gateway.wire.report import decode_report
from tests.support.network import DAY, HOUR


class Watch:
    def __init__(self, pump, *, glances):
        self.pump, self.sent, self.glances = pump, [], []
        self.may_glance, self.rate_hz, self.range_g = glances, pump.rate_hz, pump.range_g
        settings = Settings(role="vibration", rpm=pump.rpm, learn_bursts=48, sleep="deep", airtime_s_per_day=300)
        self.node = Node(settings, self.radio, time=0, on_battery=True)

    def radio(self, uplink):
        self.sent.append((uplink.time, decode_report(uplink.payload)))
        return b"" if uplink.confirmed else None

    def burst(self, time, divisor):
        if divisor == lib.QAPLA_GLANCE_DIVISOR:
            self.glances.append(time)
        return self.pump.burst(time, divisor)

    def read(self):
        time = self.node.next_reading_at
        if self.may_glance:
            return self.node.read_machine(time, self)
        return self.node.read_burst(time, self.pump.burst(time), self.rate_hz)

    def until(self, time, state=None):
        while self.node.time < time and self.read().state != state:
            pass
        return self.node.time


def pump_of(seed, **options):
    return Pump(seed, samples=8192, belt=False, **options)


@pytest.mark.parametrize(
    ("seed", "fault"), list(enumerate([PumpFault.BEARING_WEAR, PumpFault.IMBALANCE, PumpFault.RUNNING_DRY] * 2))
)
def test_most_readings_are_glances_and_an_alarm_is_at_most_half_an_hour_later(seed, fault):
    pump, fails_s = pump_of(seed), DAY + 600 * seed
    pump.faults.plant(fault, fails_s)
    thrifty, thorough = Watch(pump, glances=True), Watch(pump, glances=False)
    alarm_s = thorough.until(fails_s + 6 * HOUR, "alarm")
    assert fails_s < alarm_s < fails_s + 5 * HOUR
    assert fails_s < thrifty.until(fails_s + 6 * HOUR, "alarm") <= alarm_s + 1800 + 60  # Readings have a jitter.
    assert sum(fails_s - 10 * HOUR < time < fails_s for time in thrifty.glances) > 30
    thrifty.until(thrifty.node.time + 2 * HOUR)
    assert max(thrifty.glances) < fails_s + 1800


@pytest.mark.parametrize("seed", range(2))
def test_run_hours_starts_and_stretches_are_those_of_a_node_that_never_glances(seed):
    thrifty, thorough = (Watch(pump_of(seed, hours_per_day=9), glances=each) for each in (True, False))
    for watch in (thrifty, thorough):
        watch.until(4 * DAY)
    assert len(thrifty.glances) > 60
    ours, theirs = thrifty.read(), thorough.read()
    assert (ours.running, ours.starts, ours.run_s) == (False, theirs.starts, pytest.approx(theirs.run_s, abs=600))
    for time, report in thrifty.sent:
        if report.state == "normal":
            began = time - report.vibration.stretch_s
            slack_s = 700 + 0.05 * report.vibration.stretch_s  # A reading, and a step of the field.
            assert (thrifty.pump.running(began - slack_s), thrifty.pump.running(began + slack_s)) == (False, True)


def test_a_machine_that_fails_to_give_samples_raises_its_own_error():
    watch = Watch(pump_of(0), glances=True)
    watch.pump = None
    with pytest.raises(AttributeError, match="burst"):
        watch.read()
