"""The benchmark of the commands leaves none out, and tells a failure from a figure."""

import sys
from pathlib import Path

import click
import pytest

from benchmarks.commands import inputs
from benchmarks.commands.jobs import JOBS, NOT_TIMED, Job
from qapla_cli.main import main as qapla
from qapla_gateway.cli import main as gateway

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark needs Linux")


def commands_of(command, name):
    if not isinstance(command, click.Group):
        return [name]
    names = command.list_commands(None)
    return [each for word in names for each in commands_of(command.get_command(None, word), f"{name} {word}")]


def test_every_command_is_timed_or_excused():
    commands = [*commands_of(qapla, "qapla"), *commands_of(gateway, "qapla-gateway")]
    untimed = {name for name in commands if not any(f"{job.words} ".startswith(f"{name} ") for job in JOBS)}
    assert untimed == set(NOT_TIMED)


@pytest.mark.parametrize("name", inputs.EXAMPLES)
def test_each_example_of_the_api_page_can_be_made_larger(name):
    assert "(10 * " in inputs.example(name, 10)


@linux_only
def test_a_job_has_its_own_cost_and_a_failure_has_none(tmp_path):
    from benchmarks.commands.running import JobError, measure

    ballast = b"x" * 200_000_000
    cost = measure(Job("qapla --help"), 1, Path(sys.prefix), tmp_path)
    assert cost.cpu_s > 0
    assert 5 < cost.peak_mb < len(ballast) / 2e6
    with pytest.raises(JobError, match="No such command"):
        measure(Job("qapla nonsense"), 1, Path(sys.prefix), tmp_path)
