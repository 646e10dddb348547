import subprocess
import sys

import click

from qapla_cli.main import main
from tests.support.command import qapla


def test_the_list_of_commands_gives_each_ones_own_words():
    context, listed = click.Context(main), " ".join(qapla("--help").stdout.split())
    for name in main.list_commands(context):
        assert f"{name} {main.get_command(context, name).get_short_help_str(40).rstrip('.')}" in listed


def test_help_imports_no_command():
    program = "import sys, qapla_cli.main as m; m.main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert "virtual-board" in loaded
    assert not {"qapla_cli.commands.status", "numpy", "termios"} & set(loaded.split())
