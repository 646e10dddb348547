import signal
import sys
import time
from threading import Event

import click

from qapla_cli.terminal import end_with_terminal
from qapla_datasets.simulated.plot import Plot
from qapla_datasets.simulated.pump import Pump


@click.command()
def command() -> None:
    """Run the firmware's code on this computer, to try the USB commands without a board.

    It prints a serial port for `provision`, `selftest`, `capture` and `klingon`, and runs until Ctrl-C. Its sensors are
    a simulated pump and plot, nothing replies to its radio, and it forgets everything when it ends.
    """
    if sys.platform == "win32":
        raise click.ClickException("A virtual board needs a pseudo-terminal, which Windows lacks.")
    from qapla_device.virtual_board import VirtualBoard

    board, stop = VirtualBoard(), Event()
    pump, plot = Pump(seed=0), Plot(seed=0, start_s=time.time())

    def sense() -> None:
        reading = plot.reading(time.time())
        board.host.set_probe(reading.moisture, reading.temperature_c)
        board.host.set_burst(pump.burst(time.time()), pump.rate_hz, pump.range_g)

    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: stop.set())
    end_with_terminal(sys.stdout)
    click.echo(board.port)
    click.echo(f"In another terminal, try: qapla provision --port {board.port}", err=True)
    board.run(stop, sense)
