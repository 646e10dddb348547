import time
from pathlib import Path

import click

from qapla_cli.database_option import database_option
from qapla_cli.output import json_option, print_json_line
from qapla_cli.selection import block_option, selected
from qapla_gateway.actions import Actions
from qapla_gateway.entries import parse_since
from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.fleet.listing import inbox_order
from qapla_tui.printing import alert_fields, print_alerts


@click.group()
def command() -> None:
    """List and acknowledge alerts."""


@command.command("list")
@database_option
@click.option("--all", "with_cleared", is_flag=True, help="Include every alert that has cleared.")
@click.option("--since", metavar="WHEN", help="Only those raised since then, such as 7d or 2026-05-01.")
@block_option
@json_option
def list_alerts(path: Path, with_cleared: bool, since: str | None, block: str | None, as_json: bool) -> None:
    """Print the alerts that stand, new and urgent ones first."""
    database = FleetDatabase(path)
    fleet = database.fleet(time.time())
    chosen = database.all_alerts() if with_cleared else (alert for alert in fleet.alerts if alert.cleared_at is None)
    alerts = sorted(chosen, key=inbox_order)
    if since is not None:
        earliest = parse_since(since, time.time())
        alerts = [alert for alert in alerts if alert.raised_at >= earliest]
    if block is not None:
        members = {row["id"] for row in selected(path, (), block)}
        alerts = [alert for alert in alerts if alert.node_id in members]
    if as_json:
        for alert in alerts:
            print_json_line(alert_fields(alert, fleet))
    else:
        print_alerts(alerts, time.time())


@command.command()
@click.argument("alert_ids", metavar="[ID]...", type=int, nargs=-1)
@click.option("--node", "nodes", multiple=True, help="Every new alert of this node. It may be repeated.")
@block_option
@click.option("--note", default="", help="What you found or did.")
@database_option
def acknowledge(alert_ids: tuple[int, ...], nodes: tuple[str, ...], block: str | None, note: str, path: Path) -> None:
    """Mark alerts as seen. Each stands until its cause is gone."""
    if not (alert_ids or nodes or block is not None):
        raise click.UsageError("Give an alert's id, --node or --block.")
    rows = Actions(path).select(nodes, block)
    with Actions(path).together() as actions:
        for alert_id in alert_ids:
            actions.acknowledge(alert_id, note)
        count = len(set(alert_ids)) + sum(actions.acknowledge_node(row["id"], note) for row in rows)
    click.echo({0: "There was no new alert.", 1: "Acknowledged."}.get(count, f"Acknowledged {count:,} alerts."))
