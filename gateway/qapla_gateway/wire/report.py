"""The uplink: the one description of its fields, and its decoder. docs/wire.md says how to add a field."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from qapla_gateway.wire import VERSION, FrameError
from qapla_gateway.wire.forms import Code, Count, Flag, Half, Linear, Log
from qapla_gateway.wire.layout import (
    EXTENDED_TAG,
    NO_VIEW,
    NOT_STORED,
    READINGS_ONLY,
    Entity,
    Layout,
    Section,
    Summary,
    parts_of,
)
from qapla_gateway.wire.sections import (
    BandChange,
    Condition,
    Depths,
    Forecast,
    Health,
    Learning,
    Plot,
    Probe,
    Refusal,
    Skill,
    Usage,
    Velocity,
    Waveform,
    Zones,
)

__all__ = ["Report", "decode_report"]

HEADER_BYTES = 6
MIN_BYTES = 9
MAX_BYTES = 242  # The most that LoRaWAN carries.
SEQUENCE_MODULUS = 2**13
EPISODE_MODULUS = 4


class Kind(StrEnum):
    VIBRATION = "vibration"
    SOIL = "soil"
    UNKNOWN = "unknown"


class State(StrEnum):
    LEARNING = "learning"
    NORMAL = "normal"
    SENSOR_FAULT = "sensor_fault"
    OFF = "off"
    WARNING = "warning"
    ALARM = "alarm"
    WATER_SOON = "water_soon"
    WATER_NOW = "water_now"
    WATERLOGGED = "waterlogged"
    FROZEN = "frozen"
    WAITING = "waiting"
    UNKNOWN = "unknown"


class Cause(StrEnum):
    ABSENT = "absent"
    STUCK = "stuck"
    CLIPPING = "clipping"
    SILENT = "silent"
    PULLED_OUT = "pulled_out"
    OUT_OF_RANGE = "out_of_range"
    TOO_QUIET = "too_quiet"


# Any other code from that kind of node is an unknown state.
STATE_CODES = {Kind.VIBRATION: {0, 1, 2, 3, 4, 5, 10}, Kind.SOIL: {0, 1, 2, 6, 7, 8, 9, 10}}


@dataclass(slots=True)
class Vibration:
    running: Annotated[bool, Flag(), Entity("Running", device_class="running")]
    stretch_s: Annotated[float | None, Log(7, 600, 9), "How long it has been running, or stopped", NO_VIEW]
    rms_g: Annotated[float | None, Log(8, 0.0005, 15), "Acceleration", Entity("Vibration", "g")]
    score: Annotated[float | None, Log(8, 0.125, 24), "The anomaly score; 1 is the threshold", Entity("Score")]


@dataclass(slots=True)
class Soil:
    moisture: Annotated[float | None, Half(), "In the probe's unit", Entity("Moisture")]
    watered: Annotated[bool, Flag(), "Water arrived since the previous report", READINGS_ONLY]
    water_in_h: Annotated[float | None, Log(7, 8, 18), "Until the refill point", Entity("Water in", "h", "duration")]


@dataclass(slots=True)
class Report:
    """Not frozen, which would double the time that decoding takes."""

    kind: Annotated[Kind, Code(2, Kind)]
    state: Annotated[State, Code(4, State), Entity("State")]
    cause: Annotated[Cause | None, Code(3, Cause, nullable=True), "What is wrong with the signal"]
    sequence: Annotated[int, Count(13, wraps=True), "One more for every transmission", READINGS_ONLY]
    episode: Annotated[int, Count(2, wraps=True), 'One more for every new alarm or "water now"', NO_VIEW]
    missed_alarm: Annotated[bool, Flag(), "This episode's alarm ended before the link confirmed it", NOT_STORED]
    age_s: Annotated[float | None, Log(6, 60, 4), "Since the state began, or the missed alarm did", NOT_STORED]
    next_within_s: Annotated[float | None, Log(5, 900, 4, rounds_up=True), "When the next report is due", NOT_STORED]
    battery_v: Annotated[
        float | None, Linear(5, 20, offset_steps=54, nullable=True), Entity("Battery", "V", "voltage", diagnostic=True)
    ]
    command_id: Annotated[int, Count(4, wraps=True), "The last command carried out, or 0", NOT_STORED]
    vibration: Annotated[Vibration | None, Summary(Kind.VIBRATION)] = None
    soil: Annotated[Soil | None, Summary(Kind.SOIL)] = None
    bands: Annotated[
        tuple[BandChange, ...] | None, Section(1, Kind.VIBRATION, urgent=True, repeats="changes"), READINGS_ONLY
    ] = None
    forecast: Annotated[Forecast | None, Section(2, Kind.SOIL)] = None
    plot: Annotated[Plot | None, Section(3, Kind.SOIL)] = None
    learning: Annotated[Learning | None, Section(4)] = None
    health: Annotated[Health | None, Section(5)] = None
    usage: Annotated[Usage | None, Section(6, Kind.VIBRATION)] = None
    condition: Annotated[Condition | None, Section(7, Kind.VIBRATION)] = None
    velocity: Annotated[Velocity | None, Section(8, Kind.VIBRATION)] = None
    probe: Annotated[Probe | None, Section(9, Kind.SOIL)] = None
    waveform: Annotated[Waveform | None, Section(16, Kind.VIBRATION)] = None
    zones: Annotated[Zones | None, Section(17, Kind.VIBRATION)] = None
    depths: Annotated[Depths | None, Section(18, Kind.SOIL)] = None
    refusal: Annotated[Refusal | None, Section(10), NOT_STORED] = None
    skill: Annotated[Skill | None, Section(19)] = None


# After three bits of version.
HEADER = Layout(
    Report,
    [
        "kind",
        "cause",
        "state",
        "command_id",
        "sequence",
        "episode",
        "missed_alarm",
        "age_s",
        "next_within_s",
        "battery_v",
    ],
)
PARTS = parts_of(Report)
KINDS, STATES, CAUSES = Code(2, Kind).members, Code(4, State).members, Code(3, Cause, nullable=True).members
_SUMMARIES = {
    kind: (part.name, part.layout.unpack, {STATES[code] for code in codes})
    for kind, codes in STATE_CODES.items()
    for part in PARTS
    if part.kind == kind and not part.section
}
_SECTIONS = {
    part.section.tag: (part.name, part.layout.decode_list if part.section.repeats else part.layout.decode)
    for part in PARTS
    if part.section
}


def decode_report(frame: bytes) -> Report:
    """Raises FrameError, and nothing else, for bytes that are not a report.

    From a newer node, an unknown code becomes UNKNOWN, and unknown sections and fields are skipped.
    """
    length = len(frame)
    if not MIN_BYTES <= length <= MAX_BYTES:
        raise FrameError(f"a report has {MIN_BYTES} to {MAX_BYTES} bytes, not {length}")
    if frame[0] >> 5 != VERSION:
        raise FrameError(f"unknown report version {frame[0] >> 5}")
    report: Report = HEADER.unpack(int.from_bytes(frame[:HEADER_BYTES]))
    if summary := _SUMMARIES.get(report.kind):
        name, unpack, states = summary
        setattr(report, name, unpack(int.from_bytes(frame[HEADER_BYTES:MIN_BYTES])))
        if report.state not in states:
            report.state = State.UNKNOWN
    end = MIN_BYTES
    while end < length:
        tag, start = frame[end] >> 4, end + 1
        end = start + (frame[end] & 15)
        if end > length:
            raise FrameError(f"section {tag} is cut short")
        if tag == EXTENDED_TAG and start < end and frame[start] > EXTENDED_TAG:
            tag, start = frame[start], start + 1
        if section := _SECTIONS.get(tag):
            name, decode = section
            setattr(report, name, decode(frame[start:end]))
    return report
