"""A connection to an MQTT broker that keeps coming back.

It is driven from its worker's thread, not from paho's, so an acknowledgement cannot stray onto a later connection.
"""

import select
import socket
import ssl
import time
from abc import abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from paho.mqtt.client import Client, error_string
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from qapla_gateway.config import Broker
from qapla_gateway.daemon.worker import Backoff, Pace, Worker
from qapla_gateway.errors import GatewayError

KEEPALIVE_S = 60
# Two clients with one id throw each other off. So many connections in a row that each last less than so many ticks.
EVICTIONS, BRIEF_TICKS, BRIEF_AT_LEAST_S = 3, 2, 1.0
MAX_IN_FLIGHT = 20  # As many as paho sends before it queues.
PORTS = {"mqtt": 1883, "mqtts": 8883}


def tls_context(key: str, broker: Broker) -> ssl.SSLContext | None:
    if broker.address.scheme != "mqtts":
        return None
    setting = "ca_file"
    try:
        context = ssl.create_default_context(cafile=broker.ca_file)
        if broker.cert_file:
            setting = "cert_file"
            context.load_cert_chain(broker.cert_file, broker.key_file, password="")
    except OSError as error:
        raise GatewayError(f"{key}.{setting}: not usable as unencrypted PEM ({error.strerror})") from None
    return context


class BrokerWorker(Worker):
    protocol = MQTTProtocolVersion.MQTTv311

    def __init__(self, name: str, pace: Pace, broker: Broker, identity: str, *, keep_session: bool) -> None:
        super().__init__(name, pace, "not connected yet")
        address = broker.address
        self._host, self._port = address.hostname or "", address.port or PORTS[address.scheme]
        self._backoff = Backoff(pace.tick_s / 20, pace.tick_s / 2)  # Until we subscribe, a fresh broker keeps nothing.
        self._refusal: str | None = None
        self._broker = broker
        self._tls = tls_context(name, broker)
        self.max_in_flight = MAX_IN_FLIGHT
        self._brief_s = max(BRIEF_TICKS * pace.tick_s, BRIEF_AT_LEAST_S)
        self._connected_at: float | None = None
        self._brief_connections = 0
        self.client_id = broker.client_id or f"qapla-{identity}-{name}"
        self.make_client(self.client_id, keep_session=keep_session)

    def make_client(self, client_id: str, *, keep_session: bool) -> None:
        broker, address = self._broker, self._broker.address
        clean = None if self.protocol is MQTTProtocolVersion.MQTTv5 else not keep_session  # MQTT 5 keeps none unasked.
        self.client = Client(CallbackAPIVersion.VERSION2, client_id, clean, protocol=self.protocol, manual_ack=True)
        self.client.on_connect = self._on_connect
        username = broker.username.get_secret_value() if broker.username else unquote(address.username or "")
        password = broker.password.get_secret_value() if broker.password else unquote(address.password or "")
        if username:
            self.client.username_pw_set(username, password or None)
        if self._tls:
            self.client.tls_set_context(self._tls)

    @property
    def is_steady(self) -> bool:
        return self._connected_at is not None and time.monotonic() - self._connected_at >= self._brief_s

    @property
    def is_contested(self) -> bool:
        """The broker takes every login at once, and soon hangs up."""
        return self._brief_connections >= EVICTIONS and not self.is_steady

    def connect(self) -> None:
        self.client.connect(self._host, self._port, KEEPALIVE_S)

    @abstractmethod
    def connected(self) -> None:
        """The broker has accepted the login."""

    def disconnected(self) -> None:
        pass

    def wants_more(self) -> bool:
        """Whether to read another packet before returning from `exchange`."""
        return False

    def exchange(self, wait_s: float) -> None:
        """Reads, writes and keeps the connection alive, or works on getting it back."""
        connection: Any = self.client.socket()
        if connection is None:
            self._connect()
            return
        if not (isinstance(connection, ssl.SSLSocket) and connection.pending()):
            select.select([connection], [connection] if self.client.want_write() else [], [], wait_s)
        result = self.client.loop_read()
        while not result and self.wants_more():
            result = self.client.loop_read()
        result = result or self.client.loop_write() or self.client.loop_misc()
        if result:
            self._lost(self._refusal or error_string(result).rstrip(".").lower())

    def acknowledge(self, message_ids: Iterable[int]) -> None:
        """In few packets, and none held back: the broker sends nothing more until it has them."""
        self._send_at_once(False)
        for message_id in message_ids:
            self.client.ack(message_id, 1)
        self._send_at_once(True)

    def hang_up(self, reason: str) -> None:
        self.client.disconnect()
        self._connected_at = None
        self._lost(reason)

    def finish(self) -> None:
        self.client.disconnect()

    def _connect(self) -> None:
        self.disconnected()
        if not self._backoff.is_over:
            self.pace.stopping.wait(self.pace.poll_s / 5)
            return
        self._refusal = None
        try:
            self.connect()
            self._send_at_once(True)
        except OSError as error:
            self._lost(error.strerror or str(error))

    def _send_at_once(self, at_once: bool) -> None:
        if isinstance(connection := self.client.socket(), socket.socket):
            with suppress(OSError):  # A broken connection is the next read's to report.
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, at_once)

    def _on_connect(self, _client: Client, _data: object, _flags: object, reason: ReasonCode, terms: Any) -> None:
        if reason.is_failure:
            self._refusal = f"the broker refused the login ({reason})"
        else:
            self._backoff.succeeded()
            self._connected_at = time.monotonic()
            self.max_in_flight = min(getattr(terms, "ReceiveMaximum", MAX_IN_FLIGHT), MAX_IN_FLIGHT)
            self.connected()

    def _lost(self, reason: str) -> None:
        was_brief = self._connected_at is not None and not self.is_steady
        self._brief_connections = self._brief_connections + 1 if was_brief else 0
        self._connected_at = None
        if self.is_contested:
            reason = f"the broker keeps hanging up; another gateway may be using the client id {self.client_id}"
        self._backoff.failed()
        self.disconnected()
        self.set_problem(f"{self._host}:{self._port}: {reason}")
