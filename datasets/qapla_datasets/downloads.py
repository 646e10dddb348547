"""Public data, fetched from its publishers into a cache and unpacked ready for use."""

import bz2
import re
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pooch

from qapla_datasets.errors import DataError

TIMEOUT_S = 30
IMS_TESTS = {1: "1st_test.rar", 2: "2nd_test.rar", 3: "3rd_test.rar"}
HELD_OUT_ONE_IN = 10


@dataclass(frozen=True)
class Dataset:
    name: str  # Of its folder in the cache.
    base_url: str
    file: str  # Under `base_url`.
    credit: str
    unpack: Callable[[Path, Path], None]  # From the downloaded file into an empty folder.
    usage: Callable[[Path], list[str | Path]]  # The arguments of `qapla` that use that folder.


class ByteCounter:
    """Tells a callback the share downloaded. The methods are those that pooch calls on a progress bar."""

    def __init__(self, on_progress: Callable[[float], None]) -> None:
        self.total, self._done, self._on_progress = 0, 0, on_progress

    def update(self, byte_count: int) -> None:
        self._done += byte_count
        self._on_progress(min(1.0, self._done / self.total) if self.total else 0.0)

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        pass


def default_cache() -> Path:
    return Path(pooch.os_cache("qapla"))


def get(
    dataset: Dataset,
    cache: Path,
    *,
    mirror: str | None = None,
    refresh: bool = False,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Path:
    """The folder appears only once it is complete, and a failed refresh leaves the old one."""
    folder = cache / dataset.name
    if folder.exists() and not refresh:
        return folder
    url = f"{(mirror or dataset.base_url).rstrip('/')}/{dataset.file}"
    download = cache / "downloads" / Path(dataset.file).name
    if refresh:
        download.unlink(missing_ok=True)
    pooch.get_logger().setLevel("ERROR")
    downloader = pooch.HTTPDownloader(ByteCounter(on_progress), chunk_size=2**16, timeout=TIMEOUT_S)
    try:
        pooch.retrieve(url, None, download.name, download.parent, downloader=downloader)
    except OSError as error:
        raise DataError(f"cannot download {url}: {error}") from error
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        unpacked = Path(scratch) / dataset.name
        unpacked.mkdir()
        try:
            dataset.unpack(download, unpacked)
        except DataError as error:
            raise DataError(f"cannot use {download}: {error}. Pass --refresh to download it again") from error
        shutil.rmtree(folder, ignore_errors=True)
        unpacked.rename(folder)
    return folder


def ims(test: int) -> Dataset:
    if not (bsdtar := shutil.which("bsdtar")):
        raise DataError("unpacking IMS needs bsdtar. On Debian and Ubuntu: sudo apt install libarchive-tools")

    def unpack(download: Path, folder: Path) -> None:
        """The zip holds a 7z, which holds a rar for each test."""
        archive = download
        for depth, member in enumerate(("*IMS.7z", f"*{IMS_TESTS[test]}", "*")):
            layer = folder.with_name(f"layer{depth}")
            layer.mkdir()
            done = subprocess.run([bsdtar, "-xf", archive, "-C", layer, member], capture_output=True, text=True)
            files = [path for path in layer.rglob("*") if path.is_file()]
            if done.returncode or not files:
                raise DataError(done.stderr.partition("\n")[0] or "it is empty")
            archive = files[0]
        for snapshot in files:
            snapshot.rename(folder / snapshot.name)

    failing_channel = {1: "5", 2: "1", 3: "3"}[test]
    return Dataset(
        f"ims-{test}",
        "https://phm-datasets.s3.amazonaws.com/NASA",
        "4.+Bearings.zip",
        "IMS bearing data: J. Lee, H. Qiu, G. Yu, J. Lin and Rexnord Technical Services (2007), University of "
        "Cincinnati, from NASA's Prognostics Data Repository. No licence is stated.",
        unpack,
        lambda folder: [
            "replay",
            "vibration",
            folder,
            "--rate",
            "20000",
            "--column",
            failing_channel,
            "--g-per-unit",
            "1",
            "--learn",
            "120",
        ],
    )


def uscrn(station: str, year: int) -> Dataset:
    if not re.fullmatch(r"[A-Z]{2}_[\w.'-]+", station):
        raise DataError(f"{station!r} is not a station's name as NOAA writes it, such as AZ_Tucson_11_W")
    name = f"CRNH0203-{year}-{station}.txt"

    def unpack(download: Path, folder: Path) -> None:
        if not re.match(rb"\s*\d+ \d{8} \d{4} ", download.read_bytes()):
            raise DataError("it is not a station's hourly file")
        shutil.copyfile(download, folder / name)

    return Dataset(
        f"uscrn-{station}-{year}",
        "https://www.ncei.noaa.gov/pub/data/uscrn/products/hourly02",
        f"{year}/{name}",
        "NOAA U.S. Climate Reference Network: Diamond et al. (2013), doi:10.1175/BAMS-D-12-00170.1; "
        "soil: Bell et al. (2013), doi:10.1175/JHM-D-12-0146.1. Open data.",
        unpack,
        lambda folder: ["replay", "soil", folder / name, "--column", "SOIL_MOISTURE_10"],
    )


def tatoeba() -> Dataset:
    return Dataset(
        "tatoeba",
        "https://downloads.tatoeba.org/exports/per_language/tlh",
        "tlh_sentences.tsv.bz2",
        "Klingon sentences by the contributors of Tatoeba (tatoeba.org), under CC BY 2.0 FR.",
        _split_sentences,
        lambda folder: ["klingon", "--train", folder / "train.txt", "--valid", folder / "valid.txt"],
    )


def _split_sentences(download: Path, folder: Path) -> None:
    """By a hash of the sentence, so that one held out stays so as the corpus grows."""
    try:
        with bz2.open(download, "rt", encoding="utf-8") as rows:
            sentences = dict.fromkeys(row.split("\t")[2].strip() for row in rows if row.strip())
    except (OSError, EOFError, IndexError, UnicodeDecodeError) as error:
        raise DataError("it is not Tatoeba's list of sentences") from error
    for name, held_out in (("train.txt", False), ("valid.txt", True)):
        chosen = [text for text in sentences if (zlib.crc32(text.encode()) % HELD_OUT_ONE_IN == 0) == held_out]
        (folder / name).write_text("".join(f"{text}\n" for text in chosen), encoding="utf-8")
