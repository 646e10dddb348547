"""What the daemon tells the outside: notifications, the republished stream, the ping and systemd."""

import json
import os
import socket

import pytest

from qapla_gateway.actions import Actions
from qapla_gateway.clock import DAY_S, HOUR_S, SimulatedClock
from qapla_gateway.config import Notify
from qapla_gateway.daemon.service import Service
from qapla_gateway.errors import GatewayError
from qapla_gateway.notify.notice import Notice
from tests.support.daemon import WebService, eventually, subscribed
from tests.support.farm import OTHER, PUMP, START, chirpstack
from tests.support.frames import encode


def alarm(node=PUMP, **options):
    return chirpstack(encode(state="alarm", vibration={"score": 3}), node, **options)


def test_a_hanging_service_delays_neither_reports_nor_other_services(site, broker, service):
    with WebService() as hanging:
        hanging.answering.clear()
        phones = f'[notify.a]\nurl = "json://{hanging.address}?rto=60"\n[notify.b]\nurl = "json://{service.address}"'
        site.configure(f'[mqtt.barn]\nurl = "{broker.url}"\n{phones}')
        with site.running():
            site.wait_for_links()
            broker.publish([alarm()])
            eventually(lambda: hanging.calls)
            broker.publish([alarm(OTHER)])
            eventually(lambda: len(service.taken) == 2)
            assert hanging.taken == []
            hanging.answering.set()
            eventually(lambda: len(hanging.taken) == 2)
    assert service.titles() == hanging.titles() == ["pump-1: unusual vibration", "other: unusual vibration"]
    assert service.taken[0]["type"] == "failure"


def test_the_outbox_outlasts_a_dead_service_and_a_restart(site, broker, service, caplog):
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"\n[notify.phone]\nurl = "json://me:hush@{service.address}/hush"')
    service.status = 500
    with site.running():
        site.wait_for_links()
        broker.publish([alarm(f"{number:016x}") for number in range(40)])
        site.wait_for_reports(40)
        eventually(lambda: service.calls >= 2)
    service.status = 200
    with site.running():
        eventually(lambda: len(service.taken) == 2)
    with site.running():
        site.wait_for_links()
        broker.publish([alarm()])
        eventually(lambda: len(service.taken) == 3)
    assert service.titles() == [
        f"{0:016x}: unusual vibration, and 29 more",
        f"{30:016x}: unusual vibration, and 9 more",
        "pump-1: unusual vibration",
    ]
    assert "".join(message["message"] for message in service.taken[:2]).count("unusual vibration") == 40
    assert "hush" not in "".join(record.message for record in caplog.records if record.name == "qapla_gateway")


def test_a_name_stays_text_in_a_service_that_reads_markup(service):
    phone = Service("phone", Notify(url=f"json://{service.address}?format=html"))
    assert not phone.send(Notice("info", "@everyone", "<b>pump</b> <a href=x>here</a>")).problem
    sent = service.taken[0]["title"] + service.taken[0]["message"]
    assert "&lt;b&gt;pump" in sent
    assert not any(markup in sent for markup in ("<b>", "<a ", "@everyone"))


def test_a_message_that_is_too_long_for_a_service_arrives_in_parts(service):
    chat = Service("chat", Notify(url=f"mmost://{service.address}/token"))  # Mattermost takes 4,000 characters.
    assert not chat.send(Notice("failure", "30 messages", "The bearing of a pump is failing.\n" * 200)).problem
    assert max(len(part["text"]) for part in service.taken) <= 4000
    assert sum(part["text"].count("bearing") for part in service.taken) == 200


def test_a_url_that_apprise_does_not_know_is_named_but_not_quoted():
    with pytest.raises(GatewayError, match=r"^notify\.phone\.url") as error:
        Service("phone", Notify(url="carrier-pigeon://hush"))
    assert "hush" not in str(error.value)


def test_state_and_reports_are_republished_with_discovery(site, broker):
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"\n[republish]\nurl = "{broker.url}"')
    with subscribed(broker, "qapla/nodes/+/report") as reports:
        with site.running():
            site.wait_for_links()
            broker.publish([chirpstack(encode(sequence=number), time=START + number) for number in range(600)])
            eventually(lambda: len(reports) >= 600)
        broker.publish([chirpstack(encode(sequence=600, state="alarm"), time=START + 600)])
        with site.running(), subscribed(broker, "#") as everything:
            eventually(lambda: b'"alarm"' in dict(everything).get("qapla/nodes/1/state", b""))
            eventually(lambda: {json.loads(payload)["sequence"] for _, payload in reports} == set(range(601)))
            retained = dict(everything)
            entities = [json.loads(config) for topic, config in retained.items() if "/config" in topic and config]
            assert {"State", "Score", "Needs attention"} <= {entity["name"] for entity in entities}
            for entity in entities:
                assert entity["device"]["name"] == "pump-1"
                assert [retained[each["topic"]] for each in entity["availability"]] == [b"online"] * 2
                column = entity["value_template"].split("value_json.")[1].split()[0]
                assert column in json.loads(retained[entity["state_topic"]])

            Actions(site.path).retire(PUMP)
            eventually(lambda: dict(everything)["qapla/nodes/1/state"] == b"")
            assert not any(payload for topic, payload in dict(everything).items() if topic.endswith("/config"))
    with subscribed(broker, "qapla/status") as status:
        eventually(lambda: dict(status).get("qapla/status") == b"offline")


def test_the_ping_is_held_back_while_the_gateway_is_unwell(site, broker, service, caplog):
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"\n[ping]\nurl = "http://{service.address}/hush"\nevery_s = 0.05')
    broker.stop()
    with site.running():
        eventually(lambda: "held back" in caplog.text)
        assert service.calls == 0
        broker.start()
        eventually(lambda: len(service.taken) >= 2)
        service.status = 404
        eventually(lambda: "did not take the call" in caplog.text)
    assert service.taken[0] == "/hush"
    assert "hush" not in caplog.text


def test_backups_follow_the_schedule_and_a_failure_is_an_alert(site, receiver):
    folder, clock = site.path.with_name("backups"), SimulatedClock(START)
    site.configure(f'[serial.usb]\nport = "{receiver.path}"\n[backup]\nfolder = "backups"\nkeep = 2')
    folder.write_text("a file where the folder should be")
    with site.running(clock):
        eventually(lambda: site.column("SELECT kind FROM alerts") == ["backup_failed"])
        folder.unlink()
        eventually(lambda: site.column("SELECT status FROM alert_log") == ["cleared"])
        for number in (2, 3):
            clock.now += DAY_S + HOUR_S
            eventually(lambda: any(folder.glob(f"farm-{number:06d}-*.backup")))  # noqa: B023
    assert sorted(path.name for path in folder.iterdir()) == [
        "farm-000002-2026-05-29.backup",
        "farm-000003-2026-05-30.backup",
    ]


def test_systemd_hears_that_it_is_ready_and_a_second_daemon_is_refused(site, receiver, monkeypatch):
    site.configure(f'[serial.usb]\nport = "{receiver.path}"')
    monkeypatch.chdir(site.path.parent)  # A socket's path must be short.
    monkeypatch.setitem(os.environ, "NOTIFY_SOCKET", "systemd")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("systemd")
        systemd.settimeout(60)
        with site.running() as first:
            assert systemd.recv(100) == b"READY=1\nWATCHDOG=1"
            monkeypatch.setattr("signal.signal", lambda *_: None)
            with pytest.raises(GatewayError, match="already running"):
                first.run()
