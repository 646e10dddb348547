"""The help screen, and what the monitor says when it has nothing to show."""

from collections.abc import Sequence
from pathlib import Path
from shlex import quote
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll

from qapla_gateway.fleet.tone import Tone
from qapla_tui.operations import NodeAction
from qapla_tui.text import fitted, line, lines
from qapla_tui.widgets.dialogs import Dialog
from qapla_tui.widgets.panels import TextPanel

_KEYS = (
    ("1 to 5", "Fleet, node, learning and link, alerts, watering plan"),
    ("↑ ↓ enter", "Select a row and open it; or click it twice"),
    ("/ f s", "Search, filter and sort the fleet; esc shows all"),
    ("t  c", "Time range of the charts; the other chart or box"),
    ("h  o", "A machine's spectrum; a plot's crop and soil"),
    ("a", "Acknowledge an alert, with a note"),
    ("n  r", "Answer an alarm: normal now; repaired, learn again"),
    ("w", "The season is over: rest until next run or watered"),
    ("e", "Settings, block, pause, cancel, retire, replace"),
    ("p d ctrl+p", "Add a bought probe; dark or light; command palette"),
)
_WORDS = (
    ("▲ ✕ ◆ ✓", "A fault; not being watched; look soon; seen to"),
    ("zone", "A is as new, B fine, C too rough to last, D damaging"),
    ("score", "How unusual the vibration is. 1 is the alarm level."),
    ("naive", "A guess with no model. A model should err less."),
    ("holding", "Not training, so that it cannot learn a fault"),
    ("pending", "A command waits for the node's next report or two"),
)


class Help(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark", "cancel")]

    def __init__(self, actions: Sequence[NodeAction]) -> None:
        super().__init__("Help · esc closes")
        self._keys = [*_KEYS, *((action.key, action.label) for action in actions)]

    def compose_body(self) -> ComposeResult:
        keys = [line(fitted((key, Tone.KEY), 11), meaning) for key, meaning in self._keys]
        words = [line(fitted((word, Tone.STRONG), 11), meaning) for word, meaning in _WORDS]
        yield VerticalScroll(TextPanel(lines(*keys, "", *words)))


def first_steps(path: Path, problem: str | None) -> Text:
    db = f"--db {quote(str(path))}"
    steps = (
        ("Take reports from a LoRaWAN network server", f"qapla-gateway {db} --mqtt mqtt://HOST:1883"),
        ("Replay a recording, with --g-per-unit if it has no unit", f"qapla replay vibration RECORDING {db}"),
        ("Or quit, and try a simulated farm", "qapla demo"),
    )
    return lines(
        (problem, Tone.WARN) if problem else (f"No node has reported to {path} yet.", Tone.STRONG),
        *(row for what, command in steps for row in ("", line(what), line("  ", (command, Tone.INFO)))),
        "",
        ("The fleet appears here by itself once there is one.", Tone.MUTED),
    )
