"""What is worth a notification: an alert that is new, and a command that a node has confirmed."""

from typing import Literal, NamedTuple

from qapla_gateway.fleet import wording
from qapla_gateway.fleet.model import Fleet
from qapla_gateway.fleet.tone import Tone

MOST_AT_ONCE = 2


class News(NamedTuple):
    title: str
    message: str
    severity: Literal["information", "warning", "error"]


def news_between(before: Fleet, after: Fleet) -> list[News]:
    if not before.nodes:
        return []  # What stood before the monitor started is in the table.
    newest_known = before.alerts[-1].id if before.alerts else 0
    raised = [alert for alert in after.alerts if alert.id > newest_known and alert.is_new]
    news = []
    for alert in raised[:MOST_AT_ONCE]:
        label, tone = wording.alert_label(alert)
        news.append(
            News(
                alert.name,
                f"{label[0]} {alert.headline}" if alert.headline else label,
                "error" if tone is Tone.BAD else "warning",
            )
        )
    if len(raised) > MOST_AT_ONCE:
        news = [News(f"{len(raised):,} new alerts", "Press 4 to see them.", "error")]
    for node in after.changed:
        was = before.by_id.get(node.id)
        if was and was.last_command_status == "pending":
            words = wording.COMMAND_WORDS.get(node.last_command or "")
            if node.last_command_status == "confirmed":
                news.append(News(node.name, f"Confirmed “{words}”.", "information"))
            elif node.last_command_status == "refused":
                news.append(News(node.name, f"The node refused “{words}”.", "warning"))
    return news[: 2 * MOST_AT_ONCE]
