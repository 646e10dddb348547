"""From a real node, over each region's slowest data rate, into the real gateway. The test dictates the diagnosis."""

import math
from contextlib import closing

import pytest

from qapla_device.core import ffi, lib
from qapla_device.node import Node
from qapla_device.settings import Settings
from qapla_gateway.fleet.spectra import latest_spectra
from qapla_gateway.messages import Uplink
from qapla_gateway.wire.command import Action
from qapla_gateway.wire.report import decode_report
from qapla_gateway.wire.spectra import is_piece
from tests.support.command import json_lines, qapla
from tests.support.farm import START, Farm
from tests.support.internals import internals
from tests.support.network import DAY, HEALTHY, HOUR, LEARN_BURSTS, PUMP, commission, feed, most_in_window, raise_alarm

inner, _ = internals("node/node_internal.h")
slowest_rates = pytest.mark.parametrize(
    ("region", "factor"), [("EU868", 12), ("US915", 10), ("AU915", 10), ("AS923", 10)]
)
CURVES = {"count": 3, "hz": [10, 100, 1000], "present_g": [0.01, 0.1, 0.01], "healthy_g": [0.01, 0.01, 0.01]}


def opened(node):
    return inner.cast("qapla_node *", int(ffi.cast("uintptr_t", node)))


class Site:
    def __init__(self, farm, region="EU868", factor=9, role="vibration", on_battery=False, **settings):
        self.farm, self.sent, self.loses = farm, [], lambda uplink: False
        self.condition, self.has_spectra = {"finding": lib.QAPLA_FINDING_NONE, "zone": lib.QAPLA_ZONE_A}, True
        settings = Settings(role=role, region=region, spreading_factor=factor, learn_bursts=LEARN_BURSTS, **settings)
        self.node = Node(settings, self.radio, time=START, on_battery=on_battery)
        self.node.host.board.air.rate.dwell_limited = region in ("AU915", "AS923")
        if role == "vibration":
            self.real_role = opened(self.node._core).role
            self.role = inner.new("qapla_learner *", self.real_role[0])
            self.role.describe = self._describe = inner.callback(inner.typeof(self.role.describe), self.describe)
            self.role.spectra = self._spectra = inner.callback(inner.typeof(self.role.spectra), self.spectra)
            boot = self.node.host.boot
            self.node.host.boot = lambda cause: self.dictating(boot(cause))
            self.dictating(self.node._core)
            commission(self.node)

    def dictating(self, node):
        opened(node).role = self.role
        return node

    def describe(self, learner, report):
        self.real_role.describe(learner, report)
        report.condition, report.velocity = self.condition, [3.1]
        report.sections |= lib.QAPLA_SECTION_CONDITION | lib.QAPLA_SECTION_VELOCITY

    def spectra(self, _, spectra):
        spectra[0] = {"shaft_hz": 25, "spectrum": CURVES, "envelope": CURVES}
        return self.has_spectra

    def radio(self, uplink):
        self.sent.append(uplink)
        if self.loses(uplink):
            return None
        self.farm.clock.now = uplink.time
        self.farm.gateway.tick()
        downlinks = self.farm.gateway.take_uplink(Uplink("site", uplink.payload))
        return downlinks[0].frame if downlinks else b"" if uplink.confirmed else None

    def reports_since(self, time):
        return [decode_report(sent.payload) for sent in self.sent if sent.time >= time and not is_piece(sent.payload)]

    def run(self, hours):
        feed(self.node, 6 * hours)

    def ask(self):
        self.farm.actions.request_spectrum("site")

    @property
    def pieces(self):
        return [sent for sent in self.sent if is_piece(sent.payload)]

    @property
    def row(self):
        return self.farm.node("site")

    @property
    def latest(self):
        return latest_spectra(self.farm.path, self.row["id"])


@pytest.fixture
def farm(tmp_path):
    farm = Farm(tmp_path / "farm.db")
    with closing(farm.gateway):
        yield farm


@slowest_rates
@pytest.mark.parametrize(
    ("finding", "zone"), [("bearing", "A"), (None, "D")], ids=["a new finding", "a move into zone D"]
)
def test_a_diagnosis_and_its_velocity_arrive_within_minutes_while_the_state_is_normal(
    farm, region, factor, finding, zone
):
    site = Site(farm, region, factor)
    site.condition = {
        "finding": getattr(lib, f"QAPLA_FINDING_{finding or 'none'}".upper()),
        "zone": getattr(lib, f"QAPLA_ZONE_{zone}"),
        "level_trend": lib.qapla_trend_of_doubling(4.6),
    }
    feed(site.node, 1)
    noticed = site.node.time
    site.node.advance(noticed + 120)
    stored = [site.row[name] for name in ("state", "finding", "zone", "level_trend")]
    assert stored == ["normal", finding, zone, "doubled_in_4_days"]
    assert [
        report.velocity.velocity_mm_s for report in site.reports_since(noticed) if report.velocity
    ] == pytest.approx([3.1], rel=0.02)


@slowest_rates
def test_a_lasting_change_arrives_within_minutes_and_is_told_with_no_alarm(farm, region, factor):
    site = Site(farm, region, factor)
    site.condition["finding"] = lib.QAPLA_FINDING_UNNAMED_CHANGE
    feed(site.node, 1)
    site.node.advance(site.node.time + 120)
    assert (site.row["state"], site.row["open_alerts"]) == ("normal", "change")


@slowest_rates
def test_an_alarm_and_each_of_its_repeats_carry_the_finding(farm, region, factor):
    site = Site(farm, region, factor)
    site.condition["finding"], site.loses = lib.QAPLA_FINDING_IMBALANCE, lambda uplink: True
    raised = raise_alarm(site.node)
    site.node.advance(raised + 600)
    alarms = [report for report in site.reports_since(raised) if report.state == "alarm"]
    assert len(alarms) >= 2
    assert {report.condition.finding for report in alarms} == {"imbalance"}


@pytest.mark.parametrize(
    ("days", "trend"),
    [
        (0.2, "DOUBLED_IN_1_DAY"),
        (3, "DOUBLED_IN_4_DAYS"),
        (22, "DOUBLED_IN_16_DAYS"),
        (23, "RISING"),
        (math.nan, "RISING"),
    ],
)
def test_a_doubling_time_takes_the_nearest_code(days, trend):
    assert lib.qapla_trend_of_doubling(days) == getattr(lib, f"QAPLA_TREND_{trend}")


def test_a_sensor_that_has_come_off_its_machine_gets_the_alert_about_the_mounting(farm):
    farm.report(state="off", cause="pulled_out")
    assert farm.alerts() == [("pump-1", "mounting", "raised")]
    assert "come off the machine" in farm.column("SELECT detail FROM alerts")[0]


def test_a_plots_unit_comes_in_eleven_bytes_and_its_calibration_is_applied(farm):
    site = Site(farm, "US915", 10, "soil", unit="kpa", calibration="250:0/2250:100", depths_cm="15/40")
    site.node.read_soil(site.node.next_reading_at, 850, deeper=[650])
    site.node.flush()
    assert (len(site.sent[-1].payload), site.row["unit"], site.row["moisture"]) == (11, "kpa", -30)


@pytest.mark.parametrize(("region", "factor"), [("EU868", 12), ("US915", 10)])
def test_a_spectrum_comes_whole_within_hours_and_within_the_budget(farm, region, factor):
    site = Site(farm, region, factor, on_battery=True, sleep="deep")
    site.run(26)
    site.ask()
    assert site.latest.awaited
    site.run(6)
    latest = site.latest
    assert (latest.arrived, latest.awaited, latest.spectra.shaft_hz) == (1, False, 25)
    assert len(latest.spectra.spectrum.hz) >= 24
    assert max(latest.spectra.spectrum.present_g) == pytest.approx(0.1, rel=0.15)
    for _ in range(12):
        site.ask()
        site.run(4)
    assert most_in_window([(sent.time, sent.airtime_s) for sent in site.pieces], DAY) <= 4.5
    assert most_in_window([(sent.time, sent.airtime_s) for sent in site.sent], DAY) <= 27
    assert not farm.column("SELECT id FROM alerts WHERE kind = 'silent'")


def test_the_first_a_middle_and_the_last_piece_are_lost_asked_for_and_sent_again_after_deep_sleep(farm):
    site = Site(farm, "US915", 10, on_battery=True, sleep="deep")
    site.loses = lambda uplink: is_piece(uplink.payload) and len(site.pieces) in (1, 5, 12)
    site.ask()
    site.run(30)
    assert farm.column("SELECT missing_blocks FROM spectra") == [0]
    assert [piece.payload for piece in site.pieces[12:]] == [site.pieces[lost].payload for lost in (0, 4, 11)]


def test_a_power_cut_in_the_middle_brings_a_new_spectrum_and_no_mixture(farm):
    site = Site(farm, "US915", 9)
    site.ask()
    site.node.flush()
    while not site.pieces:
        site.node.advance(site.node.time + 5)
    assert 0 < site.latest.arrived < 1
    site.node.cut_power()
    site.node.power_on(site.node.time + HOUR)
    site.run(3)
    assert [missing == 0 for missing in farm.column("SELECT missing_blocks FROM spectra")] == [False, True]


def test_no_piece_goes_while_an_alarm_is_unconfirmed(farm):
    site = Site(farm, "US915", 10)
    site.ask()
    site.node.flush()
    site.loses = lambda uplink: True
    states = [site.node.read_burst(site.node.time + 1, 8 * burst, PUMP.rate_hz).state for burst in HEALTHY]
    raised = site.node.time
    site.node.advance(raised + 3 * HOUR)
    assert states[-1] == "alarm"
    assert not site.pieces
    site.loses = lambda uplink: False
    site.node.advance(raised + DAY)
    assert site.latest.arrived == 1


@slowest_rates
def test_a_node_refuses_what_it_cannot_do_and_takes_the_next_command(farm, region, factor):
    site = Site(farm, region, factor)
    site.has_spectra = False
    site.ask()
    farm.actions.queue_command("site", Action.SET_INTERVAL, 900)
    site.run(8)
    assert farm.column("SELECT status || refused FROM commands") == ["cancelled1", "confirmed0"]
    assert (site.latest.refused, site.latest.awaited) == (True, False)


def test_the_command_line_asks_and_shows(farm):
    site, options = Site(farm), ("node", "spectrum", "site", "--db", farm.path)
    assert "No spectrum has been asked for" in qapla(*options, "--show").stdout
    assert qapla(*options).exit_code == 0
    assert "has not come yet" in qapla(*options, "--show").stdout
    site.run(3)
    assert "########## +20 dB" in qapla(*options, "--show").stdout
    (line,) = json_lines(*options, "--json")
    assert len(line["spectra"]["envelope"]["hz"]) == 119


@pytest.mark.parametrize(("region", "factor"), [("EU868", 9), ("EU868", 12)])
def test_a_plots_error_and_a_naive_one_reach_the_analyst(farm, region, factor):
    site = Site(farm, region, factor, "soil", unit="vwc")
    for hour in range(16 * 24):
        result = site.node.read_soil(site.node.next_reading_at, 0.32 - 0.0005 * (hour % 96))
    stored = [site.row[name] for name in ("model_error", "naive_error", "parameters")]
    assert stored[1:] == [pytest.approx(result.naive_error, rel=0.2), result.parameters]
    assert (
        f"{100 * stored[0]:.2f}%, naive {100 * stored[1]:.2f}%"
        in qapla("node", "show", "site", "--db", farm.path).stdout
    )
