"""WAV and FLAC files, as recorders and data acquisition cards save them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import soundfile

from qapla_datasets.columns import Column
from qapla_datasets.errors import as_damage
from qapla_datasets.options import VibrationOptions
from qapla_datasets.vibration.channel import PIECE_SAMPLES, Channel, Piece, choose_signal


@contextmanager
def open_channel(path: Path, options: VibrationOptions) -> Iterator[Channel]:
    unreadable = as_damage("it cannot be read as sound", soundfile.LibsndfileError)
    with unreadable, path.open("rb") as stored, soundfile.SoundFile(stored) as sound:
        names = ["left", "right"] if sound.channels == 2 else [""] * sound.channels
        columns = [Column(index, name) for index, name in enumerate(names)]
        index = choose_signal(columns, columns, options, "channel", has_rate=True).index
        blocks = sound.blocks(PIECE_SAMPLES, always_2d=True)
        pieces = (Piece(block[:, index], sound.tell() / sound.frames) for block in blocks)
        full_scale = 1.0 if sound.subtype.startswith("PCM") else None
        yield Channel(pieces, f"channel {index + 1}", sound.samplerate, math.nan, full_scale)
