"""What a user can say about a file that the file does not say itself. Each field is an option of `qapla replay`."""

from dataclasses import dataclass
from datetime import tzinfo

__all__ = ["SoilOptions", "VibrationOptions"]


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    column: str | None = None
    time_column: str | None = None  # Several, joined by commas, when the time is spread over columns.
    where: tuple[str, ...] = ()  # COLUMN=VALUE
    decimal_mark: str | None = None
    missing: tuple[str, ...] = ()
    date_order: str | None = None
    time_zone: tzinfo | None = None
    interval_s: float | None = None
    skip_bad: bool = False
    sheet: str | None = None  # Of a workbook.


@dataclass(frozen=True, kw_only=True)
class SoilOptions(TableOptions):
    temperature_column: str | None = None
    unit: str | None = None  # vwc, percent, kpa or raw


@dataclass(frozen=True, kw_only=True)
class VibrationOptions(TableOptions):
    rate_hz: float | None = None
    burst_samples: int | None = None
    g_per_unit: float | None = None
    files: str | None = None
