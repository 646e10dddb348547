"""A machine's spectrum and envelope, drawn as their pieces arrive."""

import asyncio
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen
from textual.widget import Widget

from qapla_gateway.actions import Actions
from qapla_gateway.assessment.terms import sentences
from qapla_gateway.errors import GatewayError
from qapla_gateway.fleet.model import Node
from qapla_gateway.fleet.spectra import LatestSpectra, latest_spectra
from qapla_gateway.fleet.times import Clock, moment
from qapla_gateway.fleet.tone import Tone
from qapla_gateway.wire.spectra import Curves
from qapla_tui.charts.bars import meter
from qapla_tui.charts.spectrum import HEALTHY, PRESENT, RISEN, draw_spectrum
from qapla_tui.feed import POLL_S
from qapla_tui.node_charts import legend
from qapla_tui.text import joined, line, lines
from qapla_tui.widgets.panels import KeyFooter, TextPanel

SPECTRUM_KEY = "h"


class SpectrumPanel(Widget):
    ALLOW_SELECT = False

    def __init__(self, title: str) -> None:
        super().__init__()
        self.border_title = line((title, Tone.STRONG))
        self.border_subtitle = legend(
            ("now", ("⠒⠒", PRESENT)), ("doubled", ("⠒⠒", RISEN)), ("healthy", ("  ", HEALTHY))
        )
        self._curves: Curves | None = None

    def show(self, curves: Curves | None) -> None:
        if curves != self._curves:
            self._curves = curves
            self.refresh()

    def render(self) -> Text:
        return draw_spectrum(self._curves, *self.size) if self._curves else Text()


class SpectraScreen(ModalScreen[None]):
    """Opening it asks the node only if there is nothing to show, since a spectrum costs airtime."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(SPECTRUM_KEY, "ask", "Ask for a new one"),
        Binding("escape", "dismiss", "Back"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, path: Path, node: Node, actions: Actions, clock: Clock) -> None:
        super().__init__()
        self._path, self._node, self._actions, self._clock = path, node, actions, clock
        self._heading = TextPanel(classes="heading")
        self._spectrum, self._envelope = SpectrumPanel("Spectrum, g"), SpectrumPanel("Envelope, g")
        self._wants_new = False

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._spectrum, self._envelope, KeyFooter())

    def on_mount(self) -> None:
        self.run_worker(self._watch_pieces())

    def action_ask(self) -> None:
        self._wants_new = True

    async def _watch_pieces(self) -> None:
        name = joined("   ", (self._node.name, Tone.STRONG), sentences(self._node.assessment.words.headline))
        is_first_look = True
        while True:
            try:
                latest = await asyncio.to_thread(latest_spectra, self._path, self._node.id)
                if self._wants_new or (is_first_look and not (latest.spectra or latest.awaited)):
                    await asyncio.to_thread(self._actions.request_spectrum, self._node.id)
                    self._wants_new = is_first_look = False
                    continue
            except (GatewayError, OSError) as error:
                self._heading.show(lines(name, (str(error), Tone.BAD)))
            else:
                is_first_look = False
                self._heading.show(lines(name, _progress(latest, self._clock())))
                self._spectrum.show(latest.spectra.spectrum if latest.spectra else None)
                self._envelope.show(latest.spectra.envelope if latest.spectra else None)
            await asyncio.sleep(POLL_S)


def _progress(latest: LatestSpectra, now: float) -> Text:
    done, left = meter(latest.arrived, 16)
    shaft_hz = latest.spectra.shaft_hz if latest.spectra else None
    is_arriving = latest.spectra is not None and latest.arrived < 1
    return joined(
        " ",
        ("The node has no spectrum to send: it has not felt its machine run.", Tone.WARN) if latest.refused else "",
        ("Asked. The node replies after its next report.", Tone.INFO) if latest.awaited else "",
        "" if latest.time is None else f"Sent {moment(latest.time, now)}.",
        f"Shaft at {shaft_hz:.1f} Hz." if shaft_hz else "",
        line((done, Tone.INFO), (left, Tone.FAINT), f" {latest.arrived:.0%} has arrived.") if is_arriving else "",
    )
