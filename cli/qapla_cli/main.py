"""The entry point: finds a subcommand, and turns a user's mistake into one message."""

import ast
import importlib
import io
import os
import pkgutil
import sys
from pathlib import Path
from typing import Any

import click

from qapla_cli import commands
from qapla_datasets.errors import DataError
from qapla_device.errors import DeviceError
from qapla_gateway.errors import GatewayError

__all__ = ["main"]

# Our matrices are too small to share out, and NumPy's spare threads would spin on every other core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _help(name: str) -> str | None:
    """From the source, since importing every subcommand takes a second."""
    source = Path(commands.__file__).with_name(f"{name.replace('-', '_')}.py").read_text(encoding="utf-8")
    functions = (each for each in ast.parse(source).body if isinstance(each, ast.FunctionDef))
    return ast.get_docstring(next(each for each in functions if each.name == "command"))


class Commands(click.Group):
    """Imports a subcommand only when it is called, so `qapla status` does not wait for scipy or Textual."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        names = self.list_commands(ctx)
        room = formatter.width - 6 - max(map(len, names))
        with formatter.section("Commands"):
            formatter.write_dl(
                [(name, click.Command(name, help=_help(name)).get_short_help_str(room)) for name in names]
            )

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # Windows gives a pipe or a file an alphabet of 256 characters.
            sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough.
        except (DataError, DeviceError, GatewayError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="qapla")
def main() -> None:
    """Sensor nodes that learn a machine or a plot on the chip. Start with `qapla demo`."""
