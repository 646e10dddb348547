"""Real services that misbehave, and what the daemon makes of them."""

import json
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from qapla_gateway.assessment.terms import Urgency
from qapla_gateway.config import Notify
from qapla_gateway.daemon import notifier
from qapla_gateway.daemon.service import Service
from qapla_gateway.fleet import health
from qapla_gateway.notify.mailbox import Fate
from qapla_gateway.notify.notice import Notice
from qapla_gateway.store.database import open_reader
from tests.support.daemon import eventually
from tests.support.farm import OTHER, PUMP, chirpstack
from tests.support.frames import encode

NOTICE = Notice("failure", "pump-1: unusual vibration", "Go and look at it.")


class PushServer(ThreadingHTTPServer):
    """Keeps every request. `answer` gives the status for a message, or None to hang up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), PushHandler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.answer = lambda message: 200
        self.requests = []
        self.closing = threading.Event()

    def titles(self, topic):
        return [message["title"] for message in self.requests if message["topic"] == topic]


class PushHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"]))) | dict(self.headers)
        self.server.requests.append(message)
        if status := self.server.answer(message):
            self.send_response(status)
            self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def push():
    with PushServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def alarm(node):
    return chirpstack(encode(state="alarm", vibration={"score": 3}), node)


def problems(site):
    with closing(open_reader(site.path)) as db:
        return "; ".join(health.problems(db, time.time()))


def configure(site, broker, push, topics, more=""):
    phone = f'[notify.phone]\nurl = "ntfy://{push.address}/{topics}?mode=private"'
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"\n{phone}\n{more}')


def test_a_forbidden_topic_costs_the_other_neither_a_repeat_nor_a_message(site, broker, push):
    push.answer = lambda message: 403 if message["topic"] == "gone" else 200
    configure(site, broker, push, "farm/gone", '[alerts]\nweb_url = "https://farm.example/qapla/"')
    with site.running():
        site.wait_for_links()
        broker.publish([alarm(PUMP)])
        eventually(
            lambda: "notify.phone: some of the service's targets do not get messages (HTTP 403)" in problems(site)
        )
        broker.publish([alarm(OTHER)])
        eventually(lambda: len(push.titles("farm")) >= 2)
    assert push.titles("farm") == ["pump-1: unusual vibration", "other: unusual vibration"]
    assert push.requests[0]["X-Click"] == "https://farm.example/qapla/node/1"
    assert push.requests[0]["message"].endswith("\nhttps://farm.example/qapla/node/1")


@pytest.mark.parametrize(("status", "said"), [(400, "refuses messages (HTTP 400)"), ("hang", "does not answer")])
def test_a_message_that_fails_is_named_by_health_and_holds_back_no_other(site, broker, push, monkeypatch, status, said):
    def answer(message):
        if "pump-1" not in message["title"]:
            return 200
        return status if status != "hang" else push.closing.wait() and None

    monkeypatch.setattr(notifier, "SLOW_AFTER_S", 0.1)
    monkeypatch.setattr(notifier, "ABANDON_AFTER_S", 0.5)
    push.answer = answer
    configure(site, broker, push, "farm")
    with site.running():
        site.wait_for_links()
        broker.publish([alarm(PUMP)])
        eventually(lambda: said in problems(site))
        broker.publish([alarm(OTHER)])
        eventually(lambda: "other: unusual vibration" in push.titles("farm"))
        push.answer = lambda message: 200
        eventually(lambda: not problems(site))


@pytest.mark.parametrize(
    ("status", "fate"),
    [
        (200, Fate.TAKEN),
        (403, Fate.UNREACHABLE),
        (404, Fate.UNREACHABLE),
        (429, Fate.UNREACHABLE),
        (500, Fate.UNANSWERED),
        (503, Fate.UNREACHABLE),
        (504, Fate.UNANSWERED),
        (None, Fate.UNANSWERED),
    ],
)
@pytest.mark.parametrize("url", ["ntfy://{}/farm?mode=private", "json://{}", "gotify://{}/token"])
def test_each_answer_has_its_fate(push, url, status, fate):
    push.answer = lambda message: status
    assert Service("phone", Notify(url=url.format(push.address))).send(NOTICE).fate is fate


def test_a_late_answer_may_have_arrived_and_a_closed_port_has_not(push):
    push.answer = lambda message: push.closing.wait() and None
    assert Service("phone", Notify(url=f"json://{push.address}?rto=0.1")).send(NOTICE).fate is Fate.UNANSWERED
    with PushServer() as gone:
        url = f"json://{gone.address}"
    assert Service("phone", Notify(url=url)).send(NOTICE).fate is Fate.UNREACHABLE


@pytest.mark.parametrize(
    ("url", "field", "priorities"),
    [
        ("ntfy://{}/farm?mode=private", "X-Priority", ["low", None, "high", "max"]),
        ("ntfy://{}/farm?mode=private&priority=min", "X-Priority", ["min"] * 4),
        ("gotify://{}/token", "priority", [3, 5, 8, 10]),
        ("bark://{}/key", "level", ["passive", "active", "timeSensitive", "critical"]),
    ],
)
def test_urgency_becomes_the_services_priority_unless_the_url_sets_one(push, url, field, priorities, monkeypatch):
    monkeypatch.setattr("apprise.url.URLBase.throttle", lambda *_, **__: None)
    phone = Service("phone", Notify(url=url.format(push.address)))
    for urgency in Urgency:
        phone.send(NOTICE._replace(urgency=urgency))
    assert [message.get(field) for message in push.requests] == priorities
