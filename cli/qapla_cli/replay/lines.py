"""The strongest lines of a spectrum, and what each may come from. They are for a person, and decide nothing."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

MOST_LINES = 8
LONGEST_SEGMENT_S = 2.0
LINE_OVER_FLOOR = 5.0  # 14 dB, which noise alone does not reach.
FLOOR_BINS, LINE_HALF_WIDTH_BINS = 128, 6
SLIP_SHARE, SHAFT_SHARE = 0.015, 0.003  # How far a line may lie from a bearing's frequency, and from the shaft's.
MOST_HARMONICS, MOST_SHAFT_HARMONICS = 5, 20
MM_S2_PER_G = 9806.65


class Span(NamedTuple):
    low: float
    high: float
    in_orders: bool = False


def parse_span(text: str) -> Span:
    found = re.fullmatch(r"(\d*\.?\d+)x?-(\d*\.?\d+)(hz|x)?", text.lower().replace(" ", ""))
    if not found or not float(found[1]) < float(found[2]) < 1e9 or ("x-" in found[0] and found[3] != "x"):
        raise ValueError("give the lower end first, in Hz such as 10-5000, or in orders such as 0.5-12x")
    return Span(float(found[1]), float(found[2]), found[3] == "x")


class Spectrum(NamedTuple):
    """A line's RMS is the level at its top."""

    hz: NDArray[np.float64]
    levels_g: NDArray[np.float64]

    def highest_g(self, near_hz: float) -> float:
        near = np.abs(self.hz - near_hz) <= max(SHAFT_SHARE * near_hz, 2 * self.hz[1])
        return float(self.levels_g[near].max(initial=0))


def spectrum_of(samples_g: NDArray[np.float32], rate_hz: float) -> Spectrum:
    """Up to half the rate, where the node's own stops short."""
    length = min(len(samples_g), round(LONGEST_SEGMENT_S * rate_hz))
    segments, window = sliding_window_view(samples_g - samples_g.mean(), length)[:: length // 2], np.hanning(length)
    power = np.mean(np.abs(np.fft.rfft(segments * window, 2 * length)) ** 2, axis=0)
    return Spectrum(np.fft.rfftfreq(2 * length, 1 / rate_hz).astype(np.float64), np.sqrt(2 * power) / window.sum())


class Line(NamedTuple):
    hz: float
    rms_g: float

    @property
    def velocity_mm_s(self) -> float:
        return self.rms_g * MM_S2_PER_G / (2 * np.pi * self.hz)


def strongest(spectrum: Spectrum, low_hz: float, high_hz: float, *, by_velocity: bool = False) -> list[Line]:
    hz, levels_g = spectrum.hz, np.maximum(spectrum.levels_g, 1e-12)
    blocks = np.array_split(np.arange(len(hz)), max(1, len(hz) // FLOOR_BINS))
    floor_g = np.interp(hz, [hz[block].mean() for block in blocks], [np.median(levels_g[block]) for block in blocks])
    around = np.pad(levels_g, LINE_HALF_WIDTH_BINS, constant_values=np.inf)
    is_top = levels_g == sliding_window_view(around, 2 * LINE_HALF_WIDTH_BINS + 1).max(axis=1)
    tops = np.flatnonzero(is_top & (levels_g > LINE_OVER_FLOOR * floor_g) & (low_hz <= hz) & (hz <= high_hz))
    before, top, after = (np.log(levels_g[tops + step]) for step in (-1, 0, 1))
    shift = (after - before) / np.maximum(2 * (2 * top - before - after), 1e-12)  # To the top of their parabola.
    lines = map(Line, (hz[tops] + shift * hz[1]).tolist(), np.exp(top + shift * (after - before) / 4).tolist())
    return sorted(lines, key=lambda line: -(line.velocity_mm_s if by_velocity else line.rms_g))[:MOST_LINES]


def source(line_hz: float, shaft_hz: float | None, fault_orders: Mapping[str, float]) -> str:
    """The nearest of the series that the line fits, such as "outer race x2", or nothing."""
    if not shaft_hz:
        return ""
    series = [("shaft", 1.0, SHAFT_SHARE, MOST_SHAFT_HARMONICS)]
    series += [(part, order, SLIP_SHARE, MOST_HARMONICS) for part, order in fault_orders.items()]
    for name, order, share, most in sorted(series, key=lambda each: _miss(line_hz, each[1] * shaft_hz) / each[2]):
        harmonic = round(line_hz / (order * shaft_hz))
        if harmonic <= (1 if name == "cage" else most) and _miss(line_hz, order * shaft_hz) <= share + 0.1 / line_hz:
            return name + f" x{harmonic}" * (harmonic > 1)
    return ""


def _miss(line_hz: float, first_hz: float) -> float:
    return abs(line_hz / (first_hz * max(1, round(line_hz / first_hz))) - 1)
