"""Where each maker's decoder puts a reading, and how it shows that the probe has failed."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from qapla_gateway.errors import GatewayError
from qapla_gateway.probes.fields import Fields, number

# A node's moisture rises with wetness, so "inverted" is a raw reading with its sign turned.
NODE_UNITS = {"percent": "percent", "vwc": "vwc", "kpa": "kpa", "raw": "raw", "inverted": "raw"}


class Reading(NamedTuple):
    """As a node takes it, with tension negative. A probe that has failed has no moisture."""

    moisture: float | None
    temperature_c: float | None = None


@dataclass(frozen=True)
class Channel:
    """One sensor, as one decoder names it."""

    moisture: str
    unit: str
    temperatures: tuple[str, ...] = ()
    # The probe has failed if one of these holds less, or text.
    least: Mapping[str, float] = field(default_factory=dict)
    port: int | None = None  # Its decoder makes nonsense of what comes on any other.
    only_beside: str | None = None  # Without this field, the name means something else.

    def read(self, fields: Fields, port: int) -> Reading | None:
        """None for an uplink that is about something else, such as the battery."""
        if self.port not in (None, port) or (self.only_beside and self.only_beside not in fields):
            return None
        for name, least in self.least.items():
            if name in fields and ((value := number(fields[name])) is None or value < least):
                return Reading(None)
        if self.moisture not in fields:
            return None
        moisture = number(fields[self.moisture])
        if moisture is None or abs(moisture) > LARGEST[self.unit]:
            return Reading(None)
        temperature_c = next((number(fields[name]) for name in self.temperatures if name in fields), None)
        if moisture == temperature_c == 0 and self.unit != "kpa":  # A lost probe, where the decoder has no flag.
            return Reading(None)
        return Reading({"kpa": -abs(moisture), "inverted": -moisture}.get(self.unit, moisture), temperature_c)


# Anything more is an error code. A report carries no level above 65,504.
LARGEST = {"percent": 100, "vwc": 1, "kpa": 65_504, "raw": 65_504, "inverted": 65_504}
LOWEST_WATERMARK_HZ = 293  # Below it, the decoder gives 200 kPa for a loose wire as for a drought.


def _dragino(moisture: str, *temperatures: str, unit: str = "percent") -> Channel:
    return Channel(moisture, unit, temperatures, {"s_flag": 1, "Sensor_flag": 1}, port=2)


def _tektelic(moisture: str, unit: str, frequency: str) -> Channel:
    thermometers = ("Input3_temperature", "Input3_voltage_to_temp", "Input4_temperature", "Input4_voltage_to_temp")
    return Channel(moisture, unit, (*thermometers, "temperature1"), {frequency: LOWEST_WATERMARK_HZ})


_DRAGINO = (
    _dragino("water_SOIL", "temp_SOIL"),
    _dragino("moisture_soil", "temp_soil"),
    *(_dragino(f"water_SOIL{n}", f"temp_SOIL{n}") for n in range(1, 5)),
    _dragino("Raw_water_SOIL", unit="raw"),
)
_SEEED = tuple(Channel(f"{at}messages.4103", "percent", (f"{at}messages.4102",)) for at in ("", "data."))

# A probe keeps to the first of its model's channels that gives a reading.
MODELS: dict[str, tuple[Channel, ...]] = {
    "dragino-lse01": _DRAGINO,
    "dragino-se01-lb": _DRAGINO,
    "dragino-se02-lb": _DRAGINO,
    "dragino-se0x-lb": _DRAGINO,
    "milesight-em500-smtc": (
        Channel("moisture", "percent", ("temperature",), {"moisture_error": math.inf}),
        # The maker's decoder of 2021. The Things Network's says "conductivity", and can halve the wrong byte.
        Channel("humidity", "percent", ("temperature",), only_beside="ec"),
    ),
    "seeed-s2104": _SEEED,
    "seeed-s2105": _SEEED,
    "decentlab-dl-trs12": (Channel("volumetric_water_content.value", "vwc", ("soil_temperature.value",)),),
    "decentlab-dl-trs21": (Channel("water_potential.value", "kpa", ("soil_temperature.value",)),),
    "decentlab-dl-smtp": tuple(
        Channel(level, "raw", (level.replace("moisture", "temperature"),), {level: -4.9})  # An absent level reads -5.
        for level in (f"soil_moisture_at_depth_{n}.value" for n in range(8))
    ),
    "tektelic-kiwi": (
        _tektelic("watermark1_tension", "kpa", "watermark1_frequency"),
        _tektelic("watermark2_tension", "kpa", "watermark2_frequency"),
        _tektelic("watermark1", "kpa", "input5_frequency"),
        _tektelic("watermark2", "kpa", "input6_frequency"),
        _tektelic("input5_frequency", "raw", "input5_frequency"),
        _tektelic("input6_frequency", "raw", "input6_frequency"),
    ),
    "tektelic-clover": (
        Channel("input1_frequency", "inverted", ("Input2_voltage_to_temp", "soil_temp"), {"input1_frequency": 1}),
    ),
    "tinovi-pm-io-5-sm": (Channel("vwc", "percent", ("temp",)), Channel("vwc_1", "percent", ("temp_1",))),
}
_BY_FIELD = {channel.moisture: channel for channels in MODELS.values() for channel in channels}


def model_named(typed: str) -> str:
    """As its label has it, such as "SenseCAP S2104", or by its maker alone if all their models are read alike."""
    wanted = _letters(typed).replace("sensecap", "")
    names = {name: (_letters(name), *map(_letters, name.split("-", 1))) for name in MODELS}
    found = [name for name, spellings in names.items() if wanted in spellings]
    if not found or any(MODELS[name] != MODELS[found[0]] for name in found):
        raise GatewayError(
            f"{typed[:80]!r} is not one of the models: {', '.join(found or MODELS)}. For any other, name its fields"
        )
    return found[0]


def named_channel(moisture: str, unit: str, temperature: str | None) -> Channel:
    """A field that some model has keeps that model's signs of failure."""
    known = _BY_FIELD.get(moisture) or Channel(moisture, unit)
    return replace(known, unit=unit, temperatures=(temperature,) if temperature else (), only_beside=None)


def first_reading(channels: tuple[Channel, ...], fields: Fields, port: int) -> tuple[Channel, Reading | None]:
    """That of the first channel that works, or else a failure if any channel shows one."""
    readings = [(channel, reading) for channel in channels if (reading := channel.read(fields, port))]
    return min(readings, key=lambda each: each[1].moisture is None) if readings else (channels[0], None)


def _letters(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())
