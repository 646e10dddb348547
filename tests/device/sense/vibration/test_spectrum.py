import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from tests.support.internals import internals

ffi, lib = internals("sense/vibration/measure/spectrum_internal.h")
pytestmark = pytest.mark.sanitized


def measure(samples, speed=1.0, bands_for=None):
    fft, periodogram = ffi.new("qapla_fft *"), ffi.new("qapla_periodogram *")
    bands, spectrum = ffi.new("qapla_bands *"), ffi.new("qapla_spectrum *")
    lib.qapla_fft_init(fft)
    lib.qapla_bands_init(bands, bands_for or len(samples))
    lib.qapla_periodogram_measure(periodogram, fft, bands, ffi.new("float[]", samples.tolist()), len(samples))
    lib.qapla_spectrum_gather(periodogram, bands, speed, spectrum)
    return np.array(list(spectrum.db)), bands


def tone(cycles_per_sample, samples):
    return np.sqrt(2) * np.sin(2 * np.pi * cycles_per_sample * np.arange(samples))


@pytest.mark.parametrize(("samples", "segment", "points"), [(128, 128, 128), (200, 200, 256), (2560, 1280, 2048)])
def test_band_powers_match_scipys_welch(samples, segment, points):
    noise = 1 + np.random.default_rng(0).standard_normal(samples)
    levels_db, bands = measure(noise)
    window = np.sin(np.pi * (np.arange(segment) + 0.5) / segment) ** 2
    frequencies, density = signal.welch(noise, window=window, nfft=points)
    triangles = [np.interp(frequencies[1:], list(bands.centres), peak) for peak in np.eye(lib.QAPLA_BANDS + 1)[:-1]]
    np.testing.assert_allclose(levels_db, 10 * np.log10(np.array(triangles) @ density[1:] / points), atol=0.01)


@given(st.integers(128, 12000), st.floats(0.03, 0.38))
def test_a_tone_keeps_its_power_and_lands_in_its_band(samples, frequency):
    levels_db, bands = measure(tone(frequency, samples))
    loudest = levels_db.argmax()
    assert np.sum(10 ** (levels_db / 10)) == pytest.approx(1, rel=0.02)
    slack = lib.qapla_band_width(bands, loudest) / 4
    assert lib.qapla_band_low(bands, loudest) - slack < frequency < lib.qapla_band_high(bands, loudest) + slack


@given(st.integers(128, 9000), st.integers(128, 9000), st.floats(0.86, 1.15))
def test_bands_serve_any_other_length_and_speed(first_samples, samples, speed):
    levels_db, _ = measure(np.random.default_rng(0).standard_normal(samples), speed, bands_for=first_samples)
    assert levels_db.min() > -90
    assert 0.5 < np.sum(10 ** (levels_db / 10)) < 1.6


def test_gathering_at_the_new_speed_undoes_a_change_of_speed():
    def machine(speed):
        return tone(0.05 * speed, 4096) + tone(0.31 * speed, 4096)

    before, slid, undone = measure(machine(1))[0], measure(machine(1.05))[0], measure(machine(1.05), 1.05)[0]
    loud = before > -20
    assert np.abs(slid - before)[loud].max() > 3
    np.testing.assert_allclose(undone[loud], before[loud], atol=0.05)
