"""Other makers' probes, and simulated farms, through a real broker to the real daemon."""

import csv
import json
import math
import time
from datetime import UTC, datetime

import pytest

from benchmarks.mosquitto import free_port
from qapla_datasets.notes import Notes
from qapla_datasets.options import SoilOptions
from qapla_datasets.soil.log import read_soil_log
from qapla_gateway.fleet.database import FleetDatabase
from tests.support import needs
from tests.support.command import json_lines, qapla
from tests.support.daemon import eventually, subscribed
from tests.support.probes import PROBE, dragino_fields, probe_uplink

PLOT = ("--crop", "maize", "--soil", "silt loam", "--area", "2ha", "--rate", "6mm/h")


def test_a_real_log_from_a_dragino_gives_the_replays_advice_through_a_kill(site, broker, tmp_path):
    log = read_soil_log(needs.shared("data/irrigated/colby_corn_team16.csv.gz"), SoilOptions(), Notes())
    shift_s = int(time.time()) - 60 - log.times_s[-1]
    sent = [(at + shift_s, dragino_fields(100 * vwc, c)) for at, vwc, c in log if math.isfinite(vwc + c)]
    uplinks = [probe_uplink(fields, at, counter) for counter, (at, fields) in enumerate(sent, 1)]

    with (tmp_path / "north-4.csv").open("w", newline="") as file:
        rows = [(datetime.fromtimestamp(at, UTC).isoformat(), f["water_SOIL"], f["temp_SOIL"]) for at, f in sent]
        csv.writer(file).writerows([("time", "moisture", "soil_temp_c"), *rows])
    replayed = tmp_path / "replayed.db"
    verdicts = json_lines("replay", "soil", file.name, "--unit", "percent", "--db", replayed, "--json", *PLOT)
    [expected] = json_lines("plan", "--db", replayed, "--json")

    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"\n[republish]\nurl = "{broker.url}"')
    with site.process():
        site.wait_for_links()
        broker.publish([probe_uplink(sent[0][1], sent[0][0] - 3600)])
        eventually(lambda: json_lines("probe", "list", "--db", site.path, "--json"))
        assert qapla("probe", "add", PROBE, "--db", site.path, "--model", "dragino-se01-lb").exit_code == 0
        assert qapla("plot", "set", "north-4", "--db", site.path, *PLOT).exit_code == 0
        broker.publish(uplinks[:600])
        site.wait_for_reports(300)
    broker.publish(uplinks[600:])
    with site.process():
        site.wait_for_reports(len(uplinks))
        with subscribed(broker, "qapla/nodes/+/plan") as lines:
            eventually(lambda: lines and json.loads(lines[-1][1])["run_minutes"] == expected["run_minutes"])
        [planned] = json_lines("plan", "--db", site.path, "--json")

    assert site.column("SELECT state FROM reports ORDER BY id") == [verdict["state"] for verdict in verdicts]
    assert expected["run_minutes"] > 0
    for field in ("name", "state", "due", "water_mm", "run_minutes", "depleted_percent", "advice"):
        assert json.loads(lines[-1][1])[field] == planned[field] == expected[field]


@pytest.mark.parametrize("server", ["chirpstack", "tts"])
def test_simulate_publishes_a_farm_that_ends_now(site, broker, server, monkeypatch):
    monkeypatch.setattr("qapla_cli.farm.publishing.MESSAGES_A_SECOND", 20)
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"')
    with site.running():
        site.wait_for_links()
        farm = ("--nodes", 2, "--probes", 1, "--days", 0.25, "--format", server)
        count = len(json_lines("simulate", *farm))
        assert f"Published {count} uplinks" in qapla("simulate", *farm, "--mqtt", broker.url).stdout
        eventually(lambda: site.column("SELECT total(messages) FROM counters") == [count])
    ages_s = [time.time() - node.heard_at for node in FleetDatabase(site.path).fleet(time.time()).nodes]
    assert len(ages_s) == 2
    assert all(0 <= age_s < 2 * 3600 for age_s in ages_s)
    [probe] = json_lines("probe", "list", "--db", site.path, "--json")
    assert (probe["name"], probe["fields"]["s_flag"]) == ("bought-probe", 1)


def test_simulate_names_what_is_wrong_with_its_broker():
    small = ("simulate", "--nodes", 1, "--days", 0.1, "--mqtt")
    assert "mqtt://HOST:PORT" in qapla(*small, "barn").stderr
    refused = qapla(*small, f"mqtt://me:secret@127.0.0.1:{free_port()}")
    assert "cannot publish to the broker at 127.0.0.1" in refused.stderr
    assert "secret" not in refused.output
