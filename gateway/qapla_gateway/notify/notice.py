"""One message to a person, in words that are true when it is sent."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from qapla_gateway.assessment.terms import Urgency
from qapla_gateway.logic.alerts import ALL_CLEAR
from qapla_gateway.text import local_time, printable

# One that has cleared but not yet settled can come back without a new message.
NOT_OVER = """SELECT headline, urgency FROM alerts WHERE node_id IS :node_id AND link IS :link AND id != :id
    AND (cleared_at IS NULL OR settles_at IS NOT NULL AND urgency != 'low') ORDER BY id"""


class Notice(NamedTuple):
    severity: str  # One of Apprise's types, which services show as a colour or an icon.
    title: str
    body: str
    urgency: Urgency = Urgency.URGENT
    link: str | None = None
    time: float = 0

    @property
    def line(self) -> str:
        return f"{self.title}. {self.body}"


def summary(newest: sqlite3.Row, unsent: Sequence[sqlite3.Row], link: str | None) -> Notice:
    """The newest outbox row about one subject, with a mention of the earlier alerts that it overtakes."""
    body = f"{newest['body']} ({local_time(newest['time'])})"
    earlier = [row for row in unsent if row["alert_id"] != newest["alert_id"] and row["severity"] != ALL_CLEAR]
    for headline, time in {row["headline"]: row["time"] for row in earlier}.items():
        body += f" Before that: {printable(headline)} ({local_time(time)})."
    urgency = Urgency.LOW if newest["severity"] == ALL_CLEAR else Urgency(newest["urgency"])
    return Notice(newest["severity"], newest["title"], body, urgency, link)


def as_it_stands(db: sqlite3.Connection, notice: Notice, alert_id: int | None) -> Notice:
    """Bad news that has waited sends nobody out for nothing, and good news hides no other trouble."""
    alert = db.execute("SELECT * FROM alerts WHERE id = ? AND cleared_at IS NOT NULL", [alert_id]).fetchone()
    if alert is None:
        return notice
    if notice.severity != ALL_CLEAR:
        since = "It has stopped for now, but may come back." if alert["settles_at"] else "It has since cleared."
        notice = notice._replace(body=f"{notice.body} {since}")
    others = sorted(db.execute(NOT_OVER, dict(alert)), key=lambda other: -Urgency(other["urgency"]).rank)
    if not others:
        return notice
    title = f"{notice.title}. Still open: {printable('; '.join(other['headline'] for other in others))}"
    return notice._replace(title=title, severity="warning" if notice.severity == ALL_CLEAR else notice.severity)


def digest(worst_first: Sequence[Notice], link: str | None) -> Notice:
    lead, others = worst_first[0], len(worst_first) - 1
    if not others:
        return lead
    body = "\n".join(notice.line for notice in worst_first)
    return Notice(lead.severity, f"{lead.title}, and {others} more", body, lead.urgency, link)
