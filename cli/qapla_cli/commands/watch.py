from contextlib import suppress
from dataclasses import asdict

import click

from qapla_cli.output import json_option, print_json_line
from qapla_cli.replay.diagnosis import FINDINGS, WITHOUT_AN_ALARM
from qapla_cli.replay.wording import rounded
from qapla_device import watch
from qapla_device.console import Console
from qapla_device.watch import Reading

VIRTUAL_BOARD = "pc"
REPEAT_EVERY_S = 10
HEADING = " Time  Model's error  Naive guess's  Score  State"
STATES = {"off": "the machine is stopped", "alarm": "ALARM"}
SENSOR_FAULTS = {
    "absent": "the sensor does not answer: check its wiring",
    "stuck": "the sensor repeats itself: check its wiring",
    "clipping": "the shaking is beyond the sensor's range",
    "silent": "the sensor gives no signal: check its wiring",
    "invalid": "the sensor's data makes no sense: check its cable",
}
ADVICE = {
    "learning": "Leave the fan running, untouched and at one speed, while the board learns it.",
    "normal": "The board knows this fan now. Switch it off, tape a coin to one blade, and switch it on again.",
}


def verdict(reading: Reading) -> str:
    state = STATES.get(reading.state, reading.state)
    if reading.state == "learning" and not reading.running:
        state = "learning, but the machine is stopped"
    finding = (FINDINGS if reading.state == "alarm" else WITHOUT_AN_ALARM).get(reading.finding or "")
    parts = (None if state == "sensor_fault" else state, finding, SENSOR_FAULTS.get(reading.sensor_fault or ""))
    return ": ".join(filter(None, parts))


def row(reading: Reading) -> str:
    model, naive, score = (
        "-" if value is None else f"{value:.2f}{unit}"
        for value, unit in ((reading.model_error_db, " dB"), (reading.naive_error_db, " dB"), (reading.score, ""))
    )
    progress = f" ({reading.progress:.0%})" if reading.state == "learning" else ""
    minutes, seconds = divmod(reading.time_s, 60)
    return f"{minutes:2}:{seconds:02}  {model:>13}  {naive:>13}  {score:>5}  {verdict(reading)}{progress}"


def print_table(console: Console) -> None:
    """A row for whatever is new, and one now and then to show that the board is still reading."""
    advice, shown, due_s = dict(ADVICE), None, 0
    click.echo(f"{advice.pop('learning')} Ctrl-C ends.\n\n{HEADING}")
    for reading in watch.readings(console):
        news = (verdict(reading), reading.model_error_db)
        if news != shown or reading.time_s >= due_s:
            click.echo(row(reading))
            shown, due_s = news, reading.time_s + REPEAT_EVERY_S
        if reading.state in advice:
            click.echo(f"\n{advice.pop(reading.state)}\n")


def print_json(console: Console, simulated: bool) -> None:
    for reading in watch.readings(console):
        measures = {name: rounded(getattr(reading, name)) for name in watch.MEASURES}
        print_json_line(asdict(reading) | measures | {"simulated": simulated})


@click.command()
@click.option("--port", help="The board's serial port.  [default: the one board on USB]")
@click.option("--sensor", type=click.Choice(["iis3dwb", "adxl345"]), help="[default: the node's own, or iis3dwb]")
@click.option("--axis", type=click.Choice(["x", "y", "z"]), help="Across the shaft.  [default: the node's own, or z]")
@click.option("--rpm", type=int, help="The machine's speed, if you know it.")
@json_option
def command(port: str | None, as_json: bool, **settings: str | int | None) -> None:
    """Watch a board on USB learn a fan in three minutes, and then notice a coin taped to it.

    The board reads every two seconds for as long as this command runs, and needs no provisioning. Nothing is stored:
    its settings and what it has learned stay as they are. A score of 1 or more counts toward an alarm.
    """
    with Console(port) as console, suppress(KeyboardInterrupt):
        simulated = console.info().board == VIRTUAL_BOARD
        watch.start(console, {name: str(value) for name, value in settings.items() if value is not None})
        if as_json:
            print_json(console, simulated)
        else:
            if simulated:
                click.echo("This is a virtual board: its fan and the times below are simulated.")
            print_table(console)
