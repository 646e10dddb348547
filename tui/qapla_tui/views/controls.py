"""The line of keys for the selection, and the questions that come before each operation."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from qapla_gateway.actions import Actions
from qapla_gateway.errors import GatewayError
from qapla_gateway.fleet.model import Alert, Node
from qapla_gateway.fleet.times import Clock
from qapla_gateway.logic.settings import Packer
from qapla_gateway.operations import FormOperation, Operation
from qapla_tui.news import News
from qapla_tui.operations import NodeAction, operations_for
from qapla_tui.text import line
from qapla_tui.views.spectra import SPECTRUM_KEY, SpectraScreen
from qapla_tui.widgets.dialogs import Ask, Choose, Confirm, Failure
from qapla_tui.widgets.form import Form
from qapla_tui.widgets.notifications import announce
from qapla_tui.widgets.panels import Flow, key_hint

MENU_KEY = "e"
PATIENCE_S = 0.5  # Another program may hold the database for seconds.


class Controls(Flow):
    """An operation is bound to its node when it is offered, so rows that move behind a dialog change nothing."""

    def __init__(
        self,
        path: Path,
        clock: Clock,
        extras: Sequence[NodeAction],
        changed: Callable[[], None],
        pack_settings: Packer | None,
    ):
        super().__init__(id="controls", gap="  ")
        self._actions, self._clock, self._extras, self._changed = Actions(path, clock), clock, extras, changed
        self._path, self._pack_settings = path, pack_settings
        self.routines_have_stopped = False  # The farm-wide alert stands, and is answered from any selection.

    def offer(self, node: Node | None, alert: Alert | None) -> None:
        keys = [(o.key, o.label) for o in self._operations(node, alert) if o.prominent]
        keys += [(SPECTRUM_KEY, "Spectrum")] if node and _has_spectra(node) else []
        keys += [(extra.key, extra.label) for extra in self._extras_for(node)]
        keys += [(MENU_KEY, "More…" if keys[1:] else "Rename, pause, settings…")] if node else []
        self.show([key_hint(key, label, f"app.operate({key!r})") for key, label in keys])

    def choices(self, node: Node | None, alert: Alert | None) -> Sequence[tuple[str, str, Callable[[], None]]]:
        """The key, label and start of everything that can be done to the selection."""
        name = node.name if node else alert.name if alert else ""
        own = [(o.key, o.label, partial(self._begin, o, name)) for o in self._operations(node, alert)]
        if node and _has_spectra(node):
            own.append((SPECTRUM_KEY, "Spectrum and envelope", partial(self._show_spectra, node)))
        return own + [(x.key, x.label, partial(self._run_extra, x, node)) for x in self._extras_for(node) if node]

    def press(self, key: str, node: Node | None, alert: Alert | None) -> None:
        choices = self.choices(node, alert)
        if key == MENU_KEY and node:
            menu = Choose(node.name, [(key, label) for key, label, _ in choices])
            self.app.push_screen(menu, lambda index: None if index is None else choices[index][2]())
        elif starts := [start for choice_key, _, start in choices if choice_key == key]:
            starts[0]()
        elif node:
            self._tell(node.name, f"The key {key} does nothing for this node. Press {MENU_KEY} to see what does.")

    def _operations(self, node: Node | None, alert: Alert | None) -> list[Operation | FormOperation]:
        own = operations_for(
            node,
            alert,
            self._actions,
            self._clock(),
            self._pack_settings,
            routines_have_stopped=self.routines_have_stopped,
        )
        return [each for each in own if all(each.key != extra.key for extra in self._extras_for(node))]

    def _extras_for(self, node: Node | None) -> list[NodeAction]:
        return [extra for extra in self._extras if node and node.kind in extra.kinds]

    def _show_spectra(self, node: Node) -> None:
        self.app.push_screen(SpectraScreen(self._path, node, self._actions, self._clock))

    def _begin(self, operation: Operation | FormOperation, name: str) -> None:
        if isinstance(operation, FormOperation):
            form = Form(f"{operation.label} · {name}", operation.hints, operation.load, operation.save)
            self.app.push_screen(form, lambda saved: self._finish(name, operation.done) if saved else None)
            return
        name = operation.subject or name
        heading, question = f"{operation.label} · {name}", line(operation.question)

        def run() -> str:
            operation.run("")
            return operation.done

        def confirmed(yes: bool | None) -> None:
            if yes:
                self.run_worker(self._perform(name, run))

        def saved(text: str | None) -> None:
            if text is not None:
                self._finish(name, operation.done)

        if operation.initial is None:
            self.app.push_screen(Confirm(heading, question), confirmed)
        else:
            self.app.push_screen(Ask(heading, question, operation.run, operation.initial, operation.insist), saved)

    def _run_extra(self, extra: NodeAction, node: Node) -> None:
        self.run_worker(self._perform(node.name, partial(extra.run, node)))

    async def _perform(self, name: str, run: Callable[[], str | None]) -> None:
        slow = self.set_timer(PATIENCE_S, partial(self._tell, name, "Not done yet: waiting for its turn."))
        try:
            self._finish(name, await asyncio.to_thread(run))
        except GatewayError as error:
            self.app.push_screen(Failure(f"Not done · {name}", str(error)))
        finally:
            slow.stop()

    def _finish(self, name: str, message: str | None) -> None:
        self._changed()
        if message:
            self._tell(name, message)

    def _tell(self, name: str, message: str) -> None:
        announce(self.app, [News(name, message, "information")])


def _has_spectra(node: Node) -> bool:
    return node.is_machine and node.retired_at is None
