"""Republishing to brokers that refuse, limit or are shared."""

import json
import select
import signal
import socket
import socketserver
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress

import pytest
from paho.mqtt import publish

from benchmarks.mosquitto import Mosquitto
from qapla_gateway.fleet.health import problems
from qapla_gateway.store.database import open_reader
from tests.support.daemon import Site, eventually, subscribed
from tests.support.farm import OTHER, PUMP, START, chirpstack
from tests.support.frames import encode

DENIED = "the broker does not take homeassistant/# (Not authorized)"
CONNECT, PUBLISH, PUBACK = 1, 3, 4
MQTT_5 = b"MQTT\x05"
UNSUPPORTED_PROTOCOL = b"\x20\x02\x00\x01"


def read_packet(connection):
    packet = connection.recv(2, socket.MSG_WAITALL)
    while packet[-1] & 0x80:
        packet += connection.recv(1)
    length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(packet[1:]))
    return packet + (connection.recv(length, socket.MSG_WAITALL) if length else b"")


class Relay(socketserver.BaseRequestHandler):
    """Before mosquitto, it counts, and can play a broker that knows only MQTT 3.1.1 and refuses by hanging up."""

    def handle(self):
        seen, in_flight = self.server, 0
        with socket.create_connection(("127.0.0.1", seen.broker_port)) as broker, suppress(OSError, IndexError):
            while True:
                source = select.select([self.request, broker], [], [])[0][0]
                packet = read_packet(source)
                kind = packet[0] >> 4
                if seen.is_old and kind == CONNECT and MQTT_5 in packet:
                    return self.request.sendall(UNSUPPORTED_PROTOCOL)
                if seen.is_old and b"homeassistant/" in packet:
                    return None
                in_flight += (kind == PUBLISH and bool(packet[0] & 2)) - (kind == PUBACK)
                seen.most_in_flight = max(seen.most_in_flight, in_flight)
                (broker if source is self.request else self.request).sendall(packet)


@contextmanager
def relayed(broker, is_old=False):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.broker_port, relay.is_old, relay.most_in_flight = broker.port, is_old, 0
        relay.url = f"mqtt://127.0.0.1:{relay.server_address[1]}"
        threading.Thread(target=relay.serve_forever, args=[0.01]).start()
        try:
            yield relay
        finally:
            relay.shutdown()


def configure(site, uplinks, outlet, more=""):
    site.configure(f'[mqtt.barn]\nurl = "{uplinks.url}"\n[republish]\nurl = "{outlet.url}"\n{more}')


def send_reports(site, broker, count=50):
    site.wait_for_links()
    broker.publish([chirpstack(encode(sequence=number), time=START + number) for number in range(count)])


def health(site):
    with closing(open_reader(site.path)) as db:
        return "\n".join(problems(db, time.time()))


def sequences(reports):
    return {json.loads(payload)["sequence"] for _, payload in list(reports)}


@pytest.mark.parametrize("commands", ["false", "true"])
def test_reports_flow_while_discovery_is_denied(site, broker, tmp_path, caplog, commands):
    (tmp_path / "acl").write_text("topic readwrite qapla/#\n")
    with Mosquitto(tmp_path, ["allow_anonymous true", f"acl_file {tmp_path}/acl"]) as outlet:
        configure(site, broker, outlet, f"commands = {commands}")
        with subscribed(outlet, "qapla/nodes/+/report") as reports, site.running():
            send_reports(site, broker)
            eventually(lambda: len(sequences(reports)) == 50)
            eventually(lambda: DENIED in caplog.text and f"republish: {DENIED}" in health(site))
        site.configure(f'[mqtt.barn]\nurl = "{broker.url}"')
        with site.running():
            eventually(lambda: not health(site))
    assert "client id" not in caplog.text


def test_reports_flow_through_an_old_broker_that_hangs_up_on_discovery(site, broker, caplog):
    with relayed(broker, is_old=True) as relay, subscribed(broker, "qapla/nodes/+/report") as reports:
        configure(site, broker, relay)
        with site.running():
            send_reports(site, broker)
            eventually(lambda: len(sequences(reports)) == 50)
            eventually(lambda: "does not take homeassistant/# (it hung up)" in caplog.text)


def test_what_was_denied_is_sent_once_it_is_allowed(site, broker, tmp_path, caplog):
    acl = tmp_path / "acl"
    acl.write_text("topic read #\ntopic write qapla/status\n")
    with Mosquitto(tmp_path, ["allow_anonymous true", f"acl_file {acl}"]) as outlet:
        configure(site, broker, outlet)
        with subscribed(outlet, "qapla/nodes/+/report") as reports, site.running():
            send_reports(site, broker)
            eventually(lambda: "does not take qapla/nodes/+/report" in caplog.text)
            acl.write_text("topic readwrite #\n")
            outlet._process.send_signal(signal.SIGHUP)
            eventually(lambda: len(sequences(reports)) == 50)
            with subscribed(outlet, "homeassistant/#") as discovery:
                eventually(lambda: discovery and not health(site))


def test_a_small_receive_maximum_is_kept_to(site, broker, tmp_path):
    with Mosquitto(tmp_path, ["allow_anonymous true", "max_inflight_messages 2"]) as outlet, relayed(outlet) as relay:
        configure(site, broker, relay, "commands = true")
        with subscribed(outlet, "qapla/nodes/+/report") as reports, site.running():
            send_reports(site, broker)
            eventually(lambda: len(sequences(reports)) == 50)
    assert relay.most_in_flight == 2


@pytest.mark.parametrize("first_still_runs", [True, False])
def test_a_button_reaches_only_its_own_node_when_databases_share_a_prefix(broker, tmp_path, caplog, first_still_runs):
    def say(topic, payload):
        publish.single(topic, payload, qos=1, hostname="127.0.0.1", port=broker.port)

    def entity(name, pump):
        configs = [json.loads(payload) for topic, payload in list(heard) if topic.endswith("/config") and payload]
        return next((each for each in configs if (each["name"], each["device"]["name"]) == (name, pump)), None)

    sites = []
    with subscribed(broker, "#") as heard, ExitStack() as running:
        for name, device in (("north", PUMP), ("south", OTHER)):
            if not first_still_runs:
                running.close()
            (tmp_path / name).mkdir()
            sites.append(site := Site(tmp_path / name))
            topic, payload = chirpstack(encode(), device, name=name)
            link = f'[mqtt.barn]\nurl = "{broker.url}"\ntopics = ["{topic}"]\n'
            site.configure(f'{link}[republish]\nurl = "{broker.url}"\ncommands = true')
            running.enter_context(site.running())
            site.wait_for_links()
            broker.publish([(topic, payload)])
            eventually(lambda name=name: entity("Learn again", name))
        say(entity("Learn again", "north")["command_topic"], "learn_again")
        say("qapla/nodes/1/command", "learn_again")
        eventually(lambda: caplog.text.count("another database has used this prefix") == 1 + first_still_runs)
        assert [site.column("SELECT action FROM commands") for site in sites] == [
            ["learn_again"] * first_still_runs,
            [],
        ]
        for name in ("north", "south"):
            assert json.loads(dict(heard)[entity("State", name)["state_topic"]])["name"] == name
