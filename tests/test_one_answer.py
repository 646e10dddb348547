"""Random fleets, and a real pump and plot, read the same on every surface."""

import html
import json
import random
import re
import time

import pytest

from benchmarks.mosquitto import Mosquitto
from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.config import Recipient
from qapla_gateway.fleet import wording
from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.notify.morning import morning_notice
from qapla_gateway.store.database import open_reader
from qapla_web.pages import Pages
from tests.support import needs
from tests.support.command import json_lines, qapla
from tests.support.daemon import Site, eventually, subscribed
from tests.support.farm import Farm
from tests.support.monitor import monitor

CALM = ("Nothing needs", "All is well", "All was well")
CANNOT_JUDGE = ("learning", "waiting", "sensor_fault", "unheard", "unknown")


def pump(rng):
    state = rng.choice(["normal"] * 6 + ["off", "alarm", "alarm", "warning", "learning", "waiting", "sensor_fault"])
    finding = rng.choice(["bearing", "cavitation", "imbalance", "unnamed_change"]) if state == "alarm" else None
    return {
        "state": state,
        "vibration": {"running": state != "off", "score": rng.uniform(1, 9) if finding else 0.4},
        "condition": {"finding": finding, "zone": rng.choice("AAAABBBCD")},
        "velocity": {"velocity_mm_s": rng.uniform(0.5, 9)},
    }


def plot(rng):
    state = rng.choice(["normal"] * 6 + ["water_soon", "water_now", "frozen", "learning", "sensor_fault", "waiting"])
    hours = {"water_now": 0, "water_soon": rng.uniform(2, 30)}.get(state, rng.choice([None, 50, 70, 300, 2000]))
    return {
        "kind": "soil",
        "state": state,
        "soil": {"moisture": rng.uniform(0.22, 0.3), "water_in_h": hours},
        "plot": {"field_capacity": 0.3, "refill_point": 0.22},
        "probe": {"unit": "vwc"},
    }


def random_farm(path, rng):
    """Three days of reports and of what people do, up to now or to when the gateway died."""
    farm = Farm(path)
    farm.clock.now = time.time() - 3 * DAY_S - rng.choice([0, 0, 0, 3 * DAY_S])
    farm.gateway.declare_wishes(3.4, rng.choice([{}, {"vibration": None, "soil": None}, {"vibration": ["north"]}]))
    nodes = {f"{number:016x}": rng.choice([pump, plot]) for number in range(1, rng.choice([2, 3, 7]))}
    states, dies_at = {}, {node: rng.choice([99, 99, 99, 10]) for node in nodes}
    for step in range(36):
        farm.wait(2 * HOUR_S)
        for node, kind in nodes.items():
            if node not in states or rng.random() < 0.1:
                states[node] = kind(rng) | {"battery_v": rng.choice([3.9] * 9 + [3.2])}
            if step < dies_at[node]:
                farm.report(node, next_within_s=2 * HOUR_S, **states[node])
            if kind is plot and rng.random() < 0.05:
                crop = rng.choice(["strawberry", "barley", "none"])
                rate, shared = (
                    rng.choice(["6mm/h", "1mm/h"]),
                    rng.choice([{}, {"supply": "Well", "supply_hours": "8h"}]),
                )
                farm.actions.describe_plots([node], {"crop": crop, "soil": "loam", "rate": rate} | shared)
            if kind is plot and rng.random() < 0.02:
                farm.actions.note_watering(node, rng.choice([None, 300]))
            if rng.random() < 0.03:
                farm.actions.acknowledge_node(node)
                farm.actions.set_location(node, rng.choice(["North", "South"]))
        farm.actions.set_units(us_units=step > 20 and len(nodes) == 2)
    farm.gateway.beat(600)
    farm.gateway.close()


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def assert_one_answer(path):
    """Returns each node's line of `status --json`."""
    now, pages = time.time(), Pages(path)
    fleet = FleetDatabase(path).fleet(now)
    lines, printed = json_lines("status", "--db", path, "--json"), qapla("status", "--db", path).stdout
    plan = {line["node"]: line for line in json_lines("plan", "--db", path, "--json")}
    standing = json_lines("alerts", "list", "--db", path, "--json")
    front, week, watering = (text_of(page(now)) for page in (pages.fleet, pages.report, pages.plan))
    morning = morning_notice(open_reader(path), Recipient(), now).body
    for line in lines:
        is_calm = not line["needs_attention"]
        said = line["story"][len(line["headline"]) + 1 :]  # A card leaves out a headline that is its status.
        for page in (front, text_of(pages.node(now, line["node"])), *[week] * (not is_calm)):
            assert said.strip() in page
            assert line["headline"].lower() in page.lower()
        assert is_calm or (line["story"] in printed and line["name"] in morning)
        assert not is_calm or (line["confidence"] == "good" and line["state"] not in CANNOT_JUDGE)
        alerts = {alert["kind"]: alert for alert in standing if alert["node"] == line["node"]}
        assert not (is_calm and alerts)
        if line["confidence"] != "old" and line["status"] in ("alarm", "zone_d", "water_now", "water_soon"):
            alert = alerts[line["status"]]
            assert [alert[key] for key in ("headline", "urgency")] == [line["headline"], line["urgency"]]
            assert alert["advice"] == line["advice"] or line["status"] == "water_soon"  # Its day may be "today" now.
        if planned := plan.get(line["node"]):
            assert planned["water_by"] == line["water_by"]
            assert planned["water_in_h"] == pytest.approx(line["water_in_h"], abs=0.11)
            assert planned["state"] in (line["state"], "silent")
            assert not (planned["go_and_look"] and is_calm)
            assert planned["advice"].removeprefix(f"{line['name']}: ").split(". ")[0].rstrip(".") in watering
            assert planned["advice"].rpartition("Its turn")[2] in watering or "Its turn" not in planned["advice"]
            assert not (planned["go_and_look"] and planned["runs"])
    verdict = wording.counts(fleet, now)[0][0]
    assert all(verdict in surface for surface in (printed, front, week))
    if any(line["needs_attention"] for line in lines):
        assert not any(calm in text for calm in CALM for text in (verdict, morning))
    if any(line["go_and_look"] or line["due"] for line in plan.values()):
        assert "Nothing needs" not in watering + qapla("plan", "--db", path).stdout
    return lines


def assert_mqtt_agrees(folder):
    """Beside a running gateway, each retained message is what the commands print."""

    def timeless(line):
        """The `fleet` view has the open alerts as one text, where the command has a list."""
        return {key: value for key, value in line.items() if key not in ("water_in_h", "open_alerts")}

    def agrees():
        retained = {topic: json.loads(text) for topic, text in dict(messages).items() if text}
        printed = {
            f"qapla/nodes/{ids[line['node']]}/{topic}": line
            for topic, command in (("state", "status"), ("plan", "plan"))
            for line in json_lines(command, "--db", site.path, "--json")
        }
        return retained.keys() == printed.keys() and all(
            timeless(line).items() <= timeless(retained[topic]).items()
            and retained[topic]["water_in_h"] == pytest.approx(line["water_in_h"], abs=0.11)
            for topic, line in printed.items()
        )

    needs.program("mosquitto")
    site = Site(folder)
    ids = dict(zip(*(site.column(f"SELECT {name} FROM nodes ORDER BY id") for name in ("node", "id")), strict=True))
    with Mosquitto(folder) as broker, subscribed(broker, "qapla/nodes/+/+") as messages:
        site.configure(f'[mqtt.barn]\nurl = "{broker.url}"\n[republish]\nurl = "{broker.url}"')
        with site.running():
            site.wait_for_links()
            eventually(agrees, within_s=15)


async def assert_the_monitor_agrees(path, lines):
    async with monitor(path, time.time, size=(600, 30)) as user:
        for line in lines:
            await user.sees(line["story"])
            await user.press("down")


@pytest.mark.parametrize("seed", range(24))
async def test_a_random_fleet_reads_the_same_everywhere(tmp_path, seed):
    random_farm(tmp_path / "farm.db", random.Random(seed))
    lines = assert_one_answer(tmp_path / "farm.db")
    if seed < 3:
        await assert_the_monitor_agrees(tmp_path / "farm.db", lines)
    if seed % 2:
        assert_mqtt_agrees(tmp_path)


async def test_a_real_pump_and_a_real_plot_read_the_same_everywhere(tmp_path):
    path = tmp_path / "farm.db"
    bearing = needs.shared("data/vibration/ims_test2_bearing1.npz")
    strawberries = needs.shared("data/irrigated/irvine_strawberry_2019_low_kpa.csv.gz")
    json_lines("replay", "vibration", bearing, "--learn", 120, "--db", path, "--json")
    json_lines("replay", "soil", strawberries, "--unit", "kpa", "--db", path, "--json", "--crop", "strawberry")
    lines = assert_one_answer(path)
    assert sorted(line["kind"] for line in lines) == ["soil", "vibration"]
    assert lines[0]["status"] == "alarm"
    await assert_the_monitor_agrees(path, lines)
