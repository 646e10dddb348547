"""What one recording shows of a machine without a baseline, by the node's own code."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qapla_cli.output import print_json_line
from qapla_cli.replay import diagnosis
from qapla_cli.replay.axes import AllAxes
from qapla_cli.replay.wording import counted, print_summary, rounded
from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import VibrationOptions
from qapla_datasets.vibration.recording import Burst
from qapla_device.results import VibrationResult
from qapla_device.settings import Settings
from qapla_device.vibration_learner import Curves, Learner, Nameplate
from qapla_gateway.text import duration

LONGEST_STRETCH_S = 10.0  # A machine's speed may wander over a longer one.
VELOCITY_BAND_HZ = (10, 1000)


@dataclass(frozen=True)
class Stretch:
    """Samples without a break, a row for each axis."""

    axes_g: NDArray[np.float32]
    rate_hz: float
    range_g: float | None


def _joined(pieces: list[tuple[Burst, NDArray[np.float32]]]) -> Stretch:
    first = pieces[0][0]
    return Stretch(np.hstack([np.atleast_2d(axes_g) for _, axes_g in pieces]), first.rate_hz, first.range_g)


def _stretches(recording: AllAxes) -> Iterator[Stretch]:
    pieces: list[tuple[Burst, NDArray[np.float32]]] = []
    end_s = math.nan
    for burst, axes_g in recording:
        follows = abs(burst.time_s - end_s) < 1 / burst.rate_hz and burst.file == pieces[0][0].file
        if pieces and (not follows or end_s - pieces[0][0].time_s >= LONGEST_STRETCH_S):
            yield _joined(pieces)
            pieces = []
        pieces.append((burst, axes_g))
        end_s = burst.time_s + len(burst.samples_g) / burst.rate_hz
    yield _joined(pieces)


def _examine(stretch: Stretch, nameplate: Nameplate) -> tuple[VibrationResult, Curves]:
    return Learner(stretch.rate_hz, nameplate=nameplate).analyze(stretch.axes_g, range_g=stretch.range_g or 0)


def _typical(results: list[VibrationResult]) -> int:
    """Of the stretches with the commoner finding, running if any is, the one with the median velocity."""
    sound = [index for index, result in enumerate(results) if result.sensor == "ok"]
    if not sound:
        sensor = results[0].sensor
        why = "its samples are missing or out of range" if sensor == "invalid" else f"the sensor is {sensor}"
        raise DataError(f"the recording cannot be analysed: {why}")
    running = [index for index in sound if results[index].running] or sound
    named = [index for index in running if results[index].finding]
    chosen = named if 2 * len(named) >= len(running) else [index for index in running if index not in named]
    return sorted(chosen, key=lambda index: results[index].velocity_mm_s or 0)[len(chosen) // 2]


def _shaft(result: VibrationResult, nameplate: Nameplate) -> str:
    if not result.shaft_hz:
        return "not found. It takes a second or more of samples, and the right --rpm helps"
    doubt = "" if any(nameplate.rpm) else ". If the nameplate disagrees, pass --rpm"
    return f"{result.shaft_hz:.2f} Hz ({60 * result.shaft_hz:,.0f} rpm){doubt}"


def _shortfall(stretch: Stretch) -> str:
    low_hz, high_hz = VELOCITY_BAND_HZ
    flaws = {
        "short": stretch.axes_g.shape[1] / stretch.rate_hz < 2 / low_hz,  # The window needs two cycles.
        "slowly sampled": stretch.rate_hz < 2 * high_hz,
    }
    found = " and too ".join(flaw for flaw, is_there in flaws.items() if is_there)
    return found and f" It may be higher: the recording is too {found} to cover {low_hz} to {high_hz:,} Hz."


def _sentences(result: VibrationResult, stretch: Stretch, nameplate: Nameplate) -> list[str]:
    lines = [
        f"Velocity: {diagnosis.severity(result)}.{_shortfall(stretch)}",
        f"Acceleration: {result.rms_g:.3g} g RMS, {result.peak_g:.3g} g peak, kurtosis {result.kurtosis:.1f}.",
        f"Shaft: {_shaft(result, nameplate)}.",
    ]
    if not result.running:
        return [*lines[:2], "No machine seems to run. If the samples are not in g, pass --g-per-unit."]
    if result.defect_hz:
        order = f", {result.defect_hz / result.shaft_hz:.2f} times the shaft's speed" if result.shaft_hz else ""
        return [*lines, f"Finding: {diagnosis.finding(result)}. It strikes at {result.defect_hz:.1f} Hz{order}."]
    if not result.shaft_hz:
        return [*lines, "Finding: none, but without the shaft's speed a damaged bearing cannot be ruled out."]
    return [*lines, "Finding: no sign of a damaged bearing. Other faults are named only against a healthy baseline."]


def analyze(path: Path, options: VibrationOptions, machine: Settings, plot: Path | None, as_json: bool) -> None:
    notes, nameplate = Notes(), Nameplate.of(machine)
    recording = AllAxes(path, options, notes)
    results, length_s = [], 0.0
    for stretch in _stretches(recording):
        results.append(_examine(stretch, nameplate)[0])
        length_s += stretch.axes_g.shape[1] / stretch.rate_hz
    index = _typical(results)
    result = results[index]
    if plot:
        from qapla_cli.replay.vibration_pictures import draw_analysis

        again = _stretches(AllAxes(path, options, Notes()))
        stretch = next(stretch for place, stretch in enumerate(again) if place == index)
        draw_analysis(plot, path.name, stretch.axes_g[0], stretch.rate_hz, *_examine(stretch, nameplate))
    if as_json:
        print_json_line({"rms_g": rounded(result.rms_g), "running": result.running, **diagnosis.json_fields(result)})
    read = f"Read {duration(length_s)} of samples at {stretch.rate_hz:,g} Hz from {recording.first.source}."
    typical = [f"This is the most typical of {counted(len(results), 'piece')}."] if len(results) > 1 else []
    print_summary([[read, *notes.sentences(), *typical], _sentences(result, stretch, nameplate)], as_json)
