import sys
import tempfile
from pathlib import Path

import click

from qapla_cli.farm import layout
from qapla_cli.farm.demo import DemoFarm
from qapla_cli.output import progress_bar
from qapla_cli.terminal import end_with_terminal
from qapla_datasets.simulated.calendar import HOUR_S
from qapla_gateway.fleet.database import FleetDatabase
from qapla_tui.printing import print_fleet

MAX_NODES = 200  # Each holds its own flash and memory.
HEADLESS_DAYS = 10
HEADLESS_STEP_H = 6  # Long turns keep each node in the processor's cache.


def run_to_the_end(farm: DemoFarm, path: Path) -> None:
    with progress_bar() as bar:
        for _ in bar.track(range(0, 24 * HEADLESS_DAYS, HEADLESS_STEP_H), description="simulating"):
            farm.run_for(HEADLESS_STEP_H * HOUR_S)
    click.echo(f"After {HEADLESS_DAYS} simulated days, in which a bearing of well-pump wore out:\n")
    fleet = FleetDatabase(path).fleet(farm.clock.now)
    print_fleet(fleet, fleet.nodes, farm.clock.now)


@click.command()
@click.option("--nodes", type=click.IntRange(1, MAX_NODES), default=len(layout.NAMES) + 1, show_default=True)
@click.option("--db", "kept", type=click.Path(dir_okay=False, path_type=Path), help="Keep the database, in a new file.")
@click.option("--headless", is_flag=True, help=f"Run {HEADLESS_DAYS} days without the monitor, and print the fleet.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True, help="Another farm.")
@click.pass_context
def command(context: click.Context, nodes: int, kept: Path | None, headless: bool, seed: int) -> None:
    """Watch a simulated farm of real nodes learn, and one pump fail.

    The nodes run the firmware's code, and their frames pass through the gateway's. Only the signals are simulated.
    The seventh is a bought probe, which the gateway learns.
    """
    if kept and kept.exists() and kept.stat().st_size:
        raise click.ClickException(f"{kept} exists already. The demo needs a new file, to keep clear of real reports.")
    path = kept or Path(context.with_resource(tempfile.TemporaryDirectory()), "demo.db")
    farm = DemoFarm(path, nodes, seed)
    with farm.gateway:
        if headless or not (sys.stdin.isatty() and sys.stdout.isatty()):
            run_to_the_end(farm, path)
        else:
            from qapla_cli.farm.live import watch  # Only this path needs Textual.

            end_with_terminal(sys.stdin)
            context.exit(watch(farm, path))
