import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread

import click

from qapla_cli.terminal import end_with_terminal
from qapla_datasets.simulated.plot import Plot
from qapla_datasets.simulated.pump import Pump, PumpFault


def bench_fan(seed: int = 0) -> Pump:
    """On its motor's shaft, and felt as an ADXL345 feels it."""
    return Pump(seed, fan=True, belt=False, rate_hz=3200, samples=4096, axes=3)


def move_coin_at_each_enter(fan: Pump, now_s: Callable[[], float]) -> None:
    with suppress(OSError):  # A job in the background has no keyboard.
        while os.read(sys.stdin.fileno(), 1024):
            if fan.faults.at(now_s()):
                fan.faults.repair(now_s())
                click.echo("The coin is off.", err=True)
            else:
                fan.faults.plant(PumpFault.IMBALANCE, now_s())
                click.echo("A coin is taped to the fan.", err=True)


@click.command()
@click.option("--speed", type=click.IntRange(1, 1000), default=1, help="Hurry `qapla watch` so many times.")
def command(speed: int) -> None:
    """Run the firmware's code on this computer, to try the USB commands without a board.

    It prints a serial port for `watch`, `provision`, `selftest`, `capture` and `klingon`, and runs until Ctrl-C. Its
    sensors feel a simulated fan and plot, and Enter tapes a coin to the fan or takes it off. Nothing replies to its
    radio, and it forgets everything when it ends.
    """
    if sys.platform == "win32":
        raise click.ClickException("A virtual board needs a pseudo-terminal, which Windows lacks.")
    from qapla_device.virtual_board import VirtualBoard

    board, stop, began_s = VirtualBoard(speed=speed), Event(), time.time()
    fan, plot = bench_fan(), Plot(seed=0, start_s=began_s)

    def sense() -> None:
        reading = plot.reading(began_s + board.time_s)
        board.host.set_probe(reading.moisture, reading.temperature_c)
        board.host.set_burst(fan.burst(board.time_s), fan.rate_hz, fan.range_g)

    board.before_each_reading(sense)
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: stop.set())
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # Or reading the keyboard would stop a job in the background.
    end_with_terminal(sys.stdout)
    if sys.stdin:
        Thread(target=move_coin_at_each_enter, args=(fan, lambda: board.time_s), daemon=True).start()
    click.echo(board.port)
    click.echo(
        f"In another terminal, try: qapla watch --port {board.port}, or qapla provision with that port.", err=True
    )
    click.echo("Press Enter here to tape a coin to the fan.", err=True)
    board.run(stop)
