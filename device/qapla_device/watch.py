"""The computer's half of a watch: it asks for each reading, and the board learns and judges."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from qapla_device.console import Console, float_in
from qapla_device.core_values import known

MEASURES = ("progress", "score", "model_error_db", "naive_error_db", "velocity_mm_s", "shaft_hz")


@dataclass(frozen=True)
class Reading:
    """None stands for "not known"."""

    time_s: int  # Since the watch began, by the board's clock.
    state: str
    finding: str | None
    sensor_fault: str | None
    running: bool
    steps: int
    progress: float | None
    score: float | None
    model_error_db: float | None
    naive_error_db: float | None
    velocity_mm_s: float | None
    shaft_hz: float | None


def start(console: Console, settings: Mapping[str, str]) -> None:
    """The settings hold for this watch alone. The board ends it at any other command, or when nobody asks."""
    for name, value in settings.items():
        console.ask(f"set {name}={value}")
    console.ask("watch start")


def readings(console: Console) -> Iterator[Reading]:
    """Without end, at the board's pace."""
    while True:
        fields = console.ask("watch next")
        yield Reading(
            time_s=int(fields["time_s"]),
            state=fields["state"],
            finding=fields["finding"] or None,
            sensor_fault=fields["sensor_fault"] or None,
            running=fields["running"] == "yes",
            steps=int(fields["steps"]),
            **{name: known(float_in(fields[name])) for name in MEASURES},
        )
