"""When a node has been unheard for longer than its link's usual loss explains."""

from qapla_gateway.assessment.known import allowance_s, allowed_misses
from qapla_gateway.logic import alerts, links
from qapla_gateway.logic.links import Link
from qapla_gateway.store.transaction import Row, Transaction
from qapla_gateway.text import local_time

# The usual loss is an exponential average over about the last 200 reports.
LOSS_DECAY = 1 - 1 / 200
# Reports that other nodes must have missed as well, before the link is blamed.
CORROBORATING_MISSES = 3
WATCHED = "FROM nodes WHERE link = ? AND NOT silent AND paused_until IS NULL AND retired_at IS NULL"


def begin(tx: Transaction, node_id: int) -> None:
    tx.update_node(node_id, silent=True)
    alerts.follow(tx, node_id)


def end(tx: Transaction, node_id: int, *, tell: bool = True) -> None:
    tx.update_node(node_id, silent=False)
    alerts.clear_alert(tx, "silent", tx.now, node_id=node_id, tell=tell)


def heard(tx: Transaction, link: Link, node: Row, interval_s: float | None, lost: int) -> dict[str, object]:
    """Ends a silence, and returns the node's columns that set the next deadline."""
    link.heard = True
    if "silent" in node["open_alerts"]:
        end(tx, node["id"])
    # An outage is not the link's usual loss.
    lost = lost and min(lost, allowed_misses(node["recent_sent"], node["recent_lost"]))
    recent_sent, recent_lost = node["recent_sent"] * LOSS_DECAY + lost + 1, node["recent_lost"] * LOSS_DECAY + lost
    return {
        "link": link.name,
        "recent_sent": recent_sent,
        "recent_lost": recent_lost,
        "silent_at_listened_s": link.listened_s + allowance_s(recent_sent, recent_lost, interval_s),
    }


def unheard_s(link: Link, node: Row) -> float:
    """Listening time since the node was last heard, which no clock's jump can change."""
    allowance = allowance_s(node["recent_sent"], node["recent_lost"], node["next_within_s"])
    return max(link.listened_s + allowance - float(node["silent_at_listened_s"]), 0) if node["link"] == link.name else 0


def watch_afresh(tx: Transaction, node: Row) -> None:
    """Ends a pause or a retirement, and gives the node its whole allowance from now."""
    allowance = allowance_s(node["recent_sent"], node["recent_lost"], node["next_within_s"])
    deadline_s = links.load(tx, node["link"]).listened_s + allowance if node["link"] else None
    tx.update_node(node["id"], paused_until=None, retired_at=None, silent_at_listened_s=deadline_s)
    alerts.follow(tx, node["id"])


def end_pauses(tx: Transaction, surely_past: float) -> None:
    for node in tx.rows("SELECT * FROM nodes WHERE paused_until <= ? AND retired_at IS NULL", surely_past):
        watch_afresh(tx, node)


def review(tx: Transaction, name: str) -> None:
    link = tx.rows("SELECT * FROM links WHERE name = ?", name)[0]
    if link["state"] == "quiet" and not tx.row(f"SELECT id {WATCHED}", name):
        links.heard(tx, name)  # Every node was paused or retired, so there is nobody left to hear.
    if link["state"] not in ("up", "unused"):
        return
    overdue = tx.rows(f"SELECT id {WATCHED} AND silent_at_listened_s <= ?", name, link["listened_s"])
    if overdue and link["state"] == "up" and _others_missed(tx, link, overdue[0]) >= CORROBORATING_MISSES:
        since = local_time(tx.value(f"SELECT max(last_seen) {WATCHED}", name))
        advice = (
            f"Messages are refused: {link['refusal']}"
            if link["refusals"]
            else "Check the radio gateway or the receiver"
        )
        links.went_quiet(tx, name, f"No node has been heard since {since}. {advice}.")
        return
    for node in overdue:
        begin(tx, node["id"])


def _others_missed(tx: Transaction, link: Row, node: Row) -> float:
    """Reports that were due from other nodes since the link last heard anybody."""
    quiet_s = link["listened_s"] - link["heard_at_listened_s"]
    query = f"SELECT total(CAST(? / next_within_s AS INTEGER)) {WATCHED} AND id != ?"
    return float(tx.value(query, quiet_s, link["name"], node["id"]))
