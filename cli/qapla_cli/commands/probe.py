import time
from pathlib import Path

import click

from qapla_cli.confirmation import unless_doubted, yes_option
from qapla_cli.database_option import database_option
from qapla_cli.output import json_option, print_json_line
from qapla_gateway.actions import Actions
from qapla_gateway.probes.devices import NONE_HEARD, other_devices
from qapla_gateway.probes.models import MODELS, NODE_UNITS
from qapla_gateway.text import printable


@click.group()
def command() -> None:
    """Make a plot of another maker's LoRaWAN soil probe."""


@command.command("list")
@json_option
@database_option
def list_devices(as_json: bool, path: Path) -> None:
    """Print the other makers' devices that the gateway has heard, with their latest decoded fields."""
    devices, now = other_devices(path), time.time()
    for device in devices:
        if as_json:
            print_json_line(vars(device))
        else:
            click.echo(f"{printable(device.dev_eui)}  {device.summary(now)}\n    {device.readings()}")
    if not (devices or as_json):
        click.echo(NONE_HEARD)


@command.command(epilog="\b\nThe models:\n" + "\n".join(f"  {name}" for name in MODELS))
@click.argument("dev_eui")
@click.option("--model", metavar="NAME", help="One of those below. For any other, name its fields.")
@click.option("--moisture", metavar="FIELD", help="As `qapla probe list` shows it.")
@click.option(
    "--unit",
    type=click.Choice(list(NODE_UNITS), case_sensitive=False),
    help="The moisture's: vwc is a fraction, and inverted is a raw number that falls as the soil gets wetter.",
)
@click.option("--temperature", metavar="FIELD", help="The soil's, in °C.")
@yes_option
@database_option
def add(dev_eui: str, yes: bool, path: Path, **how: str | None) -> None:
    """From its next uplink the device is a plot, under the network server's name for it.

    A running gateway needs no restart. Add a probe again to change how it is read.
    """
    click.echo(unless_doubted(lambda confirmed: Actions(path).add_probe(dev_eui, **how, confirmed=confirmed), yes))
