"""Home Assistant's MQTT discovery: one device for each pump or plot."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from qapla_gateway.actions import ONLY_FOR
from qapla_gateway.config import Republish
from qapla_gateway.fleet.plan_line import VALID_FOR_S
from qapla_gateway.store.columns import MEASUREMENTS, Measurement
from qapla_gateway.wire.command import Action
from qapla_gateway.wire.forms import Flag
from qapla_gateway.wire.layout import Entity
from qapla_gateway.wire.report import Kind
from qapla_gateway.wire.sections import Unit

# The component, the kind of node that has it (None for all), and its description.
Discovery = tuple[str, str | None, Mapping[str, object]]

ACKNOWLEDGE, WATERED = "acknowledge", "watered"
# By unit. Left to itself, Home Assistant shows a voltage with no decimals.
DECIMALS: dict[str | None, int] = {"V": 2, "g": 3, "mm/s": 1, "Hz": 1}
MOISTURE_UNITS: dict[str | None, str] = {Unit.VWC: "m³/m³", Unit.PERCENT: "%", Unit.KPA: "kPa"}
VALUES = {
    "open_alerts": "'ON' if value_json.needs_attention else 'OFF'",  # Users' automations hang on the entity's key.
    # Null shows as "unknown", which a healthy machine's finding is not.
    "finding": "value_json.finding or ('none' if value_json.zone else None)",
    **{key: f"value_json.{key} | truncate(250)" for key in ("headline", "advice")},  # A state holds 255 characters.
}


def _discovery(
    entity: Entity, component: str = "sensor", kind: str | None = None, *, number: bool = False
) -> Discovery:
    description = {
        "name": entity.name,
        "state_class": entity.state_class if number else None,
        "unit_of_measurement": entity.unit,
        "device_class": entity.device_class,
        "suggested_display_precision": DECIMALS.get(entity.unit),
        "entity_category": "diagnostic" if entity.diagnostic else None,
    }
    return component, kind, {key: value for key, value in description.items() if value}


def _of_measurement(measurement: Measurement, entity: Entity) -> Discovery:
    if isinstance(measurement.form, Flag):
        return _discovery(entity, "binary_sensor", measurement.kind)
    return _discovery(entity, kind=measurement.kind, number=measurement.sql_type != "TEXT")


# By field of the `state` message: what the gateway itself knows, then every field that names an entity.
ENTITIES: dict[str, Discovery] = {
    "open_alerts": _discovery(Entity("Needs attention", device_class="problem"), "binary_sensor"),
    "headline": _discovery(Entity("Headline")),
    "advice": _discovery(Entity("Advice")),
    "silent": _discovery(Entity("Silent", device_class="problem", diagnostic=True), "binary_sensor"),
    "last_seen": _discovery(Entity("Last heard", device_class="timestamp", diagnostic=True)),
    "rssi_dbm": _discovery(Entity("Signal", "dBm", "signal_strength", diagnostic=True), number=True),
    **{each.column: _of_measurement(each, each.entity) for each in MEASUREMENTS if each.entity},
}

# Each shows a part of the `plan` message.
PLAN = {
    "plan_run_now": (Entity("Run now", "min", "duration"), "value_json.run_now_minutes"),
    "plan_next_run": (
        Entity("Next run", device_class="timestamp"),
        "value_json.runs[0].start if value_json.runs else None",
    ),
    "plan_run_time": (Entity("Run time", "min", "duration"), "value_json.run_minutes"),
    "plan_water": (Entity("Water needed", "mm"), "value_json.water_mm"),
    "plan_water_by": (Entity("Water by", device_class="timestamp"), "value_json.water_by"),
    "plan_advice": (Entity("Plan"), "value_json.advice | truncate(250)"),
}
ENTITIES |= {key: _discovery(entity, kind=Kind.SOIL) for key, (entity, _) in PLAN.items()}

# By the payload that each sends to the node's command topic.
BUTTONS: dict[str, Discovery] = {
    ACKNOWLEDGE: ("button", None, {"name": "Acknowledge"}),
    WATERED: ("button", Kind.SOIL, {"name": "Watered"}),
    **{
        action: ("button", ONLY_FOR.get(action), {"name": name, "entity_category": "config"})
        for action, name in ((Action.ACCEPT_NORMAL, "This is normal now"), (Action.LEARN_AGAIN, "Learn again"))
    },
}


class Device(NamedTuple):
    """All that a node's discovery depends on."""

    name: str
    kind: str
    block: str
    unit: str | None
    retired: bool
    former_kind: str | None  # What it was at first, if its board may have been moved since.


class Message(NamedTuple):
    topic: str
    payload: str
    retain: bool = True


def own_prefix(settings: Republish, identity: str) -> str:
    """Each database numbers its nodes from 1, so under the plain prefix a number may come to mean another pump."""
    return f"{settings.prefix}/db/{identity}"


def discovery_messages(settings: Republish, identity: str, node_id: int, device: Device) -> Iterator[Message]:
    """Home Assistant removes only what it has seen since it started, so each removal follows an announcement."""
    device_id, own = f"qapla_{identity}_{node_id}", own_prefix(settings, identity)
    for key, (component, kind, description) in (ENTITIES | BUTTONS).items():
        if kind not in (None, device.kind, device.former_kind):
            continue
        topic = f"{settings.discovery_prefix}/{component}/{device_id}/{key}/config"
        if component == "button" and not settings.commands:
            yield Message(topic, "")
            continue
        config = {
            **description,
            **_binding(component, key, f"{own}/nodes/{node_id}", device),
            "unique_id": f"{device_id}_{key}",
            "availability": [{"topic": f"{prefix}/status"} for prefix in (settings.prefix, own)],
            "availability_mode": "all",
            "device": {"identifiers": [device_id], "name": device.name, "model": f"qapla {device.kind} node"}
            | ({"suggested_area": device.block} if device.block else {}),
        }
        wanted = not device.retired and kind in (None, device.kind)
        yield Message(topic, json.dumps(config), retain=wanted)
        if not wanted:
            yield Message(topic, "")


def _binding(component: str, key: str, node_topic: str, device: Device) -> dict[str, object]:
    if component == "button":
        return {"command_topic": f"{node_topic}/command", "payload_press": key}
    if key in PLAN:  # An erased line is no JSON, and must not leave the last amount on show.
        template = f"{{{{ ({PLAN[key][1]}) if value_json is defined else None }}}}"
        return {"state_topic": f"{node_topic}/plan", "value_template": template, "expire_after": round(VALID_FOR_S)}
    value = f"value_json.{key}" if component == "sensor" else f"'ON' if value_json.{key} else 'OFF'"
    binding: dict[str, object] = {
        "state_topic": f"{node_topic}/state",
        "value_template": f"{{{{ {VALUES.get(key, value)} }}}}",
    }
    if key.startswith("moisture") and device.unit in MOISTURE_UNITS:
        binding["unit_of_measurement"] = MOISTURE_UNITS[device.unit]
    return binding
