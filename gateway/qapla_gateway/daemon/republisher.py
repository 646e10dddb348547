"""Publishes states, plans and reports as JSON. It follows the database, so a dead broker delays nothing."""

import json
from itertools import islice
from pathlib import Path

from paho.mqtt.client import MQTTMessage
from paho.mqtt.subscribeoptions import SubscribeOptions

from qapla_gateway.actions import Actions
from qapla_gateway.config import Republish
from qapla_gateway.daemon.buttons import obey
from qapla_gateway.daemon.publisher import Publisher
from qapla_gateway.daemon.shared_gateway import SharedGateway
from qapla_gateway.daemon.worker import Pace
from qapla_gateway.errors import StorageError
from qapla_gateway.export import as_json
from qapla_gateway.fleet.database import read_fleet
from qapla_gateway.fleet.model import Fleet, Node
from qapla_gateway.fleet.plan_line import plan_line, valid_until
from qapla_gateway.home_assistant import Device, discovery_messages, own_prefix
from qapla_gateway.irrigation.plan import Advice
from qapla_gateway.store.database import open_reader, storage_errors

CURSOR = "republish"
NODES_AT_ONCE, REPORTS_AT_ONCE = 50, 500
SHARED = "another database has used this prefix (see {}), so the id may mean its node; use {}/nodes/ID/command"
DEVICE = """SELECT name, kind, block, unit, retired_at IS NOT NULL,
    (SELECT kind FROM reports WHERE node_id = nodes.id ORDER BY time LIMIT 1) FROM nodes WHERE id = ?"""


class Republisher(Publisher):
    def __init__(self, pace: Pace, settings: Republish, identity: str, database: Path, shared: SharedGateway) -> None:
        super().__init__(CURSOR, pace, settings, identity)
        self._identity = identity
        self._shared = shared
        self._db = open_reader(database)
        self._own = own_prefix(settings, identity)
        self._prefixes = (self._own, settings.prefix)
        self._reports = f"{settings.prefix}/nodes/+/report"
        self._birth_topic = f"{settings.discovery_prefix}/status"  # Home Assistant says here that it has started.
        self._hears_births = False
        self._others: set[str] = set()  # The status topics of other databases that have used this prefix.
        self._actions = Actions(database, shared.gateway.clock.time)
        self._fleet = Fleet()
        self._due: dict[int, None] = {}  # The ids of the nodes to publish, in order.
        self._shown: dict[int, object] = {}
        self._advice: dict[int, Advice] = {}
        self._plan_lines: dict[int, str | None] = {}  # As the broker has them. None if that is not known.
        self._announced: dict[int, Device] = {}
        query = "SELECT coalesce((SELECT position FROM cursors WHERE name = ?), max(id), 0) FROM reports"
        self.position: int = self._db.execute(query, [CURSOR]).fetchone()[0]
        self._sent_until = self.position

    def step(self) -> None:
        if self.is_idle:
            self._settle()
            problem = "; ".join(sorted(self.refused.values()))
            if self.refused and self.retry.is_over:
                self.refused.clear()
                self._start_over()
            try:
                with storage_errors("cannot read the database"), self._db:
                    self._db.execute("BEGIN")  # A node's row and its assessment are of one moment.
                    self._publish_nodes()
                    if self._reports not in self.refused:
                        self._publish_reports()
            except StorageError as error:
                problem = str(error)
            self.set_problem(problem or None)
        self.exchange(self.pace.poll_s)

    def finish(self) -> None:
        for prefix in self._prefixes:
            self.client.publish(f"{prefix}/status", "offline", retain=True)
        super().finish()
        self._db.close()

    def connected(self) -> None:
        """A broker that restarted may have forgotten what it retained."""
        super().connected()
        self.client.on_message = self._on_message
        self._hears_births = False
        self._start_over()
        if self.settings.commands:  # An older protocol hides that a message is retained, unless it was sent earlier.
            topics = [f"{self.settings.prefix}/db/+/status", *(f"{each}/nodes/+/command" for each in self._prefixes)]
            self.client.subscribe([(topic, SubscribeOptions(retainAsPublished=True)) for topic in topics])

    def _start_over(self) -> None:
        self._fleet = Fleet()
        self._shown.clear()
        self._plan_lines = dict.fromkeys(self._plan_lines)
        self._sent_until = self.position
        self._announced.clear()
        for prefix in self._prefixes:
            self.publish(f"{prefix}/status", f"{prefix}/status", "online")

    def _settle(self) -> None:
        """The broker has answered all that was sent."""
        if self.position != self._sent_until and self._reports not in self.refused:
            self.position = self._sent_until
            self._shared.save_cursor(CURSOR, self.position)
        if self._announced and not (self._hears_births or self.discovery in self.refused):
            self._hears_births = True
            self.client.subscribe(self._birth_topic)

    def _on_message(self, _client: object, _data: object, message: MQTTMessage) -> None:
        topic, is_own = message.topic, message.topic.startswith(f"{self._own}/")
        if topic == self._birth_topic:
            if message.payload == b"online" and not message.retain:
                self._start_over()
        elif topic.endswith("/status"):
            (self._others.add if message.payload and not is_own else self._others.discard)(topic)
        elif not message.retain:  # The broker repeats it at every connection, long after anybody meant it.
            doubt = SHARED.format(min(self._others), self._own) if self._others and not is_own else None
            obey(self._actions, topic.split("/")[-2], bytes(message.payload), doubt)

    def _publish_nodes(self) -> None:
        self._fleet = read_fleet(self._db, self._shared.gateway.clock.time(), self._fleet, is_watched=True)
        self._due |= dict.fromkeys(node.id for node in self._fleet.changed)
        if any(node.is_plot or node.id in self._advice for node in self._fleet.changed):
            before, self._advice = self._advice, {each.plot.id: each for each in self._fleet.plan.advice}
            # One plot's news moves the turns of the others on its supply.
            moved = [key for key, each in self._advice.items() if each.plot.settings.supply and each != before.get(key)]
            self._due = dict.fromkeys(moved) | self._due
        for node_id in list(islice(self._due, NODES_AT_ONCE)):
            if node := self._fleet.by_id.get(node_id):
                self._publish_state(node)
                self._publish_plan(node)
            del self._due[node_id]

    def _publish_state(self, node: Node) -> None:
        assessment = node.assessment.fields()
        if node.state == "unheard" or self._shown.get(node.id) == (node.revision, assessment):
            return
        row = self._db.execute("SELECT * FROM fleet WHERE id = ?", [node.id]).fetchone()
        state = (
            json.dumps({key: value for key, value in dict(row).items() if key != "age_s"} | assessment) if row else ""
        )
        if self.settings.home_assistant:
            self._announce(node.id)
        self._retain(node.id, "state", state)
        self._shown[node.id] = node.revision, assessment

    def _publish_plan(self, node: Node) -> None:
        """The line of a plot that has left the plan is erased."""
        advice, now = self._advice.get(node.id), self._fleet.assessed_at
        line = json.dumps(plan_line(advice, node.assessment)) if advice else ""
        if line != self._plan_lines.get(node.id, None if node.is_plot else ""):
            self._retain(node.id, "plan", line, round(valid_until(now) - now))
            self._plan_lines[node.id] = line

    def _retain(self, node_id: int, subject: str, payload: str, expiry_s: int | None = None) -> None:
        for prefix in self._prefixes if self.settings.home_assistant else [self.settings.prefix]:
            self.publish(
                f"{prefix}/nodes/+/{subject}", f"{prefix}/nodes/{node_id}/{subject}", payload, expiry_s=expiry_s
            )

    def _announce(self, node_id: int) -> None:
        device = Device(*self._db.execute(DEVICE, [node_id]).fetchone())
        if (before := self._announced.get(node_id)) and before.kind != device.kind:
            device = device._replace(former_kind=before.kind)
        if before is None or before[:-1] != device[:-1]:
            self._announced[node_id] = device
            for message in discovery_messages(self.settings, self._identity, node_id, device):
                self.publish(self.discovery, message.topic, message.payload, retain=message.retain)

    def _publish_reports(self) -> None:
        query = "SELECT * FROM readings WHERE id > ? ORDER BY id LIMIT ?"
        for row in self._db.execute(query, [self._sent_until, REPORTS_AT_ONCE]).fetchall():
            topic = f"{self.settings.prefix}/nodes/{row['node_id']}/report"
            self.publish(self._reports, topic, as_json(row), retain=False)
            self._sent_until = row["id"]
