"""The screen that holds the tabs, and knows which node they are about."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Center
from textual.screen import Screen
from textual.widgets import ContentSwitcher

from qapla_gateway.clock import MINUTE_S
from qapla_gateway.fleet import wording
from qapla_gateway.fleet.history import SPANS
from qapla_gateway.fleet.listing import inbox_order
from qapla_gateway.fleet.model import Alert, Node
from qapla_gateway.fleet.times import Clock
from qapla_gateway.fleet.tone import Tone
from qapla_tui.feed import Feed
from qapla_tui.text import line
from qapla_tui.views.controls import Controls
from qapla_tui.views.fleet import FleetView
from qapla_tui.views.help import first_steps
from qapla_tui.views.inbox import InboxView
from qapla_tui.views.node import ConditionView, LearningView
from qapla_tui.views.plan import PlanView
from qapla_tui.views.top_bar import TABS, TopBar
from qapla_tui.widgets.panels import KeyFooter, TextPanel


class MainScreen(Screen[None]):
    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-tiny"), (18, "-short"), (36, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(number), f"show_tab('{tab}')", show=False) for number, tab in enumerate(TABS, 1)),
        Binding("t", "next_span", show=False),
    ]

    def __init__(self, feed: Feed, clock: Clock, controls: Controls, guidance: Callable[[], str]) -> None:
        super().__init__()
        self._feed, self._clock, self._controls, self._guidance = feed, clock, controls, guidance
        self._fleet, self._inbox, self._plan = FleetView(), InboxView(), PlanView()
        self._views: dict[str, FleetView | ConditionView | LearningView | InboxView | PlanView] = dict(
            zip(TABS, (self._fleet, ConditionView(), LearningView(), self._inbox, self._plan), strict=True)
        )
        self._top_bar, self._switcher = TopBar(), ContentSwitcher()
        self._welcome, self._problem, self._guide = (TextPanel(id=id) for id in ("steps", "problem", "guidance"))
        self._tab = self._came_from = "fleet"
        self._opened_id: int | None = None
        self._span = SPANS[0]

    def compose(self) -> ComposeResult:
        yield from (self._top_bar, self._problem)
        with self._switcher:
            yield from self._views.values()
            yield Center(self._welcome, id="welcome")
        yield from (self._controls, self._guide, KeyFooter())

    def on_mount(self) -> None:
        self.run_worker(self._feed.watch_fleet(self.redraw))
        self.run_worker(self._feed.watch_history(self.redraw))

    def selection(self) -> tuple[Node | None, Alert | None]:
        """Read from the table itself, so that a key acts on the row that is highlighted at that moment."""
        fleet = self._feed.fleet
        if self._tab == "alerts":
            alert = self._inbox.table.selected
            return fleet.by_id.get(alert.node_id or 0) if alert else None, alert
        if self._tab == "plan":
            node = fleet.by_id.get(row.plot.id) if (row := self._plan.table.selected) else None
        else:
            node = self._fleet.table.selected if self._tab == "fleet" else fleet.by_id.get(self._opened_id or 0)
        if node is None or not node.open_alerts:
            return node, None
        standing = (alert for alert in fleet.alerts if alert.node_id == node.id and alert.cleared_at is None)
        return node, min(standing, key=inbox_order, default=None)

    def redraw(self) -> None:
        """Cheap when nothing has changed: each part compares what it is given with what it shows."""
        fleet, problem, exact_now = self._feed.fleet, self._feed.problem, self._clock()
        now = exact_now // MINUTE_S * MINUTE_S  # Nothing on show is finer, and an idle screen stays untouched.
        self._top_bar.show(self._tab, fleet, exact_now)
        self._show_line(self._guide, self._guidance(), Tone.PLAIN)
        troubles = [f"Not up to date: {problem}"] if problem and fleet.nodes else wording.undelivered(fleet)
        season = [alert for alert in fleet.alerts if alert.kind == "season_over" and alert.cleared_at is None]
        self._controls.routines_have_stopped = bool(season)
        self._show_line(self._problem, "; ".join([*troubles, *map(wording.alert_story, season)]), Tone.BAD)
        if not fleet.nodes and self._tab != "alerts":
            self._welcome.show(first_steps(self._feed.database.path, problem))
            self._switcher.current = "welcome"
            self._controls.offer(None, None)
            return
        view = self._views[self._tab]
        if self._switcher.current != self._tab:
            self._switcher.current = self._tab
            self.set_focus(view.table if isinstance(view, FleetView | InboxView | PlanView) else view)
        (view if isinstance(view, InboxView | PlanView) else self._fleet).show(fleet, now)
        node, alert = self.selection()
        self._controls.offer(node, alert)
        has_chart = self._tab in ("node", "learning") or self.has_class("-tall")
        view.show_selected(node, self._feed.history_of(node if has_chart else None, self._span), now)

    @staticmethod
    def _show_line(panel: TextPanel, text: str, tone: Tone) -> None:
        panel.display = bool(text)
        panel.show(line((text, tone)))

    def action_show_tab(self, tab: str) -> None:
        node, alert = self.selection()
        if tab in ("node", "learning") and self._tab in ("fleet", "alerts", "plan"):
            if (node := node or self._fleet.table.selected) is None:
                return
            self._opened_id, self._came_from = node.id, self._tab
            self._fleet.table.select(node.id)
        self._tab = tab
        self.redraw()
        if tab == "alerts" and alert:
            self._inbox.table.select(alert.id)
        elif tab == "alerts":
            self._inbox.table.action_first()

    def action_redraw(self) -> None:
        self.redraw()

    def action_back(self) -> None:
        self._tab = self._came_from
        self.redraw()

    def action_step(self, rows: int) -> None:
        self._fleet.table.action_move(rows)
        if node := self._fleet.table.selected:
            self._opened_id = node.id

    def action_next_span(self) -> None:
        self._span = SPANS[(SPANS.index(self._span) + 1) % len(SPANS)]
        self.redraw()

    def on_table_highlighted(self) -> None:
        self.redraw()

    def on_table_opened(self) -> None:
        if self.selection()[0]:
            self.action_show_tab("node")

    def on_resize(self) -> None:
        if self._switcher.current:
            self.call_after_refresh(self.redraw)
