"""`qapla-gateway`: the daemon, and the commands that look after it."""

import json
import logging
import shlex
import sys
import time
from collections.abc import Callable
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from typing import Any

import click

from qapla_gateway import backup, config
from qapla_gateway.assessment.known import Farm
from qapla_gateway.assessment.terms import Urgency
from qapla_gateway.daemon.broker import tls_context
from qapla_gateway.daemon.service import Service
from qapla_gateway.daemon.supervisor import Daemon
from qapla_gateway.daemon.worker import log
from qapla_gateway.errors import GatewayError
from qapla_gateway.fleet import health
from qapla_gateway.notify.notice import Notice
from qapla_gateway.store.database import open_reader, storage_errors
from qapla_gateway.text import printable

FILE = click.Path(dir_okay=False, path_type=Path)


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (GatewayError, OSError) as error:
            raise click.ClickException(str(error)) from error


def settings_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--config", "file", type=FILE, help="A TOML file of settings.")(command)
    return click.option("--db", "database", type=FILE, help="The SQLite database.")(command)


def _settings(file: Path | None, database: Path | None) -> config.Config:
    """--db and --config may stand before the command's name or after it."""
    before = click.get_current_context().find_root().params
    return config.load(file or before["file"], database=database or before["database"])


def _database(file: Path | None, database: Path | None) -> Path:
    """Needs none of the file's secrets, which only the service's environment may hold."""
    before = click.get_current_context().find_root().params
    return database or before["database"] or config.database_named_in(file or before["file"])


@click.group(cls=Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@settings_options
@click.option("--mqtt", multiple=True, metavar="URL", help="A network server's broker: mqtt://HOST:PORT or mqtts://.")
@click.option("--serial", multiple=True, metavar="PORT", help="A plain LoRa receiver: a qapla board or a RAK3172.")
@click.version_option(package_name="qapla")
@click.pass_context
def main(
    ctx: click.Context, file: Path | None, database: Path | None, mqtt: tuple[str, ...], serial: tuple[str, ...]
) -> None:
    """Stores the reports of qapla nodes, raises alerts and sends commands back, until it is stopped.

    \b
    qapla-gateway --db farm.db --mqtt mqtt://localhost:1883
    qapla-gateway --config gateway.toml
    """
    if sys.platform == "win32":
        raise GatewayError("the gateway needs Linux or macOS")
    if ctx.invoked_subcommand is None:
        # Our log alone: those of the libraries may quote a URL with its token.
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        Daemon(config.load(file, database=database, mqtt=mqtt, serial=serial)).run()


@main.command()
@settings_options
@click.option("--notify", is_flag=True, help="Also send a test message to every notification service.")
def check(file: Path | None, database: Path | None, notify: bool) -> None:
    """Check the settings, and start nothing."""
    settings = _settings(file, database)
    for name, link in settings.mqtt.items():
        tls_context(f"mqtt.{name}", link)
    if settings.republish:
        tls_context("republish", settings.republish)
    services = {name: Service(name, each) for name, each in settings.notify.items()}
    test = Notice("info", "gateway: test", "Alerts from your qapla gateway will arrive here.", Urgency.NORMAL)
    problems = {name: service.send(test).problem for name, service in services.items() if notify}
    if failed := [
        f"notify.{name}: the message was not taken, since {problem}" for name, problem in problems.items() if problem
    ]:
        raise GatewayError(f"{'; '.join(failed)}; `apprise -vv -b test URL` says more")
    click.echo(f"database: {settings.database}")
    click.echo(f"links: {', '.join([*settings.mqtt, *settings.serial]) or 'none'}")
    click.echo(f"notifications: {', '.join(services) or 'none'}")
    if settings.database.exists():
        with closing(open_reader(settings.database)) as db, storage_errors(settings.database):
            if unheard_of := health.unheard_of(db, Farm(heard_blocks=settings.heard_blocks())):
                raise GatewayError(printable("; ".join(unheard_of)))


@main.command("health")
@settings_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def health_command(file: Path | None, database: Path | None, as_json: bool) -> None:
    """Say whether the gateway is doing its job. The exit status is 0 if it is."""
    path = _database(file, database)
    with closing(open_reader(path)) as db, storage_errors(path):
        problems = health.problems(db, time.time())
        messages = health.message_counts(db)
    if as_json:
        click.echo(json.dumps({"healthy": not problems, "problems": problems, "messages": messages}))
    else:
        click.echo("\n".join(map(printable, problems)) or "healthy")
        click.echo(f"messages: {', '.join(f'{count} {outcome}' for outcome, count in messages.items()) or 'none'}")
    sys.exit(1 if problems else 0)


@main.command("backup")
@settings_options
@click.argument("target", type=FILE)
def backup_command(file: Path | None, database: Path | None, target: Path) -> None:
    """Write the database and the keys to TARGET. The gateway may be running."""
    backup.back_up(_database(file, database), target)


@main.command()
@settings_options
@click.argument("source", type=FILE)
def restore(file: Path | None, database: Path | None, source: Path) -> None:
    """Bring the database and the keys back from the backup SOURCE. Stop the gateway first."""
    path = _database(file, database)
    aside = backup.restore(source, path, time.time())
    click.echo(f"Restored {path}." + (f" The database that was there is now {aside}." if aside else ""))


@main.command("systemd-unit")
def systemd_unit() -> None:
    """Print a systemd unit that runs this installation."""
    unit = files("qapla_gateway").joinpath("qapla-gateway.service").read_text(encoding="utf-8")
    click.echo(unit.replace("/opt/qapla/bin/python", shlex.quote(sys.executable).replace("%", "%%")), nl=False)
