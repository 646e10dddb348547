"""Uplinks from a network server's broker. A message is acknowledged only after its commit."""

import secrets
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from qapla_gateway.config import MqttLink
from qapla_gateway.daemon.broker import BrokerWorker
from qapla_gateway.daemon.shared_gateway import SharedGateway
from qapla_gateway.daemon.worker import Backoff, Pace, log
from qapla_gateway.errors import StorageError
from qapla_gateway.messages import Downlink
from qapla_gateway.network_servers import MAX_MESSAGE_BYTES

BATCH_MESSAGES = 1000
# While the database fails, this much waits in memory. The rest is left with the broker.
MAX_HELD_BYTES = 16 * 2**20
BOOKKEEPING_BYTES = 256


class Message(NamedTuple):
    topic: str
    payload: bytes


class MqttWorker(BrokerWorker):
    """A `newcomer` may be a copy of a gateway that still runs, so it acknowledges nothing until it is left in peace.

    If it is thrown off instead, it listens as a guest, without a queue. The other gets what it did not acknowledge.
    """

    def __init__(
        self, name: str, pace: Pace, settings: MqttLink, identity: str, shared: SharedGateway, *, newcomer: bool
    ) -> None:
        super().__init__(name, pace, settings, identity, keep_session=True)
        self.downlinks: deque[Downlink] = deque()
        self._topics = settings.topics
        self._shared = shared
        self._held: list[Message] = []
        self._held_bytes = 0
        self._unacknowledged: list[int] = []
        self._just_read = False
        self._warned_of_qos_0 = False
        self._storage = Backoff(pace.poll_s, pace.tick_s)
        self._on_trial = newcomer
        self._is_guest = False
        self._subscribed = False

    @property
    def owns_its_queue(self) -> bool:
        return not (self._on_trial or self._is_guest)

    def make_client(self, client_id: str, *, keep_session: bool) -> None:
        super().make_client(client_id, keep_session=keep_session)
        self.client.on_message = self._on_message
        self.client.on_subscribe = self._on_subscribe

    def step(self) -> None:
        if self._held_bytes < MAX_HELD_BYTES:
            self.exchange(self.pace.poll_s)
        elif self._shared.failures:
            self.hang_up("disconnected until the database takes reports again")
            self.pace.stopping.wait(self.pace.poll_s)
        self._judge_trial()
        if self._subscribed and not self.is_contested:
            self.set_problem(None)
        if self._held and self._storage.is_over:
            self._store()
        if self._unacknowledged and not (self._held or self._on_trial):
            self._acknowledge_stored()
        while self.downlinks and self.client.is_connected():
            downlink = self.downlinks.popleft()
            self.client.publish(downlink.topic, downlink.payload)

    def finish(self) -> None:
        if self._held:
            self._store()
        if not (self._held or self._on_trial):
            self._acknowledge_stored()
        super().finish()

    def connected(self) -> None:
        self.client.subscribe([(topic, 1) for topic in self._topics])

    def disconnected(self) -> None:
        self._subscribed = False
        self._unacknowledged.clear()  # The broker sends these again, perhaps under other numbers.

    def wants_more(self) -> bool:
        just_read, self._just_read = self._just_read, False
        return just_read and len(self._held) % BATCH_MESSAGES != 0 and self._held_bytes < MAX_HELD_BYTES

    def _on_subscribe(self, _client: Client, _data: object, _id: int, codes: list[ReasonCode], _extra: object) -> None:
        """The Things Stack refuses ChirpStack's topic, so one grant is enough."""
        self._subscribed = not all(code.is_failure for code in codes)
        if not self._subscribed:
            self.set_problem("the broker refused every subscription")

    def _judge_trial(self) -> None:
        if self._on_trial and self.is_contested:
            log.warning("%s: another gateway has the client id %s; listening beside it", self.name, self.client_id)
            self._on_trial, self._is_guest, self._brief_connections = False, True, 0
            self.make_client(f"qapla-guest-{secrets.token_hex(5)}", keep_session=False)
        elif self.is_steady:
            self._on_trial = False

    def _on_message(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        try:
            topic = message.topic
        except UnicodeDecodeError:
            topic = ""
        payload = bytes(message.payload[: MAX_MESSAGE_BYTES + 1])  # Enough to be refused for its size.
        self._held.append(Message(topic, payload))
        self._held_bytes += len(topic) + len(payload) + BOOKKEEPING_BYTES
        self._just_read = True
        if message.qos:
            self._unacknowledged.append(message.mid)
        elif not self._warned_of_qos_0:
            self._warned_of_qos_0 = True
            log.warning("%s: uplinks come at QoS 0, so those sent while this gateway is away are lost", self.name)

    def _store(self) -> None:
        try:
            self.downlinks += self._shared.store(self.name, self._held, self._take)
        except StorageError:
            self._storage.failed()
            return
        self._storage.succeeded()
        self._held, self._held_bytes = [], 0

    def _acknowledge_stored(self) -> None:
        self.acknowledge(self._unacknowledged)
        self._unacknowledged = []

    def _take(self, messages: Sequence[Message]) -> list[Downlink]:
        return self._shared.gateway.take_mqtt_burst(messages, self.name)
