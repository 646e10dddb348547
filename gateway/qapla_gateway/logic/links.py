"""The gateway's own links, and the time that each has spent listening.

Silence is measured in listening time, so neither an outage of ours nor a jump of the date makes a node silent.
"""

from collections.abc import Collection
from dataclasses import dataclass

from qapla_gateway.logic.alerts import clear_alert, open_alert
from qapla_gateway.store.transaction import Transaction
from qapla_gateway.text import storable

LINK_GRACE_S = 120.0
# Time up makes good this share of time down. So the outages of a link that flaps add up, and are one alert.
RECOVERY_RATE = 0.1


@dataclass(slots=True)
class Link:
    """A link as it stands in one transaction."""

    name: str
    listened_s: float
    heard: bool = False


def ensure(tx: Transaction, name: str) -> None:
    tx.run("INSERT OR IGNORE INTO links (name, state, since) VALUES (?, 'up', ?)", name, tx.now)


def load(tx: Transaction, name: str) -> Link:
    ensure(tx, name)
    return Link(name, tx.value("SELECT listened_s FROM links WHERE name = ?", name))


def declare(tx: Transaction, names: Collection[str]) -> list[str]:
    """These links start as down, and all others are out of use. Returns both."""
    for name in names:
        ensure(tx, name)
    known = [row["name"] for row in tx.rows("SELECT name FROM links")]
    for name in known:
        if name in names:
            set_state(tx, name, "down", "not connected yet")
        else:
            set_state(tx, name, "unused")
            clear_alert(tx, "link_down", tx.now, link=name, tell=False)
    return known


def pass_time(tx: Transaction, name: str, elapsed_s: float) -> None:
    """The nodes of a link that is out of use do go silent: nothing else would say that they are unwatched."""
    tx.run(
        """UPDATE links SET listened_s = listened_s + ?1 * (state IN ('up', 'unused')),
        down_s = max(down_s + ?1 * iif(state = 'down', 1, -?3), 0),
        reply_debt_s = max(reply_debt_s - ?1, 0) WHERE name = ?2""",
        elapsed_s,
        name,
        RECOVERY_RATE,
    )


def set_state(tx: Transaction, name: str, state: str, detail: str = "") -> None:
    query = "UPDATE links SET since = iif(state = ?1, since, ?2), state = ?1, detail = ?3 WHERE name = ?4"
    tx.run(query, state, tx.now, detail, name)


def went_up(tx: Transaction, name: str) -> None:
    """A link that had gone quiet is not mended by a new connection, only by a report."""
    if tx.value("SELECT quiet FROM links WHERE name = ?", name):
        set_state(tx, name, "quiet", "no node is being heard")
    else:
        set_state(tx, name, "up")
        _clear_if_steady(tx, name)


def went_quiet(tx: Transaction, name: str, detail: str) -> None:
    """Connected, yet deaf. The time since the last report is taken back, so that it counts against no node."""
    tx.run("UPDATE links SET quiet = 1, listened_s = heard_at_listened_s WHERE name = ?", name)
    went_up(tx, name)
    open_alert(tx, "link_down", detail, tx.now, link=name)


def heard(tx: Transaction, name: str) -> None:
    tx.run("UPDATE links SET heard_at_listened_s = listened_s, refusals = 0 WHERE name = ?", name)
    if tx.run("UPDATE links SET quiet = 0 WHERE name = ? AND quiet", name):
        went_up(tx, name)


def refused(tx: Transaction, link: Link, reason: str) -> None:
    tx.run("UPDATE links SET refusals = refusals + 1, refusal = ? WHERE name = ?", storable(reason), link.name)


def has_nodes(tx: Transaction, name: str) -> bool:
    return tx.row("SELECT id FROM nodes WHERE link = ? LIMIT 1", name) is not None


def review(tx: Transaction, name: str, grace_s: float) -> None:
    tx.run("UPDATE links SET down_s = ?1 WHERE name = ?2 AND down_s > ?1", grace_s, name)
    _clear_if_steady(tx, name)
    link = tx.row("SELECT detail FROM links WHERE name = ? AND state = 'down' AND down_s >= ?", name, grace_s)
    if link:
        open_alert(tx, "link_down", f"No reports can arrive: {link['detail']}.", tx.now, link=name)


def _clear_if_steady(tx: Transaction, name: str) -> None:
    if tx.row("SELECT name FROM links WHERE name = ? AND state = 'up' AND down_s = 0", name):
        clear_alert(tx, "link_down", tx.now, link=name)
