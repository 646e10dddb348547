import json
import math
import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qapla_datasets.simulated.plot import Plot, ProbeUnit
from qapla_device.hosted import HostedNodes
from qapla_device.node import Node
from qapla_device.settings import Settings
from qapla_gateway.backup import back_up, restore
from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.errors import DoubtError, GatewayError
from qapla_gateway.gateway import Gateway
from qapla_gateway.probes import devices, models
from qapla_gateway.probes.fields import flattened, number
from qapla_gateway.wire.command import Action
from tests.gateway.irrigation.test_turns import lines
from tests.support import needs
from tests.support.command import json_lines, qapla
from tests.support.farm import PUMP, START, chirpstack, things_stack
from tests.support.frames import encode
from tests.support.probes import PROBE, dragino_fields, probe_uplink

STEP_S = 1200


class Probe:
    """An added Dragino in a simulated plot."""

    def __init__(self, farm):
        self.farm, self.counter = farm, 0
        self.plot = Plot(1, START, unit=ProbeUnit.PERCENT, dripper=True)
        farm.actions.add_probe(PROBE, "lse01")

    def send(self, decoded=None, after_s=STEP_S, *, port=2, lost=False, date_error_s=0):
        clock, gateway = self.farm.clock, self.farm.gateway
        clock.now += after_s
        self.counter += 1
        gateway.tick()
        if decoded is None:
            reading = self.plot.reading(clock.now)
            decoded = dragino_fields(reading.moisture, reading.temperature_c)
        self.last = probe_uplink(decoded, clock.now + date_error_s, self.counter, port)
        return [] if lost else gateway.take_mqtt(*self.last)

    def run(self, duration_s, decoded=None, step_s=STEP_S, **how):
        with self.farm.gateway.batch():
            for _ in range(round(duration_s / step_s)):
                assert self.send(decoded, step_s, **how) == []

    def learn(self):
        self.run(2 * DAY_S, step_s=HOUR_S)
        self.plot.irrigate(self.farm.clock.now, 35)
        self.run(7 * DAY_S, step_s=HOUR_S)

    def node(self, columns):
        return tuple(self.farm.gateway.db.execute(f"SELECT {columns} FROM nodes").fetchone())

    def plan(self):
        return lines(self.farm)[PROBE]

    def alerts(self):
        return self.farm.column("SELECT kind FROM alerts ORDER BY id")


@pytest.fixture
def probe(farm):
    return Probe(farm)


def test_every_sample_is_read_as_its_decoder_means_it():
    samples = [json.loads(line) for line in needs.shared("reference/samples/probes.jsonl").read_text().splitlines()]
    # A device that is no soil probe gives no reading, even when it is added as its maker's probe.
    mistaken = {"LMS01-LB": "dragino", "EM300-TH": "milesight", "S2101": "seeed"}
    for sample in samples:
        model = next((maker for word, maker in mistaken.items() if word in sample["device"]), sample["device"])
        if model.startswith("RAK"):
            channels = (models.named_channel("soil_moist_11", "percent", None),)
        else:
            channels = models.MODELS[models.model_named(model)]
        channel, reading = models.first_reading(channels, flattened(sample["decoded"]), sample["port"])
        expect = sample["expect"]
        if expect["moisture"] is None:
            assert reading is None or reading == (None, None), sample
            assert reading or "Failed" not in sample["note"], sample
        else:
            sign = -1 if expect["unit"] == "kpa" or "CLOVER" in model else 1
            assert reading == (sign * expect["moisture"], expect["temperature_c"]), sample
            assert models.NODE_UNITS[channel.unit] == expect["unit"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("19.75 %", 19.75),
        ("-1.34 °C", -1.34),
        ("0.25 m3/m3", 0.25),
        (7, 7),
        ("Dry", None),
        ("19,75", None),
        (True, None),
    ],
)
def test_a_number_is_read_whole_or_not_at_all(value, expected):
    assert number(value) == expected


def test_a_named_field_keeps_its_makers_signs_of_failure():
    loose_wire = {"watermark2_tension": 200, "watermark2_frequency": 0}
    assert models.named_channel("watermark2_tension", "kpa", None).read(loose_wire, 10) == (None, None)


def test_hosted_nodes_learn_bit_for_bit_as_nodes_that_never_sleep():
    host = HostedNodes()
    plots = [(Plot(seed, 0, unit=ProbeUnit.PERCENT, dripper=True), {}) for seed in (1, 2)]
    nodes = [Node(Settings(role="soil", unit="percent"), time=0) for _ in plots]
    frames = []
    for step in range(700):
        for (plot, parts), node in zip(plots, nodes, strict=True):
            reading = plot.reading(step * HOUR_S)
            moisture = None if 300 < step < 340 else reading.moisture
            node.read_soil(step * HOUR_S, moisture, reading.temperature_c)
            arguments = parts, "percent", HOUR_S, moisture, reading.temperature_c
            parts |= host.take_reading(*arguments, lambda frame: frames.append(frame) or b"")
            assert step % 50 or host.learned_bytes() == node.learned_bytes()
    assert len(frames) == 2 * 700
    assert sum(map(len, parts.values())) < 3 * len(node.learned_bytes()) + 20_000


def test_nothing_is_adopted_until_a_person_adds_it(farm):
    farm.gateway.take_mqtt(*probe_uplink(dragino_fields(24.31)))
    farm.gateway.take_mqtt(*things_stack(b"1", "24e124136b000001", f_port=85, decoded_payload={"humidity": 54.5}))
    farm.gateway.take_mqtt(*chirpstack(encode(), object={"state": "normal"}))
    air, soil = json_lines("probe", "list", "--db", farm.path, "--json")
    assert (air["dev_eui"], air["fields"], air["plot"]) == ("24e124136b000001", {"humidity": 54.5}, None)
    assert (soil["dev_eui"], soil["name"], soil["fields"]["water_SOIL"]) == (PROBE, "north-4", "24.31")
    assert farm.column("SELECT node FROM nodes") == [PUMP]

    added = qapla("probe", "add", PROBE.upper(), "--db", farm.path, "--model", "Dragino SE01-LB")
    assert "water_SOIL = 24.31" in added.stdout
    farm.clock.now += STEP_S
    farm.gateway.take_mqtt(*probe_uplink(dragino_fields(24.25), farm.clock.now))
    query = "SELECT name, kind, state, moisture, unit, temperature_c, battery_v, rssi_dbm FROM nodes WHERE node = ?"
    row = farm.gateway.db.execute(query, [PROBE]).fetchone()
    assert tuple(row) == ("north-4", "soil", "learning", 24.25, "percent", 15, None, -97)
    assert "north-4, heard" in qapla("probe", "list", "--db", farm.path).stdout


def test_any_probe_can_be_added_by_its_fields_even_before_it_is_heard(farm):
    how = ("--moisture", "soil.0.tension", "--unit", "kPa", "--temperature", "t")
    assert "not heard it yet" in qapla("probe", "add", "A8-40-41-00-01-81-C0-61", "--db", farm.path, *how).stdout
    farm.gateway.take_mqtt(*things_stack(b"1", PROBE, f_port=7, decoded_payload={"soil": [{"tension": 30}], "t": 9}))
    assert tuple(farm.gateway.db.execute("SELECT moisture, unit, temperature_c FROM nodes").fetchone()) == (
        -30,
        "kpa",
        9,
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["north-4", "--model", "lse01"], "16 hexadecimal digits"),
        ([PROBE], "either a model"),
        ([PROBE, "--moisture", "x"], "with its unit"),
        ([PROBE, "--model", "lse01", "--unit", "vwc"], "either a model"),
        ([PROBE, "--model", "em300"], "milesight-em500-smtc"),
        ([PROBE, "--model", "decentlab"], "decentlab-dl-trs21"),
        ([PUMP, "--model", "lse01"], "is the qapla node pump-1"),
    ],
)
def test_a_mistake_adds_nothing(farm, arguments, message):
    farm.gateway.take_mqtt(*chirpstack(encode()))
    result = qapla("probe", "add", *arguments, "--db", farm.path)
    assert (result.exit_code, message in result.stderr) == (1, True)
    assert farm.column("SELECT id FROM probes") == []


@pytest.mark.parametrize(
    "failure",
    [dragino_fields(0, 0, flag=0), {"water_SOIL": 0, "temp_SOIL": 0}, {"BatV": 3.3}, {}, {"water_SOIL1": "9.00"}],
)
def test_a_failed_probe_is_a_fault_and_never_a_drought(probe, failure):
    probe.learn()
    assert (probe.node("state"), probe.alerts()) == (("normal",), [])
    probe.farm.actions.describe_plots([PROBE], {"root_depth": "40cm", "rate": "6mm/h"})
    assert probe.plan()["run_minutes"]
    probe.run(5 * HOUR_S, failure)
    assert [probe.plan()[name] for name in ("run_minutes", "run_now_minutes", "go_and_look")] == [None, None, True]
    probe.run(2 * DAY_S, failure)
    assert (probe.node("state, cause"), probe.alerts()) == (("sensor_fault", "absent"), ["sensor_fault"])
    assert min(probe.farm.column("SELECT moisture FROM reports WHERE moisture IS NOT NULL")) > 15
    probe.run(2 * DAY_S)
    assert probe.node("state") == ("normal",)


def test_status_repeats_and_latecomers_are_no_readings(probe):
    probe.send()
    early = probe.last
    probe.send()
    for message in (probe.last, early):
        probe.farm.gateway.take_mqtt(*message)
    probe.send(dragino_fields(3), 60, port=5)
    assert probe.farm.counters() == {"stored": 2, "duplicate": 2, "no_report": 1}
    assert probe.node("received, lost") == (2, 0)


@pytest.mark.parametrize("date_error_s", [-START + 1000, -5 * HOUR_S, 400 * DAY_S])
def test_a_wrong_date_neither_blocks_the_probe_nor_costs_its_learning(probe, date_error_s):
    probe.learn()
    probe.run(HOUR_S, date_error_s=date_error_s)
    probe.run(HOUR_S)
    assert probe.farm.counters() == {"stored": probe.counter}
    assert (probe.node("state, last_seen"), probe.alerts()) == (("normal", probe.farm.clock.now), [])


@pytest.mark.parametrize(("step_s", "loss"), [(STEP_S, 0), (HOUR_S, 0.3), (6 * HOUR_S, 0)])
def test_silence_is_judged_by_the_probes_own_pace_and_losses(farm, step_s, loss):
    farm.gateway.take_mqtt(*probe_uplink(dragino_fields(25)))
    probe, chance = Probe(farm), random.Random(1)
    with farm.gateway.batch():
        for _ in range(300):
            probe.send(after_s=step_s, lost=chance.random() < loss)
    assert "silent" not in probe.alerts()
    assert probe.node("lost")[0] == pytest.approx(300 * loss, abs=15)
    probe.run(2 * DAY_S, lost=True)
    assert "silent" in probe.node("open_alerts")[0]
    probe.send()
    assert "silent" not in probe.node("open_alerts")[0]


def test_answers_reach_the_node_and_never_the_probe(probe):
    farm = probe.farm
    probe.learn()
    farm.actions.set_refill_point("north-4", "21%", confirmed=True)
    farm.actions.queue_command("north-4", Action.ACCEPT_NORMAL)
    assert farm.gateway.tick() == probe.send() == []
    assert farm.column("SELECT status FROM commands") == ["confirmed"] * 2
    assert probe.node("refill_point, refill_set_by_user, state") == (21, 1, "normal")
    farm.actions.queue_command("north-4", Action.LEARN_AGAIN)
    probe.send()
    assert probe.node("state, pending_commands, lost") == ("learning", 0, 0)


def test_what_it_learned_is_in_the_backup_and_a_failed_commit_teaches_nothing(probe, tmp_path):
    farm, query = probe.farm, "SELECT raw FROM reports ORDER BY id"
    probe.learn()
    back_up(farm.path, tmp_path / "copy.backup")
    restore(tmp_path / "copy.backup", tmp_path / "restored.db", farm.clock.now)
    with Gateway(tmp_path / "restored.db", farm.clock) as restored:
        for _ in range(100):
            probe.send()
            with pytest.raises(ZeroDivisionError), restored.batch():
                _ = restored.take_mqtt(*probe.last), 1 / 0
            restored.take_mqtt(*probe.last)
        assert [raw for (raw,) in restored.db.execute(query)] == farm.column(query)


def test_another_version_of_the_core_wakes_it_from_its_checkpoint(probe):
    probe.learn()
    parts = probe.farm.gateway.db
    with parts:
        (sleep,) = probe.farm.column("SELECT content FROM probe_nodes WHERE part = 'sleep'")
        parts.execute("UPDATE probe_nodes SET content = ? WHERE part = 'sleep'", [b"else" + sleep[4:]])
    probe.run(DAY_S)
    assert (probe.node("state, lost"), probe.alerts()) == (("normal", 0), [])


def test_a_change_of_unit_is_questioned_and_any_other_keeps_the_learning(probe):
    actions = probe.farm.actions
    probe.learn()
    actions.add_probe(PROBE, moisture="water_SOIL", unit="percent")
    probe.send()
    assert probe.node("state") == ("normal",)
    with pytest.raises(DoubtError, match="learn afresh"):
        actions.add_probe(PROBE, moisture="water_SOIL", unit="raw")
    with pytest.raises(GatewayError, match="one of percent"):
        actions.add_probe(PROBE, moisture="water_SOIL", unit="bar")
    actions.set_refill_point(PROBE, "21%", confirmed=True)
    actions.add_probe(PROBE, moisture="water_SOIL", unit="raw", confirmed=True)
    assert probe.plan()["go_and_look"]
    probe.send()
    assert probe.node("state, unit, refill_set_by_user") == ("learning", "raw", 0)


def test_a_retired_probe_that_is_added_again_is_a_plot_again(probe):
    probe.send()
    probe.farm.actions.retire(PROBE)
    probe.farm.actions.add_probe(PROBE, "lse01")
    assert probe.plan()["name"] == "north-4"


@pytest.mark.parametrize(("unit", "typed", "expected"), [("vwc", "0.22", 22), ("kpa", "30kPa", None)])
def test_a_probe_that_replaces_a_node_gets_its_refill_point_only_in_its_own_unit(farm, unit, typed, expected):
    farm.report(kind="soil", probe={"unit": unit})
    farm.actions.set_refill_point(PUMP, typed, confirmed=True)
    probe = Probe(farm)
    probe.send()
    farm.actions.replace(PUMP, PROBE, confirmed=True)
    probe.send()
    node = farm.node(PROBE)
    assert (node["refill_point"] if node["refill_set_by_user"] else None) == expected


def test_the_list_of_devices_is_bounded(farm, monkeypatch):
    monkeypatch.setattr(devices, "MOST_DEVICES", 20)
    for index in range(50):
        farm.clock.now += 1
        farm.gateway.take_mqtt(*probe_uplink({}, farm.clock.now, device=f"{index:016x}"))
    listed = [int(device.dev_eui, 16) for device in devices.other_devices(farm.path)]
    assert 18 <= len(listed) <= 20
    assert listed == list(range(50 - len(listed), 50))


NAMES = st.sampled_from(["water_SOIL", "temp_SOIL", "s_flag", "value", "measurementId", "measurementValue", "\ud800"])
LEAVES = (
    st.none() | st.booleans() | st.floats() | st.integers() | st.text() | st.sampled_from([10**400, "1e999", math.nan])
)
DECODED = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner), max_leaves=5)


def test_nothing_that_a_decoder_gives_stops_the_gateway_or_the_list(probe):
    @settings(max_examples=150, derandomize=True, deadline=None, database=None)
    @given(st.dictionaries(NAMES, DECODED) | DECODED)
    def survives(decoded):
        probe.send(decoded or {})
        assert json_lines("probe", "list", "--db", probe.farm.path, "--json")[0]["plot"]

    survives()
    assert probe.farm.column("SELECT reason FROM rejects") == []


def test_a_gateway_loads_the_core_only_for_a_probe_that_was_added(farm):
    program = f"""
import sys
import qapla_gateway.daemon.supervisor
from qapla_gateway.actions import Actions
from qapla_gateway.gateway import Gateway
with Gateway(sys.argv[1]) as gateway:
    for _ in range(2):
        gateway.take_mqtt(*{probe_uplink(dragino_fields(25))!r})
        Actions(sys.argv[1]).add_probe({PROBE!r}, "lse01")
        print(sorted({{"cffi", "numpy", "scipy", "textual", "qapla_device"}} & sys.modules.keys()))
"""
    printed = subprocess.run([sys.executable, "-c", program, farm.path], capture_output=True, text=True, check=True)
    before, after = printed.stdout.splitlines()
    assert before == "[]"
    assert "qapla_device" in after
    assert "scipy" not in after
