"""A rig with three harmonics of its shaft, which something may strike so that it rings."""

import numpy as np

RATE_HZ = 12_800
ANGLES = 2 * np.pi * np.arange(RATE_HZ) / RATE_HZ


def rig(rng, shaft_hz, strikes_hz=0.0, rings_hz=(0, 6400)):
    hz = np.fft.rfftfreq(RATE_HZ, 1 / RATE_HZ)
    strikes = rng.normal(0, 0.3, RATE_HZ) * (np.sin(strikes_hz * ANGLES + 0.1) > 0.8)
    ringing = np.fft.irfft(np.fft.rfft(strikes) * ((rings_hz[0] < hz) & (hz < rings_hz[1])))
    return sum(0.05 * np.sin(shaft_hz * order * ANGLES) for order in (1, 2, 3)) + rng.normal(0, 0.05, RATE_HZ) + ringing
