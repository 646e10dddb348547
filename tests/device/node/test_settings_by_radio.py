"""The real node and the real gateway, at the slowest data rates, with lost frames and power cuts."""

import contextlib
import random
from itertools import count, cycle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qapla_cli.radio_settings import pack_settings
from qapla_device.core import ffi, lib
from qapla_device.errors import DeviceError
from qapla_device.node import Node
from qapla_device.settings import NAMES, Settings, names_by_radio, pack_for_radio, shown
from qapla_gateway.actions import register_key
from qapla_gateway.errors import DoubtError, GatewayError
from qapla_gateway.wire.command import Action, encode_command
from qapla_gateway.wire.report import decode_report
from tests.support.farm import KEY, OTHER, PUMP, START, Farm, chirpstack
from tests.support.needs import ROOT
from tests.support.network import HEALTHY, HOUR
from tests.support.network import PUMP as MACHINE
from tests.support.probes import PROBE, dragino_fields, probe_uplink

NAME = "pump-1"
NAMEPLATE = {"rpm": "900-1500", "power_kw": "7.5", "mounting": "flexible", "zone_limits": "1.4/2.8/4.5"}
CALIBRATION = {"unit": "vwc", "calibration": "0:0.05/100:0.55"}


class Site:
    """A network server holds a downlink until the next uplink. A plain receiver replies at once."""

    def __init__(self, farm, role, link="lorawan", region="AS923", factor=10, loss=0.0, **settings):
        self.farm, self.role, self.link, self.loss = farm, role, link, loss
        self.random, self.held, self.delivered = random.Random(1), [], []
        self.forged, self.bursts = None, cycle(HEALTHY)
        if link == "plain":
            register_key(farm.path, 7, KEY, NAME)
        radio = {"link": link, "region": region, "spreading_factor": factor, "key": KEY.hex(), "node_id": "00000007"}
        settings = Settings(role=role, interval_s=3600, learn_bursts=40, **radio, **settings)
        self.node = Node(settings, self.radio, time=START, on_battery=True)

    def radio(self, uplink):
        self.farm.clock.now = uplink.time
        if self.random.random() < self.loss:
            return None
        if self.link == "plain":
            reply = next((each.frame for each in self.farm.gateway.take_serial(uplink.payload)), None)
        else:
            reply = self.held.pop(0) if self.held else b"" if uplink.confirmed else None
            self.held += [
                each.frame for each in self.farm.gateway.take_mqtt(*chirpstack(uplink.payload, PUMP, uplink.time))
            ]
        if self.random.random() < self.loss:
            return None
        self.delivered += [reply] if reply else []
        return self.forged or reply

    def read(self, readings=1):
        result = None
        for _ in range(readings):
            if not self.node.powered:
                break
            time = self.node.next_reading_at
            if self.role == "soil":
                result = self.node.read_soil(time, 30 - (time - START) / 86_400)
            else:
                result = self.node.read_burst(time, next(self.bursts), MACHINE.rate_hz)
            self.node.advance(time + 600)
        return result

    def send(self, changes, pack=pack_settings, **options):
        typed = [f"{name}={value}" for name, value in changes.items()]
        return self.farm.actions.change_settings(NAME, typed, pack, **options)

    def settle(self, between=lambda: None):
        for _ in range(150):
            if "pending" not in self.statuses():
                break
            self.read()
            between()
        return self.statuses()

    def statuses(self):
        return self.farm.column("SELECT iif(refused, 'refused', status) FROM commands ORDER BY id")

    def has(self, changes):
        self.node.serve()
        return changes.items() <= self.node.settings.items()

    def restart(self):
        self.node.cut_power()
        self.node.host.board.flash.cut_at_operation = 0
        self.node.power_on(self.node.time + 60)


@pytest.fixture
def farm(tmp_path):
    farm = Farm(tmp_path / "farm.db")
    yield farm
    farm.gateway.close()


@pytest.mark.parametrize("link", ["lorawan", "plain"])
@pytest.mark.parametrize(("region", "factor"), [("EU868", 12), ("US915", 10), ("AU915", 10), ("AS923", 10)])
def test_a_nameplate_arrives_whole_through_loss_and_restarts(farm, link, region, factor):
    site = Site(farm, "vibration", link, region, factor, loss=0.25)
    site.read(10)
    site.send(NAMEPLATE)

    def restart_and_look():
        if site.random.random() < 0.25:
            site.restart()
        assert len({site.node.settings[name] == value for name, value in NAMEPLATE.items()}) == 1

    assert site.settle(restart_and_look) == ["confirmed"]
    assert site.has(NAMEPLATE)
    assert max(map(len, site.delivered)) <= 6 + 13 * (link == "plain")


def test_a_machine_keeps_its_learning_and_takes_its_new_zones_at_once(farm):
    site = Site(farm, "vibration", "plain", "EU868", 7)
    before = site.read(45)
    site.send({"zone_limits": "0.1/0.11/0.12"})
    assert (before.state, site.settle()) == ("normal", ["confirmed"])
    after = site.read()
    assert (after.state, after.zone, before.zone != "D", after.steps >= before.steps > 0) == ("normal", "D", True, True)


def test_a_new_scale_is_asked_about_and_leaves_nothing_of_the_old(farm):
    site = Site(farm, "soil", "plain", "EU868", 7, unit="percent")
    site.read(2)
    farm.actions.set_refill_point(NAME, "20%", confirmed=True)
    assert site.read(30).refill_set_by_user
    with pytest.raises(DoubtError, match="forget"):
        site.send(CALIBRATION)
    assert site.statuses() == ["confirmed"]
    site.send(CALIBRATION, confirmed=True)
    assert site.settle() == ["confirmed"] * 2
    result, stored = site.read(2), farm.node("00000007")
    assert (result.moisture, result.refill_set_by_user) == (pytest.approx(0.193, abs=0.002), False)
    assert (stored["unit"], stored["wanted_refill_point"], stored["notices"] or "") == ("vwc", None, "")


@pytest.mark.parametrize(
    ("unit", "changes", "confirmed"),
    [("raw", {"unit": "percent"}, True), ("percent", {"unit": "percent"}, True), ("raw", {"depths_cm": "15"}, False)],
)
def test_a_plot_keeps_its_learning_while_its_numbers_stay_the_same(farm, unit, changes, confirmed):
    site = Site(farm, "soil", "plain", unit=unit)
    before = site.read(30)
    site.send(changes, confirmed=confirmed)
    assert (site.settle(), site.has(changes)) == (["confirmed"], True)
    assert site.read().progress > before.progress > 0


@pytest.mark.parametrize("unit", ["vwc", "kpa"])
def test_naming_a_raw_unit_is_asked_about_too_since_the_numbers_may_not_fit_it(farm, unit):
    Site(farm, "soil").read(3)
    with pytest.raises(DoubtError):
        farm.actions.change_settings(NAME, [f"unit={unit}"], pack_settings)


def test_depths_that_are_taken_away_leave_the_gateway_too(farm):
    site = Site(farm, "soil", "plain", "EU868", 7, depths_cm="15/30")
    site.read(5)
    assert farm.node("00000007")["depth_2_cm"] == 30
    site.send({"depths_cm": "none"})
    assert (site.settle(), farm.node("00000007")["depth_2_cm"]) == (["confirmed"], None)


@pytest.mark.parametrize("rescales", [False, True])
def test_a_cut_at_any_write_leaves_all_of_a_change_or_none(rescales):
    changes = CALIBRATION if rescales else {"depths_cm": "15/30/60", "warm_up_ms": "500"}
    frames = [encode_command(1 + n, Action.CHANGE_SETTINGS, p) for n, p in enumerate(pack_for_radio(changes, {})[0])]
    echoed = [0]

    def radio(uplink):
        echoed.append(decode_report(uplink.payload).command_id)
        return frames[echoed[-1]] if sending and echoed[-1] < len(frames) else b""

    def restart():
        node.host.board.flash.cut_at_operation = 0
        node.power_on(node.time + 60)

    def progress():
        return lib.qapla_node_soil_result(node._core).progress

    sending = False
    node = Node(Settings(role="soil", unit="percent", spreading_factor=7), radio, time=0)
    learned = [node.read_soil(hour * HOUR, 30 - hour / 24) for hour in range(1, 30)][-1].progress
    node.save()
    flash, outcomes = node.host.flash.copy(), set()
    for operation in count(1):
        node.host.flash[:] = flash
        restart()
        sending = True
        node.cut_power_at_flash_operation(operation)
        node.advance(node.time + 600)
        was_cut, told = not node.powered, echoed[-1] == len(frames)
        restart()
        (changed,) = {node.settings[name] == value for name, value in changes.items()}
        assert changed or not told
        assert progress() == (0 if changed and rescales else learned)
        node.advance(node.time + 600)
        assert changes.items() <= node.settings.items()
        assert (echoed[-1], progress()) == (len(frames), 0 if rescales else learned)
        outcomes.add(changed)
        echoed.append(0)
        if not was_cut:
            break
    assert outcomes == {False, True}


@pytest.mark.parametrize(("changes", "is_kept"), [({"calibration": "0:5/100:55"}, False), ({"depths_cm": "15"}, True)])
def test_a_new_scale_over_usb_costs_the_learning_too(farm, changes, is_kept):
    site = Site(farm, "soil", "plain", unit="percent")
    before = site.read(30)
    site.node.provision(Settings(**changes))
    site.restart()
    assert (site.read().progress > before.progress > 0) == is_kept


def test_a_replacement_is_sent_its_machines_latest_settings(farm):
    farm.report(OTHER)
    farm.actions.rename(OTHER, "Well")
    for typed in (["rpm=900"], ["rpm=1450", "power_kw=7.5"], ["power_kw=11"]):
        farm.actions.change_settings("Well", typed, pack_settings)
    site = Site(farm, "vibration")
    site.read(2)
    farm.actions.replace("Well", PUMP, confirmed=True)
    assert site.settle() == ["cancelled"] * 3 + ["confirmed"] * 2
    assert site.has({"rpm": "1450", "power_kw": "11"})


def test_a_plots_replacement_is_sent_nothing_that_describes_the_old_probe(farm):
    for node in (PUMP, OTHER):
        farm.report(node, kind="soil", probe={"unit": "percent"})
    for typed in ("calibration=0:5/100:55", "interval_s=1800", "field_capacity=30"):
        farm.actions.change_settings(PUMP, [typed], pack_settings, confirmed=True)
    farm.actions.replace(PUMP, OTHER, confirmed=True)
    assert farm.column("SELECT settings FROM commands WHERE status = 'pending'") == ['{"interval_s": "1800"}']


def test_a_recorded_reply_changes_nothing_later(farm):
    site = Site(farm, "vibration", "plain")
    site.read(2)
    for rpm in ("1450", "2900"):
        site.send({"rpm": rpm})
        site.settle()
    for recorded in list(site.delivered):
        site.forged = recorded
        site.read(2)
        assert site.has({"rpm": "2900"})


def test_what_only_the_node_knows_to_be_wrong_is_refused_whole_and_holds_nothing_up(farm):
    site = Site(farm, "soil", sensor="modbus")
    site.read(2)
    site.send({"interval_s": "1800", "depths_cm": "15/30"})  # The second depth has no address.
    site.send({"depths_cm": "20"})
    assert site.settle() == ["refused", "confirmed"]
    assert site.has({"interval_s": "3600", "depths_cm": "20"})


def test_the_pieces_of_a_cancelled_change_join_no_later_one(farm):
    site = Site(farm, "vibration")
    site.read(2)
    site.send(NAMEPLATE)
    while len(site.delivered) < 2:
        site.read()
    farm.actions.cancel_commands(NAME)
    site.send({"rpm": "2900-3000"})
    assert site.settle() == ["cancelled", "confirmed"]
    assert site.has({"rpm": "2900-3000", "power_kw": "auto"})


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ("rpm=14", "rpm must be auto or a speed"),
        ("rpm=1500-900", "rpm"),
        ("rpm=1450 RPM=900", "given twice"),
        ("rpm 1450", "KEY=VALUE"),
        ("", "KEY=VALUE"),
        ("unit=vwc", "a vibration node takes no 'unit' by radio; it takes interval_s"),
        ("key=" + "ab" * 16, "takes no 'key'"),
        ("region=US915", "takes no 'region'"),
        (
            "rpm=100.125-1500.25 zone_limits=1.1255/2.1255/4.1255 power_kw=7.525 interval_s=86400 mounting=rigid",
            "in two",
        ),
    ],
)
def test_a_mistake_is_named_and_nothing_is_sent(farm, typed, problem):
    farm.report()
    with pytest.raises(GatewayError, match=problem):
        farm.actions.change_settings(NAME, typed.split(), pack_settings)
    assert farm.column("SELECT id FROM commands") == []


def test_the_first_firmware_is_known_not_to_be_able_or_is_given_up_on(farm):
    farm.report()
    farm.actions.change_settings(NAME, ["rpm=1450"], pack_settings)
    for _ in range(20):
        farm.report(after_s=4 * HOUR)
    assert farm.column("SELECT status FROM commands") == ["cancelled"]
    farm.gateway.db.execute("UPDATE nodes SET firmware = '0.1.0'")
    with pytest.raises(GatewayError, match="takes no settings by radio"):
        farm.actions.change_settings(NAME, ["rpm=1450"], pack_settings)


def test_a_bought_probe_takes_only_the_settings_that_change_anything(farm):
    farm.actions.add_probe(PROBE, "lse01")

    def uplink(counter):
        farm.clock.now += HOUR
        assert (
            farm.gateway.take_mqtt(*probe_uplink(dragino_fields(30 - counter / 10, 15), farm.clock.now, counter)) == []
        )

    uplink(1)
    for typed in ("unit=vwc", "interval_s=86400", "moisture_register=2"):
        with pytest.raises(GatewayError, match="is a bought probe"):
            farm.actions.change_settings(PROBE, [typed], pack_settings, confirmed=True)
    with pytest.raises(GatewayError, match="its maker's tools"):
        farm.actions.queue_command(PROBE, Action.SET_INTERVAL, 600)
    farm.actions.change_settings(PROBE, ["calibration=0:0/100:50", "depths_cm=20"], pack_settings, confirmed=True)
    for counter in range(2, 5):
        uplink(counter)
    assert farm.column("SELECT status FROM commands") == ["confirmed"]
    assert (farm.node(PROBE)["moisture"], farm.node(PROBE)["depth_1_cm"]) == (pytest.approx(14.8, abs=0.05), 20)


def applied(pieces, role):
    changes, settings = ffi.new("qapla_changes *"), Settings(role=role).applied_to()
    taken = all(lib.qapla_changes_add(changes, piece) for piece in pieces) and lib.qapla_changes_apply(
        changes, settings
    )
    return taken, shown(settings)


@pytest.mark.parametrize("role", ["vibration", "soil"])
def test_every_setting_that_may_go_arrives_as_provisioning_would_read_it(role):
    values = ["auto", "none", "600", "2", "0.25", "30", "2/3", "900-1500", "1.4/2.8/4.5", "-12.5:0.0425/3000:0"]
    values += ["flexible", "kpa", "yes", "no", "fan"]
    known = {"role": role, "unit": "percent", "depths_cm": "15/30/60"}
    arrived = set()
    for name in names_by_radio(role):
        for value in values:
            with contextlib.suppress(DeviceError):
                pieces, _ = pack_for_radio({name: value}, known)
                assert applied(pieces, role) == (True, shown(Settings(role=role, **{name: value}).applied_to()))
                arrived.add(name)
    assert arrived == set(names_by_radio(role))


@pytest.mark.sanitized
@given(
    st.lists(st.integers(0, 2**28 - 1) | st.integers(0, 0x20FFFFF), max_size=8), st.sampled_from(["soil", "vibration"])
)
def test_no_pieces_reach_a_setting_that_may_not_go(bodies, role):
    _, after = applied([number << 28 | body for number, body in enumerate(bodies)], role)
    before = shown(Settings(role=role).applied_to())
    assert {name for name in after if after[name] != before[name]} <= set(names_by_radio(role))


def test_the_codes_on_the_air_never_move():
    codes = {
        name: pack_for_radio({name: shown(Settings().applied_to())[name]}, {})[0][0] >> 20 & 255
        for name in names_by_radio(None)
    }
    assert len(set(codes.values())) == len(codes)
    assert " ".join(sorted(codes, key=codes.get)).startswith(
        "interval_s report_interval_s checkpoint_interval_s rpm power_kw mounting zone_limits machine unit calibration "
        "depths_cm deeper_addresses deeper_registers warm_up_ms moisture_register moisture_divisor moisture_signed "
        "temperature_register temperature_divisor temperature_signed field_capacity"
    )


def test_the_manual_marks_just_those_that_may_go():
    rows = [line.split("|") for line in (ROOT / "docs/settings.md").read_text().splitlines()]
    marked = [row[1] for row in rows if len(row) == 6 and row[3].strip() in ("yes", "asks")]
    assert [name for name in NAMES if any(f"`{name}`" in cell for cell in marked)] == names_by_radio(None)
