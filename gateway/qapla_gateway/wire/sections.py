"""The detail that follows a report's first nine bytes when airtime allows.

The records are not frozen, which would double the time that decoding takes.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from qapla_gateway.wire.forms import Array, Code, Count, Flag, Flags, Half, Linear, Log, Version
from qapla_gateway.wire.layout import FLEET_ONLY, NO_VIEW, READINGS_ONLY, Column, Entity

Quantiles = tuple[float | None, ...]  # 10%, 50% and 90%
QUANTILES = Array(48, Half())
HOURS_TO_REFILL = Log(8, 8, 18, spare_bits=1)


class Phase(StrEnum):
    COMMISSIONING = "commissioning"
    ADAPTING = "adapting"
    HOLDING = "holding"
    UNKNOWN = "unknown"


class Notice(StrEnum):
    CHECKPOINT_DAMAGED = "checkpoint_damaged"
    CHECKPOINT_FOREIGN = "checkpoint_foreign"
    STORAGE_FAILED = "storage_failed"
    ROLLED_BACK = "rolled_back"
    SAVING_POWER = "saving_power"


class Finding(StrEnum):
    BEARING = "bearing"
    IMBALANCE = "imbalance"
    MISALIGNMENT = "misalignment"
    LOOSENESS = "looseness"
    CAVITATION = "cavitation"
    UNNAMED_CHANGE = "unnamed_change"
    NEW_OPERATING_POINT = "new_operating_point"


class Zone(StrEnum):
    A = "A"
    B = "B"
    C = "C"
    D = "D"


class Trend(StrEnum):
    STEADY = "steady"
    RISING = "rising"
    DOUBLED_IN_1_DAY = "doubled_in_1_day"
    DOUBLED_IN_2_DAYS = "doubled_in_2_days"
    DOUBLED_IN_4_DAYS = "doubled_in_4_days"
    DOUBLED_IN_8_DAYS = "doubled_in_8_days"
    DOUBLED_IN_16_DAYS = "doubled_in_16_days"

    @property
    def doubled_in_days(self) -> int | None:
        """To the nearest power of two."""
        return int(self.split("_")[2]) if self.startswith("doubled") else None


class Unit(StrEnum):
    RAW = "raw"
    VWC = "vwc"
    PERCENT = "percent"
    KPA = "kpa"
    UNKNOWN = "unknown"


def _quantile_columns(hours: int) -> Column:
    return Column(tuple(f"forecast_{hours}h_p{percent}" for percent in (10, 50, 90)), views=("readings",))


@dataclass(slots=True)
class BandChange:
    low_hz: Annotated[float | None, Half(), "The lower edge of a frequency band that changed"]
    high_hz: Annotated[float | None, Half(), "Its upper edge"]
    change_db: Annotated[float, Linear(8, 2, signed=True), "Its level against the baseline"]


@dataclass(slots=True)
class Forecast:
    in_24h: Annotated[Quantiles, QUANTILES, "Moisture in a day: 10%, 50% and 90%", _quantile_columns(24)]
    in_72h: Annotated[Quantiles, QUANTILES, "The same in three days", _quantile_columns(72)]
    water_earliest_h: Annotated[float | None, HOURS_TO_REFILL, "The earliest that water is needed", NO_VIEW]
    water_latest_h: Annotated[float | None, HOURS_TO_REFILL, "The latest", NO_VIEW]


@dataclass(slots=True)
class Plot:
    field_capacity: Annotated[float | None, Half(), "In the probe's unit", READINGS_ONLY]
    refill_point: Annotated[float | None, Half(), "In the probe's unit"]
    temperature_c: Annotated[float | None, Half(), "Of the soil", Entity("Soil temperature", "°C", "temperature")]
    watered_ago_s: Annotated[
        float | None, Log(8, 3600, 20), "Since water last arrived", Column(("watered_at",), views=(), as_time=True)
    ]
    refill_set_by_user: Annotated[bool, Flag(8), "A person chose the refill point", NO_VIEW]


@dataclass(slots=True)
class Learning:
    phase: Annotated[Phase, Code(8, Phase)]
    progress: Annotated[float, Linear(8, 100, largest_code=100), "Of commissioning, from 0 to 1", FLEET_ONLY]
    loss: Annotated[float | None, Half(), "The training loss"]
    steps: Annotated[int, Count(32), "Training steps"]


@dataclass(slots=True)
class Health:
    firmware: Annotated[str, Version(), FLEET_ONLY]
    restarts: Annotated[int, Count(16), FLEET_ONLY]
    airtime_s: Annotated[float, Linear(16, 10), "Over the last 24 hours", NO_VIEW]
    interval_s: Annotated[int, Count(24), "Between readings", NO_VIEW]
    notices: Annotated[tuple[Notice, ...], Flags(8, Notice), NO_VIEW]


@dataclass(slots=True)
class Usage:
    run_hours: Annotated[float, Linear(24, 10), Entity("Run hours", "h", state_class="total_increasing")]
    starts: Annotated[int, Count(16), NO_VIEW]


@dataclass(slots=True)
class Condition:
    finding: Annotated[Finding | None, Code(3, Finding, nullable=True), "What is wrong", Entity("Finding")]
    zone: Annotated[Zone, Code(2, Zone), "Of the velocity", Entity("Zone")]
    level_trend: Annotated[
        Trend | None, Code(3, Trend, nullable=True), "Of the level that matters for the finding", Entity("Trend")
    ]


@dataclass(slots=True)
class Velocity:
    velocity_mm_s: Annotated[
        float | None, Log(8, 0.25, 28), "RMS from 10 to 1,000 Hz, when it last ran", Entity("Velocity", "mm/s")
    ]


@dataclass(slots=True)
class Probe:
    unit: Annotated[Unit, Code(3, Unit), "Of every moisture and level"]
    reached_deepest: Annotated[
        bool, Flag(), "The last watering reached the deepest probe", Entity("Watered too deep", device_class="problem")
    ]
    thermometer_doubted: Annotated[bool, Flag(), Entity("Thermometer doubted", device_class="problem", diagnostic=True)]


@dataclass(slots=True)
class Waveform:
    peak_g: Annotated[float | None, Half(), "The largest acceleration", Entity("Peak", "g")]
    kurtosis: Annotated[float | None, Half(), "3 for noise, and more with impacts", Entity("Kurtosis")]
    shaft_hz: Annotated[float | None, Half(), "The shaft's speed", Entity("Shaft speed", "Hz", "frequency")]


@dataclass(slots=True)
class Zones:
    limits_mm_s: Annotated[
        tuple[float | None, ...],
        Array(48, Half()),
        "Where zones B, C and D begin",
        Column(("zone_b_mm_s", "zone_c_mm_s", "zone_d_mm_s"), views=("fleet",)),
    ]


@dataclass(slots=True)
class Depths:
    depths_cm: Annotated[
        tuple[float | None, ...],
        Array(24, Linear(8, 1, nullable=True)),
        "Shallowest first",
        Column(("depth_1_cm", "depth_2_cm", "depth_3_cm")),
    ]
    deeper: Annotated[
        tuple[float | None, ...],
        Array(32, Half()),
        "The moisture at the second and third depths",
        Column(("moisture_2", "moisture_3")),
        Entity("Moisture at depth"),
    ]
    deeper_field_capacity: Annotated[
        tuple[float | None, ...],
        Array(32, Half()),
        "At the same depths",
        Column(("field_capacity_2", "field_capacity_3"), views=()),
    ]


@dataclass(slots=True)
class Skill:
    model_error: Annotated[float | None, Half(), "Lately: of a spectrum in dB, or a day ahead in the probe's unit"]
    naive_error: Annotated[float | None, Half(), "The same for the mean spectrum, or for no change in moisture"]
    parameters: Annotated[int, Count(24), "The model's size", FLEET_ONLY]


@dataclass(slots=True)
class Refusal:
    refused_id: Annotated[int, Count(4, wraps=True), "A command that the node does not know, or cannot carry out"]
