"""Whether a gateway is doing its job, judged from its database alone."""

import sqlite3

from qapla_gateway.assessment.known import Farm
from qapla_gateway.clock import HOUR_S
from qapla_gateway.fleet.heartbeat import Heartbeat, Liveness
from qapla_gateway.logic import nonsense
from qapla_gateway.store.known import read_farm
from qapla_gateway.text import duration, local_time

OUTBOX_PATIENCE_S = HOUR_S
# On a link that has worked, fewer may be a stray message.
REFUSALS_IN_A_ROW = 3
_NOT_ALIVE = {
    Liveness.NEVER_RAN: "no gateway has run on this database",
    Liveness.STOPPED: "the gateway was stopped at {}",
    Liveness.SILENT: "the gateway has saved nothing since {}: it is dead, or cannot write",
    Liveness.BEAT_IN_FUTURE: "the gateway last saved at {}, which is in the future: check the clock, and that it runs",
}


def read_heartbeat(db: sqlite3.Connection) -> Heartbeat:
    return Heartbeat(*db.execute(f"SELECT {', '.join(Heartbeat._fields)} FROM gateway").fetchone())


def links_down(db: sqlite3.Connection) -> dict[str, str]:
    """What is wrong with each, by name."""
    return dict(db.execute("SELECT name, detail FROM links WHERE state IN ('down', 'quiet') ORDER BY name").fetchall())


def links_refusing(db: sqlite3.Connection) -> dict[str, str]:
    """Those whose messages arrive but cannot be read, and why."""
    query = """SELECT name, 'every message is refused: ' || refusal FROM links WHERE state != 'unused' AND refusals
        AND (refusals >= ? OR NOT EXISTS (SELECT 1 FROM nodes WHERE link = links.name)) ORDER BY name"""
    return dict(db.execute(query, [REFUSALS_IN_A_ROW]).fetchall())


def recipients_failing(db: sqlite3.Connection) -> dict[str, str]:
    """What is wrong with each, by name."""
    query = "SELECT name, problem FROM recipients JOIN cursors USING (name) WHERE problem IS NOT NULL ORDER BY name"
    return dict(db.execute(query).fetchall())


def unheard_of(db: sqlite3.Connection, farm: Farm) -> list[str]:
    """A line for each block with nodes whose alarms no recipient takes."""
    query = """SELECT kind, block, group_concat(name, ', ') FROM nodes WHERE retired_at IS NULL
        GROUP BY kind, block ORDER BY block"""
    return [
        f"no recipient hears the alarms of {names} ({f'block {block}' if block else 'in no block'})"
        for kind, block, names in db.execute(query)
        if farm.nobody_hears(kind, block)
    ]


def message_counts(db: sqlite3.Connection) -> dict[str, int]:
    """By outcome."""
    return dict(db.execute("SELECT outcome, sum(messages) FROM counters GROUP BY outcome").fetchall())


def problems(db: sqlite3.Connection, now: float) -> list[str]:
    """Empty for a healthy gateway. What ails a node is an alert, not a problem of the gateway."""
    heartbeat = read_heartbeat(db)
    if (liveness := heartbeat.liveness(now)) is not Liveness.ALIVE:
        return [_NOT_ALIVE[liveness].format(local_time(heartbeat.stopped_at or heartbeat.beat_at or now))]
    found = [f"link {name}: {detail}" for name, detail in (links_down(db) | links_refusing(db)).items()]
    own_alerts = "SELECT headline, detail FROM alerts WHERE node_id IS NULL AND cleared_at IS NULL AND kind IN (?, ?)"
    found += [": ".join(row) for row in db.execute(own_alerts, ["not_saving", "backup_failed"])]
    found += [*unheard_of(db, read_farm(db, now)), *nonsense.problems(db, now)]
    found += [f"{name}: {problem}" for name, problem in recipients_failing(db).items()]
    found += [": ".join(row) for row in db.execute("SELECT name, problem FROM workers")]
    waiting = """SELECT name, (SELECT queued_at FROM outbox WHERE id > position ORDER BY id LIMIT 1) AS since
        FROM cursors WHERE name LIKE 'notify.%' AND since < ?
        AND name NOT IN (SELECT name FROM recipients WHERE holding OR problem IS NOT NULL)"""
    for name, since in db.execute(waiting, [now - OUTBOX_PATIENCE_S]):
        found.append(f"{name}: a message has waited for {duration(now - since)}")
    return found
