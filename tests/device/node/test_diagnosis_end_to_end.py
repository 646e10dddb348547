"""A simulated pump, the real learner, the slowest data rate and the real gateway, with nothing dictated."""

import re
from contextlib import closing

import numpy as np
import pytest

from qapla_datasets.simulated.pump import Pump, PumpFault
from qapla_device.node import Node
from qapla_device.settings import Settings
from qapla_gateway.fleet.spectra import latest_spectra
from qapla_gateway.messages import Uplink
from qapla_gateway.wire.command import Action
from tests.support.farm import START, Farm

NAME = "Well pump"


class Well:
    def __init__(self, farm, region="US915", factor=10, **settings):
        self.farm, self.pump = farm, Pump(1, samples=6400, belt=False)
        settings = {"rpm": self.pump.rpm, "learn_bursts": 40, "interval_s": 3600} | settings
        radio = {"region": region, "spreading_factor": factor}
        self.node = Node(Settings(role="vibration", **radio, **settings), self.radio, time=START)

    def radio(self, uplink):
        self.farm.clock.now = uplink.time
        self.farm.gateway.tick()
        downlinks = self.farm.gateway.take_uplink(Uplink("well", uplink.payload, name=NAME))
        return downlinks[0].frame if downlinks else b"" if uplink.confirmed else None

    def run(self, hours):
        end_s = self.node.time + hours * 3600
        while (time_s := self.node.next_reading_at) <= end_s:
            result = self.node.read_burst(time_s, self.pump.burst(time_s), self.pump.rate_hz)
        return result

    def plant(self, fault):
        self.pump.faults.plant(fault, self.node.time + 1)

    def standing(self):
        query = "SELECT kind, detail FROM alerts WHERE cleared_at IS NULL"
        return dict(self.farm.gateway.db.execute(query).fetchall())


@pytest.fixture
def farm(tmp_path):
    farm = Farm(tmp_path / "farm.db")
    with closing(farm.gateway):
        yield farm


@pytest.mark.parametrize(("region", "factor"), [("EU868", 12), ("US915", 10)])
def test_a_failing_bearing_becomes_a_work_order(farm, region, factor):
    well = Well(farm, region, factor)
    assert (well.run(72).state, farm.told()) == ("normal", [])
    well.plant(PumpFault.BEARING_WEAR)
    result = well.run(20)
    assert farm.told()[0] == f"{NAME}: bearing damage likely"
    assert re.match(r"The knocking is at [\d.]+ times the alarm level, and has doubled in ", well.standing()["alarm"])
    stored = farm.node("well")
    assert (stored["velocity_mm_s"], stored["zone"]) == (pytest.approx(result.velocity_mm_s, rel=0.2), result.zone)


def test_zone_d_is_told_while_learning_and_outlasts_this_is_normal_now(farm):
    well = Well(farm, zone_limits="0.1/0.2/0.3")
    assert (well.run(8).state, list(well.standing())) == ("learning", ["zone_d"])
    well.run(40)
    well.plant(PumpFault.IMBALANCE)
    assert well.run(10).state == "alarm"
    farm.actions.queue_command(NAME, Action.ACCEPT_NORMAL)
    assert (well.run(60).state, list(well.standing())) == ("normal", ["zone_d"])


def test_a_bearing_that_was_worn_when_fitted_is_told_while_learning(farm):
    well = Well(farm)
    well.plant(PumpFault.BEARING_WEAR)
    assert well.run(12).state == "learning"
    assert (list(well.standing()), farm.told()) == (["damage"], [f"{NAME}: bearing damage possible"])


def test_a_sensor_that_never_feels_the_pump_gets_its_mounting_checked(farm):
    well = Well(farm, learn_bursts="auto")
    well.pump = Pump(1, samples=2048, hours_per_day=0)
    well.run(4 * 24)
    assert list(well.standing()) == ["mounting"]


def test_the_spectrum_that_is_asked_for_shows_an_imbalance_beside_the_healthy_one(farm):
    well = Well(farm)
    well.run(48)
    well.plant(PumpFault.IMBALANCE)
    shaft_hz = well.run(8).shaft_hz
    farm.actions.request_spectrum(NAME)
    well.run(12)
    latest = latest_spectra(farm.path, farm.node("well")["id"])
    assert (latest.arrived, latest.spectra.shaft_hz) == (1, pytest.approx(shaft_hz, rel=0.01))
    curves = latest.spectra.spectrum
    rise = np.divide(curves.present_g, curves.healthy_g)
    assert curves.hz[rise.argmax()] == pytest.approx(shaft_hz, rel=0.2)
    assert 3 < rise.max() < 10


def test_the_spectrum_covers_the_bands_that_the_alarm_cites(farm):
    well = Well(farm, "EU868", 7)
    well.run(72)
    well.plant(PumpFault.CAVITATION)
    well.run(10)
    farm.actions.request_spectrum(NAME)
    cited = well.run(4).changes[0]
    spectrum = latest_spectra(farm.path, farm.node("well")["id"]).spectra.spectrum
    inside = (cited.low_hz < np.array(spectrum.hz)) & (np.array(spectrum.hz) < cited.high_hz)
    rise_db = 20 * np.log10(np.array(spectrum.present_g)[inside] / np.array(spectrum.healthy_g)[inside])
    assert 1000 < cited.high_hz <= 1.01 * spectrum.hz[-1]
    bins_hz = np.fft.rfftfreq(well.pump.samples, 1 / well.pump.rate_hz)
    now, before = (np.abs(np.fft.rfft(well.pump.burst(at) * np.hanning(6400))) ** 2 for at in (well.node.time, START))
    true_db = [
        10 * np.log10(now[near].sum() / before[near].sum())
        for near in (abs(bins_hz / hz - 1) < 0.07 for hz in np.array(spectrum.hz)[inside])
    ]
    assert rise_db.mean() == pytest.approx(np.mean(true_db), abs=3)
