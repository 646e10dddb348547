"""Which nodes a search finds, and the order of alerts."""

import re
from collections.abc import Sequence

from qapla_gateway.assessment.kinds import ORDER, badness
from qapla_gateway.assessment.terms import Urgency
from qapla_gateway.fleet.model import Alert, Node

_WORD = re.compile(r"\d+|[^\d\s_,-]+")
SHORTEST_ID_PART = 4


def found(nodes: Sequence[Node], search: str) -> list[Node]:
    """The first reading of the search that finds anything. Retired nodes come up only if no other does."""
    typed = search.casefold().strip()
    readings = [[typed], typed.split()] if any(map(str.isdecimal, typed)) else [typed.split()]
    for terms in readings:  # With a number it is first a phrase, so that "pump 2" is not pump 1 in row 2.
        matches = list(nodes)
        for pattern in map(_pattern, terms):
            matches = [node for node in matches if pattern.search(node.described)]
        if matches:
            return [node for node in matches if node.retired_at is None] or matches
    return [node for node in nodes if len(typed) >= SHORTEST_ID_PART and typed in node.node]


def _pattern(term: str) -> re.Pattern[str]:
    """A number must be found whole."""
    words = _WORD.findall(term) or [term]
    parts = (rf"(?<!\d)0*{word.lstrip('0') or 0}(?!\d)" if word.isdecimal() else re.escape(word) for word in words)
    return re.compile("[ _,#-]*".join(parts))


def inbox_order(alert: Alert) -> tuple[int, ...]:
    """New alerts, then others that stand, each with the worst first; then the cleared ones. Then the newest."""
    if alert.cleared_at is not None:
        return True, -alert.id
    return False, not alert.is_new, -badness(Urgency(alert.urgency), alert.zone), ORDER[alert.kind], -alert.id
