import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from qapla_cli.confirmation import ask_first, unless_doubted, yes_option
from qapla_cli.database_option import database_option
from qapla_cli.output import json_option, print_json_line
from qapla_cli.radio_settings import kind_that_takes, pack_settings
from qapla_cli.selection import block_option, for_each, names, nodes_arguments, report, selected
from qapla_cli.spectra_text import spectra_lines
from qapla_gateway import entries
from qapla_gateway.actions import Actions
from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.fleet.history import SPANS
from qapla_gateway.fleet.spectra import latest_spectra
from qapla_gateway.fleet.times import moment
from qapla_gateway.store.transaction import Row
from qapla_gateway.text import printable
from qapla_gateway.wire.command import Action
from qapla_gateway.wire.report import Kind
from qapla_tui.printing import history_fields, print_node

node_argument = click.argument("node")
PENDING = "Pending until the node confirms it."


@click.group()
def command() -> None:
    """Show a node, answer its alarm, or change its settings. NODE is its name or its id."""


def _send(path: Path, rows: Sequence[Row], action: Action, value: float | None = None) -> None:
    for_each(path, rows, lambda actions, row: actions.queue_command(row["id"], action, value))
    report(PENDING, rows)


@command.command()
@nodes_arguments
@json_option
@database_option
def show(nodes: tuple[str, ...], block: str | None, as_json: bool, path: Path) -> None:
    """Print a node's state, figures, settings, alerts and commands."""
    rows, database = selected(path, nodes, block), FleetDatabase(path)
    fleet = database.fleet(time.time())
    for history in filter(None, (database.history(fleet.by_id[row["id"]], SPANS[0]) for row in rows)):
        settings = Actions(path).plot_settings(history.node.id) if history.node.is_plot else {}
        if as_json:
            print_json_line(history_fields(history, settings, fleet))
        else:
            print_node(history, settings, time.time())


@command.command()
@nodes_arguments
@yes_option
@database_option
def accept_normal(nodes: tuple[str, ...], block: str | None, yes: bool, path: Path) -> None:
    """Answer an alarm: this is normal now, as after a new mounting or a new probe."""
    rows = selected(path, nodes, block)
    warning = f"{names(rows)} will take the present readings as normal, which cannot be undone"
    ask_first(warning, yes)
    _send(path, rows, Action.ACCEPT_NORMAL)


@command.command()
@nodes_arguments
@yes_option
@database_option
def learn_again(nodes: tuple[str, ...], block: str | None, yes: bool, path: Path) -> None:
    """Answer an alarm: repaired. The node forgets all and learns from nothing."""
    rows = selected(path, nodes, block)
    ask_first(f"{names(rows)} will forget all that was learned, which cannot be undone", yes)
    _send(path, rows, Action.LEARN_AGAIN)


@command.command()
@nodes_arguments
@database_option
def cancel(nodes: tuple[str, ...], block: str | None, path: Path) -> None:
    """Take back the answers and settings that a node has not confirmed yet."""
    of_each = for_each(path, selected(path, nodes, block), lambda actions, row: actions.cancel_commands(row["id"]))
    cancelled = [each for commands in of_each for each in commands]
    click.echo(f"Cancelled {len(cancelled):,}." if cancelled else "Nothing was pending.")
    if left := sum(bool(each["sends"]) for each in cancelled):
        click.echo(f"{left:,} had already left the gateway, and may still be carried out.")


@command.command("set")
@click.argument("words", nargs=-1, metavar="[NODE]... KEY=VALUE...")
@block_option
@yes_option
@database_option
def set_settings(words: tuple[str, ...], block: str | None, yes: bool, path: Path) -> None:
    """Send settings by radio, such as rpm=1450 or depths_cm=15/30. They take effect together."""
    # The first word is a node's name even if it has an equals sign.
    first = next((at for at, word in enumerate(words) if "=" in word and (at or block is not None)), len(words))
    nodes, typed = words[:first], words[first:]
    if not typed:
        raise click.UsageError("Give a node, and then its settings as KEY=VALUE, such as rpm=1450.")
    rows = selected(path, nodes, block, None if block is None else kind_that_takes(typed))

    def send(confirmed: bool) -> None:
        for_each(path, rows, lambda act, row: act.change_settings(row["id"], typed, pack_settings, confirmed=confirmed))

    unless_doubted(send, yes)
    report(PENDING, rows)


@command.command(context_settings={"ignore_unknown_options": True})  # A probe's unit may be negative.
@nodes_arguments
@click.argument("level")
@yes_option
@database_option
def set_refill_point(nodes: tuple[str, ...], block: str | None, level: str, yes: bool, path: Path) -> None:
    """Set the moisture at which a plot needs water: 25%, 30kPa, a number in the probe's unit, or `auto`."""
    rows = selected(path, nodes, block, Kind.SOIL)

    def send(confirmed: bool) -> None:
        for_each(path, rows, lambda actions, row: actions.set_refill_point(row["id"], level, confirmed=confirmed))

    unless_doubted(send, yes)
    report(PENDING, rows)


@command.command()
@nodes_arguments
@click.argument("duration")
@database_option
def set_interval(nodes: tuple[str, ...], block: str | None, duration: str, path: Path) -> None:
    """Set the time between readings, from 1min to 24h."""
    _send(path, selected(path, nodes, block), Action.SET_INTERVAL, entries.parse_duration_s(duration))


@command.command()
@nodes_arguments
@click.option("--running", metavar="DURATION", help="The longest run, such as 6h, or `none`.")
@click.option("--stopped", metavar="DURATION", help="The longest stop, such as 3d, or `none`.")
@database_option
def set_limits(nodes: tuple[str, ...], block: str | None, running: str | None, stopped: str | None, path: Path) -> None:
    """Raise an alert when a machine runs or stands still for too long."""
    if running is None and stopped is None:
        raise click.UsageError("Give --running, --stopped or both.")

    def limit(actions: Actions, row: Row) -> None:
        actions.set_limits(
            row["id"],
            max_running_s=row["max_running_s"] if running is None else entries.parse_limit_s(running),
            max_stopped_s=row["max_stopped_s"] if stopped is None else entries.parse_limit_s(stopped),
        )

    for_each(path, rows := selected(path, nodes, block, Kind.VIBRATION), limit)
    report("Limits saved.", rows)


@command.command()
@nodes_arguments
@click.option("--to-block", metavar="NAME", help="The block to put them in. An empty name takes them out.")
@click.option("--place", metavar="TEXT", help="Where to find it, in words.")
@database_option
def set_location(
    nodes: tuple[str, ...], block: str | None, to_block: str | None, place: str | None, path: Path
) -> None:
    """Put nodes in a block, or say where they are."""
    if to_block is None and place is None:
        raise click.UsageError("Give --to-block, --place or both.")
    if nodes and block is not None:
        raise click.UsageError("--block chooses nodes. To put these in a block, use --to-block.")
    rows = selected(path, nodes, block)
    for_each(path, rows, lambda actions, row: actions.set_location(row["id"], to_block, place))
    report("Saved.", rows)


@command.command()
@nodes_arguments
@click.option("--show", is_flag=True, help="Print the last one that arrived, and ask for nothing.")
@json_option
@database_option
def spectrum(nodes: tuple[str, ...], block: str | None, show: bool, as_json: bool, path: Path) -> None:
    """Ask a machine for its spectrum and envelope, beside the healthy ones."""
    rows = selected(path, nodes, block, Kind.VIBRATION)
    if not (show or as_json):
        for_each(path, rows, lambda actions, row: actions.request_spectrum(row["id"]))
        report("Pending until the node's next report. Then run this again with --show.", rows)
        return
    for row in rows:
        latest = latest_spectra(path, row["id"])
        if as_json:
            print_json_line(asdict(latest) | {"node": row["node"], "name": row["name"]})
        else:
            click.echo("\n".join([names([row]), *spectra_lines(latest, time.time())]))


@command.command()
@node_argument
@click.argument("name")
@database_option
def rename(node: str, name: str, path: Path) -> None:
    """Give a node another name."""
    Actions(path).rename(node, name)
    click.echo("Renamed.")


@command.command()
@nodes_arguments
@click.argument("until")
@database_option
def pause(nodes: tuple[str, ...], block: str | None, until: str, path: Path) -> None:
    """Raise no alert for a while, such as 3d, or until a date, such as 2027-03-01."""
    now = time.time()
    rows, end = selected(path, nodes, block), entries.parse_until(until, now)
    for_each(path, rows, lambda actions, row: actions.pause(row["id"], end))
    report(f"Paused until {moment(end, now)}.", rows)


@command.command()
@nodes_arguments
@database_option
def end_season(nodes: tuple[str, ...], block: str | None, path: Path) -> None:
    """Let nodes rest until they next run or are watered. With none named, all that have missed their routine."""
    chosen = [row["id"] for row in selected(path, nodes, block)] if nodes or block is not None else None
    resting = Actions(path).end_season(chosen)
    click.echo(printable(f"Resting: {', '.join(resting)}.") if resting else "No node has missed its routine.")


@command.command()
@nodes_arguments
@database_option
def resume(nodes: tuple[str, ...], block: str | None, path: Path) -> None:
    """End a pause, a rest or a retirement."""
    for_each(path, rows := selected(path, nodes, block), lambda actions, row: actions.resume(row["id"]))
    report("Resumed.", rows)


@command.command()
@nodes_arguments
@database_option
def retire(nodes: tuple[str, ...], block: str | None, path: Path) -> None:
    """Take a node out of the fleet. Its history stays, and `resume` brings it back."""
    for_each(path, rows := selected(path, nodes, block), lambda actions, row: actions.retire(row["id"]))
    report("Retired.", rows)


@command.command()
@node_argument
@click.argument("successor")
@yes_option
@database_option
def replace(node: str, successor: str, yes: bool, path: Path) -> None:
    """Give NODE's name, settings and history to a new device that has reported once."""
    old, new = (selected(path, [each], None) for each in (node, successor))
    ask_first(f"{names(new)} will take the place of {names(old)}, which cannot be undone", yes)
    unless_doubted(lambda confirmed: Actions(path).replace(node, successor, confirmed=confirmed), yes)
    click.echo("Replaced.")
