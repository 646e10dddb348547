"""Which nodes the fleet's table lists, and in what order."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from qapla_gateway.fleet.listing import found
from qapla_gateway.fleet.model import Node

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
    "Figure": lambda node: (_unknown_last(node.assessment.water_at), -(node.velocity_mm_s or 0)),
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
        chosen = by_urgency if self.filter == Listing.filter else list(filter(FILTERS[self.filter], by_urgency))
        nodes = found(chosen, self.search) if self.search.strip() else list(filter(FILTERS[self.filter], chosen))
        if key := SORTS[self.sort]:
            nodes.sort(key=key)
        return nodes
