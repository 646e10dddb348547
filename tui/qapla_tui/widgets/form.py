"""A dialog of several lines of text, which are saved together."""

import asyncio
from collections.abc import Callable, Mapping
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input

from qapla_gateway.errors import DoubtError, GatewayError
from qapla_gateway.fleet.tone import Tone
from qapla_gateway.text import printable
from qapla_tui.text import line
from qapla_tui.widgets.dialogs import Dialog
from qapla_tui.widgets.panels import TextPanel

Texts = Mapping[str, str]


class Form(Dialog[bool]):
    """Only the fields that were changed are saved. It stays open for as long as `save` raises a GatewayError.

    `save` is also told whether the same texts were doubted and have been entered again.
    """

    BINDINGS: ClassVar[list[BindingType]] = [Binding("down", "app.focus_next"), Binding("up", "app.focus_previous")]

    def __init__(
        self, heading: str, hints: Texts, load: Callable[[], Texts], save: Callable[[Texts, bool], object]
    ) -> None:
        super().__init__(heading)
        self._hints, self._load, self._save = hints, load, save
        self._inputs = {name: Input(name=name, compact=True) for name in hints}
        self._loaded = dict.fromkeys(hints, "")
        self._doubted: Texts | None = None
        self._hint = TextPanel(id="hint")

    def compose_body(self) -> ComposeResult:
        for name, field in self._inputs.items():
            yield Horizontal(TextPanel(line(name.replace("_", " ").capitalize())), field, classes="field")
        yield self._hint
        yield TextPanel(
            line(("↑↓", Tone.KEY), " moves   ", ("enter", Tone.KEY), " saves   ", ("esc", Tone.KEY), " cancels")
        )

    async def on_mount(self) -> None:
        try:
            texts = await asyncio.to_thread(self._load)
        except GatewayError as error:
            self._hint.show(line((str(error), Tone.BAD)))
            return
        for name, field in self._inputs.items():
            field.value = self._loaded[name] = printable(texts[name])

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self._hint.show(line((self._hints.get(event.widget.name or "", ""), Tone.MUTED)))

    def on_input_submitted(self) -> None:
        self.run_worker(self._submit(), exclusive=True)

    async def _submit(self) -> None:
        changed = {name: field.value for name, field in self._inputs.items() if field.value != self._loaded[name]}
        try:
            await asyncio.to_thread(self._save, changed, changed == self._doubted)
        except GatewayError as error:
            self._doubted = changed if isinstance(error, DoubtError) else None
            again = "" if self._doubted is None else ". Press enter again if you mean it."
            self._hint.show(line((str(error), Tone.BAD), again))
        else:
            self.answer(True)
