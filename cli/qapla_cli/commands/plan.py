import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from qapla_cli.database_option import database_option
from qapla_cli.output import json_option, print_json_line
from qapla_gateway.assessment.assess import Assessment
from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.fleet.times import iso_utc
from qapla_gateway.irrigation import rain, wording
from qapla_gateway.irrigation.plan import Advice, Plan
from qapla_gateway.irrigation.settings import GALLON_L, INCH_MM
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
            print_json_line(_fields(advice, fleet.by_id[advice.plot.id].assessment))
    else:
        _print(plan, now)


def _print(plan: Plan, now: float) -> None:
    click.echo(f"{wording.verdict(plan)}\n")
    due = [(block or "To water", group) for block, group in plan.due_by_block.items()]
    for title, group in [*due, ("Go and look", plan.to_look_at), ("Not due", plan.not_due)]:
        if group:
            click.secho(printable(title), bold=True)
            click.echo("".join(f"  {printable(wording.sentence(each, now))}\n" for each in group))
    if any(each.rain for each in plan.advice):
        click.echo(f"{rain.CREDIT} (https://open-meteo.com/), under CC BY 4.0.")


def _fields(advice: Advice, assessment: Assessment) -> dict[str, Any]:
    def rounded(value: float | None, unit: float, digits: int) -> float | None:
        return None if value is None else round(value / unit, digits)

    plot, needed = advice.plot, advice.amounts
    return {
        "name": plot.name,
        "water_in_h": advice.water_in_h,
        "water_mm": rounded(needed.water_mm, 1, 1),
        "run_minutes": rounded(needed.run_minutes, 1, 0),
        "node": plot.node,
        "block": plot.block,
        "state": "silent" if plot.state == "silent" else assessment.case.state,
        "water_by": iso_utc(advice.water_at),
        "due": advice.is_due,
        "depleted_percent": rounded(needed.depleted_share, 0.01, 0),
        "water_l": rounded(needed.water_l, 1, 1),
        "water_inches": rounded(needed.water_mm, INCH_MM, 2),
        "water_gallons": rounded(needed.water_l, GALLON_L, 1),
        "rain_mm": rounded(advice.rain.rain_mm if advice.rain else None, 1, 1),
        "wait_for_rain": advice.wait_for_rain,
        "watered_too_deep": plot.watered_too_deep,
        "missing": needed.missing,
        "advice": wording.sentence(advice, assessment.case.now),
        "go_and_look": advice.needs_a_look,
        "confidence": assessment.confidence,
    }
