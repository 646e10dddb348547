"""The other makers' devices that the gateway has heard, and the form that makes a plot of one."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from textual.app import ComposeResult
from textual.widgets import OptionList

from qapla_gateway.actions import Actions
from qapla_gateway.errors import GatewayError
from qapla_gateway.fleet.times import Clock
from qapla_gateway.fleet.tone import Tone
from qapla_gateway.probes.devices import NONE_HEARD, OtherDevice, other_devices
from qapla_gateway.probes.models import MODELS, NODE_UNITS
from qapla_tui.text import line, lines
from qapla_tui.widgets.dialogs import Dialog
from qapla_tui.widgets.form import Form
from qapla_tui.widgets.panels import TextPanel

PROBES_KEY = "p"
FIELDS_SHOWN_CHARACTERS = 500


class Probes(Dialog[None]):
    def __init__(self, path: Path, clock: Clock) -> None:
        super().__init__("Bought probes · enter adds one, esc closes")
        self._path, self._clock = path, clock
        self._devices: list[OtherDevice] = []
        self._options, self._fields = OptionList(compact=True), TextPanel()
        self._options.styles.max_height = 8

    def compose_body(self) -> ComposeResult:
        yield from (self._options, self._fields)

    async def on_mount(self) -> None:
        try:
            self._devices = await asyncio.to_thread(other_devices, self._path)
        except GatewayError as error:
            self._fields.show(line((str(error), Tone.BAD)))
            return
        self._fields.show(line(NONE_HEARD))
        now = self._clock()
        self._options.add_options([line((each.dev_eui, Tone.MUTED), "  ", each.summary(now)) for each in self._devices])
        self._options.highlighted = 0 if self._devices else None

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._fields.show(lines("", line(self._devices[event.option_index].readings()[:FIELDS_SHOWN_CHARACTERS])))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        device, outcome = self._devices[event.option_index], [""]
        hints = {
            "model": f"One of {', '.join(MODELS)}. For any other, leave this empty and name its fields.",
            "moisture": f"The field that holds it. {device.readings()[:FIELDS_SHOWN_CHARACTERS]}",
            "unit": f"The moisture's: {', '.join(NODE_UNITS)}. The last is a raw number that falls when wetter.",
            "temperature": "The field that holds the soil's, in °C, if there is one.",
        }

        def save(typed: Mapping[str, str], confirmed: bool) -> None:
            outcome[0] = Actions(self._path, self._clock).add_probe(device.dev_eui, **typed, confirmed=confirmed)

        def closed(saved: bool | None) -> None:
            if saved:
                self._fields.show(lines("", line((outcome[0], Tone.STRONG))))

        self.app.push_screen(Form(f"Add · {device.name}", hints, lambda: dict.fromkeys(hints, ""), save), closed)
