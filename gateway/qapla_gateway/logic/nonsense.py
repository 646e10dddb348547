"""Devices whose payloads are not ours. Reports carry no checksum, so one random payload in eight may decode.

After an unreadable payload, a device is a suspect. It is believed again when the sequence number of a report follows
that of its last one, with hardly anything unreadable between them. Each device is judged alone, except that a link with
several suspects asks the same proof of a device that nobody has heard of.
"""

import sqlite3

from qapla_gateway.clock import DAY_S
from qapla_gateway.logic.ordering import steps
from qapla_gateway.messages import Outcome, Refused
from qapla_gateway.store.transaction import Row, Transaction
from qapla_gateway.wire.report import Report

# Fewer unreadable payloads than this may be accidents, and so may fewer suspects on a link.
SEVERAL = 3
# Allows for lost reports. A random number falls this close once in 500 times.
FOLLOWS_WITHIN_STEPS = 16
MOST_SUSPECTS = 10_000
CAUSE = "payloads that are not qapla reports; check the device's keys on the network server, or leave it out of topics"
FIND = "SELECT unreadable, sequence FROM suspects WHERE node = ?"
RECENT = "FROM suspects WHERE unreadable AND heard_at > ?"


def note_unreadable(tx: Transaction, link: str, device: str) -> None:
    suspect = tx.row(FIND, device)
    if suspect is None:
        sequence = tx.value("SELECT sequence FROM nodes WHERE node = ? AND received", device)
        _remember(tx, link, device, 1, sequence)
    else:
        unreadable = suspect["unreadable"] + 1
        _remember(tx, link, device, unreadable, suspect["sequence"] if unreadable < SEVERAL else None)


def require_credible(tx: Transaction, link: str, device: str, node: Row | None, report: object) -> None:
    """`report` is whatever the device's payload decoded as."""
    suspect = tx.row(FIND, device)
    if suspect is None and (node or not isinstance(report, Report) or not _is_noisy(tx, link)):
        return
    unreadable, last = suspect or (0, None)
    if isinstance(report, Report):
        if last is not None and 0 < steps(last, report.sequence) <= FOLLOWS_WITHIN_STEPS:
            tx.run("DELETE FROM suspects WHERE node = ?", device)
            return
        _remember(tx, link, device, unreadable, report.sequence)
    elif unreadable < SEVERAL:
        return
    sender = "it sends" if unreadable else "others on its link send"
    raise Refused(Outcome.MALFORMED, f"{device} is not believed yet, because {sender} {CAUSE}")


def problems(db: sqlite3.Connection, now: float) -> list[str]:
    """For each link, those of the last day that are past accident."""
    query = f"SELECT link, count(*), max(unreadable), node {RECENT} GROUP BY link HAVING sum(unreadable) >= ?"
    return [
        f"link {link}: {device}{f' and {count - 1} more send' if count > 1 else ' sends'} {CAUSE}"
        for link, count, _, device in db.execute(query, [now - DAY_S, SEVERAL])
    ]


def _is_noisy(tx: Transaction, link: str) -> bool:
    return len(tx.rows(f"SELECT id {RECENT} AND link = ? LIMIT ?", tx.now - DAY_S, link, SEVERAL)) == SEVERAL


def _remember(tx: Transaction, link: str, device: str, unreadable: int, sequence: int | None) -> None:
    tx.run("DELETE FROM suspects WHERE node = ?", device)
    row = {"node": device, "link": link, "unreadable": unreadable, "sequence": sequence, "heard_at": tx.now}
    tx.append_bounded("suspects", row, MOST_SUSPECTS)
