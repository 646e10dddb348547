"""Register-level fakes of the two accelerometers. `signal(n)` gives sample n as (x, y, z) in g."""

import struct
from collections import deque
from types import MappingProxyType


class SpiChip:
    """A register file and a FIFO that fills as time passes. `faults` maps a register to what it always reads."""

    def __init__(self, signal, faults=None, unplugged_at_us=float("inf"), clock_error=0):
        self.signal, self.faults, self.unplugged_at_us = signal, faults or {}, unplugged_at_us
        self.clock_error = clock_error
        self.registers = dict(self.AT_RESET)
        self.fifo = deque()
        self.now_us = self.next_sample_us = self.samples = self.lost = 0
        self.overrun = False

    def exchange(self, sent, now_us, clock_hz):
        assert clock_hz in self.CLOCKS_HZ
        if not self.BOOT_US <= now_us < self.unplugged_at_us:
            return bytes(len(sent))
        self.run_until(now_us)
        address, reading = sent[0] & self.ADDRESS_MASK, sent[0] & 0x80
        answer = bytearray(1)
        for value in sent[1:]:
            if reading:
                answer.append(self.faults.get(address, self.read(address)))
            else:
                assert address in self.AT_RESET, f"wrote to reserved register {address:#x}"
                self.write(address, value)
                answer.append(0)
            address = self.next_address(address, sent[0])
        self.end_transfer()
        return bytes(answer)

    def run_until(self, now_us):
        if not self.measuring:
            self.next_sample_us = now_us
        while self.measuring and self.next_sample_us < now_us:
            self.next_sample_us += 1e6 / self.rate_hz / (1 + self.clock_error)
            if self.queueing:
                self.fifo.append(struct.pack("<3h", *map(self.counts, self.signal(self.samples), self.GAINS)))
            if len(self.fifo) > self.DEPTH:
                self.fifo.popleft()
                self.lost += 1
                self.overrun = True
            self.samples += 1
        self.now_us = now_us

    def end_transfer(self):
        pass


class Iis3dwb(SpiChip):
    ID_REGISTER, DEPTH, BOOT_US, ADDRESS_MASK, CLOCKS_HZ = 0x0F, 512, 10_000, 0x7F, range(10_000_001)
    AT_RESET = MappingProxyType({0x07: 0, 0x08: 0, 0x09: 0, 0x0A: 0, 0x10: 0, 0x12: 0x04, 0x13: 0})
    RESET_US, GAINS = 50, (1, 1, 1)
    rate_hz = 26_667
    reset_ends_us = 0

    @property
    def measuring(self):
        return self.registers[0x10] >> 5 == 0b101

    @property
    def queueing(self):
        return self.registers[0x09] & 0x0F == 0b1010 and self.registers[0x0A] & 0x07 == 0b110

    def counts(self, value_g, gain):
        mg_per_count = (0.061, 0.488, 0.122, 0.244)[self.registers[0x10] >> 2 & 3]
        return max(-32768, min(32767, round(gain * value_g * 1000 / mg_per_count)))

    def write(self, address, value):
        assert self.now_us >= self.reset_ends_us, "wrote during the software reset"
        self.registers[address] = value
        if address == 0x12 and value & 0x01:
            self.registers, self.reset_ends_us = dict(self.AT_RESET), self.now_us + self.RESET_US
        if self.registers[0x0A] & 0x07 == 0:
            self.fifo.clear()

    def read(self, address):
        match address:
            case 0x0F:
                return 0x7B
            case 0x12:
                return self.registers[0x12] | (self.now_us < self.reset_ends_us)
            case 0x3A:
                return len(self.fifo) & 0xFF
            case 0x3B:
                latched, self.overrun = self.overrun, False
                return len(self.fifo) >> 8 | latched << 3 | (latched and len(self.fifo) == self.DEPTH) << 6
            case 0x78:
                return 2 << 3 | len(self.fifo) % 8  # the low bits are a counter and a parity
            case 0x7E:
                return self.fifo.popleft()[5]
        return self.fifo[0][address - 0x79] if address > 0x78 else self.registers[address]

    def next_address(self, address, _command):
        if not self.registers[0x12] & 0x04:
            return address
        return 0x78 if address == 0x7E else address + 1


class Adxl345(SpiChip):
    ID_REGISTER, DEPTH, BOOT_US, ADDRESS_MASK, CLOCKS_HZ = 0x00, 32, 1_400, 0x3F, range(2_000_000, 5_000_001)
    AT_RESET = MappingProxyType({0x2C: 0x0A, 0x2D: 0, 0x31: 0, 0x38: 0})
    GAINS = (265 / 256, 265 / 256, 1)  # At 3.3 V.
    data_was_read = False

    @property
    def rate_hz(self):
        return 3200 / 2 ** (15 - (self.registers[0x2C] & 0x0F))

    @property
    def measuring(self):
        return bool(self.registers[0x2D] & 0x08)

    @property
    def queueing(self):
        return self.registers[0x38] >> 6 == 0b10

    def counts(self, value_g, gain):
        range_code, full_resolution = self.registers[0x31] & 3, self.registers[0x31] & 0x08
        per_g, limit = (256, 512 << range_code) if full_resolution else (256 >> range_code, 512)
        return max(-limit, min(limit - 1, round(gain * value_g * per_g))) & ~1  # the lowest bit is 0 at 3200 Hz

    def write(self, address, value):
        self.registers[address] = value
        if self.registers[0x38] >> 6 == 0:
            self.fifo.clear()

    def read(self, address):
        if 0x32 <= address <= 0x37:
            self.data_was_read = True
            return self.fifo[0][address - 0x32]
        return (self.registers | {0x00: 0xE5, 0x30: int(self.overrun), 0x39: len(self.fifo)})[address]

    def next_address(self, address, command):
        return address + 1 if command & 0x40 else address

    def end_transfer(self):
        if self.data_was_read:
            self.fifo.popleft()
            self.data_was_read = self.overrun = False
