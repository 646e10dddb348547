"""WAV and FLAC files, as recorders and data acquisition cards save them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import soundfile

from qapla_datasets.columns import Column
from qapla_datasets.errors import DamagedError
from qapla_datasets.notes import Notes
from qapla_datasets.options import VibrationOptions
from qapla_datasets.vibration.channel import PIECE_SAMPLES, Channel, Piece, choose_signal


@contextmanager
def open_channel(path: Path, options: VibrationOptions, notes: Notes) -> Iterator[Channel]:
    try:
        with path.open("rb") as stored, soundfile.SoundFile(stored) as sound:
            names = ["left", "right"] if sound.channels == 2 else [""] * sound.channels
            columns = [Column(index, name) for index, name in enumerate(names)]
            column = choose_signal(columns, columns, options, "channel", has_rate=True)
            pieces = (
                Piece(block[:, column.index], sound.tell() / sound.frames)
                for block in sound.blocks(PIECE_SAMPLES, always_2d=True)
            )
            full_scale = 1.0 if sound.subtype.startswith("PCM") else None
            yield Channel(pieces, f"channel {column.index + 1}", sound.samplerate, math.nan, full_scale)
    except soundfile.LibsndfileError as error:
        raise DamagedError(f"it cannot be read as sound: {error.error_string}") from error
