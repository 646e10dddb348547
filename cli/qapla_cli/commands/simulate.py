import time

import click

from qapla_cli.farm import layout
from qapla_cli.farm.network_server import FORMATS, Message
from qapla_cli.output import print_json_line, progress_bar
from qapla_datasets.simulated.calendar import DAY_S

MAX_NODE_DAYS = 20_000  # About half a million messages, which are sorted in memory.
NODES_PER_PROBE = 3  # A probe sends this many times as often.


@click.command()
@click.option("--nodes", type=click.IntRange(0, 10_000), default=len(layout.NAMES), show_default=True)
@click.option("--probes", type=click.IntRange(0, 10_000), default=0, help="Dragino soil probes, for `qapla probe add`.")
@click.option("--days", type=click.FloatRange(0, min_open=True), default=10, show_default=True)
@click.option("--format", "server", type=click.Choice(list(FORMATS)), default="chirpstack", show_default=True)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True, help="Another farm.")
@click.option("--mqtt", "url", metavar="URL", help="Publish to this broker instead, with dates that end now.")
def command(nodes: int, probes: int, days: float, server: str, seed: int, url: str | None) -> None:
    """Print the demo farm's uplinks as a network server would publish them, one JSON object a line.

    With --mqtt they go to a broker, so that you can try a real gateway. Every gateway that listens there stores them.
    """
    if not 0 < (nodes + NODES_PER_PROBE * probes) * days <= MAX_NODE_DAYS:
        raise click.UsageError(
            f"--nodes times --days must be above 0 and at most {MAX_NODE_DAYS:,}; a probe counts as {NODES_PER_PROBE}"
        )
    broker, end = None, layout.START + days * DAY_S
    if url is not None:
        from qapla_cli.farm.publishing import broker_at, publish_all  # Only this path needs the gateway's config.

        broker = broker_at(url)
    shift_s = time.time() - end if broker else 0
    published: list[Message] = []
    with progress_bar() as bar:
        # Nothing replies to the nodes, so they can run one after another in one node's memory.
        for index in bar.track(range(nodes + probes), description="simulating"):
            build, number = (layout.build_station, index) if index < nodes else (layout.build_probe, index - nodes)
            station, device = build(number, seed, server, published)
            device.shift_s = shift_s
            station.run_until(end)
    published.sort(key=lambda message: message.time)
    if broker:
        if published:
            publish_all(broker, published)
        click.echo(f"Published {len(published):,} uplinks, which end now.")
    else:
        for message in published:
            print_json_line({"topic": message.topic, "payload": message.payload})
