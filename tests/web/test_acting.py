"""Signing in and acting: in Chromium at a phone's width, and the guards through Flask's own client."""

import html
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from http.client import HTTPConnection

import pytest
from click.testing import CliRunner

from qapla_cli.main import main
from qapla_web.password import PasswordFile
from qapla_web.server import make_app
from tests.support.command import json_lines
from tests.support.farm import OTHER, PUMP
from tests.web.test_pages import NAME, NOTE, assert_fits_and_holds_only_text, browsing

PASSWORD = "grüne Tomaten"
FORMS = [
    "/alert/1",
    "/end-season",
    *(f"/node/1/{name}" for name in ("learn-again", "accept-normal", "pause", "repair")),
]


@pytest.fixture
def today(farm):
    """A pump in alarm and a dry plot."""
    farm.clock.now = time.time() - 60
    farm.report(PUMP, state="alarm", episode=1, vibration={"score": 3})
    soil = {"soil": {"moisture": 0.24, "water_in_h": 0}, "plot": {"field_capacity": 0.3}, "probe": {"unit": "vwc"}}
    farm.report(OTHER, kind="soil", state="water_now", **soil)
    return farm


@pytest.fixture
def app(today):
    PasswordFile(today.path).set(PASSWORD)
    return make_app(today.path)


def web(farm, *options, typed=""):
    return CliRunner().invoke(main, ["web", "--db", str(farm.path), *options], input=f"{typed}\n{typed}\n")


def fields(client, path):
    page = client.get(path).text
    return {name: html.unescape(value) for name, value in re.findall(r'<input [^>]*name="(\w+)" value="([^"]*)"', page)}


def sign_in(client, password=PASSWORD, address="192.0.2.1", **more):
    form = fields(client, "/") | {"password": password} | more
    return client.post("/sign-in", data=form, environ_base={"REMOTE_ADDR": address})


def dump(farm):
    return list(farm.gateway.db.iterdump())


@contextmanager
def serving(farm, *options):
    command = [sys.executable, "-m", "qapla_cli", "web", "--db", farm.path, "--listen", "127.0.0.1:0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def test_a_person_runs_the_day_from_a_phone(today):
    def do(link, button, **typed):
        if link:
            page.get_by_role("link", name=link).click()
        for name, text in typed.items():
            page.fill(f"#{name}", text)
        assert_fits_and_holds_only_text(page)
        with page.expect_navigation():
            page.get_by_role("button", name=button, exact=True).click()
        assert_fits_and_holds_only_text(page)
        return page.inner_text("main")

    today.actions.rename(PUMP, NAME)
    assert web(today, "--set-password", typed=PASSWORD).exit_code == 0
    with serving(today) as address, browsing() as (page, _):
        page.goto(f"{address}node/{PUMP}")
        assert "not the password" in do(None, "Sign in", password="tomatoes")
        assert NAME in do(None, "Sign in", password=PASSWORD)
        assert min(page.eval_on_selector_all("main .button", "all => all.map(each => each.offsetHeight)")) >= 44
        assert NOTE in do("Acknowledge", "Save", text=NOTE)
        do("Note a repair", "Save", text="New bearing")
        page.get_by_role("link", name="Repaired, learn again").click()
        assert "cannot be undone" in page.inner_text("main")
        assert today.column("SELECT action FROM commands") == []
        assert "is pending" in do(None, "Yes, do it")
        assert "neither a duration" in do("Pause", "Save", text="a while")
        assert "No alerts until" in do(None, "Save", text="3d")
        do("Resume", "Yes, do it")
        page.goto(f"{address}node/2")
        assert "not 1500" in do(
            "Crop and soil", "Save", crop="tomato", rate="6mm/h", area="1.500m2", planted="2020-04-15"
        )
        assert re.search(r"give it 4\d mm", do(None, "Save anyway"))
        page.get_by_role("link", name="Watering", exact=True).click()
        assert "soaking in" in do("Note a watering", "Save", lasts="90min")
        assert json_lines("plan", "--db", today.path, "--json")[0]["run_now_minutes"] == 0
        assert "Resting" in do("The season is over", "Yes, do it")
        page.get_by_role("link", name="Week").click()
        done = [each.split()[0].strip(".,:") for each in page.locator("#deeds p").all_inner_texts()]
        assert done == ["Acknowledged", "Repaired", "Told", "Paused", "Resumed", "Described", "Watered", "Rested"]
        assert "The farm's password" in do(None, "Sign out")


def test_without_a_password_nothing_is_offered_or_done(today):
    client, before = make_app(today.path).test_client(), dump(today)
    for path in ("/", "/node/1", "/plan", "/week"):
        reply = client.get(path)
        assert (reply.status_code, 'class="button' in reply.text, "Set-Cookie" in reply.headers) == (200, False, False)
    assert {client.post(path).status_code for path in (*FORMS, "/sign-in", "/sign-out")} == {403}
    assert dump(today) == before


def test_nothing_is_shown_or_done_without_signing_in(today, app):
    client, before = app.test_client(), dump(today)
    form = fields(client, "/")
    for path in ("/", "/node/1", "/plan", "/week", "/nowhere", *FORMS):
        for reply in (client.get(path), client.post(path, data=form)):
            assert (reply.status_code, "pump-1" in reply.text) == (403, False)
    assert dump(today) == before


def test_a_link_only_asks_and_a_form_needs_its_own_token(today, app):
    client, other, before = app.test_client(), app.test_client(), dump(today)
    sign_in(client)
    for path in FORMS:
        assert client.get(path).status_code == 200
        assert {client.post(path, data=form).status_code for form in ({}, fields(other, "/"))} == {400}
    assert other.post("/sign-in", data={"password": PASSWORD}).status_code == 400
    assert dump(today) == before


def test_wrong_guesses_are_limited_for_each_address_and_for_all(app, monkeypatch):
    monkeypatch.setattr("qapla_web.login.check_password_hash", lambda _, typed: typed == PASSWORD)  # For speed.
    signed_in, client = app.test_client(), app.test_client()
    assert {sign_in(signed_in).status_code for _ in range(8)} == {303}
    assert [sign_in(client, "wrong").status_code for _ in range(7)] == [401] * 5 + [429] * 2
    assert sign_in(client).status_code == 429
    others = [sign_in(client, "wrong", f"192.0.2.{number}").status_code for number in range(2, 60)]
    assert others == [401] * 55 + [429] * 3
    assert signed_in.get("/").status_code == 200


@pytest.mark.parametrize("goal", ["//other.example", "https://other.example", "../up", "sign-out", "plan\n"])
def test_signing_in_leads_only_to_these_pages(app, goal):
    assert sign_in(app.test_client(), goal=goal).location == "./"


def test_a_sign_in_outlasts_a_restart_but_not_a_new_password(today, app):
    client, restarted = app.test_client(), make_app(today.path).test_client()
    assert "HttpOnly; Path=/; SameSite=Lax" in sign_in(client).headers["Set-Cookie"]
    restarted.set_cookie("qapla", client.get_cookie("qapla").value)
    assert restarted.get("/").status_code == 200
    assert "8 to 200 characters" in web(today, "--set-password", typed="short").stderr
    web(today, "--set-password", typed="another one")
    assert client.get("/").status_code == 403
    file = PasswordFile(today.path).path
    assert (file.stat().st_mode & 0o077, "another" in file.read_text()) == (0, False)
    file.write_text("")
    assert (client.get("/").status_code, "damaged" in web(today).stderr) == (503, True)
    web(today, "--remove-password")
    assert (client.get("/").status_code, client.get("/node/1/pause").status_code) == (200, 403)


def test_behind_a_proxy_that_encrypts_the_cookie_is_kept_from_plain_connections(today, app):
    with serving(today, "--allow-host", "farm.example.org") as address:
        connection = HTTPConnection(address.split("/")[2])
        connection.request("GET", "/", headers={"Host": "farm.example.org", "X-Forwarded-Proto": "https"})
        assert "; Secure" in connection.getresponse().headers["Set-Cookie"]
        connection.close()


def test_a_form_that_was_left_open_keeps_a_later_change_and_a_new_slip_is_questioned_again(today, app):
    client, path = app.test_client(), "/node/2/describe"
    sign_in(client)
    form = fields(client, path)
    today.actions.describe_plots([OTHER], {"soil": "loam"})
    assert client.post(path, data=form | {"area": "2.500m2", "doubted": '{"area": "1.500m2"}'}).status_code == 422
    assert client.post(path, data=form | {"crop": "pea"}).location == "../../node/2"
    assert [today.node(OTHER)[name] for name in ("crop", "soil", "area_m2")] == ["pea", "loam", None]
    assert {client.get(each).status_code for each in ("/node/1/describe", "/node/9/pause", "/alert/99")} == {404}


def test_an_answer_from_a_page_that_was_left_open_does_not_call_a_worse_alarm_normal(today, app):
    client, path = app.test_client(), "/node/1/accept-normal"
    sign_in(client)
    form = fields(client, path)
    today.report(PUMP, state="alarm", episode=2, vibration={"score": 9}, condition={"zone": "D", "finding": "bearing"})
    assert "read it again" in client.post(path, data=form).text
    assert today.column("SELECT action FROM commands") == []
    assert client.post(path, data=fields(client, path)).status_code == 303
