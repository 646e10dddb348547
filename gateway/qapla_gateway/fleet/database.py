"""Reads the fleet for display. Each call opens the file, reads one snapshot and closes it, so any thread may call."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from operator import attrgetter
from pathlib import Path

from qapla_gateway.errors import GatewayError
from qapla_gateway.fleet import health
from qapla_gateway.fleet.heartbeat import Liveness
from qapla_gateway.fleet.history import History, Span, curves_of
from qapla_gateway.fleet.model import ANSWERS, Alert, Command, Fleet, Node, Particulars, Reading
from qapla_gateway.fleet.review import Deed, Review, reference_time, work_done
from qapla_gateway.irrigation.plan import STEP_S
from qapla_gateway.store.database import open_reader, storage_errors
from qapla_gateway.store.known import read_farm
from qapla_gateway.text import local_time

LATEST_ALERTS = 200

_ALERT_COLUMNS = """a.id, a.node_id, coalesce(n.name, a.link, 'gateway'), a.kind, a.detail,
    a.raised_at, a.acknowledged_at, a.note, a.cleared_at, c.action, c.status,
    a.urgency, a.headline, a.advice, a.worst, n.zone"""
# An alarm's answer is the last one given while it stood.
_ANSWER = f"""LEFT JOIN commands AS c ON a.kind IN ('alarm', 'change') AND c.id = (
    SELECT max(id) FROM commands WHERE node_id = a.node_id AND action IN {tuple(map(str, ANSWERS))}
    AND status != 'cancelled' AND queued_at BETWEEN a.raised_at AND coalesce(a.cleared_at, queued_at))"""
_ALERTS = f"SELECT {_ALERT_COLUMNS} FROM alerts AS a LEFT JOIN nodes AS n ON n.id = a.node_id {_ANSWER}"
# CROSS JOIN makes SQLite start from the few nodes that changed.
_OPEN_ALERTS_SINCE = f"""SELECT {_ALERT_COLUMNS} FROM nodes AS n CROSS JOIN alerts AS a ON n.id = a.node_id {_ANSWER}
    WHERE n.revision > ? AND a.cleared_at IS NULL"""
_JOINED = {
    "last_command": "last.action",
    "last_command_status": "iif(last.refused, 'refused', last.status)",
    "is_handled": f"""n.open_alerts != '' AND NOT EXISTS (SELECT 1 FROM alerts AS a {_ANSWER}
        WHERE a.node_id = n.id AND a.cleared_at IS NULL AND a.acknowledged_at IS NULL AND c.id IS NULL)""",
}
_NODES = f"""SELECT {", ".join(_JOINED.get(name, f"n.{name}") for name in Node.__match_args__)} FROM nodes AS n
    LEFT JOIN commands AS last ON last.id = (SELECT max(id) FROM commands WHERE node_id = n.id)"""


def read_fleet(db: sqlite3.Connection, now: float, known: Fleet | None = None, *, is_watched: bool = False) -> Fleet:
    """Assesses only what has changed since `known`. A gateway that asks passes `is_watched`."""
    heartbeat = health.read_heartbeat(db)
    farm = read_farm(db, now, is_watched or heartbeat.liveness(now) is Liveness.ALIVE)
    (revision,) = db.execute("SELECT coalesce(max(revision), 0) FROM nodes").fetchone()
    if known is None or known.heartbeat.identity != heartbeat.identity or known.revision > revision:
        known = Fleet()  # Another database, or a restored backup.
    still_holds = known.farm == farm and known.assessed_at <= now < known.holds_until
    rows = db.execute(f"{_NODES} WHERE n.revision > ?", [known.revision if still_holds else 0])
    changed = [Node(*row).assessed(farm, now) for row in rows]
    links_down, undelivered = list(health.links_down(db) | health.links_refusing(db)), health.recipients_failing(db)
    alerts = _alerts(db, known, [node for node in changed if node.revision > known.revision])
    nodes, by_id, counts = known.nodes, known.by_id, known.counts
    if changed:  # Starting from the last order leaves the sort almost nothing to do.
        by_id = {node.id: node for node in nodes} | {node.id: node for node in changed}
        nodes = sorted(by_id.values(), key=attrgetter("urgency"))
        counts = Counter(map(attrgetter("status"), nodes))
    next_step = (now // STEP_S + 1) * STEP_S  # Turns move on, and at midnight "tomorrow" becomes "today".
    going_stale = (until for node in changed if (until := node.fresh_until) >= now)
    holds_until = min([known.holds_until if still_holds else next_step, next_step, *going_stale])
    return Fleet(
        revision, nodes, by_id, counts, alerts, heartbeat, links_down, changed, undelivered, farm, now, holds_until
    )


class FleetDatabase:
    """Raises GatewayError for a file that is missing, foreign or damaged."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)

    def fleet(self, now: float, known: Fleet | None = None) -> Fleet:
        with self._snapshot() as db:
            return read_fleet(db, now, known)

    def history(self, node: Node, span: Span) -> History | None:
        """None if the node is not in this database, which can be so after a restore."""
        with self._snapshot() as db:
            row = db.execute(f"SELECT {', '.join(Particulars._fields)} FROM nodes WHERE id = ?", [node.id]).fetchone()
            alerts = db.execute(f"{_ALERTS} WHERE a.node_id = ? ORDER BY a.id DESC LIMIT ?", [node.id, LATEST_ALERTS])
            commands = db.execute(f"SELECT {', '.join(Command._fields)} FROM commands WHERE node_id = ?", [node.id])
            readings = db.execute(
                f"SELECT {', '.join(Reading._fields)} FROM reports WHERE node_id = ? AND time >= ? ORDER BY time",
                [node.id, node.last_seen - span.seconds],
            )
            if row is None:
                return None
            curves = curves_of(list(map(Reading._make, readings)))
            events = list(map(Alert._make, alerts)), list(map(Command._make, commands))
            return History(node, span, Particulars(*row), *events, curves)

    def all_alerts(self) -> Iterator[Alert]:
        """Oldest first."""
        with self._snapshot() as db:
            yield from map(Alert._make, db.execute(f"{_ALERTS} ORDER BY a.id"))

    def review(self, start_of: Callable[[float], float], now: float) -> Review:
        """`start_of` is given the period's end, which in an old file is not now."""
        with self._snapshot() as db:
            until = reference_time(db, now)
            since = start_of(until)
            if since >= until:
                raise GatewayError(f"the period must begin before it ends, which is {local_time(until)}")
            touched = "coalesce(a.cleared_at, ?1) >= ?1 OR a.acknowledged_at >= ?1"
            alerts = list(map(Alert._make, db.execute(f"{_ALERTS} WHERE {touched} ORDER BY a.raised_at", [since])))
            commands = db.execute(
                f"SELECT node_id, {', '.join(Command._fields)} FROM commands WHERE queued_at >= ?", [since]
            )
            sent = [(node_id, Command(*row)) for node_id, *row in commands]
            deeds = db.execute(f"SELECT {', '.join(Deed._fields)} FROM deeds WHERE time >= ? ORDER BY id", [since])
            return Review(since, until, alerts, sent, work_done(db, since), list(map(Deed._make, deeds)))

    @contextmanager
    def _snapshot(self) -> Iterator[sqlite3.Connection]:
        with closing(open_reader(self.path)) as db, storage_errors(self.path):
            db.row_factory = None
            db.execute("BEGIN")
            yield db


def _alerts(db: sqlite3.Connection, known: Fleet, changed: list[Node]) -> list[Alert]:
    """A change to a node's alerts raises its revision, so those of the other nodes still hold."""
    stale = {None, *(node.id for node in changed)}
    alerts = {alert.id: alert for alert in known.alerts if alert.cleared_at is None and alert.node_id not in stale}
    for query, values in (
        (_OPEN_ALERTS_SINCE, [known.revision]),
        (f"{_ALERTS} WHERE a.node_id IS NULL AND a.cleared_at IS NULL", []),
        (f"{_ALERTS} ORDER BY a.id DESC LIMIT ?", [LATEST_ALERTS]),
    ):
        alerts |= {row[0]: Alert(*row) for row in db.execute(query, values)}
    return [alerts[alert_id] for alert_id in sorted(alerts)]
