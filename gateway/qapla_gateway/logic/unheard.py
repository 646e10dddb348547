"""Nodes that are provisioned and have not reported yet. Their settings and commands wait in their rows."""

from qapla_gateway.assessment.known import UNHEARD
from qapla_gateway.clock import DAY_S
from qapla_gateway.logic import silence
from qapla_gateway.store.transaction import Row, Transaction

PATIENCE_S = DAY_S


def expect(tx: Transaction, device: str, name: str, kind: str, unit: str | None) -> Row:
    """A device that has reported stays as it is."""
    query = "SELECT * FROM nodes WHERE node = ?"
    if (node := tx.row(query, device)) is None:
        times = dict.fromkeys(("first_seen", "last_seen", "state_since", "report_time"), tx.now)
        blank = {"state": UNHEARD, "link": "", "sequence": 0, "episode": 0, "revision": tx.revision}
        tx.insert("nodes", {"node": device, "name": name, "kind": kind, "unit": unit} | times | blank)
    elif node["state"] == UNHEARD and kind != "unknown":
        tx.update_node(node["id"], name=name, kind=kind, unit=unit)
    return tx.rows(query, device)[0]


def review(tx: Transaction, link: str) -> None:
    """A gateway that has hardly listened cannot blame a node."""
    if not tx.row("SELECT name FROM links WHERE name = ? AND state = 'up' AND listened_s >= ?", link, PATIENCE_S):
        return
    overdue = """SELECT id FROM nodes WHERE link = '' AND state_since <= ?
        AND NOT silent AND paused_until IS NULL AND retired_at IS NULL"""
    for node in tx.rows(overdue, tx.now - PATIENCE_S):
        silence.begin(tx, node["id"])
