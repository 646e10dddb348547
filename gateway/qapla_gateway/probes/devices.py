"""The other makers' devices that have been heard, and a person's word that one of them is a soil probe."""

import json
import re
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from qapla_gateway.assessment.known import UNHEARD
from qapla_gateway.errors import DoubtError, GatewayError
from qapla_gateway.logic import commands, deeds, silence, unheard
from qapla_gateway.messages import Uplink
from qapla_gateway.network_servers import EUI
from qapla_gateway.probes import models
from qapla_gateway.probes.fields import Fields
from qapla_gateway.store.database import open_reader, storage_errors
from qapla_gateway.store.transaction import Transaction
from qapla_gateway.text import duration, printable, storable
from qapla_gateway.wire.report import Kind

MOST_DEVICES = 10_000
NONE_HEARD = "No other maker's device has been heard yet. One appears with its next uplink, while the gateway runs."
LISTING = """SELECT o.device, o.name, heard_at, fields, n.name FROM other_devices o
    LEFT JOIN probes p ON p.device = o.device LEFT JOIN nodes n ON n.node = p.device ORDER BY o.name, o.device"""


@dataclass(frozen=True)
class OtherDevice:
    dev_eui: str
    name: str
    heard_at: float
    fields: Fields
    plot: str | None  # Once it has been added.

    def summary(self, now: float) -> str:
        added = "" if self.plot is None else ", added" if self.plot == self.name else f", added as {self.plot}"
        return printable(f"{self.name}, heard {duration(max(now - self.heard_at, 1))} ago{added}")

    def readings(self) -> str:
        shown = "  ".join(f"{name}={value}" for name, value in self.fields.items())
        return printable(shown) or "Nothing is decoded: give it the maker's decoder on the network server."


def other_devices(path: Path | str) -> list[OtherDevice]:
    with closing(open_reader(path)) as db, storage_errors(path):
        rows = db.execute(LISTING).fetchall()
    return [OtherDevice(eui, name or eui, at, json.loads(fields), plot) for eui, name, at, fields, plot in rows]


def note_heard(tx: Transaction, uplink: Uplink, fields: Fields) -> None:
    """An uplink that was not decoded leaves the last fields that were."""
    heard = {"name": uplink.name, "heard_at": min(uplink.time or tx.now, tx.now)}
    if row_id := tx.value("SELECT id FROM other_devices WHERE device = ?", uplink.node):
        tx.update("other_devices", row_id, heard | ({"fields": json.dumps(fields)} if fields else {}))
    elif tx.insert("other_devices", heard | {"device": uplink.node, "fields": json.dumps(fields)}) > MOST_DEVICES:
        newest = "SELECT id FROM other_devices ORDER BY heard_at DESC LIMIT -1 OFFSET ?"
        if tx.value("SELECT count(*) FROM other_devices") > MOST_DEVICES:  # A tenth at a time, to sort them seldom.
            tx.run(f"DELETE FROM other_devices WHERE id IN ({newest})", MOST_DEVICES * 9 // 10)


def add(
    tx: Transaction,
    dev_eui: str,
    model: str | None,
    moisture: str | None,
    unit: str | None,
    temperature: str | None,
    confirmed: bool,
) -> str:
    """Returns what a person should know of it. Adding a probe again changes how it is read."""
    # The Things Stack also has devices with no DevEUI.
    device = tx.value("SELECT device FROM other_devices WHERE device = ?", storable(dev_eui)) or _checked_eui(dev_eui)
    heard = tx.row("SELECT * FROM other_devices WHERE device = ?", device)
    fields = json.loads(heard["fields"]) if heard else {}
    if model and not (moisture or unit or temperature):
        model = models.model_named(model)
        channels = models.MODELS[model]
    elif moisture and unit and not model:
        if (unit := unit.strip().lower()) not in models.NODE_UNITS:
            raise GatewayError(f"the unit must be one of {', '.join(models.NODE_UNITS)}")
        moisture, temperature = _field(moisture, fields), temperature and _field(temperature, fields)
        channels = (models.named_channel(moisture, unit, temperature),)
    else:
        raise GatewayError("give either a model, or the moisture's field with its unit")
    channel, reading = models.first_reading(channels, fields, channels[0].port or 0)
    columns = {"model": model or None, "moisture": moisture or None, "temperature": temperature or None}
    node = tx.row("SELECT * FROM nodes WHERE node = ?", device)
    if probe := tx.row("SELECT * FROM probes WHERE device = ?", device):
        # Until a reading shows a model's channel, the probe is taken to have the unit that it had.
        unit = probe["unit"] if model and not reading and _has_unit(model, probe["unit"]) else channel.unit
        if unit != probe["unit"] and node and node["received"] and not confirmed:
            raise DoubtError(f"{printable(node['name'])} reads in {probe['unit']}, and in {unit} it must learn afresh")
        set_unit(tx, probe["id"], unit)
        tx.update("probes", probe["id"], columns)
    elif node and node["state"] != UNHEARD:
        raise GatewayError(f"{device} is the qapla node {printable(node['name'])}, which learns by itself")
    else:
        tx.insert("probes", columns | {"device": device, "unit": channel.unit})
    if node and node["retired_at"] is not None:
        silence.watch_afresh(tx, node)
        deeds.record(tx, node["id"], deeds.Did.RESUMED)
    name = node["name"] if node else (heard and heard["name"]) or device
    unheard.expect(tx, device, name, Kind.SOIL, models.NODE_UNITS[channel.unit])
    return printable(f"{name} is a plot from its next uplink. {_outlook(bool(heard), fields, channel, reading)}")


def set_unit(tx: Transaction, probe_id: int, unit: str) -> None:
    """What was read, learned or asked for in one unit means nothing in another."""
    if tx.run("UPDATE probes SET unit = ?1 WHERE id = ?2 AND unit != ?1", unit, probe_id) and tx.run(
        "DELETE FROM probe_nodes WHERE probe_id = ?", probe_id
    ):
        node_id = tx.value("SELECT nodes.id FROM nodes JOIN probes ON device = node WHERE probes.id = ?", probe_id)
        commands.cancel(tx, commands.pending(tx, node_id))
        tx.update_node(node_id, wanted_refill_point=None, unfelt_below=None, moisture=None, water_in_h=None, trend=b"")


def _has_unit(model: str, unit: str) -> bool:
    return any(channel.unit == unit for channel in models.MODELS[model])


def _checked_eui(typed: str) -> str:
    if not EUI.fullmatch(digits := re.sub("[-: ]", "", typed)):
        raise GatewayError(f"a DevEUI has 16 hexadecimal digits, unlike {typed[:80]!r}; `qapla probe list` shows them")
    return digits.lower()


def _field(typed: str, fields: Fields) -> str:
    name = storable(typed.strip())
    return f"{name}.value" if f"{name}.value" in fields else name


def _outlook(is_heard: bool, fields: Fields, channel: models.Channel, reading: models.Reading | None) -> str:
    if not is_heard:
        return "The gateway has not heard it yet, so check its DevEUI if it stays unheard."
    if not fields:
        return "The network server has decoded nothing from it, so give it the maker's decoder."
    if reading is None:
        return f"Its last uplink had no {channel.moisture}, only {', '.join(list(fields)[:20])}. Check your choice."
    if reading.moisture is None:
        return f"Its last uplink showed a failed probe, or its {channel.moisture} is not in {channel.unit}."
    return f"Its last uplink gave {channel.moisture} = {fields[channel.moisture]}, taken as {channel.unit}."
