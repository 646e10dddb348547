"""A file is described once, the description can be overridden, and the data must bear it out."""

import gzip
import shlex
import struct
import zlib
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat, wavfile

from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import SoilOptions, VibrationOptions
from qapla_datasets.soil.log import read_soil_log
from qapla_datasets.tables import lines as lines_module
from qapla_datasets.tables.dates import parse_dates
from qapla_datasets.vibration.recording import Recording
from qapla_datasets.vibration.units import Scale
from tests.support.command import json_lines, qapla

START = datetime(2025, 3, 9, 7, 30, tzinfo=UTC)
WAVE_G = (0.2 * np.sin(np.arange(2400) / 7)).round(4)


@pytest.fixture
def write(tmp_path):
    def write(lines, name="export.csv"):
        (path := tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path

    return write


def read(path, **options):
    recording = Recording(path, VibrationOptions(**options), Notes())
    bursts = list(recording)
    return np.concatenate([burst.samples_g for burst in bursts]), bursts[0], recording.scale


def hourly(header, *cells, hours=30):
    return [*header.split("\n"), *(",".join(map(str, [START + timedelta(hours=n), *cells])) for n in range(hours))]


def test_the_printed_description_is_the_options_that_repeat_it(write):
    path = write(
        ["Pump 3", "", "time (s);accel (g)", *(f"{n / 800};{g}".replace(".", ",") for n, g in enumerate(WAVE_G))]
    )
    guessed = qapla("analyze", path).stdout
    described = "--separator semicolon --header-line 3 --first-line 4 --decimal comma"
    assert f"was read as {described}." in guessed
    assert qapla("analyze", path, *shlex.split(described)).stdout == guessed


def test_each_part_of_the_description_can_be_overridden(write):
    path = write(["a|b (mg)", *["remark"] * 1500, "7|9", *(f"1|{1000 * g}" for g in WAVE_G)])
    options = {"separator": "|", "header_line": 1, "first_line": 1503, "column": "b", "rate_hz": 800}
    assert read(path, **options)[0] == pytest.approx(WAVE_G)
    with pytest.raises(DataError, match="no column 'b'"):
        read(path, **options | {"header_line": 0})
    with pytest.raises(DataError, match="no rows of numbers from line 9000"):
        read(path, **options | {"first_line": 9000})


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"    -1\n    58\nMotor\nNONE\n" + b"  1.0E-01  2.0E-01  3.0E-01\n" * 300, "UFF"),
        (b'{"values":[' + b"0.1," * 2**19 + b"0.1]}", "JSON"),
        (b"[\n" + b"  0.1,\n" * 300 + b"  0.1\n]\n", "JSON"),
        (b'{"x": 0.1}\n' * 300, "JSON"),
        (b"<?xml version='1.0'?>\n" + b"0.1\n" * 300, "XML"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", r"\.xls"),
        (b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
        (b"TDSm\x0e\0\0\0", "TDMS"),
        (b"\0\0\0\x20ftypM4A ", "sound"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_format_is_refused_by_name_whatever_the_options(tmp_path, content, name):
    (path := tmp_path / "export.dat").write_bytes(content)
    with pytest.raises(DataError, match=f"it is .*{name}.*not a text table"):
        read(path, rate_hz=1000, column="1", skip_bad=True)


@pytest.mark.parametrize("opening", [['{"device": "a"}'], ["[Data]"], ["-1", "58"]])
def test_a_table_that_only_starts_like_another_format_is_read(write, opening):
    assert len(read(write([*opening, *["70", "-60"] * 99]), rate_hz=1000)[0]) in (198, 200)


def test_samples_that_run_along_the_rows_are_not_read_down_a_column(write):
    path = write([" ".join(map(str, row)) for row in WAVE_G.reshape(-1, 6)])
    with pytest.raises(DataError, match="--column 1-6"):
        read(path, rate_hz=800, column="1")
    assert read(path, rate_hz=800, column="1-6")[0] == pytest.approx(WAVE_G)


def stamped(ms_of_row, spell="{:03}"):
    moments = (START + timedelta(milliseconds=ms_of_row(n)) for n in range(len(WAVE_G)))
    rows = (f"{at:%F %T}.{spell.format(at.microsecond // 1000)},{g}" for at, g in zip(moments, WAVE_G, strict=True))
    return ["time,acc (g)", *rows]


@pytest.mark.parametrize(
    "lines",
    [
        stamped(lambda n: n // 10 * 25),
        stamped(lambda n: n // 10 * 25 + n % 10 // 5),
        stamped(lambda n: n // 20 * 50 + n % 20 // 3 + 9 * (n // 20 % 2)),
        stamped(lambda n: n // 10 * 25 + 3, "{}"),
        [line.replace("00,", ",").replace("0,", ",").replace(".,", ",") for line in stamped(lambda n: n // 4 * 10)],
        [line.replace(".", ":", 1) for line in stamped(lambda n: n // 2 * 5, "{}")],
        stamped(lambda n: n * 2.5 + 900 * (n // 600)),
    ],
    ids=["packets", "split packets", "late packets", "unpadded", "zeros trimmed", "after a colon", "pauses"],
)
def test_the_rate_fits_the_rows_and_their_span(write, lines):
    samples_g, first, _ = read(write(lines))
    assert (samples_g, first.rate_hz) == (pytest.approx(WAVE_G), pytest.approx(400, rel=0.002))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (stamped(lambda n: n // 20 * 50 + n % 20), "--rate 1000 or --rate 400"),
        (["Sample rate: 1600 Hz", *stamped(lambda n: 2.5 * n)], "--rate 1600 or --rate 400"),
        (["t_ms,acc", *(f"{n + 3 * max(0, n - 150_000)},0.5" for n in range(190_000))], "changes from 1000 to"),
    ],
    ids=["gaps or packets", "a title that the times belie", "a change of rate"],
)
def test_a_rate_that_can_be_read_in_two_ways_is_asked_for(write, lines, message):
    with pytest.raises(DataError, match=message):
        read(path := write(lines))
    assert read(path, rate_hz=400)[1].rate_hz == 400


def test_dates_are_kept_beside_a_column_of_elapsed_time(write):
    rows = (f"{int(START.timestamp()) * 10**9 + n * 2_000_000},{n / 500},{g}" for n, g in enumerate(WAVE_G))
    first = read(write(["stamp,seconds_elapsed,acc", *rows]))[1]
    assert (first.time_s, first.rate_hz) == (START.timestamp(), 500)


@pytest.mark.parametrize("column", ["2", "4"])
@pytest.mark.parametrize("per_g", [1, 9.80665, 9806.65])
def test_gravity_shows_the_unit_of_every_axis(write, column, per_g):
    moments = (START + timedelta(milliseconds=2 * n) for n in range(len(WAVE_G)))
    rows = [
        f"'{at:%d-%b-%Y %T.%f}'\t{per_g * (g + 0.1)}\t{per_g * (g + 0.5)}\t{per_g * (g - 0.86)}"
        for at, g in zip(moments, WAVE_G, strict=True)
    ]
    samples_g, first, scale = read(write(rows), column=column)
    assert (samples_g.std(), first.rate_hz, scale) == (pytest.approx(WAVE_G.std(), rel=1e-4), 500, Scale.KNOWN)


def test_a_heading_that_gravity_belies_is_questioned(write):
    with pytest.raises(DataError, match=r"--g-per-unit 0\.10197 for m/s², or 1 to"):
        read(write(["z (g)", *map(str, WAVE_G + 9.8)]), rate_hz=800)
    assert read(write(["x (m/s2)", *map(str, WAVE_G + 1)]), rate_hz=800)[2] == Scale.KNOWN


@pytest.mark.parametrize(
    ("heading", "samples", "has_velocity"),
    [("x", WAVE_G, True), ("x (V)", WAVE_G, False), ("x", (1000 * WAVE_G).round(), False), (None, WAVE_G, False)],
    ids=["no unit", "volts", "counts", "sound"],
)
def test_no_zone_rests_on_a_guessed_scale(write, tmp_path, heading, samples, has_velocity):
    path = write([heading, *map(str, samples)]) if heading else tmp_path / "pump.wav"
    if not heading:
        wavfile.write(path, 2000, samples.astype(np.float32))
    for command in (["analyze"], ["replay", "vibration"]):
        (line,) = json_lines(*command, path, "--rate", 2000, "--json")
        assert (line["zone"], line["velocity_mm_s"] is not None) == (None, has_velocity)
        assert json_lines(*command, path, "--rate", 2000, "--json", "--g-per-unit", 0.2 / samples.max())[0]["zone"]
    assert "--g-per-unit" in qapla("replay", "vibration", path, "--rate", 2000, "--db", tmp_path / "farm.db").stderr
    assert not (tmp_path / "farm.db").exists()


@pytest.mark.parametrize(
    ("header", "temperature_c"),
    [
        ("time,TEMP2MAVG,SOILTMP5AVG,VWC5CM", 12),
        ("time,SOILTMP5MAX,SOILTMP5AVG,VWC5CM", 12),
        ("time,TEMP2MAVG,TEMP2MMIN,VWC5CM", None),
        ("time,battery,Temp 2 m,VWC", None),
        ("time,Humidity,Temperature,moisture", None),
        ("time,battery,Temperature,SoilMoisture", None),
        ("time,Humidity,Temperature 10 cm,SoilMoisture", 12),
        ("time,EC_Avg,T_Avg,Soil_VWC", 12),
        ("time,RH,TS_F_MDS_1,SWC_F_MDS_1", 12),
        ("time,air temp,temp,soil moisture", 12),
        (",Port 1,Port 2,\ntime,RH,Temperature,Soil moisture", 12),
    ],
)
def test_a_soil_thermometer_is_one_that_says_so(write, header, temperature_c):
    log = read_soil_log(write(hourly(header, 40, 12, 0.3)), SoilOptions(), Notes())
    assert log.temperature_c[0] == pytest.approx(temperature_c or np.nan, nan_ok=True)


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        (",kPa,,\ntime,Watermark,moisture,soil temp", None),
        (",Pressure (kPa),,\ntime,line,moisture,soil temp", None),
        (",kPa,,\ntime,Line,Probe 2,soil temp", None),
        (",°F,,\ntime,air,moisture,soil temp", None),
        ("time,battery,VWC_CB_10cm,soil temp", "percent"),
        ("time,battery,VWC bar 2,soil temp", "percent"),
    ],
)
def test_a_unit_stays_in_its_own_column(write, header, unit):
    log = read_soil_log(write(hourly(header, 40, 25, 15)), SoilOptions(column="3"), Notes())
    assert (log.unit, log.moisture[0], log.temperature_c[0]) == (unit, 25, 15)


def test_a_loggers_air_thermometer_leaves_the_other_to_the_probe(write):
    path = write(hourly("time,AirTC_Avg,RH,VWC_Avg,T_Avg", 3, 50, 0.3, 12))
    assert read_soil_log(path, SoilOptions(), Notes()).temperature_c[0] == 12


def test_a_label_that_looks_like_a_unit_is_questioned_when_the_readings_belie_it(write):
    path = write(hourly("time,moisture CB,soil temp F", 0.25, 15))
    with pytest.raises(DataError, match="--unit kpa or vwc"):
        read_soil_log(path, SoilOptions(), Notes())
    with pytest.raises(DataError, match="--temperature-unit c or f"):
        read_soil_log(path, SoilOptions(unit="vwc"), Notes())
    assert read_soil_log(path, SoilOptions(unit="vwc", temperature_unit="c"), Notes()).temperature_c[0] == 15


@pytest.mark.parametrize(
    ("header", "options", "deeper", "depths_cm"),
    [
        ("time,VWC 4in,VWC 24in,VWC 12in", {}, [0.2, 0.1], [10, 30, 61]),
        ("time,VWC 4in,VWC 24in,VWC 12in", {"deeper_columns": "3"}, [0.1], [10, 61]),
        ("time,moisture,moisture_0.6m,moisture_30cm", {"depths_cm": "10/30/60"}, [0.2, 0.1], [10, 30, 60]),
        ("time,VWC_1,VWC_2,VWC_3", {"deeper_columns": "3,4", "depths_cm": "5/20/50"}, [0.1, 0.2], [5, 20, 50]),
        ("time,moisture,moisture_60cm,moisture_30cm", {}, [], []),
        ("time,VWC_1,VWC_2,VWC_3", {}, [], []),
        ("time,Bed 1 VWC 10cm,Bed 2 VWC 30cm,Bed 3 VWC 60cm", {}, [], []),
    ],
)
def test_deeper_probes_are_used_or_named(write, header, options, deeper, depths_cm):
    notes = Notes()
    log = read_soil_log(write(hourly(header, 0.3, 0.1, 0.2)), SoilOptions(column="2", **options), notes)
    assert ([probe[0] for probe in log.deeper], log.depths_cm) == (deeper, depths_cm)
    assert ("Other probes were not used" in " ".join(notes.sentences())) == (len(deeper) < 2)


@pytest.mark.parametrize("depths_cm", ["10/30", "30/10/60", "ten"])
def test_depths_that_do_not_fit_the_probes_are_refused(write, depths_cm):
    options = SoilOptions(column="2", deeper_columns="3,4", depths_cm=depths_cm)
    with pytest.raises(DataError, match="--depths-cm"):
        read_soil_log(write(hourly("time,VWC_1,VWC_2,VWC_3", 0.3, 0.1, 0.2)), options, Notes())


@pytest.mark.parametrize("stored", [False, True])
def test_the_amount_counts_the_deeper_probes(write, tmp_path, stored):
    top = [0.12 + 0.2 * np.exp(-(n % 240) / 90) for n in range(470)]
    rows = (f"{START + timedelta(hours=n)},{level:.4f},{0.25 + level / 8:.4f}" for n, level in enumerate(top))
    path = write(["time,VWC 15 cm,VWC 45 cm", *rows])

    def water_mm(*options):
        database = ["--db", tmp_path / f"{len(options)}.db"] * stored
        plot = ["--crop", "maize", "--field-capacity", 0.32]
        said = qapla("replay", "soil", path, "--column", 2, *plot, *database, *options).stdout
        return int(said.rpartition(" mm")[0].split()[-1])

    assert water_mm() < 0.6 * water_mm("--deeper-columns", "none")


@settings(max_examples=60, derandomize=True)
@given(
    st.lists(st.datetimes(datetime(2024, 3, 30), datetime(2024, 4, 1)), min_size=1, max_size=20),  # noqa: DTZ001
    st.sampled_from(["%FT%T.%f+02:00", "%d/%m/%Y %-H:%M", "%b %-d, %Y %-I:%M:%S %p", "%Y%m%d%H%M", "%F", "%R %D"]),
    st.sampled_from([None, ZoneInfo("Europe/Rome")]),
)
def test_dates_in_bulk_are_those_that_strptime_reads(moments, spelling, zone):
    cells = [moment.strftime(spelling) for moment in moments]
    pattern = spelling.replace("%-", "%").replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S").replace("+02:00", "%z")
    alone = [datetime.strptime(cell, pattern.replace("%R %D", "%H:%M %m/%d/%y")) for cell in cells]  # noqa: DTZ007
    expected_s = [moment.replace(tzinfo=moment.tzinfo or zone or UTC).timestamp() for moment in alone]
    assert parse_dates(cells, zone)[:, int("%D" in spelling)] == pytest.approx(expected_s, abs=1e-5, rel=0)


@pytest.mark.parametrize("chunk_characters", [50, 999, 2**17])
def test_the_values_do_not_depend_on_where_the_text_is_cut(write, monkeypatch, chunk_characters):
    monkeypatch.setattr(lines_module, "CHUNK_CHARACTERS", chunk_characters)
    rows = [f"ok,{g},0" for g in WAVE_G]
    rows[1100] += "\n# gain,2,0\n,,\n\nstate,acc,note"
    rows[1700] = rows[1700][:-1] + '"two\nlines"'
    assert read(write(["state,acc,note", *rows]), rate_hz=800)[0] == pytest.approx(WAVE_G)
    with pytest.raises(DataError, match="line 2407: 'x1' is not a number"):
        read(write(["state,acc,note", *rows, "ok,x1,0", *rows[:99]]), rate_hz=800)


def test_a_matlab_file_that_unpacks_past_the_limit_is_refused_before_it_is_unpacked(tmp_path):
    savemat(path := tmp_path / "pump.mat", {"x": WAVE_G, "fs": 800}, do_compression=True)
    assert read(path)[0] == pytest.approx(WAVE_G)
    packed = zlib.compress(struct.pack("<II", 14, 960 * 10**6))
    path.write_bytes(path.read_bytes() + struct.pack("<II", 15, len(packed)) + packed)
    with pytest.raises(DataError, match="limit of 400 MB"):
        read(path)


@pytest.mark.parametrize("separator", ",;\t ")
def test_a_table_past_the_limit_of_columns_is_refused(tmp_path, separator):
    (path := tmp_path / "wide.csv.gz").write_bytes(gzip.compress(f"{separator.join('1' * 400_000)}\n".encode() * 4))
    with pytest.raises(DataError, match="limit of 65,536 columns"):
        read(path, rate_hz=800)
