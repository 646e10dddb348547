"""A recording as stretches without a break, and what the node's own code makes of them."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qapla_cli.replay.axes import AllAxes
from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import VibrationOptions
from qapla_datasets.vibration.recording import Burst
from qapla_device.results import VibrationResult
from qapla_device.vibration_learner import Curves, Learner, Nameplate

LONGEST_STRETCH_S = 10.0  # A machine's speed may wander over a longer one.
LONGEST_BURST_S = 2.0
LEARNED_BURSTS, JUDGED_BURSTS = 64, 36
SAME_RATE_SHARE = 0.05
MOST_HELD_SAMPLES = 2**22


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


def _typical(results: list[VibrationResult], path: Path) -> int:
    """Of the stretches with the commoner finding, running if any is, the one with the median velocity."""
    sound = [index for index, result in enumerate(results) if result.sensor == "ok"]
    if not sound:
        sensor = results[0].sensor
        why = "its samples are missing or out of range" if sensor == "invalid" else f"the sensor is {sensor}"
        raise DataError(f"{path.name} cannot be analysed: {why}")
    running = [index for index in sound if results[index].running] or sound
    named = [index for index in running if results[index].finding]
    chosen = named if 2 * len(named) >= len(running) else [index for index in running if index not in named]
    return sorted(chosen, key=lambda index: results[index].velocity_mm_s or 0)[len(chosen) // 2]


class Examined:
    """One recording without a baseline: its most typical stretch, and some others like it."""

    def __init__(self, path: Path, options: VibrationOptions, nameplate: Nameplate) -> None:
        def examine(stretch: Stretch) -> tuple[VibrationResult, Curves]:
            return Learner(stretch.rate_hz, nameplate=nameplate).analyze(stretch.axes_g, range_g=stretch.range_g or 0)

        self.path, self.notes, self.length_s = path, Notes(), 0.0
        recording, results = AllAxes(path, options, self.notes), list[VibrationResult]()
        held, samples = list[Stretch](), 0
        for stretch in _stretches(recording):
            samples += stretch.axes_g.size
            held = [*held, stretch] if samples <= MOST_HELD_SAMPLES or not results else []
            results.append(examine(stretch)[0])
            self.length_s += stretch.axes_g.shape[1] / stretch.rate_hz
        self.source, self.count = recording.first.source, len(results)
        typical = _typical(results, path)
        running = [index for index, result in enumerate(results) if result.sensor == "ok" and result.running]
        wanted = {typical, *running[:: max(1, -(-len(running) // LEARNED_BURSTS))]}
        # Reading it twice keeps a long recording out of memory.
        again = held or _stretches(AllAxes(path, options, Notes()))
        kept = {index: stretch for index, stretch in enumerate(again) if index in wanted}
        self.stretch, self.running = kept[typical], list(kept.values())
        result, self.curves = examine(self.stretch)
        self.result = recording.within_scale(result)


def _bursts(stretches: Sequence[Stretch], length: int, count: int) -> Iterator[Stretch]:
    """Evenly spread. They overlap if they must, and every other one is turned over, or a repeat would seem stuck."""
    usable = [stretch for stretch in stretches if stretch.axes_g.shape[1] >= length]
    for index in range(count):
        place, share = divmod(index * len(usable) / count, 1)
        stretch = usable[int(place)]
        start = round(share * (stretch.axes_g.shape[1] - length))
        axes_g = stretch.axes_g[:, start : start + length]
        yield replace(stretch, axes_g=2 * axes_g.mean(axis=1, keepdims=True) - axes_g if index % 2 else axes_g)


def judged_against(healthy: Examined, present: Examined, nameplate: Nameplate) -> VibrationResult:
    """What a node that had learned the one would mostly say of the other."""
    rates_hz = healthy.stretch.rate_hz, present.stretch.rate_hz
    if not math.isclose(*rates_hz, rel_tol=SAME_RATE_SHARE):
        raise DataError(f"the baseline has {rates_hz[0]:,g} samples a second and the recording {rates_hz[1]:,g}")
    if not healthy.result.running:
        raise DataError(f"no machine seems to run in the baseline, {healthy.path.name}")
    length = min(round(LONGEST_BURST_S * rates_hz[0]), *(each.stretch.axes_g.shape[1] for each in (healthy, present)))
    learner = Learner(rates_hz[0], learn_bursts=LEARNED_BURSTS, nameplate=nameplate)
    for burst in _bursts(healthy.running, length, LEARNED_BURSTS):
        learner.observe(burst.axes_g, range_g=burst.range_g or 0)
    learner.rate_hz = rates_hz[1]
    bursts = _bursts(present.running, length, JUDGED_BURSTS)
    results = [learner.observe(burst.axes_g, range_g=burst.range_g or 0) for burst in bursts][JUDGED_BURSTS // 4 :]
    verdicts = [(result.state == "alarm", result.finding) for result in results]
    commonest = Counter(verdicts).most_common(1)[0][0]
    agreeing = [result for result, verdict in zip(results, verdicts, strict=True) if verdict == commonest]
    return sorted(agreeing, key=lambda result: result.score or 0)[len(agreeing) // 2]
