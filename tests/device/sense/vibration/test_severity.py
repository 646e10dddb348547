import numpy as np
import pytest

from qapla_device.settings import Settings
from qapla_device.vibration_learner import Learner, Nameplate


def tone_g(velocity_mm_s, frequency_hz, rate_hz, seconds=1.0):
    angle = 2 * np.pi * frequency_hz * np.arange(round(rate_hz * seconds)) / rate_hz
    return np.sqrt(2) * velocity_mm_s * 2 * np.pi * frequency_hz / 9806.65 * np.sin(angle)


@pytest.mark.parametrize("seed", range(12))
def test_velocity_counts_10_to_1000_hz_alone_at_any_rate_and_length(seed):
    rng = np.random.default_rng(seed)
    rate_hz, seconds = rng.choice([3200, 5000, 12_000, 26_667, 51_200]), rng.uniform(0.8, 5)
    inside = tone_g(3, rng.uniform(14, 950), rate_hz, seconds)
    outside = tone_g(3, 5, rate_hz, seconds) + tone_g(3, rng.uniform(1100, 0.45 * rate_hz), rate_hz, seconds)
    assert Learner(rate_hz).observe(1 + inside + outside).velocity_mm_s == pytest.approx(3, rel=0.03)


@pytest.mark.parametrize("worst", range(3))
def test_the_worst_axis_gives_velocity_peak_and_kurtosis(worst):
    axes = np.array([tone_g(5 if axis == worst else 1, 49.3, 6400) for axis in range(3)])
    axes[worst - 1, 100] = 2
    result = Learner(6400).observe(axes)
    assert (result.velocity_mm_s, result.peak_g) == pytest.approx((5, 2), rel=0.01)
    knocked = axes[worst - 1] - axes[worst - 1].mean()
    assert result.kurtosis == pytest.approx(np.mean(knocked**4) / knocked.var() ** 2, rel=0.01)


@pytest.mark.parametrize(
    ("nameplate", "limits_mm_s"),
    [
        (Nameplate(), (3.2, 5.1, 8.5)),
        (Nameplate(power_kw=201), (4.2, 6.1, 9.5)),
        (Nameplate(machine="pump", power_kw=200, mounting="flexible"), (3.2, 5.1, 8.5)),
        (Nameplate.of(Settings(machine="Fan", power_kw=250)), (1.4, 2.8, 4.5)),
        (Nameplate(power_kw=30, mounting="flexible"), (2.3, 4.5, 7.1)),
        (Nameplate(machine="motor", power_kw=400), (2.3, 4.5, 7.1)),
        (Nameplate(power_kw=400, mounting="flexible"), (3.5, 7.1, 11)),
        (Nameplate(power_kw=400, zone_limits_mm_s=(1, 2, 3)), (1, 2, 3)),
    ],
)
def test_zones_are_those_of_the_standard_or_the_owners_own(nameplate, limits_mm_s):
    learner = Learner(3200, nameplate=nameplate)
    zones = [learner.observe(tone_g(limit * side, 49.3, 3200)).zone for limit in limits_mm_s for side in (0.98, 1.02)]
    assert "".join(zones) == "ABBCCD"


def test_a_burst_that_cannot_be_used_has_no_velocity_or_zone():
    result = Learner(3200).observe([tone_g(1, 49.3, 3200), np.full(3200, np.nan)])
    assert (result.sensor, result.velocity_mm_s, result.zone) == ("invalid", None, None)
