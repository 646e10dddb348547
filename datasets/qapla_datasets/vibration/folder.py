"""Which files of a folder are snapshots, in what order, and when they were taken."""

import re
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import numpy as np

from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import VibrationOptions
from qapla_datasets.tables.dates import EPOCH, parse_dates, settle_order
from qapla_datasets.tables.timestamps import unix_seconds

CLOCK = r"(?:\D{1,4}?(\d\d)\D?(\d\d)(?:\D?(\d\d))?)?(?!\d)"
YEAR_FIRST = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)" + CLOCK.replace("{1,4}", "{0,4}"))
YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([-_.])(\d\d?)\2((?:19|20)\d\d)" + CLOCK)
UNIX_TIME = re.compile(r"(?<!\d)1\d{9}(?:\d{3}){0,3}(?!\d)")
NEVER_DATA = re.compile(
    r"^(\.|~\$|readme|licen[cs]e|thumbs\.db|desktop\.ini)|\.(md|pdf|png|jpe?g|json|py|db|zip)$", re.I
)


def list_snapshots(folder: Path, options: VibrationOptions, notes: Notes) -> list[tuple[Path, float | None]]:
    """In order of the times in their names if all have one, else so that 2 comes before 10. A file lists itself."""
    paths = sorted(_chosen_files(folder, options.files, notes), key=_natural_order) if folder.is_dir() else [folder]
    times = parse_dates([_date_in(path.name) for path in paths], options.time_zone)
    # Names that share a date and differ in a counter say nothing about the time between them.
    if np.isfinite(times).any(axis=1).all() and len(np.unique(np.nan_to_num(times), axis=0)) == len(paths):
        with suppress(*[] if folder.is_dir() else [DataError]):  # A doubtful date in one name is not worth a question.
            order = settle_order(times, paths[0].name, options.date_order)
            return sorted(zip(paths, times[:, order].tolist(), strict=True), key=lambda file: file[1] or 0)
    return [(path, None) for path in paths]


def _natural_order(path: Path) -> list[tuple[str, int]]:
    return [(text, int(number or -1)) for text, number in re.findall(r"(\D*)(\d*)", str(path).casefold())]


def _family(path: Path) -> str:
    """The pattern that a numbered series shares: acc_*.csv."""
    return re.sub(r"\d(?:[\d\W_t]*\d)?", "*", path.name, flags=re.IGNORECASE)


def _chosen_files(folder: Path, pattern: str | None, notes: Notes) -> list[Path]:
    if pattern:
        if Path(pattern).is_absolute() or not Path(pattern).name:
            raise DataError("--files takes a pattern inside the folder, such as '*.csv'")
        if not (paths := [path for path in folder.glob(pattern) if path.is_file() and path.name[0] != "."]):
            raise DataError(f"no file matches --files {pattern!r}")
        return paths
    paths = sorted(path for path in folder.iterdir() if path.is_file() and not NEVER_DATA.search(path.name))
    if not paths:
        inner = sorted(path.name for path in folder.iterdir() if path.is_dir())
        advice = f". Name one of its folders ({', '.join(inner[:5])}), or pass --files '*/*'" if inner else ""
        raise DataError(f"it holds no recordings{advice}")
    counts = Counter(map(_family, paths))
    series = [family for family, count in counts.most_common() if count > 1]
    series = [family for family in series if re.match("acc|vib", family, re.IGNORECASE)] or series
    if len(series) > 1 or (series and 2 * counts[series[0]] < len(paths)):
        choices = " or ".join(f"--files {family!r}" for family in series[:5])
        raise DataError(f"its files are not named as one series. Pass {choices}, or --files '*' for all")
    chosen = [path for path in paths if not series or _family(path) == series[0]]
    for path in sorted(set(paths) - set(chosen)):
        notes.count(f"Files not named like {series[0]}, left out (--files)", path.name)
    return chosen


def _date_in(name: str) -> str:
    """Spelled for `parse_dates`, which finds none in a serial number."""
    if (unix := UNIX_TIME.search(name)) and (seconds := float(unix_seconds(float(unix[0])))) > 0:
        return str(EPOCH + timedelta(seconds=seconds))
    spellings = {YEAR_FIRST: "{0}-{1}-{2} {3}:{4}:{5}", YEAR_LAST: "{0}/{2}/{3} {4}:{5}:{6}"}
    found = max(filter(None, (pattern.search(name) for pattern in spellings)), key=lambda m: len(m[0]), default=None)
    return spellings[found.re].format(*found.groups("00")) if found else ""
