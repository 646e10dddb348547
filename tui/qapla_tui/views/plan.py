"""The plan tab: what to water today and in the next days, by block, and then the plots that can wait."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from qapla_gateway.fleet.history import History
from qapla_gateway.fleet.model import Fleet, Node
from qapla_gateway.fleet.tone import Tone
from qapla_gateway.irrigation import rain, wording
from qapla_tui.tables import PLAN_COLUMNS
from qapla_tui.text import joined, line
from qapla_tui.widgets.panels import TextPanel
from qapla_tui.widgets.table import Table


class PlanView(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "screen.show_tab('fleet')", "Fleet")]

    def __init__(self) -> None:
        super().__init__(id="plan")
        self.table = Table(PLAN_COLUMNS, lambda row: row.plot.id)
        self.table.when_empty = "No plot is in service."
        self._heading, self._summary = TextPanel(classes="heading"), TextPanel(classes="summary")
        self._shown: Sequence[Node] = ()

    def compose(self) -> ComposeResult:
        yield from (self._heading, self.table, self._summary)

    def show(self, fleet: Fleet, now: float) -> None:
        if fleet.nodes is self._shown:
            return
        self._shown, plan = fleet.nodes, fleet.plan
        self.table.show([*plan.due, *plan.to_look_at, *plan.not_due], now)
        credit = rain.CREDIT if any(advice.rain for advice in plan.advice) else ""
        self._heading.show(joined("   ", (wording.verdict(plan), Tone.STRONG), (credit, Tone.MUTED)))

    def show_selected(self, node: Node | None, history: History | None, now: float) -> None:
        self._summary.show(line(wording.sentence(self.table.selected, now) if self.table.selected else ""))
