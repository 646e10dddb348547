"""A sensor connector with simulated time, on which the C drivers meet fake chips."""

import contextlib

from qapla_device.core import ffi, lib

CALLS = (
    *("power_up", "power_down", "delay_us", "clock_us", "spi_exchange", "analog_mv"),
    *("one_wire_reset", "one_wire_slot", "rs485_write", "rs485_read"),
)
SPI_CALL_US = 20  # what a transfer costs beyond its bits
DEFAULT_SETTINGS = {
    "range_g": 16,
    "warm_up_ms": 300,
    "modbus_baud": 9600,
    "modbus_address": 1,
    "modbus_function": 3,
    "moisture_register": 0,
    "moisture_divisor": 10,
    "temperature_register": 1,
    "temperature_divisor": 10,
    "temperature_signed": 1,
}


class Bus:
    """Delays take the longest that the interface allows. `stalls` maps a transfer's number to a pause before it."""

    def __init__(self, *, spi=None, one_wire=None, rs485=None, probe_mv=None, battery_mv=None, stalls=None):
        self.spi, self.one_wire, self.rs485 = spi, one_wire, rs485
        self.voltages = {lib.QAPLA_INPUT_PROBE: probe_mv, lib.QAPLA_INPUT_BATTERY: battery_mv}
        self.stalls = stalls or {}
        self.now_us = self.powered_at_us = self.transfers = self.power_ups = 0
        self.kind = self.bits_per_s = None
        self.received = []
        self.failures = []
        self.wired = ffi.new("qapla_wired_sensors *")
        self.wired.samples_g = self.samples = ffi.new("float[]", lib.QAPLA_BURST_MAX_BYTES // 4)
        self.callbacks = [self.connect(name) for name in CALLS]
        self.sensors = lib.qapla_sensors_bind(self.wired)

    def connect(self, name):
        callback = ffi.callback(
            ffi.typeof(getattr(self.wired.bus, name)),
            lambda _, *arguments: getattr(self, name)(*arguments),
            onerror=lambda _, failure, __: self.failures.append(failure),
        )
        setattr(self.wired.bus, name, callback)
        return callback

    @contextlib.contextmanager
    def used(self):
        """An exception cannot pass through C, so a fake's complaint is raised here."""
        yield ffi.addressof(self.wired, "bus")
        if self.failures:
            raise self.failures[0]
        assert self.kind is None, "the sensor was left powered"

    def call(self, driver, kind, result_type, *arguments):
        """Runs a driver that leaves the power to its caller."""
        result = ffi.new(f"{result_type} *")
        with self.used() as bus:
            self.power_up(kind, 9600)
            status = driver(bus, *arguments, result)
            self.power_down()
        return status, result[0]

    def read(self, method, result_type, **settings):
        """Reads as the node does."""
        result = ffi.new(f"{result_type} *")
        settings = ffi.new("qapla_sensor_settings *", DEFAULT_SETTINGS | settings)
        with self.used():
            status = getattr(self.sensors, method)(self.sensors.context, settings, result)
        return status, result

    @property
    def powered_us(self):
        return self.now_us - self.powered_at_us

    def power_up(self, kind, bits_per_s):
        assert self.kind is None
        self.kind, self.bits_per_s, self.powered_at_us = kind, bits_per_s, self.now_us
        self.power_ups += 1

    def power_down(self):
        self.kind = None

    def delay_us(self, duration_us):
        self.now_us += duration_us + (1000 if duration_us >= 1000 else 0)

    def clock_us(self):
        return (round(self.now_us) - 100_000) % 2**32  # It wraps early in a burst.

    def spi_exchange(self, pointer, length):
        assert self.kind == lib.QAPLA_BUS_SPI
        assert length <= lib.QAPLA_SPI_MAX_BYTES
        self.now_us += self.stalls.get(self.transfers, 0)
        self.transfers += 1
        buffer = ffi.buffer(pointer, length)
        buffer[:] = self.spi.exchange(bytes(buffer), self.powered_us, self.bits_per_s) if self.spi else bytes(length)
        self.now_us += SPI_CALL_US + 8e6 * length / self.bits_per_s

    def analog_mv(self, source):
        assert source == lib.QAPLA_INPUT_BATTERY or self.kind == lib.QAPLA_BUS_ANALOG
        voltage = self.voltages[source]
        return round(voltage(self.powered_us)) if callable(voltage) else voltage or 0

    def one_wire_reset(self):
        assert self.kind == lib.QAPLA_BUS_ANALOG
        self.now_us += 960
        return bool(self.one_wire) and self.one_wire.reset()

    def one_wire_slot(self, bit):
        self.now_us += 70
        return self.one_wire.slot(bit, self.now_us) if self.one_wire else bit

    def rs485_write(self, pointer, length):
        assert self.kind == lib.QAPLA_BUS_RS485
        request = bytes(ffi.buffer(pointer, length))
        self.received = list(self.rs485.answer(request, self.powered_us, self.bits_per_s)) if self.rs485 else []

    def rs485_read(self, byte, timeout_ms):
        if not self.received:
            self.now_us += timeout_ms * 1000
            return False
        byte[0] = self.received.pop(0)
        return True
