"""Nothing lost and nothing twice, against a real mosquitto."""

import base64
import json
import random
import resource
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.mosquitto import Mosquitto
from qapla_gateway import gateway
from qapla_gateway.actions import Actions
from qapla_gateway.daemon import mqtt_link
from qapla_gateway.gateway import Gateway
from qapla_gateway.wire.command import Action, encode_command
from tests.support import needs
from tests.support.daemon import eventually, subscribed
from tests.support.farm import OTHER, PUMP, START, chirpstack, things_stack
from tests.support.frames import encode

SEQUENCES = "SELECT sequence FROM reports ORDER BY sequence"


def uplinks(sequences):
    return [chirpstack(encode(sequence=sequence), time=START + 60 * sequence) for sequence in sequences]


def test_the_command_takes_both_servers_stays_light_and_stops_cleanly(site, broker):
    Gateway(site.path).close()  # Making or migrating a database loads sqlite-utils, and numpy with it.
    arguments = ("-X", "importtime", "-m", "qapla_gateway", "--db", site.path, "--mqtt", broker.url)
    log = site.path.with_name("log")
    with log.open("w") as stream, site.process(*arguments, stderr=stream) as process:
        site.wait_for_links()
        broker.publish([chirpstack(encode(state="alarm")), things_stack(encode(kind="soil"), OTHER)])
        site.wait_for_reports(2)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    assert site.column("SELECT name || ' ' || state FROM fleet") == ["pump-1 alarm", "other normal"]
    assert site.column("SELECT stopped_at IS NOT NULL FROM gateway") == [1]
    imported = {line.split("|")[-1].strip().split(".")[0] for line in log.read_text().splitlines()}
    assert "paho" in imported
    assert not imported & {"numpy", "textual", "qapla_device", "cffi"}


def test_kills_at_random_points_lose_and_repeat_nothing(site, tmp_path):
    needs.program("mosquitto")
    chance, rounds, each = random.Random(5), 5, 400
    with Mosquitto(tmp_path, ["allow_anonymous true", "max_queued_messages 10000"]) as broker:
        site.configure(f'[mqtt.barn]\nurl = "{broker.url}"')
        with site.process():
            site.wait_for_links()
        for done in range(0, rounds * each, each):
            broker.publish(uplinks(range(done, done + each)))
            with site.process():
                site.wait_for_reports(done + chance.randrange(1, each // 2))
                time.sleep(chance.uniform(0, 0.005))
        with site.running():
            site.wait_for_reports(rounds * each)
    assert site.column(SEQUENCES) == list(range(rounds * each))
    assert site.column("SELECT received || '/' || lost FROM nodes") == [f"{rounds * each}/0"]


def test_a_broker_that_is_absent_and_then_restarts_is_one_alert_each_time(site, broker, caplog):
    broker.stop()
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"\n[alerts]\nlink_down_after_s = 0.2')
    with site.running():
        for outage in (1, 2):
            eventually(lambda: site.column("SELECT id FROM alerts WHERE cleared_at IS NULL"))
            broker.start()
            if outage == 1:
                site.wait_for_links()  # After that, the broker keeps the session.
            broker.publish(uplinks([outage]))
            site.wait_for_reports(outage)
            site.wait_for_links()
            eventually(lambda: not site.column("SELECT id FROM alerts WHERE cleared_at IS NULL"))
            assert site.column("SELECT kind || ' ' || status FROM alert_log") == ["link_down cleared"] * outage
            broker.stop()
    assert site.column(SEQUENCES) == [1, 2]
    assert 1 <= caplog.text.count("Connection refused") <= 3


def test_nothing_is_acknowledged_while_the_database_is_busy(site, broker):
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"')
    with site.process(stderr=subprocess.PIPE, text=True) as process:
        site.wait_for_links()
        with closing(sqlite3.connect(site.path, timeout=60)) as intruder:
            intruder.execute("BEGIN IMMEDIATE")
            broker.publish(uplinks(range(50)))
            assert any("not being saved" in line and "locked" in line for line in process.stderr)
            process.kill()
            process.wait()
    assert site.column(SEQUENCES) == []
    with site.running():
        site.wait_for_reports(50)
    assert site.column(SEQUENCES) == list(range(50))


def test_a_backlog_too_large_for_memory_is_left_with_the_broker(site, broker, monkeypatch, caplog):
    monkeypatch.setattr(mqtt_link, "MAX_HELD_BYTES", 5000)
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"')
    with site.running():
        site.wait_for_links()
        with closing(sqlite3.connect(site.path, timeout=60)) as intruder:
            intruder.execute("BEGIN IMMEDIATE")
            broker.publish(uplinks(range(100)))
            eventually(lambda: "disconnected until" in caplog.text)
        site.wait_for_reports(100)
    assert site.column(SEQUENCES) == list(range(100))


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="filling another process's disk needs Linux")
def test_a_full_disk_is_announced_and_storing_resumes_without_a_restart(site, broker, service):
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"\n[notify.phone]\nurl = "json://{service.address}"')
    with site.process(stderr=subprocess.DEVNULL) as process:
        site.wait_for_links()
        broker.publish(uplinks(range(10)))
        site.wait_for_reports(10)

        _, unlimited = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, unlimited))  # The kernel now fails every write.
        broker.publish(uplinks(range(10, 20)))
        broker.publish(uplinks([20]), qos=0)
        eventually(service.titles)
        assert site.column(SEQUENCES) == list(range(10))

        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        broker.publish(uplinks([21]))
        site.wait_for_reports(22)
        eventually(lambda: len(service.taken) > 1)
    assert service.titles() == ["gateway: reports are not being saved", "gateway: reports are being saved again"]
    assert site.column(SEQUENCES) == list(range(22))
    assert site.column("PRAGMA integrity_check") == ["ok"]


def test_bad_messages_block_none_behind_them(site, tmp_path, monkeypatch):
    def parse_with_a_fault(topic, payload, parse=gateway.parse_uplink):
        return 1 / 0 if payload == b"trips a fault" else parse(topic, payload)

    monkeypatch.setattr(gateway, "parse_uplink", parse_with_a_fault)
    needs.program("mosquitto")
    topic = uplinks([0])[0][0]
    bad = [b"", b"\x0a\x24\xff", b"[" * 60_000, b"x" * 3_000_000, b"trips a fault"] * 6  # More than the window of 20.
    with Mosquitto(tmp_path, ["allow_anonymous true"]) as broker:
        site.configure(f'[mqtt.barn]\nurl = "{broker.url}"')
        with site.running():
            site.wait_for_links()
            broker.publish([*uplinks([0]), *((topic, payload) for payload in bad), *uplinks([1])])
            site.wait_for_reports(2)
    assert sorted(site.column("SELECT outcome FROM rejects")) == ["malformed"] * 24 + ["oversized"] * 6


def test_an_answer_reaches_the_broker_and_is_confirmed(site, broker):
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"')
    with site.running(), subscribed(broker, "application/+/device/+/command/down") as downlinks:
        site.wait_for_links()
        broker.publish(uplinks([0]))
        site.wait_for_reports(1)
        Actions(site.path).queue_command(PUMP, Action.LEARN_AGAIN)
        eventually(lambda: downlinks)
        assert base64.b64decode(json.loads(downlinks[0][1])["data"]) == encode_command(1, Action.LEARN_AGAIN)
        broker.publish([chirpstack(encode(sequence=1, command_id=1), time=START + 60)])
        eventually(lambda: site.column("SELECT status FROM commands") == ["confirmed"])


def test_tls_and_a_login_work_and_their_failures_are_named_without_the_secret(site, tmp_path, monkeypatch, caplog):
    needs.program("mosquitto")
    certificate, key, passwords = (tmp_path / name for name in ("broker.pem", "broker.key", "passwords"))
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([needs.program("openssl"), *request.split(), *names], check=True, capture_output=True)
    subprocess.run([needs.program("mosquitto_passwd"), "-b", "-c", passwords, "farm@ttn", "hush-right"], check=True)
    with Mosquitto(tmp_path, [f"certfile {certificate}", f"keyfile {key}", f"password_file {passwords}"]) as broker:
        login = f'url = "mqtts://127.0.0.1:{broker.port}"\nusername = "farm@ttn"\npassword = {{ env = "API_KEY" }}'
        for password, trust, complaint in (
            ("hush-right", "", "certificate verify failed"),
            ("hush-wrong", 'ca_file = "broker.pem"', "refused the login"),
        ):
            monkeypatch.setenv("API_KEY", password)
            site.configure(f"[mqtt.ttn]\n{login}\n{trust}")
            with site.running():
                eventually(lambda: complaint in "".join(site.column("SELECT detail FROM links")))  # noqa: B023

        monkeypatch.setenv("API_KEY", "hush-right")
        publisher = Client(CallbackAPIVersion.VERSION2)
        publisher.tls_set(str(certificate))
        publisher.username_pw_set("farm@ttn", "hush-right")
        with site.running():
            site.wait_for_links()
            broker.publish(uplinks(range(100)), publisher)
            site.wait_for_reports(100)
    assert "hush" not in caplog.text
    assert b"hush" not in site.path.read_bytes()
