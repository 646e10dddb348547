"""The fleet tab: counts, a search box, the table, and a look at the selected node."""

from dataclasses import replace
from operator import attrgetter
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Input

from qapla_gateway.fleet import wording
from qapla_gateway.fleet.history import History
from qapla_gateway.fleet.model import Fleet, Node
from qapla_gateway.fleet.tone import Tone
from qapla_tui import node_charts, node_facts
from qapla_tui.listing import FILTERS, SORTS, Listing
from qapla_tui.tables import FLEET_COLUMNS
from qapla_tui.text import line
from qapla_tui.widgets.dialogs import Choose
from qapla_tui.widgets.panels import ChartPanel, Flow, TextPanel
from qapla_tui.widgets.table import Table


class FleetView(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "Search", key_display="/"),
        Binding("f", "choose('filter', 'Show')", "Filter"),
        Binding("s", "choose('sort', 'Sort by')", "Sort"),
        Binding("escape", "show_all", show=False),
        Binding("down", "focus_table", show=False),
    ]

    def __init__(self) -> None:
        super().__init__(id="fleet")
        self.table = Table(FLEET_COLUMNS, attrgetter("id"))
        self.table.when_empty = "No node matches. Press escape to see them all."
        self._counts, self._search = (
            Flow(id="counts"),
            Input(placeholder="Name, block, place, fault, state or id", compact=True),
        )
        self._chart, self._summary = ChartPanel(classes="when-tall"), TextPanel(classes="summary")
        self._listing, self._fleet, self._now = Listing(), Fleet(), 0.0
        self._listing_note: list[Text] = []

    def compose(self) -> ComposeResult:
        self._search.display = False
        yield from (self._counts, self._search, self.table, self._chart, self._summary)

    def show(self, fleet: Fleet, now: float) -> None:
        unchanged = fleet.nodes is self._fleet.nodes and now == self._now
        self._fleet, self._now = fleet, now
        if unchanged:
            self._show_counts()
        else:
            self._list(self._listing)

    def show_selected(self, node: Node | None, history: History | None, now: float) -> None:
        self._summary.show(node_facts.story(node, now) if node else line())
        self._chart.show(node_charts.condition_figure(history, now) if history else None)

    def _list(self, listing: Listing) -> None:
        self._listing = listing
        nodes = listing.of(self._fleet.nodes)
        self.table.mark_sorted(listing.sort)
        self.table.show(nodes, self._now)
        terms = [f"“{listing.search}”"] * bool(listing.search) + [listing.filter] * (listing.filter != Listing.filter)
        self._listing_note = [line((f"showing {len(nodes):,}: {', '.join(terms)} (esc)", Tone.KEY))] if terms else []
        self._show_counts()

    def _show_counts(self) -> None:
        self._counts.show([*map(line, wording.counts(self._fleet, self._now)), *self._listing_note])

    def _list_from_top(self, listing: Listing) -> None:
        self._list(listing)
        self.table.action_first()

    def action_search(self) -> None:
        self._search.display = True
        self.screen.set_focus(self._search)

    def action_focus_table(self) -> None:
        self._search.display = bool(self._search.value)
        self.screen.set_focus(self.table)

    def action_show_all(self) -> None:
        with self.prevent(Input.Changed):
            self._search.value = ""
        self._list(Listing(sort=self._listing.sort))
        self.action_focus_table()

    def action_choose(self, setting: str, heading: str) -> None:
        names = list(FILTERS if setting == "filter" else SORTS)

        def chosen(index: int | None) -> None:
            if index is not None:
                self._list_from_top(replace(self._listing, **{setting: names[index]}))

        choices = [(str(number), name) for number, name in enumerate(names, 1)]
        self.app.push_screen(Choose(heading, choices, names.index(getattr(self._listing, setting))), chosen)

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.value != self._listing.search:
            self._list_from_top(replace(self._listing, search=event.value))

    def on_input_submitted(self) -> None:
        self.action_focus_table()

    def on_table_header_clicked(self, event: Table.HeaderClicked) -> None:
        if event.title in SORTS:
            self._list_from_top(replace(self._listing, sort=event.title))
