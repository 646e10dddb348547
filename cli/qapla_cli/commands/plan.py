import time
from dataclasses import replace
from pathlib import Path

import click

from qapla_cli.database_option import database_option
from qapla_cli.output import json_option, print_json_line
from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.fleet.plan_line import plan_line
from qapla_gateway.irrigation import rain, wording
from qapla_gateway.irrigation.plan import Plan
from qapla_gateway.text import printable


@click.command()
@database_option
@click.option("--block", help="Only the plots of this block.")
@click.option("--units", type=click.Choice(["metric", "us"]), help="[default: as `qapla plot units` has set]")
@json_option
def command(path: Path, block: str | None, units: str | None, as_json: bool) -> None:
    """List what to water today and in the next three days, by block."""
    now = time.time()
    fleet = FleetDatabase(path).fleet(now)
    chosen = [each for each in fleet.plan.advice if block is None or each.plot.block.casefold() == block.casefold()]
    if block and not chosen:
        raise click.BadParameter(f"no plot is in the block {block!r}", param_hint="--block")
    plan = Plan((replace(each, us_units=units == "us") if units else each for each in chosen), fleet.plan.unwatched)
    if as_json:
        for advice in plan.advice:
            print_json_line(plan_line(advice, fleet.by_id[advice.plot.id].assessment))
    else:
        _print(plan, now)


def _print(plan: Plan, now: float) -> None:
    click.echo(f"{printable(wording.verdict(plan))}\n")
    due = [(block or "To water", group) for block, group in plan.due_by_block.items()]
    for title, group in [*due, ("Go and look", plan.to_look_at), ("Not due", plan.not_due)]:
        if group:
            click.secho(printable(title), bold=True)
            click.echo("".join(f"  {printable(wording.sentence(each, now))}\n" for each in group))
    if any(each.rain for each in plan.advice):
        click.echo(f"{rain.CREDIT} (https://open-meteo.com/), under CC BY 4.0.")
