import math

import numpy as np
import pytest

from qapla_device.core import ffi, lib
from qapla_device.settings import Settings
from tests.support.sensors.accelerometers import Adxl345, Iis3dwb
from tests.support.sensors.bus import Bus
from tests.support.sensors.probes import Ds18b20, ModbusProbe, flip_bit

pytestmark = pytest.mark.sanitized


def capture(bus, **settings):
    return bus.read("capture_burst", "qapla_burst", **settings)


def read_probe(bus, model, **settings):
    status, reading = bus.read("read_probe", "qapla_probe_reading", model=model, **settings)
    return status, reading.moisture, reading.temperature_c


@pytest.mark.parametrize(
    ("model", "chip_type"), [(lib.QAPLA_SENSOR_IIS3DWB, Iis3dwb), (lib.QAPLA_SENSOR_ADXL345, Adxl345)]
)
def test_a_tone_arrives_at_its_frequency_and_size(model, chip_type):
    chip = chip_type(lambda sample: (0, 0, 0.5 * math.sin(2 * math.pi * 400 * sample / chip.rate_hz)))
    bus = Bus(spi=chip)
    status, burst = capture(bus, model=model, axis=2, range_g=4)
    samples = np.array(ffi.unpack(burst.samples_g, burst.count))
    assert (status, burst.range_g) == (lib.QAPLA_READING_OK, 4)
    assert np.abs(np.fft.rfft(samples)).argmax() * burst.rate_hz / burst.count == pytest.approx(400, abs=2)
    assert samples.std() == pytest.approx(0.5 / math.sqrt(2), rel=0.01)


@pytest.mark.parametrize(
    ("model", "chip_type"), [(lib.QAPLA_SENSOR_IIS3DWB, Iis3dwb), (lib.QAPLA_SENSOR_ADXL345, Adxl345)]
)
def test_a_full_burst_has_three_axes_for_over_a_second_and_a_brief_one_costs_a_third(model, chip_type):
    def signal(sample):
        return 0.25 / chip_type.GAINS[0], sample % 64 / 64 / chip_type.GAINS[1], -1.0

    chip = chip_type(signal)
    full, brief = Bus(spi=chip), Bus(spi=chip_type(signal))
    status, burst = capture(full, model=model, axis=1)
    y, z, x = np.reshape(ffi.unpack(burst.samples_g, burst.axes * burst.count), (3, -1))
    x, y = x * chip.GAINS[0], y * chip.GAINS[1]
    assert (status, chip.lost) == (lib.QAPLA_READING_OK, 0)
    assert np.allclose([x, z, np.append(np.diff(y) % 1, 1 / 64)], [[0.25], [-1], [1 / 64]], rtol=0, atol=0.001)
    assert burst.count > burst.rate_hz
    assert capture(brief, model=model, brief_burst=1)[1].axes == 1
    assert brief.now_us < full.now_us / 3


@pytest.mark.parametrize(
    ("model", "chip_type"), [(lib.QAPLA_SENSOR_IIS3DWB, Iis3dwb), (lib.QAPLA_SENSOR_ADXL345, Adxl345)]
)
@pytest.mark.parametrize("clock_error", [-0.05, 0.007])
def test_a_burst_has_the_chips_true_rate_and_the_level_at_which_it_clips(model, chip_type, clock_error):
    chip = chip_type(lambda _: (50, 0, 0), clock_error=clock_error)
    status, burst = capture(Bus(spi=chip, stalls=dict.fromkeys(range(20, 4000, 97), 2000)), model=model, axis=0)
    assert (status, burst.rate_hz) == (lib.QAPLA_READING_OK, pytest.approx(chip.rate_hz * (1 + clock_error), rel=5e-4))
    assert burst.samples_g[0] == pytest.approx(burst.range_g, rel=0.002)


def test_an_overrun_is_worth_another_try_and_an_empty_connector_is_not():
    stalled = Bus(spi=Iis3dwb(lambda _: (0, 0, 1)), stalls={50: 30_000})
    assert capture(stalled, model=lib.QAPLA_SENSOR_IIS3DWB)[0] == lib.QAPLA_READING_CORRUPT
    assert capture(Bus(), model=lib.QAPLA_SENSOR_IIS3DWB)[0] == lib.QAPLA_READING_NO_ANSWER


def test_a_sensor_of_the_wrong_kind_is_never_powered():
    bus = Bus()
    assert capture(bus, model=lib.QAPLA_SENSOR_MODBUS)[0] == lib.QAPLA_READING_WRONG_SENSOR
    assert read_probe(bus, lib.QAPLA_SENSOR_ADXL345)[0] == lib.QAPLA_READING_WRONG_SENSOR
    assert bus.power_ups == 0


def test_a_capacitive_probe_is_read_after_its_warm_up_with_the_frost_beside_it():
    bus = Bus(probe_mv=lambda powered_us: 1800 if powered_us >= 300_000 else 900, one_wire=Ds18b20(-15 * 16))
    assert read_probe(bus, lib.QAPLA_SENSOR_CAPACITIVE) == (lib.QAPLA_READING_OK, 1300, -15)


@pytest.mark.parametrize("thermometer", [None, Ds18b20(None)])
def test_without_a_working_thermometer_only_the_temperature_is_missing(thermometer):
    status, moisture, temperature_c = read_probe(Bus(probe_mv=1800, one_wire=thermometer), lib.QAPLA_SENSOR_CAPACITIVE)
    assert (status, moisture) == (lib.QAPLA_READING_OK, 1300)
    assert math.isnan(temperature_c)


def test_one_bad_crc_from_the_thermometer_costs_nothing():
    damages = iter([lambda scratchpad: flip_bit(scratchpad, 3), bytes])
    bus = Bus(probe_mv=1800, one_wire=Ds18b20(32, damage=lambda scratchpad: next(damages)(scratchpad)))
    assert read_probe(bus, lib.QAPLA_SENSOR_CAPACITIVE)[2] == 2


SEEED_MAP = {"moisture_register": 1, "moisture_divisor": 100, "temperature_register": 0, "temperature_divisor": 100}


@pytest.mark.parametrize(
    ("probe", "settings", "expected"),
    [
        (ModbusProbe({0: 658, 1: 0xFF9B}), {}, (65.8, -10.1)),
        (ModbusProbe({0: 2150, 1: 3125}), SEEED_MAP, (31.25, 21.5)),
        (ModbusProbe({0: 1, 1: 40_000}), {"temperature_signed": 0, "temperature_divisor": 1000}, (0.1, 40)),
        (ModbusProbe({0: 658}), {"temperature_register": lib.QAPLA_NO_REGISTER}, (65.8, math.nan)),
        (
            ModbusProbe({0: 10, 1: 20}, address=9, function=4, baud=4800, boot_us=1_500_000),
            {"modbus_address": 9, "modbus_function": 4, "modbus_baud": 4800, "warm_up_ms": 2000},
            (1, 2),
        ),
    ],
)
def test_a_modbus_probe_is_read_by_its_register_map(probe, settings, expected):
    status, *values = read_probe(Bus(rs485=probe), lib.QAPLA_SENSOR_MODBUS, **settings)
    assert status == lib.QAPLA_READING_OK
    assert values == pytest.approx(expected, nan_ok=True)


def test_a_map_that_names_a_missing_register_is_reported():
    assert read_probe(Bus(rs485=ModbusProbe({0: 658})), lib.QAPLA_SENSOR_MODBUS)[0] == lib.QAPLA_READING_WRONG_SENSOR


def read_calibrated(bus, **settings):
    """As a node with these settings does."""
    resolved = lib.qapla_settings_resolved(Settings(role="soil", **settings).applied_to())
    sensor = ffi.addressof(resolved, "sensor")
    reading = ffi.new("qapla_probe_reading *")
    with bus.used():
        status = bus.sensors.read_probe(bus.sensors.context, sensor, reading)
    lib.qapla_probe_calibrate(sensor, reading)
    return [reading.moisture, *reading.deeper] if status == lib.QAPLA_READING_OK else status


class SharedLine(list):
    def answer(self, *request):
        return b"".join(probe.answer(*request) for probe in self)


@pytest.mark.parametrize(
    ("line", "settings", "expected"),
    [
        ([ModbusProbe({0: 215, 1: 0, 2: 250, 4: 301})], {"deeper_registers": "2/4"}, [21.5, 25, 30.1]),
        (
            [ModbusProbe({0: 215, 1: 0}), ModbusProbe({0: 301}, address=3)],
            {"deeper_addresses": "2/3"},
            [21.5, math.nan, 30.1],
        ),
        (
            [ModbusProbe({0: 0x10000 - 335, 1: 0, 2: 120})],
            {"unit": "kpa", "moisture_signed": "yes", "deeper_registers": 2, "depths_cm": "20/40"},
            [-33.5, -12, math.nan],
        ),
    ],
    ids=["one profile probe", "three probes, of which one is dead", "tension of either sign"],
)
def test_modbus_probes_give_several_depths(line, settings, expected):
    settings = {"sensor": "modbus", "depths_cm": "15/30/60"} | settings
    assert read_calibrated(Bus(rs485=SharedLine(line)), **settings) == pytest.approx(expected, nan_ok=True)


def test_two_points_calibrate_a_capacitive_probe_and_a_tensiometer():
    capacitive = {"unit": "vwc", "calibration": "900:0.05/2100:0.41"}
    assert read_calibrated(Bus(probe_mv=1600), **capacitive)[0] == pytest.approx(0.23)
    tensiometer = {"sensor": "analog", "unit": "kpa", "calibration": "250:0/2250:100"}
    assert read_calibrated(Bus(probe_mv=850), **tensiometer)[0] == pytest.approx(-30)
    assert read_calibrated(Bus(probe_mv=240), **tensiometer)[0] == pytest.approx(0, abs=1)
    assert read_calibrated(Bus(probe_mv=3), **tensiometer) == lib.QAPLA_READING_NO_ANSWER
    assert read_calibrated(Bus(probe_mv=3100), **tensiometer) == lib.QAPLA_READING_CORRUPT
