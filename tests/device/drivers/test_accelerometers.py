import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qapla_device.core import ffi, lib
from tests.support.sensors.accelerometers import Adxl345, Iis3dwb
from tests.support.sensors.bus import Bus

pytestmark = pytest.mark.sanitized
both_chips = pytest.mark.parametrize("chip_type", [Iis3dwb, Adxl345])
DRIVERS = {Iis3dwb: lib.qapla_iis3dwb_capture, Adxl345: lib.qapla_adxl345_capture}
STEP_G = 1 / 128
RAMP = 200


def ramp(sample):
    return 0.5, -1.0, sample % RAMP * STEP_G


def capture(chip_type, bus, count=100, axis=2, range_g=16):
    samples = ffi.new("float[]", count)
    request = ffi.new("qapla_capture *", {"axis": axis, "range_g": range_g, "samples_g": samples, "count": count})
    with bus.used() as c_bus:
        status = DRIVERS[chip_type](c_bus, request)
    return status, np.array(list(samples))


def is_gapless(samples_g):
    return bool(np.all(np.diff(np.round(samples_g / STEP_G)) % RAMP == 1))


@both_chips
@pytest.mark.parametrize("count", [1, 9, 10, 1500])
def test_a_burst_has_every_sample_in_order_and_the_chip_is_stopped(chip_type, count):
    chip = chip_type(ramp)
    status, samples = capture(chip_type, Bus(spi=chip), count)
    assert status == lib.QAPLA_DRIVER_OK
    assert is_gapless(samples)
    assert not chip.measuring


@both_chips
def test_a_processor_that_is_slowed_to_save_charge_keeps_up(chip_type, monkeypatch):
    monkeypatch.setattr("tests.support.sensors.bus.SPI_CALL_US", 150)
    chip = chip_type(ramp)
    status, samples = capture(chip_type, Bus(spi=chip), 4000)
    assert (status, chip.lost) == (lib.QAPLA_DRIVER_OK, 0)
    assert is_gapless(samples)


@both_chips
@pytest.mark.parametrize("range_g", [2, 4, 8, 16])
def test_each_range_scales_rightly_and_clips_at_its_limit(chip_type, range_g):
    for axis, expected_g in enumerate([1.5, -range_g / chip_type.GAINS[1], range_g]):
        chip = chip_type(lambda _: (1.5, -50, 50))
        status, samples = capture(chip_type, Bus(spi=chip), axis=axis, range_g=range_g)
        assert status == lib.QAPLA_DRIVER_OK
        assert samples == pytest.approx(expected_g, rel=0.005)


@both_chips
def test_the_first_10_ms_are_dropped_while_the_filters_settle(chip_type):
    chip = chip_type(lambda sample: (0, 0, 9.0 if sample < chip.rate_hz / 100 else 1.0))
    assert capture(chip_type, Bus(spi=chip))[1] == pytest.approx(1.0, abs=0.001)


@both_chips
@pytest.mark.parametrize(
    ("identity", "expected"),
    [(0x00, lib.QAPLA_DRIVER_NO_ANSWER), (0xFF, lib.QAPLA_DRIVER_NO_ANSWER), (0x6B, lib.QAPLA_DRIVER_WRONG_DEVICE)],
)
def test_a_chip_that_does_not_identify_itself_is_left_alone(chip_type, identity, expected):
    bus = Bus(spi=chip_type(ramp, faults={chip_type.ID_REGISTER: identity}))
    assert capture(chip_type, bus)[0] == expected
    assert bus.transfers == 1


@both_chips
@pytest.mark.parametrize("unplugged_at_us", [0, 50_000])
def test_a_missing_or_pulled_cable_ends_the_capture_soon(chip_type, unplugged_at_us):
    bus = Bus(spi=chip_type(ramp, unplugged_at_us=unplugged_at_us))
    assert capture(chip_type, bus, 2000)[0] in (lib.QAPLA_DRIVER_NO_ANSWER, lib.QAPLA_DRIVER_CORRUPT)
    assert bus.now_us < 250_000


@pytest.mark.parametrize(
    ("chip_type", "faults", "expected"),
    [
        pytest.param(Iis3dwb, {0x12: 0x01}, lib.QAPLA_DRIVER_NO_ANSWER, id="reset never ends"),
        pytest.param(Iis3dwb, {0x10: 0xA0}, lib.QAPLA_DRIVER_CORRUPT, id="IIS3DWB keeps another range"),
        pytest.param(Adxl345, {0x31: 0x08}, lib.QAPLA_DRIVER_CORRUPT, id="ADXL345 keeps another range"),
        pytest.param(Iis3dwb, {0x78: 3 << 3}, lib.QAPLA_DRIVER_CORRUPT, id="entry is not acceleration"),
        pytest.param(Adxl345, {0x33: 0x40}, lib.QAPLA_DRIVER_CORRUPT, id="sample is wider than 13 bits"),
        pytest.param(Iis3dwb, {0x3B: 0x08}, lib.QAPLA_DRIVER_OVERRUN, id="latched overrun"),
    ],
)
def test_a_misbehaving_chip_gives_no_burst(chip_type, faults, expected):
    assert capture(chip_type, Bus(spi=chip_type(ramp, faults=faults)))[0] == expected


@both_chips
@given(transfer=st.integers(14, 130), pause_us=st.integers(0, 30_000))
def test_a_pause_anywhere_either_loses_nothing_or_is_reported(chip_type, transfer, pause_us):
    chip = chip_type(ramp)
    status, samples = capture(chip_type, Bus(spi=chip, stalls={transfer: pause_us}), 60)
    if status == lib.QAPLA_DRIVER_OK:
        assert chip.lost == 0
        assert is_gapless(samples)
    else:
        assert status == lib.QAPLA_DRIVER_OVERRUN
        assert pause_us > 0.4e6 * chip.DEPTH / chip.rate_hz
