import gc
import sys
from pathlib import Path

import click

from qapla_cli.database_option import database_option
from qapla_cli.radio_settings import pack_settings
from qapla_cli.terminal import end_with_terminal


@click.command()
@database_option
@click.pass_context
def command(context: click.Context, path: Path) -> None:
    """Watch the fleet and answer its alerts. Press ? for help and q to quit."""
    from qapla_tui.app import Monitor  # `qapla --help` imports every command, and need not wait for Textual.

    monitor = Monitor(path, pack_settings=pack_settings)
    if not sys.stdin.isatty():
        raise click.UsageError("the monitor needs a terminal; `qapla status` prints the fleet without one")
    end_with_terminal(sys.stdin)
    gc.freeze()  # Each full collection would walk all that was imported, and hold up a key for 50 ms.
    monitor.run()
    context.exit(monitor.return_code or 0)
