import logging
import socket
from pathlib import Path

import click
from waitress.server import create_server

from qapla_cli.database_option import database_option
from qapla_gateway.store.database import open_reader
from qapla_web.server import ANY_ADDRESS, LOOPBACK, make_app

MAX_BODY_BYTES = 1024  # No page takes one.


@click.command()
@database_option
@click.option("--listen", default="127.0.0.1:8740", show_default=True, metavar="HOST:PORT")
@click.option(
    "--allow-host", "names", multiple=True, metavar="NAME", help="Also answer to this name, such as a proxy's."
)
def command(path: Path, listen: str, names: tuple[str, ...]) -> None:
    """Serve the fleet, each node, the watering plan and the week as web pages. They change nothing."""
    open_reader(path).close()  # A wrong path is said here, not in a browser.
    host, _, port = listen.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise click.BadParameter(f"{listen!r} is not HOST:PORT, such as 127.0.0.1:8740", param_hint="--listen")
    if host not in LOOPBACK:
        computer = socket.gethostname()
        names += (host, ANY_ADDRESS, computer, f"{computer.partition('.')[0]}.local")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = create_server(make_app(path, hosts=names), listen=listen, max_request_body_size=MAX_BODY_BYTES)
    except (OSError, ValueError) as error:
        raise click.ClickException(f"cannot listen on {listen}: {error}") from error
    click.echo(f"Serving http://{host}:{getattr(server, 'effective_port', port)}/ until Ctrl+C.")
    if host not in LOOPBACK:
        click.echo("The pages have no password: anyone who can reach this address can read them.", err=True)
    server.run()
