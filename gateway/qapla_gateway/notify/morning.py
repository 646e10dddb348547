"""The morning message: what needs doing today."""

import sqlite3
from collections.abc import Sequence

from qapla_gateway.assessment.assess import PAUSED, RESTING, SET_ASIDE
from qapla_gateway.assessment.kinds import KINDS, LOOK, PLOTS
from qapla_gateway.assessment.terms import Urgency
from qapla_gateway.config import Recipient
from qapla_gateway.fleet.database import read_fleet
from qapla_gateway.fleet.wording import alert_story
from qapla_gateway.irrigation.wording import sentence
from qapla_gateway.notify.notice import Notice
from qapla_gateway.text import printable

MOST_LINES = 15  # Under each heading.


def morning_notice(db: sqlite3.Connection, wishes: Recipient, now: float) -> Notice:
    """Lists what stands, whether or not somebody has acknowledged it. What nobody hears of is told to everybody."""
    fleet = read_fleet(db, now, is_watched=True)
    lists: dict[str, list[str]] = {heading: [] for heading in (PLOTS, *(kind.heading for kind in KINDS))}
    planned = {each.plot.id: sentence(each, now) for each in fleet.plan.due if wishes.covers(each.plot.block)}
    lists[PLOTS] += planned.values()
    lists[LOOK] += [f"{a.name}: {alert_story(a)}" for a in fleet.alerts if a.node_id is None and a.cleared_at is None]
    nodes = [n for n in fleet.nodes if wishes.covers(n.block) or fleet.farm.nobody_hears(n.kind, n.block)]
    for node in nodes:
        for kind, words, *_ in () if node.status in SET_ASIDE else node.assessment.concerns:
            line = f"{node.name}: {words.story}"
            is_planned = kind.heading == PLOTS and node.id in planned
            if not (kind.is_note or is_planned or line in lists[kind.heading]):
                lists[kind.heading].append(line)
    needs_doing = any(lists.values())
    lists["Not watched"] = [f"{n.name}: {n.assessment.story}" for n in nodes if n.status in (PAUSED, RESTING)]
    paragraphs = [_listed(heading, lines) for heading, lines in lists.items() if lines]
    if not paragraphs:
        paragraphs = ["Nothing needs doing." if nodes else "No node is in your blocks, so nothing is watched for you."]
    return Notice("info", "Today on the farm", "\n\n".join(paragraphs), Urgency.NORMAL if needs_doing else Urgency.LOW)


def _listed(heading: str, lines: Sequence[str]) -> str:
    rest = [f"and {len(lines) - MOST_LINES} more"] if len(lines) > MOST_LINES else []
    return "\n- ".join([f"{heading}:", *map(printable, lines[:MOST_LINES]), *rest])
