from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import click

from qapla_cli.confirmation import unless_doubted
from qapla_cli.output import json_option, print_json_line
from qapla_cli.provisioning.board import SENSOR_ROLES, provision
from qapla_cli.provisioning.keys import KeyKeeper, register_key_file
from qapla_cli.provisioning.listing import list_node
from qapla_cli.provisioning.plan import PlannedNode, read_plan, wished
from qapla_cli.provisioning.summary import Summary
from qapla_device.console import Console
from qapla_device.errors import DeviceError
from qapla_device.settings import Settings
from qapla_gateway.store.keys import plain_node
from qapla_gateway.text import printable

existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)
new_file = click.Path(dir_okay=False, path_type=Path)


@dataclass(frozen=True)
class Job:
    keeper: KeyKeeper
    new_key: bool
    test: bool
    start: bool
    as_json: bool

    def run(self, console: Console, wishes: Settings, details: Mapping[str, str]) -> bool:
        """False if a test failed."""
        key = provision(console, wishes, self.keeper, self.new_key) if wishes or self.new_key else None
        test = None
        try:
            if (self.test or self.start) and console.info().role in SENSOR_ROLES:
                test = console.self_test(self.start)
            elif (self.test or self.start) and not wishes:
                raise DeviceError("only a vibration or soil node has a sensor and a link to test")
            settings = {name: value for name, value in console.settings(resolved=True).items() if name != "key"}
            summary = Summary(console.port, console.info(), settings, self.keeper, key, test)
        except DeviceError as error:
            if key and key.to_show:
                raise DeviceError(f"{error} Its new key was not shown: run this again with --new-key.") from error
            raise
        if self.as_json:
            print_json_line(summary.fields())
        else:
            click.echo("\n".join(summary.lines()))
        if self.keeper.database and settings["role"] in SENSOR_ROLES:  # Last, so that no new key goes unseen.
            list_node(self.keeper.database, device_of(settings), settings, details)
        return test is None or (test.sensor_problem is None and test.link_answered)


def device_of(settings: dict[str, str]) -> str:
    """The id under which the gateway will list it."""
    return settings["dev_eui"] if settings["link"] == "lorawan" else plain_node(int(settings["node_id"], 16))


def run_planned(job: Job, node: PlannedNode, port: str | None, other_names: set[str]) -> bool:
    """Asks for the board, until one has taken the settings or the user skips it."""
    name = printable(node.settings["name"])
    while node.port or click.confirm(f"Plug in the board for {name}. Provision it?", default=True, err=True):
        try:
            with Console(node.port or port) as console:
                if (found := console.info().name) in other_names:
                    raise DeviceError(f"the board on {console.port} is already {printable(found)}")
                return job.run(console, node.settings, node.details)
        except DeviceError as error:
            click.echo(f"{name}: {error}", err=True)
            if node.port:
                return False
    return True


def run_plan(job: Job, plan: list[PlannedNode], port: str | None) -> bool:
    if not job.keeper.database and (column := next((name for node in plan for name in node.details), None)):
        if not job.keeper.key_file:
            raise DeviceError(f"the gateway keeps a node's {column}: pass its database as --db, or --keys")
        click.echo(f"The gateway keeps a node's {column}: give it this --csv file too, with --register.", err=True)
    for node in plan:
        resolved = node.settings.resolved()
        if resolved["role"] in SENSOR_ROLES:
            job.keeper.check(resolved["link"])
    names = {node.settings["name"] for node in plan}
    outcomes = [run_planned(job, node, port, names - {node.settings["name"]}) for node in plan]
    return all(outcomes)


def print_plan(plan: list[PlannedNode], as_json: bool) -> None:
    for node in plan:
        settings = node.settings.resolved()
        if as_json:
            print_json_line({"port": node.port, "settings": settings})
        else:
            others = (f"{name}={settings[name]}" for name in settings if name in node.settings and name != "name")
            click.echo(printable(f"{settings['name']}: {' '.join(others)}"))


def parse_assignments(_: click.Context, __: click.Parameter, assignments: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in assignment for assignment in assignments):
        raise click.BadParameter("write it as NAME=VALUE, such as interval_s=1800")
    return dict(assignment.split("=", 1) for assignment in assignments)


@click.command()
@click.option("--port", help="The board's serial port.  [default: the one board on USB]")
@click.option("--role", metavar="vibration|soil|receiver|klingon")
@click.option("--name", help="What the monitor calls it.")
@click.option("--region", metavar="EU868|US915|AU915|AS923")
@click.option("--link", metavar="lorawan|plain|usb", help="[default on a new board: lorawan]")
@click.option("--sensor", metavar="iis3dwb|adxl345|capacitive|analog|modbus", help="[default: iis3dwb, or capacitive]")
@click.option("--rpm", metavar="N|LOW-HIGH", help="A machine's speed, or the range of its drive.")
@click.option("--machine", metavar="pump|fan|motor|other", help="What it is, for its zones.  [default: pump]")
@click.option("--power-kw", metavar="KW", help="A machine's power, from its nameplate.")
@click.option("--mounting", metavar="rigid|flexible", help="A machine's base.  [default: rigid]")
@click.option("--unit", metavar="vwc|percent|kpa|raw", help="What a soil probe measures.  [default: raw]")
@click.option("--depths-cm", metavar="15/30/60", help="The depths of up to three soil probes.")
@click.option("--set", "more", metavar="NAME=VALUE", multiple=True, callback=parse_assignments, help="Any setting.")
@click.option("--csv", "plan_path", type=existing_file, help="One node a row, one setting a column.")
@click.option("--check", is_flag=True, help="Check the --csv file and touch no board.")
@click.option("--db", type=new_file, help="The gateway's database, to list the nodes in and give plain LoRa keys to.")
@click.option("--keys", type=new_file, help="Add new keys to this private CSV file instead of printing them.")
@click.option("--register", type=existing_file, help="Register a --keys file with --db, and touch no board.")
@click.option("--new-key", is_flag=True, help="Replace the key of a node that has one.")
@click.option("--test", is_flag=True, help="Test the sensor and the link, as a tap on the button does.")
@click.option("--start", is_flag=True, help="Test, and start learning: only for a node that is mounted.")
@click.option("-y", "--yes", is_flag=True, help="Accept plot settings in the --csv file that look like mistakes.")
@json_option
def command(
    port: str | None,
    more: dict[str, str],
    plan_path: Path | None,
    check: bool,
    db: Path | None,
    keys: Path | None,
    register: Path | None,
    new_key: bool,
    test: bool,
    start: bool,
    yes: bool,
    as_json: bool,
    **named: str | None,
) -> None:
    """Give a board its role, name, link and key. With no settings, show what it has.

    \b
    qapla provision --role vibration --name "Well pump" --region EU868
    qapla provision --csv nodes.csv --region EU868 --link plain --db farm.db
    """
    if check and not plan_path:
        raise click.UsageError("--check needs --csv")
    if register and not db:
        raise click.UsageError("--register needs --db")
    wishes = wished(more | {name: value for name, value in named.items() if value is not None})
    plan = unless_doubted(lambda confirmed: read_plan(plan_path, wishes, confirmed=confirmed), yes) if plan_path else []
    if register and db:
        count = register_key_file(register, db, plan)
        click.echo(f"Plain LoRa nodes registered with {db}: {count}", err=as_json)
        return
    job = Job(KeyKeeper(db, keys), new_key, test, start, as_json)
    if plan_path and check:
        print_plan(plan, as_json)
        return
    if plan_path:
        succeeded = run_plan(job, plan, port)
    else:
        with Console(port) as console:
            succeeded = job.run(console, wishes, {})
    if not succeeded:
        raise SystemExit(1)
