import logging
import socket
from pathlib import Path
from typing import Any

import click
from waitress.server import create_server

from qapla_cli.database_option import database_option
from qapla_gateway.store.database import open_reader
from qapla_web.password import PasswordFile
from qapla_web.server import ANY_ADDRESS, LOOPBACK, make_app

MAX_BODY_BYTES = 64 * 1024  # The longest note fits, in any script.
# A proxy on this computer says whose guess each is, and whether the connection is encrypted.
BEHIND_A_PROXY: dict[str, Any] = {
    "trusted_proxy": "*",
    "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
}


@click.command()
@database_option
@click.option("--listen", default="127.0.0.1:8740", show_default=True, metavar="HOST:PORT")
@click.option(
    "--allow-host", "names", multiple=True, metavar="NAME", help="Also answer to this name, such as a proxy's."
)
@click.option("--set-password", is_flag=True, help="Ask for a new password and stop. Whoever has it can read and act.")
@click.option("--remove-password", is_flag=True, help="Make the pages read-only and open again, and stop.")
def command(path: Path, listen: str, names: tuple[str, ...], set_password: bool, remove_password: bool) -> None:
    """Serve the fleet, each node, the watering plan and the week as web pages. With a password, they can act."""
    open_reader(path).close()  # A wrong path is said here, not in a browser.
    password = PasswordFile(path)
    if set_password and remove_password:
        raise click.UsageError("Give --set-password or --remove-password, not both.")
    if set_password:
        password.set(click.prompt("New password", hide_input=True, confirmation_prompt=True))
        click.echo("Saved. The pages ask for it from now on, and everybody is signed out.")
    elif remove_password:
        password.remove()
        click.echo("Removed. Anyone who can reach the pages can read them.")
    else:
        _serve(path, listen, names, has_password=bool(password.hash()))


def _serve(path: Path, listen: str, names: tuple[str, ...], has_password: bool) -> None:
    host, _, port = listen.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise click.BadParameter(f"{listen!r} is not HOST:PORT, such as 127.0.0.1:8740", param_hint="--listen")
    proxy = BEHIND_A_PROXY if names and host in LOOPBACK else {}
    if host not in LOOPBACK:
        computer = socket.gethostname()
        names += (host, ANY_ADDRESS, computer, f"{computer.partition('.')[0]}.local")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = create_server(
            make_app(path, hosts=names), listen=listen, max_request_body_size=MAX_BODY_BYTES, **proxy
        )
    except (OSError, ValueError) as error:
        raise click.ClickException(f"cannot listen on {listen}: {error}") from error
    click.echo(f"Serving http://{host}:{getattr(server, 'effective_port', port)}/ until Ctrl+C.")
    if host not in LOOPBACK and has_password:
        click.echo("The connection is not encrypted: others on this network can see the password.", err=True)
    elif host not in LOOPBACK:
        click.echo("The pages have no password: anyone who can reach this address can read them.", err=True)
    server.run()
