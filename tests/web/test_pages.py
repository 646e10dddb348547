"""The real server and the real report, read by headless Chromium."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from qapla_gateway.clock import DAY_S, HOUR_S
from qapla_gateway.wire.command import Action
from qapla_web import pages
from qapla_web.server import make_app
from tests.support import needs
from tests.support.command import qapla
from tests.support.farm import OTHER, PUMP, THIRD

NAME = '<img src=x onerror="document.title=1"> {{ 7*7 }} ' + "W" * 40
NOTE = "</p><script>document.title=2</script>"
PHONE = {"width": 360, "height": 740}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def week(farm):
    """A pump that ran half the time and is now in alarm, a calm one, and a plot that was watered twice."""
    for hour in range(0, 9 * 24, 3):
        is_worn = hour > 8 * 24
        usage = {"run_hours": 100 + hour / 2, "starts": hour // 24}
        machine = {"vibration": {"score": 3 if is_worn else 0.3}, "velocity": {"velocity_mm_s": 1 + hour / 100}}
        farm.report(PUMP, 3 * HOUR_S, state="alarm" if is_worn else "normal", episode=is_worn, usage=usage, **machine)
        farm.report(OTHER)
        soil = {"moisture": 0.3 - hour % 72 / 1200, "watered": hour % 72 == 0, "water_in_h": 72 - hour % 72}
        farm.report(THIRD, kind="soil", soil=soil, probe={"unit": "vwc"})
    farm.actions.rename(PUMP, NAME)
    farm.actions.acknowledge(farm.column("SELECT id FROM alerts WHERE kind = 'alarm'")[0], NOTE)
    farm.actions.queue_command(OTHER, Action.SET_INTERVAL, 1800)
    farm.actions.describe_plots([THIRD], {"crop": "lettuce", "soil": "silt loam", "rate": "6mm/h"})
    return farm


@contextmanager
def browsing():
    """Yields a page, and the address of everything that it loaded."""
    with sync_playwright() as playwright:
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        options = {"executable_path": needs.program("chromium"), "args": QUIET, "chromium_sandbox": not is_root}
        page, loaded = playwright.chromium.launch(**options).new_page(viewport=PHONE), []
        page.on("request", lambda request: loaded.append(request.url))
        yield page, loaded


def assert_fits_and_holds_only_text(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.locator("img, script").count() == 0


def test_a_person_on_a_phone_finds_the_alarm_its_chart_and_the_plan(week):
    command = [sys.executable, "-m", "qapla_cli", "web", "--db", week.path, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            with browsing() as (page, loaded):
                page.goto(address)
                assert page.locator("#nodes .name").all_inner_texts() == [NAME, "third", "other"]
                assert_fits_and_holds_only_text(page)
                page.locator("#nodes a").first.click()
                assert NOTE in page.inner_text("main")
                assert page.get_by_role("img", name="Vibration velocity").bounding_box()["width"] > 250
                assert_fits_and_holds_only_text(page)
                page.get_by_role("link", name="Watering").click()
                assert re.search(
                    r"third\s+(go and look\. As of .*: )?34% depleted, 20 mm, 3 h 20 min, now", page.inner_text("main")
                )
                page.get_by_role("link", name="Week").click()
                assert_fits_and_holds_only_text(page)
                page.get_by_role("link", name="Fleet").click()
                page.get_by_role("searchbox").fill("OTH")
                page.get_by_role("button").click()
                page.wait_for_url("**search=OTH")
                assert page.locator("#nodes .name").all_inner_texts() == ["other"]
                page.go_back()
                assert page.get_by_role("searchbox").input_value() == ""
                assert page.locator("#nodes .name").count() == 3
            assert all(url.startswith(address) for url in loaded)
        finally:
            server.terminate()


def test_the_report_is_one_file_that_tells_the_week_and_prints(week, tmp_path):
    report = tmp_path / "week.html"
    assert qapla("report", "--db", week.path, "--since", "7d", "-o", report).exit_code == 0
    with browsing() as (page, loaded):
        page.goto(report.as_uri())
        assert page.locator("#machines tr").nth(1).inner_text().split()[-3:] == ["84", "h", "7"]
        assert "2×" in page.inner_text("#plots")  # noqa: RUF001
        assert all(words in page.inner_text("main") for words in (NAME, NOTE, "every 30 min"))
        assert page.locator(".card figure").count() == 3  # The one that shows each trouble.
        assert_fits_and_holds_only_text(page)
        assert page.locator("a").count() == 0
        assert 1 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 2
    assert loaded == [report.as_uri()]


def test_a_report_begins_at_a_date_or_says_why_not(week, tmp_path):
    report = tmp_path / "week.html"
    assert qapla("report", "--db", week.path, "--since", "2026-06-03", "-o", report).exit_code == 0
    assert "The farm from 03 June to " in report.read_text(encoding="utf-8")
    assert (
        "must begin before it ends" in qapla("report", "--db", week.path, "--since", "2026-07-01", "-o", report).stderr
    )


def test_a_low_battery_is_charted(farm):
    farm.report(battery_v=3.2)
    assert "Battery, V" in make_app(farm.path, farm.clock.time).test_client().get("/week").text


def test_a_report_cannot_be_written_over_the_database(week):
    assert "must end in .html" in qapla("report", "--db", week.path, "-o", week.path).stderr


def test_the_fleet_is_paged_and_follows_the_database(week, monkeypatch):
    monkeypatch.setattr(pages, "ROWS_A_PAGE", 2)
    client = make_app(week.path, week.clock.time).test_client()
    assert "other" not in client.get("/").text
    assert all("other" in client.get(f"/?page={number}").text for number in (2, 10**30))
    week.report(OTHER, state="alarm", episode=1)
    assert "other" in client.get("/?page=nonsense").text


def test_the_pages_change_nothing_and_explain_what_is_wrong(week):
    client = make_app(week.path, lambda: week.clock.now + DAY_S / 2).test_client()
    assert [client.get(f"/node/{node}").status_code for node in (1, PUMP.upper(), 99, "9" * 30)] == [200, 200, 404, 404]
    assert {client.open(path, method=m).status_code for path in ("/", "/plan") for m in ("POST", "DELETE")} == {405}
    week.gateway.close()
    week.path.unlink()
    reply = client.get("/")
    assert (reply.status_code, "cannot be read" in reply.text) == (503, True)


def test_an_empty_fleet_and_a_node_with_one_report_have_pages(farm):
    client = make_app(farm.path, farm.clock.time).test_client()
    assert "No node has reported yet" in client.get("/").text
    assert "There were no alerts" in client.get("/week").text
    farm.report(kind="soil", state="water_now", soil={"moisture": 0})
    assert [client.get(path).status_code for path in ("/node/1", "/plan", "/week")] == [200] * 3


def test_no_name_in_the_report_breaks_within_a_word(week, tmp_path):
    for node, name in ((PUMP, "Groundwater borehole"), (OTHER, "Pressurisation"), (THIRD, "Strawberries northeast")):
        week.actions.rename(node, name)
    (report := tmp_path / "week.html").write_text(pages.Pages(week.path).report(week.clock.now), encoding="utf-8")
    with browsing() as (page, _):
        page.goto(report.as_uri())
        lines = "names => names.map(name => name.getClientRects().length - name.innerText.split(' ').length)"
        assert max(page.eval_on_selector_all(".name", lines)) <= 0


@pytest.mark.parametrize("address", ["8740", "127.0.0.1:port", "127.0.0.1:70000"])
def test_a_wrong_address_is_refused(farm, address):
    assert "is not HOST:PORT" in qapla("web", "--db", farm.path, "--listen", address).stderr
