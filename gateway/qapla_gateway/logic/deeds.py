"""The log of what people did, for the week's report. Acknowledgements and commands have records of their own."""

from enum import StrEnum

from qapla_gateway.store.transaction import Transaction


class Did(StrEnum):
    PAUSED = "paused"
    RESTED = "resting"
    RESUMED = "resumed"
    RETIRED = "retired"
    REPAIRED = "repaired"
    WATERED = "watered"
    DESCRIBED = "described"


def record(tx: Transaction, node_id: int, kind: Did, until: float | None = None, note: str = "") -> None:
    tx.insert("deeds", {"node_id": node_id, "time": tx.now, "kind": kind, "until": until, "note": note})
