import sys
import tempfile
from pathlib import Path

import click

from benchmarks.commands.jobs import JOBS, SCALES, USUAL, Job
from benchmarks.commands.running import Cost, JobError, measure


def _cells(cost: Cost) -> str:
    return f"{cost.cpu_s:7.2f} s {cost.peak_mb:5.0f} MB"


def _beside(job: Job, scale: int, ours: Cost, other: Path, shared: Path) -> str:
    try:
        theirs = measure(job, scale, other, shared)
    except JobError as error:
        return f"the other fails: {error}"
    ratio, target = theirs.cpu_s / ours.cpu_s, job.targets.get(scale)
    verdict = f", target {target:g}: {'met' if ratio >= target else 'MISSED'}" if target else ""
    return f"other {_cells(theirs)}  {ratio:.1f} times as fast{verdict}"


@click.command()
@click.argument("parts", nargs=-1)
@click.option("--scale", "scales", type=click.IntRange(1), multiple=True, default=SCALES, help="[default: 1 and 10]")
@click.option(
    "--against",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Another installation's virtual environment. The targets are ratios to release ee478ca.",
)
def main(parts: tuple[str, ...], scales: tuple[int, ...], against: Path | None) -> None:
    """Print the processor time and peak memory of every job, or of those whose names hold one of PARTS."""
    jobs = [job for job in JOBS if not parts or any(part in job.name for part in parts)]
    if not jobs:
        raise click.UsageError("no job has such a name")
    failures = 0
    with tempfile.TemporaryDirectory() as shared:
        for job, scale in ((job, scale) for job in jobs for scale in scales if job.grows or scale == USUAL):
            try:
                ours = measure(job, scale, Path(sys.prefix), Path(shared))
                result = f"{_cells(ours)}  {_beside(job, scale, ours, against, Path(shared)) if against else ''}"
            except JobError as error:
                result, failures = f"FAILED: {error}", failures + 1
            click.echo(f"{job.name[:48]:48} x{scale:<3}{result}".rstrip())
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
