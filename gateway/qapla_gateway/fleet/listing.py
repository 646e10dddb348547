"""Which nodes the fleet's table lists, and in what order."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from qapla_gateway.assessment.kinds import ORDER, badness
from qapla_gateway.assessment.terms import Urgency
from qapla_gateway.fleet.model import Alert, Node

FILTERS: dict[str, Callable[[Node], bool]] = {
    "all in service": lambda node: node.retired_at is None,
    "needing attention": lambda node: node.assessment.needs_attention,
    "machines": lambda node: node.is_machine and node.retired_at is None,
    "plots": lambda node: node.is_plot and node.retired_at is None,
    "learning": lambda node: node.state == "learning" and node.retired_at is None,
    "paused": lambda node: node.status.name == "paused",
    "retired": lambda node: node.retired_at is not None,
}


def _unknown_last(value: float | None) -> float:
    return math.inf if value is None else value


# By column title, with what needs a look first. Ties stay in order of urgency.
SORTS: dict[str, Callable[[Node], Any] | None] = {
    "State": None,
    "Name": lambda node: node.name_order,
    "Kind": lambda node: node.noun,
    "Water / zone": lambda node: (_unknown_last(node.assessment.water_at), -(node.velocity_mm_s or 0)),
    "Learning": lambda node: (node.phase != "holding", _unknown_last(node.progress)),
    "Batt.": lambda node: _unknown_last(node.battery_v),
    "Signal": lambda node: _unknown_last(node.rssi_dbm),
    "Heard": lambda node: node.heard_at or 0,
    "Block": lambda node: (not node.block, node.block.casefold()),
}


@dataclass(frozen=True)
class Listing:
    search: str = ""
    filter: str = "all in service"
    sort: str = "State"

    def of(self, by_urgency: Sequence[Node]) -> list[Node]:
        nodes = list(filter(FILTERS[self.filter], by_urgency))
        for word in self.search.casefold().split():
            nodes = [n for n in nodes if word in f"{n.name} {n.status.words} {n.node} {n.block} {n.place}".casefold()]
        if key := SORTS[self.sort]:
            nodes.sort(key=key)
        return nodes


def inbox_order(alert: Alert) -> tuple[int, ...]:
    """New alerts, then others that stand, each with the worst first; then the cleared ones. Then the newest."""
    if alert.cleared_at is not None:
        return True, -alert.id
    return False, not alert.is_new, -badness(Urgency(alert.urgency), alert.zone), ORDER[alert.kind], -alert.id
