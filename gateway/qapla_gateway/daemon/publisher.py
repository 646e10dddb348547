"""Publishes within a broker's limits, and knows what it refused. A lost connection's messages are dropped."""

from collections import deque

from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from qapla_gateway.config import Republish
from qapla_gateway.daemon.broker import BrokerWorker
from qapla_gateway.daemon.worker import Backoff, Pace


class Publisher(BrokerWorker):
    """Each message belongs to a `family`, a topic filter. One that is refused rests, and the others go on."""

    def __init__(self, name: str, pace: Pace, settings: Republish, identity: str) -> None:
        super().__init__(name, pace, settings, identity, keep_session=False)
        self.settings = settings
        self.discovery = f"{settings.discovery_prefix}/#"
        self.refused: dict[str, str] = {}  # Why, by family.
        self.retry = Backoff(pace.tick_s * 12, pace.tick_s * 120)
        self._waiting: deque[tuple[str, str, str, bool, int | None]] = deque()
        self._in_flight: dict[int, str] = {}  # The family of each message id.
        self._try_older_protocol = False

    @property
    def is_idle(self) -> bool:
        return self.client.is_connected() and not (self._waiting or self._in_flight)

    def connect(self) -> None:
        """Only MQTT 5 says what is refused, and marks a command as retained. A new client has nothing to repeat."""
        older, self._try_older_protocol = self._try_older_protocol, False
        self.protocol = MQTTProtocolVersion.MQTTv311 if older else MQTTProtocolVersion.MQTTv5
        self.make_client(self.client_id, keep_session=False)
        self.client.will_set(f"{self.settings.prefix}/status", "offline", qos=1, retain=True)
        self.client.on_publish = self._on_publish
        super().connect()
        self._try_older_protocol = not (older or self.settings.commands)

    def connected(self) -> None:
        self._try_older_protocol = False

    def disconnected(self) -> None:
        if self.discovery in self._in_flight.values():  # Some brokers have no other way to refuse.
            self.refuse(self.discovery, "it hung up")
        self._waiting.clear()
        self._in_flight.clear()

    def publish(
        self, family: str, topic: str, payload: str, *, retain: bool = True, expiry_s: int | None = None
    ) -> None:
        """The broker forgets a message when it expires, even if the gateway has died. Only MQTT 5 can ask for that."""
        self._waiting.append((family, topic, payload, retain, expiry_s))

    def exchange(self, wait_s: float) -> None:
        while self._waiting and len(self._in_flight) < self.max_in_flight:
            family, topic, payload, retain, expiry_s = self._waiting.popleft()
            if family not in self.refused:
                sent = self.client.publish(topic, payload, qos=1, retain=retain, properties=self._expiring(expiry_s))
                self._in_flight[sent.mid] = family
        super().exchange(wait_s)

    def _expiring(self, expiry_s: int | None) -> Properties | None:
        if expiry_s is None or self.protocol != MQTTProtocolVersion.MQTTv5:
            return None
        properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        properties.MessageExpiryInterval = expiry_s
        return properties

    def refuse(self, family: str, reason: object) -> None:
        if not self.refused:
            self.retry.failed()
        self.refused[family] = f"the broker does not take {family} ({reason}): allow it in the broker's ACL"

    def _on_publish(self, _client: object, _data: object, message_id: int, reason: ReasonCode, _extra: object) -> None:
        if (family := self._in_flight.pop(message_id, None)) and reason.is_failure:
            self.refuse(family, reason)
