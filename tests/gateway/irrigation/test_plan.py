import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import pytest

from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.irrigation import open_meteo, rain, store, wording
from qapla_gateway.store.transaction import transaction
from tests.support.command import json_lines, qapla
from tests.support.daemon import Site, eventually
from tests.support.farm import OTHER, PUMP, START, THIRD

TOMATOES = {"crop": "tomato", "soil": "loam", "root_depth": "40cm", "rate": "6mm/h"}


@pytest.fixture(autouse=True)
def _in_utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


def report(farm, node, moisture, water_in_h, state="normal", unit="vwc", **more):
    plot = {"field_capacity": 0.3, "refill_point": 0.24, "temperature_c": 18, "watered_ago_s": None}
    soil = {"moisture": moisture, "water_in_h": water_in_h}
    farm.report(node, kind="soil", state=state, soil=soil, plot=plot, probe={"unit": unit} | more)


def sentences(farm):
    plan = FleetDatabase(farm.path).fleet(farm.clock.now).plan
    return [wording.sentence(advice, farm.clock.now) for advice in plan.advice]


def forecast(farm, after_h, rain_mm, percent):
    with transaction(farm.gateway.db, farm.clock.now) as tx:
        hours = [rain.RainHour(farm.clock.now + (after_h + n) * HOUR_S, rain_mm / 2, percent) for n in (1, 2)]
        store.save_forecast(tx, hours)


def test_the_plan_lists_plots_by_urgency_with_amounts_or_what_is_missing(farm):
    report(farm, PUMP, 0.25, 60)
    report(farm, OTHER, 0.23, 0, "water_now")
    report(farm, THIRD, 0.29, 200, reached_deepest=True)
    farm.actions.describe_plots([PUMP, THIRD], TOMATOES)
    assert sentences(farm) == [
        "other: water now. For an amount, set its crop or root depth, and its soil.",
        "pump-1: 36% depleted, 22 mm, 3 h 45 min, by Saturday.",
        "third: 7% depleted, by 5 June. The last watering reached the deepest probe, so it was too much.",
    ]


def test_a_crop_that_has_lost_more_than_it_tolerates_is_due_before_the_refill_point(farm):
    report(farm, PUMP, 0.26, 90)
    farm.actions.describe_plots([PUMP], TOMATOES | {"crop": "strawberry"})
    assert sentences(farm)[0].endswith("now.")


@pytest.mark.parametrize(("crop", "share_of_the_way"), [("pepper", 0.3 * 0.14 / 0.06), ("barley", 1)])
def test_a_tender_crop_is_due_before_it_is_stressed(farm, crop, share_of_the_way):
    report(farm, PUMP, 0.3, 96)
    farm.actions.describe_plots([PUMP], TOMATOES | {"crop": crop})
    (line,) = json_lines("plan", "--db", farm.path, "--json")
    assert line["water_in_h"] == pytest.approx(96 * share_of_the_way, rel=0.03)


@pytest.mark.parametrize("state", ["frozen", "sensor_fault"])
def test_a_reading_that_is_not_the_soils_water_gives_no_amount(farm, state):
    report(farm, PUMP, 0.02, 0, state)
    farm.actions.describe_plots([PUMP], TOMATOES)
    (line,) = json_lines("plan", "--db", farm.path, "--json")
    assert (line["water_in_h"], line["water_mm"], line["run_minutes"], line["due"]) == (None, None, None, False)


@pytest.mark.parametrize(
    ("moisture", "after_h", "rain_mm", "percent", "covered", "said"),
    [
        (0.245, 10, 12, 80, "no", "12 mm of rain is likely tomorrow: wait."),
        (0.245, 10, 4, 80, "no", "4 mm of rain is likely tomorrow, but do not count on it alone."),
        (0.17, 10, 40, 80, "no", "but do not count on it alone."),
        (0.245, 10, 12, None, "no", "forecast tomorrow with no chance given, but do not count on it alone."),
        (0.245, 10, 12, 30, "no", "now."),
        (0.245, 60, 12, 80, "no", "now."),
        (0.245, -5, 12, 80, "no", "now."),
        (0.245, 10, 12, 80, "yes", "now."),
    ],
)
def test_only_enough_likely_rain_in_time_is_a_reason_to_wait(farm, moisture, after_h, rain_mm, percent, covered, said):
    report(farm, PUMP, moisture, 0, "water_now")
    farm.actions.describe_plots([PUMP], TOMATOES | {"covered": covered})
    forecast(farm, after_h, rain_mm, percent)
    assert sentences(farm)[0].endswith(said)


def test_a_thirsty_plot_is_not_told_to_wait_unless_its_depletion_is_known(farm):
    report(farm, PUMP, -200, 0, "water_now", unit="kpa")
    forecast(farm, 10, 12, 80)
    assert "do not count on it alone" in sentences(farm)[0]


def test_an_old_forecast_is_not_used(farm):
    forecast(farm, 30, 20, 90)
    farm.clock.now += 13 * HOUR_S
    report(farm, PUMP, 0.245, 0, "water_now")
    assert "rain" not in sentences(farm)[0]


def test_the_commands_set_plots_and_print_the_plan_in_either_units(farm):
    report(farm, PUMP, 0.25, 30)
    farm.report(OTHER)
    options = ("--crop", "tomatoes", "--soil", "loam", "--root-depth", "16in", "--area", "0.5acre", "--rate", "50gpm")
    assert "needs a soil node" in qapla("plot", "set", PUMP, OTHER, *options, "--db", farm.path).stderr
    assert farm.node()["crop"] is None
    assert qapla("plot", "set", "pump-1", *options, "--db", farm.path).exit_code == 0
    (line,) = json_lines("plan", "--db", farm.path, "--json")
    assert [line[name] for name in ("water_in_h", "water_mm", "run_minutes")] == pytest.approx(
        [17.5, 22.8, 243], rel=0.03
    )
    assert "23 mm (46 m³)" in qapla("plan", "--db", farm.path).stdout
    qapla("plot", "units", "us", "--db", farm.path)
    assert "0.90 in (12,000 gal)" in qapla("plan", "--db", farm.path).stdout


def test_a_flow_that_is_absurd_for_the_stored_area_needs_a_yes(farm):
    report(farm, PUMP, 0.25, 30)
    farm.actions.describe_plots([PUMP], {"area": "1,500 sq ft"})
    command = ("plot", "set", PUMP, "--rate", "0.5gph", "--db", farm.path)
    assert "77 days. If you mean it, add --yes" in qapla(*command).stderr
    assert farm.node()["flow_l_h"] is None
    assert qapla(*command, "--yes").exit_code == 0
    assert farm.node()["flow_l_h"] == pytest.approx(1.89, abs=0.01)


class Forecaster(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(parse_qs(urlsplit(self.path).query))
        status, body = self.server.reply
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


HOURLY = {"time": [START, START + DAY_S], "precipitation": [None, 7.5], "precipitation_probability": [None, 85]}


@pytest.mark.parametrize(
    ("reply", "logged"),
    [
        ((200, {"hourly": HOURLY}), None),
        ((400, {"error": True, "reason": "hush is not a key"}), "400: *** is not a key"),
        ((429, {"error": True, "reason": "Daily API request limit exceeded"}), "429: Daily API request limit exceeded"),
        ((500, "<html>hush</html>"), "500: Internal Server Error"),
        ((200, "<html>Sign in to this network</html>"), "not a forecast"),
        ((200, {"hourly": HOURLY | {"precipitation": [1]}}), "not a forecast"),
    ],
)
def test_the_daemon_keeps_a_forecast_and_outlives_a_failing_service(tmp_path, monkeypatch, caplog, reply, logged):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    site = Site(tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), Forecaster) as server:
        server.asked, server.reply = [], reply
        Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/v1/forecast"
        site.configure(
            f'[serial.usb]\nport = "{tmp_path}/receiver"\n'
            f'[rain]\nlatitude = 44.8015\nlongitude = -10\napi_key = "hush"\nurl = "{url}"'
        )
        with site.running():
            eventually(lambda: logged in caplog.text if logged else site.column("SELECT 1 FROM rain"))
        server.shutdown()
    assert site.column("SELECT rain_mm FROM rain") == ([] if logged else [0, 7.5])
    assert [server.asked[0][name] for name in ("latitude", "longitude", "apikey")] == [["44.80"], ["-10.00"], ["hush"]]
    assert "hush" not in caplog.text


def test_a_key_goes_to_the_commercial_service():
    assert urlsplit(open_meteo.request_url(1, 2, "key", None)).hostname == "customer-api.open-meteo.com"
    assert urlsplit(open_meteo.request_url(1, 2, None, None)).hostname == "api.open-meteo.com"
