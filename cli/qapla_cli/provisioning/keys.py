"""New identities, and the places where their keys may go."""

import csv
import io
import os
import secrets
import stat
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from qapla_cli.provisioning.listing import list_node
from qapla_cli.provisioning.plan import PlannedNode, read_text
from qapla_device.errors import DeviceError
from qapla_device.files import write_private
from qapla_device.settings import Settings
from qapla_gateway.actions import register_key
from qapla_gateway.export import GUARDED_FORMULA, write_csv

# The first four are named as The Things Stack's CSV import wants them.
COLUMNS = ("name", "dev_eui", "join_eui", "app_key", "node_id", "key")


def new_identity(link: str, settings: Mapping[str, str]) -> dict[str, str]:
    """A new key, and an id unless the node has one."""
    key = secrets.token_hex(16).upper()
    if link != "lorawan":
        node_id = settings["node_id"] if int(settings["node_id"], 16) else secrets.token_hex(4)
        return {"node_id": node_id.upper(), "key": key}
    # A first byte of 02 marks an EUI as locally administered, so it is in no maker's block.
    dev_eui = settings["dev_eui"] if int(settings["dev_eui"], 16) else f"02{secrets.token_hex(7)}"
    return {"dev_eui": dev_eui.upper(), "join_eui": settings["join_eui"].upper(), "key": key}


def _output_is_a_shared_file() -> bool:
    with suppress(OSError):
        mode = os.fstat(sys.stdout.fileno()).st_mode
        return stat.S_ISREG(mode) and bool(mode & (stat.S_IRGRP | stat.S_IROTH))
    return False


def _read_key_file(path: Path) -> list[dict[str, str]]:
    rows = csv.DictReader(io.StringIO(read_text(path)), restval="")
    with suppress(csv.Error):
        if tuple(rows.fieldnames or COLUMNS) == COLUMNS:
            return [{column: row[column] for column in COLUMNS} for row in rows]
    raise DeviceError(f"{path} is not a key file that `qapla provision --keys` wrote")


def _add_to_key_file(path: Path, name: str, identity: Mapping[str, str]) -> None:
    """A node's new key takes the place of its old one."""
    id_column, key_column = ("node_id", "key") if "node_id" in identity else ("dev_eui", "app_key")
    rows = [row for row in (_read_key_file(path) if path.exists() else []) if row[id_column] != identity[id_column]]
    rows.append({**identity, "name": name, "key": "", key_column: identity["key"]})
    text = io.StringIO()
    write_csv(list(COLUMNS), ([row.get(column, "") for column in COLUMNS] for row in rows), text)
    write_private(path, text.getvalue().encode())


def register_key_file(path: Path, database: Path, plan: Sequence[PlannedNode] = ()) -> int:
    """For a gateway on another computer. Lists every node, and returns how many of them use plain LoRa."""
    rows = [row for row in _read_key_file(path) if row["node_id"] or row["dev_eui"]]
    planned = {node.settings["name"]: node for node in plan}
    for row in rows:
        Settings(node_id=row["node_id"], key=row["key"]) if row["node_id"] else Settings(dev_eui=row["dev_eui"])
    for row in rows:
        name = GUARDED_FORMULA.sub(r"\1", row["name"])
        device = row["dev_eui"]
        if row["node_id"]:
            device = register_key(database, int(row["node_id"], 16), bytes.fromhex(row["key"]), name or None)
        node = planned.get(name)
        list_node(database, device, node.settings.resolved() if node else {"name": name}, node.details if node else {})
    return sum(bool(row["node_id"]) for row in rows)


@dataclass(frozen=True)
class KeyKeeper:
    database: Path | None
    key_file: Path | None

    def check(self, link: str) -> None:
        if self.key_file:
            if not self.key_file.resolve().parent.is_dir():
                raise DeviceError(f"cannot write {self.key_file}: its folder does not exist")
        elif link != "lorawan" and not self.database:
            raise DeviceError("the gateway needs this node's key: pass --db, or --keys if it runs elsewhere")
        elif link == "lorawan" and _output_is_a_shared_file():
            raise DeviceError("the new key would go to a file that others can read: pass --keys FILE")

    def keep(self, link: str, name: str, identity: Mapping[str, str]) -> bool:
        """False if the key has gone nowhere, and so must be shown."""
        self.check(link)
        if self.key_file:
            _add_to_key_file(self.key_file, name, identity)
        if link != "lorawan" and self.database:
            register_key(self.database, int(identity["node_id"], 16), bytes.fromhex(identity["key"]), name or None)
        return link != "lorawan" or self.key_file is not None
