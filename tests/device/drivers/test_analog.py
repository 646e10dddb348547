import itertools
import math

import pytest

from qapla_device.core import lib
from tests.support.sensors.bus import Bus

pytestmark = pytest.mark.sanitized


def read_probe(voltage):
    return Bus(probe_mv=voltage).call(lib.qapla_capacitive_read, lib.QAPLA_BUS_ANALOG, "float")


def hum(middle_mv, amplitude_mv):
    return lambda time_us: middle_mv + amplitude_mv * math.sin(2 * math.pi * 50 * time_us / 1e6)


@pytest.mark.parametrize(("output_mv", "wetness_mv"), [(1100, 2000), (2600, 500), (3100, 0), (3180, 0)])
def test_wetter_soil_reads_higher(output_mv, wetness_mv):
    assert read_probe(output_mv) == (lib.QAPLA_DRIVER_OK, wetness_mv)


def test_spikes_and_hum_do_not_move_the_reading():
    spiky = itertools.cycle([1500, 1500, 3100, 1500, 1500, 1500, 0, 3100])
    assert read_probe(lambda _: next(spiky)) == (lib.QAPLA_DRIVER_OK, 1600)
    assert read_probe(hum(1500, 60)) == (lib.QAPLA_DRIVER_OK, pytest.approx(1600, abs=1))


def test_a_missing_probe_is_not_read_as_a_flood():
    assert read_probe(12)[0] == lib.QAPLA_DRIVER_NO_ANSWER
    assert read_probe(hum(1500, 900))[0] == lib.QAPLA_DRIVER_CORRUPT


@pytest.mark.parametrize(
    ("pin", "cell_mv"), [(2100, 4200), (1500, 3000), (0, 0), (600, 0), (3100, 0), (hum(1700, 900), 0)]
)
def test_the_battery_is_twice_the_pin_or_unknown(pin, cell_mv):
    bus = Bus(battery_mv=pin)
    with bus.used():
        assert bus.sensors.battery_mv(bus.sensors.context) == cell_mv
    assert bus.power_ups == 0


@pytest.mark.parametrize(("counts", "status"), [([4095], "CORRUPT"), ([4095, 4094], "CORRUPT"), ([4094], "OK")])
def test_the_top_count_is_over_range_on_a_chip_that_saturates_early(counts, status):
    samples = itertools.cycle(lib.qapla_analog_mv(count, 2980) for count in counts)
    bus = Bus(probe_mv=lambda _: next(samples))
    assert bus.call(lib.qapla_analog_read, lib.QAPLA_BUS_ANALOG, "float")[0] == getattr(lib, f"QAPLA_DRIVER_{status}")
