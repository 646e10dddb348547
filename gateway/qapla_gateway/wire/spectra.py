"""Decodes the pieces and the spectra that device/core/wire/spectra.c encodes."""

from dataclasses import dataclass

from qapla_gateway.wire import FrameError
from qapla_gateway.wire.forms import Half

PIECE_MARK = 7  # Where a report has its version.
PIECE_HEADER_BYTES, BLOCK_BYTES, MIN_BLOCKS, MAX_BLOCKS, SERIALS = 2, 9, 5, 28, 8
SHAFT_BYTES, SCALE_BYTES, LEVEL_STEPS = 2, 6, 14


@dataclass(frozen=True, slots=True)
class Piece:
    serial: int
    total_blocks: int
    first_block: int
    body: bytes

    @property
    def blocks(self) -> int:
        """One bit for each block that it holds."""
        return blocks_over(self.first_block * BLOCK_BYTES, len(self.body))


@dataclass(frozen=True, slots=True)
class Curves:
    """Each point has the highest level around its frequency. None is a level that is lost, or not known."""

    hz: tuple[float, ...]
    present_g: tuple[float | None, ...]
    healthy_g: tuple[float | None, ...]


@dataclass(frozen=True, slots=True)
class Spectra:
    shaft_hz: float | None
    spectrum: Curves | None  # Its frequencies rise by a constant ratio,
    envelope: Curves | None  # and these by a constant step.


def blocks_over(start: int, length: int) -> int:
    """One bit for each block that these bytes touch."""
    return (2 << (start + length - 1) // BLOCK_BYTES) - (1 << start // BLOCK_BYTES)


def is_piece(frame: bytes) -> bool:
    return bool(frame) and frame[0] >> 5 == PIECE_MARK


def decode_piece(frame: bytes) -> Piece:
    header, body = int.from_bytes(frame[:PIECE_HEADER_BYTES]), frame[PIECE_HEADER_BYTES:]
    piece = Piece(header >> 10 & 7, header >> 5 & 31, header & 31, body)
    if not body or len(body) % BLOCK_BYTES:
        raise FrameError(f"a piece of a spectrum holds whole blocks of {BLOCK_BYTES} bytes, not {len(body)} bytes")
    if not MIN_BLOCKS <= piece.total_blocks <= MAX_BLOCKS or piece.blocks >> piece.total_blocks:
        raise FrameError(f"a piece from block {piece.first_block} does not fit a spectrum of {piece.total_blocks}")
    return piece


def _half(packed: bytes, start: int) -> float | None:
    return Half().decode(int.from_bytes(packed[start : start + 2]))


def _curves(packed: bytes, missing: int, start: int, points: int, logarithmic: bool) -> Curves | None:
    low_hz, high_hz = _half(packed, start), _half(packed, start + 2)
    if missing & blocks_over(start, SCALE_BYTES) or not (low_hz and high_hz and 0 < low_hz < high_hz):
        return None
    top_db, range_db = int.from_bytes(packed[start + 4 : start + 5], signed=True), packed[start + 5]
    levels_g = [None, *(10 ** ((top_db - range_db * down / LEVEL_STEPS) / 20) for down in range(LEVEL_STEPS, -1, -1))]
    places = range(start + SCALE_BYTES, start + SCALE_BYTES + points)
    codes = [0 if missing & blocks_over(place, 1) else packed[place] for place in places]
    shares = [point / (points - 1) for point in range(points)]
    return Curves(
        tuple(low_hz * (high_hz / low_hz) ** at if logarithmic else low_hz + (high_hz - low_hz) * at for at in shares),
        tuple(levels_g[code >> 4] for code in codes),
        tuple(levels_g[code & 15] for code in codes),
    )


def decode_spectra(packed: bytes, missing_blocks: int = 0) -> Spectra:
    """As much as the blocks that have arrived can tell."""
    points = (len(packed) - SHAFT_BYTES) // 2 - SCALE_BYTES
    return Spectra(
        None if missing_blocks & 1 else _half(packed, 0),
        _curves(packed, missing_blocks, SHAFT_BYTES, points, logarithmic=True),
        _curves(packed, missing_blocks, SHAFT_BYTES + SCALE_BYTES + points, points, logarithmic=False),
    )
