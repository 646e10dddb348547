"""The monitor as a Textual application."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widget import Widget

from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.fleet.times import Clock
from qapla_gateway.logic.settings import Packer
from qapla_tui.feed import Feed
from qapla_tui.operations import DIRECT_KEYS, NodeAction
from qapla_tui.views.controls import MENU_KEY, Controls
from qapla_tui.views.help import Help
from qapla_tui.views.main import MainScreen
from qapla_tui.views.probes import PROBES_KEY, Probes
from qapla_tui.views.spectra import SPECTRUM_KEY
from qapla_tui.views.top_bar import TABS
from qapla_tui.widgets import themes
from qapla_tui.widgets.notifications import announce

_KEPT_COMMANDS = ("Theme", "Screenshot", "Quit")


class Monitor(App[None]):
    """`clock` and `guidance` are called on the interface thread, twice a second, so they must not wait."""

    TITLE = "qapla"
    CSS_PATH = "monitor.tcss"
    NOTIFICATION_TIMEOUT = 4
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key, f"operate({key!r})", show=False) for key in DIRECT_KEYS + SPECTRUM_KEY + MENU_KEY),
        Binding(PROBES_KEY, "probes", show=False),
        Binding("d", "toggle_dark", show=False),
        Binding("question_mark", "help", "Help", key_display="?"),
        Binding("q", "quit", "Quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
        Binding("ctrl+p", "command_palette", "Palette", key_display="^p", priority=True),
    ]

    def __init__(
        self,
        path: Path,
        clock: Clock = time.time,
        extras: Sequence[NodeAction] = (),
        guidance: Callable[[], str] = str,
        pack_settings: Packer | None = None,
    ) -> None:
        super().__init__()
        self.animation_level = "none"  # Every frame costs bytes over SSH.
        self.feed = Feed(FleetDatabase(path), clock, partial(announce, self))
        self._extras = extras
        self._probes = partial(Probes, path, clock)
        self._controls = Controls(path, clock, extras, self.feed.hurry, pack_settings)
        self._main = MainScreen(self.feed, clock, self._controls, guidance)
        for extra in extras:
            self.bind(extra.key, f"operate({extra.key!r})", show=False)
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self.theme = themes.DARK.name
        self.console.push_theme(themes.tone_styles(self.get_css_variables()))

    def get_default_screen(self) -> MainScreen:
        return self._main

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, lambda _: self._recolour())

    def _recolour(self) -> None:
        self.console.pop_theme()
        self.console.push_theme(themes.tone_styles(self.get_css_variables()))
        for screen in self.screen_stack:
            for widget in screen.walk_children(Widget):
                widget.notify_style_update()
                widget.refresh()

    def action_operate(self, key: str) -> None:
        if self.screen is self._main:
            self._controls.press(key, *self._main.selection())

    def action_probes(self) -> None:
        if self.screen is self._main:
            self.push_screen(self._probes())

    def action_toggle_dark(self) -> None:
        self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name

    def action_help(self) -> None:
        self.push_screen(Help(self._extras))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if screen is self._main:
            for _, label, start in self._controls.choices(*self._main.selection()):
                yield SystemCommand(label, "For the selected node or alert", start)
            for tab, title in TABS.items():
                yield SystemCommand(f"Go to {title}", "Show this tab", partial(self._main.action_show_tab, tab))
            yield SystemCommand("Bought probes", "Make a plot of another maker's probe", self.action_probes)
            yield SystemCommand("Time range", "Week, month, season or day", self._main.action_next_span)
            yield SystemCommand("Help", "The keys, and what the words mean", self.action_help)
        yield from (command for command in super().get_system_commands(screen) if command.title in _KEPT_COMMANDS)
