"""The two tabs about one node: its condition, and an analyst's view of its learning, vibration and link."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from qapla_gateway.fleet import wording
from qapla_gateway.fleet.history import History
from qapla_gateway.fleet.model import Node
from qapla_tui import node_charts, node_facts
from qapla_tui.text import line, lines
from qapla_tui.widgets.panels import ChartPanel, TextPanel

_FACTS: dict[str, Callable[[History, float], Text]] = {
    "machine": node_facts.machine,
    "plot": node_facts.plot,
    "other": node_facts.other,
}


class Box(TextPanel):
    def fill(self, title: str, facts: Callable[[History, float], Text], history: History | None, now: float) -> None:
        if self.border_title != title:
            self.border_title = title
        self.show(facts(history, now) if history else line())


class NodeView(Vertical, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "screen.back", "Back"),
        Binding("down", "screen.step(1)", "Next node", key_display="↑↓"),
        Binding("j", "screen.step(1)", show=False),
        Binding("up,k", "screen.step(-1)", show=False),
        Binding("t", "screen.next_span", "Time range"),
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._heading, self._chart = TextPanel(classes="heading"), ChartPanel()
        self._left, self._right = Box(), Box()
        self._swapped = False

    async def action_swap(self) -> None:
        self._swapped = not self._swapped
        await self.run_action("screen.redraw")


class ConditionView(NodeView):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("c", "swap", "Chart")]

    def __init__(self) -> None:
        super().__init__("node")
        self._second_chart = ChartPanel(classes="when-tall")

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._chart, self._second_chart)
        yield Horizontal(self._left, self._right, classes="boxes")

    def show_selected(self, node: Node | None, history: History | None, now: float) -> None:
        figures = node_charts.condition_figures(history, now)[:: -1 if self._swapped else 1] if history else []
        self._chart.show(figures[0] if figures else None)
        self._second_chart.set_class(len(figures) < 2, "unused")
        self._second_chart.show(figures[1] if figures[1:] else None)
        self._right.fill("Alerts and commands", node_facts.events, history, now)
        if node is None:
            return
        self._heading.show(node_facts.story(node, now))
        self._left.fill(node.noun.capitalize(), _FACTS[node.noun], history, now)


class LearningView(NodeView):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("c", "swap", "Box")]

    def __init__(self) -> None:
        super().__init__("learning")
        self._signal, self._battery, self._middle = ChartPanel(), ChartPanel(), Box()

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._chart)
        yield Horizontal(self._battery, self._signal, classes="when-tall")
        yield Horizontal(self._left, self._middle, self._right, classes="boxes")

    def show_selected(self, node: Node | None, history: History | None, now: float) -> None:
        self._chart.show(node_charts.error_figure(history, now) if history else None)
        self._signal.show(node_charts.signal_figure(history, now) if history else None)
        self._battery.show(node_charts.battery_figure(history, now) if history else None)
        self._left.fill("Training", node_facts.training, history, now)
        self._right.fill("Link", node_facts.link, history, now)
        self._middle.fill("Vibration, and bands that changed", node_facts.vibration, history, now)
        if node:
            self._heading.show(lines(node_facts.heading(node, now), wording.learning_sentence(node)))
            is_wide = self.screen.has_class("-wide")  # Otherwise there is room for two boxes.
            self._middle.display = node.is_machine and (is_wide or bool(node.bands) != self._swapped)
            self._right.display = is_wide or not self._middle.display
