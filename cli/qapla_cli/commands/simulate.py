import click

from qapla_cli.farm import layout
from qapla_cli.farm.network_server import FORMATS, Message
from qapla_cli.output import print_json_line, progress_bar
from qapla_datasets.simulated.calendar import DAY_S

MAX_NODE_DAYS = 20_000  # About half a million messages, which are sorted in memory.


@click.command()
@click.option("--nodes", type=click.IntRange(1, 10_000), default=len(layout.NAMES), show_default=True)
@click.option("--days", type=click.FloatRange(0, min_open=True), default=10, show_default=True)
@click.option("--format", "server", type=click.Choice(list(FORMATS)), default="chirpstack", show_default=True)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True, help="Another farm.")
def command(nodes: int, days: float, server: str, seed: int) -> None:
    """Print the demo farm's uplinks as a network server would publish them, one JSON object a line."""
    if not nodes * days <= MAX_NODE_DAYS:
        raise click.UsageError(f"--nodes times --days must be at most {MAX_NODE_DAYS:,}")
    published: list[Message] = []
    with progress_bar() as bar:
        # Nothing replies to the nodes, so they can run one after another in one node's memory.
        for index in bar.track(range(nodes), description="simulating"):
            station, _ = layout.build_station(index, seed, server, published)
            station.run_until(layout.START + days * DAY_S)
    for message in sorted(published, key=lambda message: message.time):
        print_json_line({"topic": message.topic, "payload": message.payload})
