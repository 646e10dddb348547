"""The fleet as it is shown. Fields are named as the database's columns, and times are Unix seconds."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from qapla_gateway.assessment.assess import SET_ASIDE, Assessment, assess
from qapla_gateway.assessment.known import Farm, Known
from qapla_gateway.assessment.terms import Status
from qapla_gateway.fleet.heartbeat import Heartbeat
from qapla_gateway.irrigation.plan import Plan
from qapla_gateway.irrigation.turns import in_turns
from qapla_gateway.wire.command import Action

ANSWERS = (Action.ACCEPT_NORMAL, Action.LEARN_AGAIN)  # The commands with which a person answers an alarm.
_DIGITS = re.compile(r"\d+")


@dataclass(slots=True)
class Node(Known):
    """A pump or plot. `node` is the id of the device on it, and `id` stays the same when that is replaced."""

    revision: int
    place: str
    phase: str | None
    progress: float | None
    rssi_dbm: float | None
    score: float | None
    run_hours: float | None
    bands_since: float | None
    wanted_refill_point: float | None
    pending_commands: int
    last_command: str | None
    last_command_status: str | None
    is_handled: bool  # It has alerts, and somebody has acknowledged or answered each.
    assessment: Assessment = field(init=False, compare=False, repr=False)
    status: Status = field(init=False)
    name_order: str = field(init=False)
    described: str = field(init=False)  # What a search looks through.
    urgency: tuple[Any, ...] = field(init=False)

    def assessed(self, farm: Farm, now: float) -> "Node":
        self.assessment = assess(self, farm, now)
        self.status = self.assessment.status
        self.name_order = _DIGITS.sub(lambda digits: digits[0].zfill(10), self.name.casefold())
        self.urgency = self.assessment.rank, self.name_order, self.id
        wrong = [each.words.headline for each in self.assessment.concerns]
        known_as = self.name, self.block, self.place, self.noun, self.crop or "", self.status.words, *wrong
        self.described = "\n".join(known_as).casefold()
        return self

    @property
    def noun(self) -> str:
        """A node with newer firmware may watch neither a machine nor a plot."""
        return "machine" if self.is_machine else "plot" if self.is_plot else "other"

    @property
    def is_unusual(self) -> bool:
        return any(concern.kind.name in ("alarm", "warning", "change") for concern in self.assessment.concerns)


class Particulars(NamedTuple):
    """The rest of a node's row, which is read only for the node on show."""

    link: str
    received: int
    lost: int
    snr_db: float | None
    spreading_factor: int | None
    airtime_s: float | None
    restarts: int | None
    interval_s: int | None
    firmware: str | None
    model_error: float | None
    naive_error: float | None
    parameters: int | None
    steps: int | None
    starts: int | None
    watered_at: float | None
    water_earliest_h: float | None
    water_latest_h: float | None
    forecast_at: float | None
    forecast_24h_p10: float | None
    forecast_24h_p50: float | None
    forecast_24h_p90: float | None
    forecast_72h_p10: float | None
    forecast_72h_p50: float | None
    forecast_72h_p90: float | None
    zone_b_mm_s: float | None
    zone_c_mm_s: float | None
    zone_d_mm_s: float | None
    peak_g: float | None
    kurtosis: float | None
    shaft_hz: float | None


class Alert(NamedTuple):
    id: int
    node_id: int | None  # None for an alert about the gateway or one of its links.
    name: str
    kind: str
    detail: str
    raised_at: float
    acknowledged_at: float | None
    note: str | None
    cleared_at: float | None
    answer: str | None  # One of ANSWERS.
    answer_status: str | None
    urgency: str = "normal"
    headline: str = ""
    advice: str = ""
    worst: str = ""  # The figures at their worst. `text.alert_text` joins them to the detail and the advice.
    zone: str | None = None  # Its machine's, now.

    @property
    def is_new(self) -> bool:
        return self.cleared_at is None and self.acknowledged_at is None and self.answer is None


class Command(NamedTuple):
    action: str
    value: float | None
    status: str
    queued_at: float
    confirmed_at: float | None
    refused: bool = False
    settings: str | None = None  # A JSON object.


class Reading(NamedTuple):
    time: float
    state: str
    score: float | None
    running: int | None
    stretch_s: float | None
    moisture: float | None
    watered: int | None
    model_error: float | None
    rssi_dbm: float | None
    battery_v: float | None
    velocity_mm_s: float | None = None
    rms_g: float | None = None
    naive_error: float | None = None


@dataclass(frozen=True)
class Fleet:
    """One consistent view of the database."""

    revision: int = 0
    nodes: Sequence[Node] = ()  # Most urgent first, retired ones last.
    by_id: Mapping[int, Node] = field(default_factory=dict)
    counts: Counter[Status] = field(default_factory=Counter)
    alerts: Sequence[Alert] = ()  # All that stand, and the latest others.
    heartbeat: Heartbeat = field(default_factory=Heartbeat)
    links_down: Sequence[str] = ()
    changed: Sequence[Node] = ()  # Since the view that this one was made from.
    undelivered: Mapping[str, str] = field(default_factory=dict)  # What is wrong with each failing recipient.
    farm: Farm = field(default_factory=Farm)
    assessed_at: float = 0
    holds_until: float = math.inf  # When time alone will change an assessment.

    @cached_property
    def plan(self) -> Plan:
        plots = [(node, advice) for node in self.nodes if (advice := node.assessment.case.watering)]
        unwatched = sum(node.status in SET_ASIDE and node.retired_at is None for node, _ in plots)
        watched = (advice for node, advice in plots if node.status not in SET_ASIDE)
        set_aside = (advice.plot for node, advice in plots if node.status in SET_ASIDE)
        return Plan(in_turns(watched, self.assessed_at, set_aside), unwatched)
