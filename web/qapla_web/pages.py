"""Each page as text, from the read model and the wording that the monitor uses."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from qapla_gateway.actions import Actions
from qapla_gateway.assessment.kinds import BY_NAME
from qapla_gateway.clock import DAY_S
from qapla_gateway.errors import GatewayError
from qapla_gateway.fleet import facts, times, wording
from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.fleet.history import SPANS, Span
from qapla_gateway.fleet.listing import found, inbox_order
from qapla_gateway.fleet.model import Alert, Fleet, Node
from qapla_gateway.fleet.review import Review
from qapla_gateway.irrigation import rain
from qapla_gateway.irrigation import wording as watering
from qapla_gateway.irrigation.plan import Plan
from qapla_gateway.operations import offered_for
from qapla_gateway.text import duration, printable
from qapla_web.charts import charts_for

ROWS_A_PAGE = 100
MOST_CHARTED_NODES, MOST_EVENTS = 40, 500  # In a report, which is to be printed.


def _a_week_before(end: float) -> float:
    return end - 7 * DAY_S


def _as_text(value: Any) -> Any:
    """A name may hold control characters, or ones that turn the text after it round."""
    return printable(value) if type(value) is str else value


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("qapla_web"),
    autoescape=True,
    finalize=_as_text,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(wording=wording, watering=watering, times=times, credit=rain.CREDIT)


class Visitor(NamedTuple):
    """Somebody who has signed in, and so may act."""

    token: str  # Against forged requests.
    messages: Sequence[str]  # Of what they have just done.


class Page(NamedTuple):
    number: int
    last: int
    rows: list[Any]


class Deed(NamedTuple):
    time: float
    name: str
    words: str


class Pages:
    """Any thread may call it. Raises GatewayError for a database that cannot be read."""

    def __init__(self, path: Path) -> None:
        self._database = FleetDatabase(path)
        self._known: Fleet | None = None
        with suppress(GatewayError):  # Each page says so itself.
            self.read_fleet(time.time())  # Every node is assessed now, so that the first visitor does not wait for it.

    def fleet(self, now: float, search: str = "", number: int = 1, visitor: Visitor | None = None) -> str:
        fleet = self.read_fleet(now)
        own_alerts = [alert for alert in fleet.alerts if alert.node_id is None and alert.cleared_at is None]
        listed = found(fleet.nodes, search) if search.strip() else [n for n in fleet.nodes if n.retired_at is None]
        page = _paged(listed, number)
        return render("fleet", now, visitor=visitor, fleet=fleet, page=page, search=search, own_alerts=own_alerts)

    def node(self, now: float, reference: str, span_name: str = "", visitor: Visitor | None = None) -> str | None:
        """By its id in the database or its device's. None if there is no such node."""
        fleet = self.read_fleet(now)
        node = next((n for n in fleet.nodes if n.node == reference.lower()), None)
        node = node or next((n for n in fleet.nodes if str(n.id) == reference), None)
        span = next((span for span in SPANS if span.name == span_name), SPANS[0])
        if node is None or (history := self._database.history(node, span)) is None:
            return None
        condition = facts.machine(history) if node.is_machine else facts.plot(history, now) if node.is_plot else {}
        return render(
            "node",
            now,
            root="../",
            visitor=visitor,
            operations=offered_for(node, Actions(self._database.path), now) if visitor else {},
            fleet=fleet,
            history=history,
            spans=sorted(SPANS, key=lambda span: span.seconds),
            charts=charts_for(history),
            alerts=sorted(history.alerts, key=inbox_order),
            condition=condition,
            analysis=facts.vibration(history) | facts.training(history) | facts.link(history),
            notices=facts.notices(history),
        )

    def plan(self, now: float, number: int = 1, visitor: Visitor | None = None) -> str:
        fleet = self.read_fleet(now)
        page = _paged([*fleet.plan.due, *fleet.plan.to_look_at, *fleet.plan.not_due], number)
        return render("plan", now, visitor=visitor, fleet=fleet, plan=Plan(page.rows), page=page)

    def report(
        self,
        now: float,
        start_of: Callable[[float], float] = _a_week_before,
        *,
        is_live: bool = False,
        visitor: Visitor | None = None,
    ) -> str:
        fleet, review = self.read_fleet(now), self._database.review(start_of, now)
        needy = [node for node in fleet.nodes if node.assessment.needs_attention]
        duration_s = review.until - review.since
        span = Span(duration(duration_s), duration_s)
        histories = filter(None, (self._database.history(node, span) for node in needy[:MOST_CHARTED_NODES]))
        in_service = [node for node in fleet.nodes if node.retired_at is None or node.id in review.work]
        return render(
            "report",
            now,
            root="./" if is_live else None,
            visitor=visitor,
            fleet=fleet,
            review=review,
            is_past=review.until != now,
            needy=needy,
            charts={history.node.id: charts_for(history)[:1] for history in histories},
            events=[alert for alert in review.alerts if not _is_note(alert)],
            notes=list(filter(_is_note, review.alerts)),
            deeds=_deeds(review, fleet),
            most_events=MOST_EVENTS,
            nodes=sorted(in_service, key=_by_block_and_name),
            plan=fleet.plan,
        )

    def read_fleet(self, now: float) -> Fleet:
        self._known = fleet = self._database.fleet(now, self._known)
        return fleet


def problem(now: float, message: str, root: str) -> str:
    return render("problem", now, root=root, fleet=None, message=message)


def render(template: str, now: float, root: str | None = "./", visitor: Visitor | None = None, **values: Any) -> str:
    """Links start at `root`, so that a proxy may serve the pages under any path. Without one there are no links."""
    return _TEMPLATES.get_template(f"{template}.html").render(now=now, root=root, visitor=visitor, **values)


def _paged(rows: list[Any], number: int) -> Page:
    count = max(1, math.ceil(len(rows) / ROWS_A_PAGE))
    number = min(max(number, 1), count)
    return Page(number, count, rows[(number - 1) * ROWS_A_PAGE : number * ROWS_A_PAGE])


def _by_block_and_name(node: Node) -> tuple[str, str]:
    return node.block.casefold(), node.name_order


def _is_note(alert: Alert) -> bool:
    return alert.node_id is not None and BY_NAME[alert.kind].is_note


def _deeds(review: Review, fleet: Fleet) -> list[Deed]:
    deeds = [
        Deed(at, alert.name, f"Acknowledged: {alert.headline}." + (f" “{alert.note}”" if alert.note else ""))
        for alert in review.alerts
        if (at := alert.acknowledged_at) is not None and at >= review.since
    ]
    deeds += [
        Deed(
            command.queued_at,
            node.name,
            f"Told the node “{wording.command_words(command, node.unit)}” ({wording.command_progress(command)[0]}).",
        )
        for node_id, command in review.commands
        if (node := fleet.by_id.get(node_id))
    ]
    deeds += [
        Deed(each.time, node.name, each.words) for each in review.deeds if (node := fleet.by_id.get(each.node_id))
    ]
    return sorted(deeds)
