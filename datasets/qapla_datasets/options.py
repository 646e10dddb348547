"""What a user can say about a file that the file does not say itself. Each field is an option of `qapla replay`."""

from dataclasses import dataclass
from datetime import tzinfo

__all__ = ["SoilOptions", "VibrationOptions"]


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    separator: str | None = None  # One character. A space stands for any run of spaces and tabs.
    header_line: int | None = None  # Of the columns' names, from 1. 0 says that there is none.
    first_line: int | None = None  # Of the data.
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
    temperature_unit: str | None = None  # c, f or k
    unit: str | None = None  # vwc, percent, kpa or raw
    deeper_columns: str | None = None  # One or two, joined by a comma, or `none`.
    depths_cm: str | None = None  # Of every probe from the top down, as in 15/45/75.


@dataclass(frozen=True, kw_only=True)
class VibrationOptions(TableOptions):
    rate_hz: float | None = None
    burst_samples: int | None = None
    g_per_unit: float | None = None
    files: str | None = None
