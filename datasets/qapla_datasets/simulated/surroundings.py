"""What an accelerometer feels that does not come from its machine."""

import math
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray


class Disturbance(StrEnum):
    KNOCK = "knock"  # A tool or a gate strikes the pipe.
    TRACTOR = "tractor"  # A diesel engine close by, about 0.02 g.
    HUM = "hum"  # A transformer or another motor, about 0.003 g.


def disturbed_g(
    kind: Disturbance, times_s: NDArray[np.float32], mains_hz: float, rng: np.random.Generator
) -> NDArray[np.float64]:
    """One burst of it, along one axis."""
    if kind is Disturbance.HUM:
        return 0.003 * _harmonics(2 * mains_hz, np.array([1, 0.3, 0.15]), times_s, rng)
    if kind is Disturbance.TRACTOR:
        firing = _harmonics(rng.uniform(28, 70), rng.uniform(0.3, 1, 6) / np.arange(1, 7), times_s, rng)
        rumble = np.convolve(rng.standard_normal(len(times_s)), np.full(16, 0.25), "same")
        return np.asarray(0.02 * rng.lognormal(0, 0.3) * (0.9 * firing + 0.4 * rumble))
    since_s = np.maximum(times_s - rng.uniform(0, 0.8) * times_s[-1], 0).astype(np.float64)
    ring_hz = min(rng.uniform(250, 1500), 0.4 / times_s[1])
    return np.asarray(
        rng.uniform(0.3, 3) * np.exp(-since_s / rng.uniform(0.005, 0.04)) * np.sin(math.tau * ring_hz * since_s)
    )


def _harmonics(
    first_hz: float, sizes: NDArray[np.float64], times_s: NDArray[np.float32], rng: np.random.Generator
) -> NDArray[np.float64]:
    """With an RMS of 1."""
    phases = np.outer(math.tau * first_hz * np.arange(1, len(sizes) + 1), times_s)
    waves = np.sin(phases + rng.uniform(0, math.tau, (len(sizes), 1)))
    return np.asarray(sizes @ waves * math.sqrt(2 / (sizes @ sizes)))
