"""Faults added to real healthy bursts, so that the fit meets more kinds of damage than the recordings hold."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
Spoiler = Callable[[Samples, np.random.Generator], Samples]
FAULTS = ("bearing", "imbalance", "cavitation")


def _power_between(burst: Samples, rate_hz: float, low_hz: float, high_hz: float) -> float:
    hz = np.fft.rfftfreq(len(burst), 1 / rate_hz)
    powers = np.abs(np.fft.rfft(burst * np.hanning(len(burst)))) ** 2 * 16 / (3 * len(burst) ** 2)
    return float(powers[(low_hz <= hz) & (hz <= high_hz)].sum())


def spoiler(fault: str, rate_hz: float, shaft_hz: float, rng: np.random.Generator) -> Spoiler:
    """One fault of a random size, to be added to each burst of a run."""
    centre_hz, order = rate_hz * rng.uniform(0.1, 0.35), rng.integers(3, 7) + rng.uniform(0.25, 0.75)
    rise_db = rng.uniform(*{"bearing": (0.5, 6), "imbalance": (9, 16), "cavitation": (7, 12)}[fault])
    gain = 10 ** (rise_db / 10) - 1

    def spoil(burst: Samples, rng: np.random.Generator) -> Samples:
        hz, count = np.fft.rfftfreq(len(burst), 1 / rate_hz), len(burst)
        spectrum = np.fft.rfft(burst)
        if fault == "imbalance":
            near = np.abs(hz - shaft_hz) < 0.06 * shaft_hz + 2
            added = np.fft.irfft(spectrum * near * (math.sqrt(1 + gain) - 1), count)
        elif fault == "cavitation":
            high = hz**4 / (hz**4 + (centre_hz / 2) ** 4)
            level = np.convolve(np.abs(spectrum) ** 2, np.ones(count // 40) / (count // 40), "same")
            added = np.fft.irfft(np.fft.rfft(rng.normal(size=count)) * high * np.sqrt(gain * level / count), count)
        else:
            period = rate_hz / (order * shaft_hz)
            at = (period * np.cumsum(rng.normal(1, 0.007, int(count / period) + 2))).astype(int)
            strikes = np.bincount(at, rng.lognormal(0, 0.3, len(at)), count)[:count]
            ratio = hz / centre_hz
            added = np.fft.irfft(np.fft.rfft(strikes) * 0.1j * ratio / (1 - ratio**2 + 0.1j * ratio), count)
            added *= math.sqrt(gain * _power_between(burst, rate_hz, centre_hz / 1.5, centre_hz * 1.5) / added.var())
        return np.asarray(burst + added, np.float32)

    return spoil
