"""The spectra that a node has sent, for display."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from qapla_gateway.store.database import open_reader, storage_errors
from qapla_gateway.wire.command import Action
from qapla_gateway.wire.spectra import BLOCK_BYTES, Spectra, decode_spectra

_ASKED = """SELECT queued_at, status, refused FROM commands WHERE node_id = ? AND action = ? AND value IS NULL
    ORDER BY id DESC LIMIT 1"""


@dataclass(frozen=True, slots=True)
class LatestSpectra:
    spectra: Spectra | None
    time: float | None  # When the first piece came.
    arrived: float  # The share of the pieces, from 0 to 1.
    awaited: bool  # Somebody has asked for newer ones.
    refused: bool  # They asked, and the node has none to send.


def latest_spectra(path: Path | str, node_id: int) -> LatestSpectra:
    """To ask for new ones, call `Actions.request_spectrum`."""
    with closing(open_reader(path)) as db, storage_errors(path):
        row = db.execute("SELECT * FROM spectra WHERE node_id = ? ORDER BY id DESC LIMIT 1", [node_id]).fetchone()
        asked = db.execute(_ASKED, [node_id, Action.SEND_SPECTRUM]).fetchone()
    unanswered = asked is not None and (row is None or asked["status"] == "pending" or asked["queued_at"] > row["time"])
    awaited, refused = unanswered and asked["status"] != "cancelled", unanswered and bool(asked["refused"])
    if row is None:
        return LatestSpectra(None, None, 0.0, awaited, refused)
    arrived = 1 - row["missing_blocks"].bit_count() * BLOCK_BYTES / len(row["packed"])
    return LatestSpectra(decode_spectra(row["packed"], row["missing_blocks"]), row["time"], arrived, awaited, refused)
