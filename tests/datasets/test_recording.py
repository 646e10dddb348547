import tracemalloc
import wave
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat, wavfile

from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import VibrationOptions
from qapla_datasets.vibration.channel import Piece
from qapla_datasets.vibration.cutting import cut_into_bursts
from qapla_datasets.vibration.recording import Recording

SAMPLES_G = np.random.default_rng(0).normal(0, 0.2, 512).round(3)
NOON = datetime(2024, 5, 31, 12, tzinfo=UTC)


def read(path, notes=None, **options):
    return list(Recording(path, VibrationOptions(**options), notes or Notes()))


def assert_clean(bursts, tolerance_g=1e-6):
    assert np.concatenate([burst.samples_g for burst in bursts]) == pytest.approx(SAMPLES_G, abs=tolerance_g)
    assert {burst.rate_hz for burst in bursts} == {1000}


def written(path, lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def rows(template, scale=1):
    return [
        template.format(x=x * scale, i=i, s=i / 1000, t=NOON + timedelta(milliseconds=i), unix=1717156800000 + i)
        for i, x in enumerate(SAMPLES_G)
    ]


def with_commas(lines):
    return [line.replace(".", ",") for line in lines]


RATE = {"rate_hz": 1000}
TABLES = {
    "one column": (rows("{x}"), RATE),
    "one column with decimal commas": (with_commas(rows("{x}")), RATE),
    "spaces and decimal commas": (with_commas(rows("{x} 1.5")), RATE | {"column": "1"}),
    "exponents": (["# x y", *rows("{x:.6e}  0.0")], RATE | {"column": "x"}),
    "an index": ([",0", *rows("{i},{x}")], RATE),
    "seconds": (["Time (s);Accel", *with_commas(rows("{s};{x}"))], {}),
    "bare seconds": (["t,x,y", *rows("{s},{x},0.5")], {"column": "X"}),
    "milliseconds": (["millis,ax", *rows("{i},{x}")], {}),
    "a row of units": (["time\tacceleration", "ms\tm/s²", *rows("{i}\t{x}", 9.80665)], {}),
    "other sensors beside it": (["rpm,Vibration,temp", *rows("1450,{x},21.5")], RATE),
    "milli-g": (["time_ms,acc_mg", *rows("{i},{x}", 1000)], {}),
    "counts": (rows("{x:.0f}", 1000), RATE | {"g_per_unit": 0.001}),
    "dates": (["when,x", *rows("{t},{x}")], {}),
    "times of day": (["when,x", *rows("{t:%H:%M:%S.%f},{x}")], {}),
    "Unix times": (["timestamp,x", *rows("{unix},{x}")], {}),
    "a rate in the title": (["Pump 3", "Sample rate: 1 kHz", "", "x", *rows("{x}")], {}),
    "details above": (["Channels,2", "Sampling Rate (Hz),1000", "x,y", *rows("{x},0")], {"column": "x"}),
    "numbers above": (["2,512", "x,y", *rows("{x},0.1")], RATE | {"column": "x"}),
    "words and a total below": (["x,y", *rows("0.5,{x}"), "Total,1.5", "```"], RATE | {"column": "y"}),
    "details and no header": (["Sensitivity,100", "X0,0", "Gain,1", *rows("{s},{x}")], RATE),
    "a short row above": (["3,512", *rows("{x},0.1,0.2")], RATE | {"column": "1"}),
    "a marked header": ([";SampleRate, 1000,Hz", ";Headers, time,Ax,Ay", *rows("{s},{x},2048")], {"column": "Ax"}),
    "a comment among the rows": ([*rows("0.5,{x}")[:99], "# gain,2", *rows("0.5,{x}")[99:]], RATE | {"column": "2"}),
    "R's row numbers": (['"a","b"', *(f'"{i}",{x},NA' for i, x in enumerate(SAMPLES_G, 1))], RATE | {"column": "a"}),
    "pandas' column numbers": (["0,1,2", *rows("{x},0.1,0.2")], RATE | {"column": "1"}),
    "counts between commas": (rows("{x:.0f},512,498", 1000), RATE | {"column": "1", "g_per_unit": 0.001}),
    "Audacity": (["Sample Rate: 1000 Hz. Sample values on linear scale.", "", *rows("{x}")], {}),
    "a time column that is not the samples'": (["time_s,x", *rows("{i}0,{x}")], RATE),
    "damage in another column": (["x,y", *rows("0.?5,{x}")[:1], *rows("0.5,{x}")[1:]], RATE | {"column": "y"}),
    "a header twice": (["x", *rows("{x}")[:99], "", "x", *rows("{x}")[99:]], RATE),
    "a burst a row": (
        [",".join(["ok", *map(str, row)]) for row in SAMPLES_G.reshape(4, -1)],
        RATE | {"column": "2-129"},
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_tables(tmp_path, name):
    lines, options = TABLES[name]
    assert_clean(read(written(tmp_path / "pump.csv", lines), **options))


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (rows("{x}"), {}, "--rate"),
        (["time,x", *rows("{i},{x}")], {}, "--rate"),
        (["when,x", *rows("{t:%H:%M:%S},{x}")], {}, "--rate"),
        (rows("{x},{x},{x}"), RATE, "--column"),
        (rows("{x},{x},{x}"), {}, "--rate.*--column"),
        (["time_s,x", *rows("{s},{x}")], {"column": "1"}, "holds the time"),
        (["time_s,x", "inf,0.1", *rows("{s},{x}")], {}, "line 2: 'inf' is not a time"),
        (rows("{x},{x}"), RATE | {"column": "3"}, "no column '3'"),
        (rows("{x},ok"), RATE | {"column": "2"}, "does not hold numbers"),
        (["accel,rpm", *rows("({x}),1450")], RATE, "does not hold numbers"),
        (["(5.0)", *rows("{x}")], RATE, r"line 1: '\(5.0\)' is not a number"),
        (["(5.0)", "(5.0)", "1.5"] * 99, RATE, r"'\(5.0\)' is not one"),
        (["id,x", *with_commas(rows("1{i},{x:.3f}"))], RATE | {"column": "2"}, "commas also marked decimals"),
        (["Sample Rate: 1000 Hz. Sample values on dB scale.", *rows("{x}")], {}, "linear scale"),
        (["512,498"] * 200, RATE, "--decimal"),
        (TABLES["a burst a row"][0], RATE, "--column 1-129"),
        (rows("{x}")[:100], RATE, "at least 128"),
        (rows("{x}"), RATE | {"burst_samples": 1024}, "fewer than --burst 1024"),
        ([*rows("{x}"), "0.050.1975", "0.1"], RATE, "line 513: '0.050.1975' is not a number"),
        ([*rows("{x}"), "0.1.2", "0.1"], RATE, "line 513: '0.1.2' is not a number"),
    ],
)
def test_what_is_unclear_or_wrong_gets_a_message(tmp_path, lines, options, message):
    with pytest.raises(DataError, match=message):
        read(written(tmp_path / "pump.csv", lines), **options)


@pytest.mark.parametrize("code", ["NaN", "", "-9999", "#N/A"])
@pytest.mark.parametrize("position", [0, 7])
def test_a_missing_sample_is_filled_in_and_the_rest_keep_their_place(tmp_path, code, position):
    lines, notes = rows("{x},1.5"), Notes()
    lines[position] = f"{code},1.5"
    (burst,) = read(written(tmp_path / "pump.csv", ["x,y", *lines]), notes, rate_hz=1000, column="x")
    assert np.delete(burst.samples_g, position) == pytest.approx(np.delete(SAMPLES_G, position))
    assert abs(burst.samples_g[position]) < 1
    assert "Missing samples, filled in from their neighbours: 1." in notes.sentences()


def test_among_counts_minus_99_is_a_sample(tmp_path):
    (burst,) = read(written(tmp_path / "pump.csv", ["-99", "80"] * 64), **RATE)
    assert burst.samples_g.tolist() == [-99, 80] * 64


def test_a_jump_in_the_time_column_starts_a_snapshot(tmp_path):
    lines = [f"{NOON + timedelta(minutes=15 * (i // 256), milliseconds=i % 256)},{x}" for i, x in enumerate(SAMPLES_G)]
    bursts = read(written(tmp_path / "pump.csv", lines))
    assert_clean(bursts)
    assert [burst.time_s - NOON.timestamp() for burst in bursts] == [0, 900]


@pytest.mark.parametrize("sample_bytes", [2, 3, 4])
def test_pcm_sound(tmp_path, sample_bytes):
    counts = np.rint(np.c_[0 * SAMPLES_G, SAMPLES_G] / 2 * 2 ** (8 * sample_bytes - 1)).astype("<i4")
    with wave.open(str(tmp_path / "pump.WAV"), "wb") as sound:
        sound.setparams((2, sample_bytes, 1000, 0, "NONE", ""))
        sound.writeframes(counts.view(np.uint8).reshape(-1, 4)[:, :sample_bytes].tobytes())
    with pytest.raises(DataError, match="--column"):
        read(tmp_path / "pump.WAV")
    bursts = read(tmp_path / "pump.WAV", column="2", g_per_unit=2, burst_samples=128)
    assert_clean(bursts, 1e-4)
    assert [(burst.time_s, burst.range_g) for burst in bursts] == [(pytest.approx(0.128 * n), 2) for n in range(4)]


def test_float_sound(tmp_path):
    wavfile.write(tmp_path / "pump.wav", 1000, SAMPLES_G.astype(np.float32))
    assert_clean(read(tmp_path / "pump.wav"))


CHANNELS = np.c_[0 * SAMPLES_G, SAMPLES_G]
ARRAYS = {
    "a vector": ({"x": SAMPLES_G, "time": np.arange(512.0), "rpm": 1797}, RATE),
    "a stated rate": ({"x": SAMPLES_G[:, None], "Fs": 1000}, {}),
    "one of two": ({"de": SAMPLES_G, "fe": 0 * SAMPLES_G, "sample_rate": 1000}, {"column": "DE"}),
    "channels in columns": ({"x": CHANNELS}, RATE | {"column": "2"}),
    "channels in rows": ({"x": CHANNELS.T}, RATE | {"column": "x:2"}),
    "bursts": ({"bursts": np.rint(1000 * SAMPLES_G).astype(">i2").reshape(2, -1), "g_per_count": 1e-3} | RATE, {}),
    "one burst": ({"bursts": SAMPLES_G[None], "t_s": [5.0]} | RATE, {}),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_arrays(tmp_path, name):
    variables, options = ARRAYS[name]
    np.savez_compressed(tmp_path / "pump.npz", **variables, remark="ok")
    savemat(tmp_path / "pump.mat", variables | {"remark": "ok"})
    assert_clean(read(tmp_path / "pump.npz", **options))
    assert_clean(read(tmp_path / "pump.mat", **options))


def test_a_capture_states_its_sensors_range(tmp_path):
    np.savez(tmp_path / "pump.npz", bursts=np.ones((1, 128), np.int16), g_per_count=0.002, range_g=8, rate_hz=1000)
    assert read(tmp_path / "pump.npz")[0].range_g == pytest.approx(8)


def test_a_matlab_structure(tmp_path):
    savemat(tmp_path / "pump.mat", {"bearing": {"gs": SAMPLES_G, "sr": 1000, "load": "270"}})
    assert_clean(read(tmp_path / "pump.mat"))


def test_a_shaft_rate_is_not_taken_for_the_sampling_rate(tmp_path):
    savemat(tmp_path / "pump.mat", {"bearing": {"gs": SAMPLES_G, "sr": 1000, "rate": 25}})
    assert_clean(read(tmp_path / "pump.mat"))


def test_a_matrix_needs_to_be_told_which_way_its_bursts_lie(tmp_path):
    matrix = np.arange(130 * 200).reshape(130, 200)
    np.save(tmp_path / "pump.npy", matrix)
    with pytest.raises(DataError, match="--burst 200 or --burst 130"):
        read(tmp_path / "pump.npy", **RATE)
    assert np.array_equal([b.samples_g for b in read(tmp_path / "pump.npy", burst_samples=200, **RATE)], matrix)
    assert np.array_equal([b.samples_g for b in read(tmp_path / "pump.npy", burst_samples=130, **RATE)], matrix.T)


@pytest.mark.parametrize("suffix", [".npz", ".npy", ".mat", ".wav", ".csv.gz"])
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>" * 20])
def test_a_file_that_is_not_what_its_name_says(tmp_path, suffix, content):
    (path := tmp_path / f"pump{suffix}").write_bytes(content)
    with pytest.raises(DataError, match=f"pump{suffix}: it"):
        read(path, **RATE)


edits = st.lists(st.tuples(st.integers(0, 400), st.integers(0, 9), st.text('0123456789,;.:-" \t\nex#', max_size=4)))


@settings(max_examples=60)
@given(st.sampled_from(list(TABLES.values())), edits)
def test_a_damaged_table_gives_bursts_in_order_or_a_message(tmp_path_factory, table, edits):
    text = "\n".join(table[0][:200])
    for at, removed, inserted in edits:
        text = text[:at] + inserted + text[at + removed :]
    with suppress(DataError):
        bursts = read(written(tmp_path_factory.getbasetemp() / "damaged.csv", [text]), **table[1])
        assert all(len(burst.samples_g) >= 128 and np.isfinite(burst.time_s) for burst in bursts)


def snapshots(folder, names):
    for name, part in zip(names, SAMPLES_G.reshape(len(names), -1), strict=True):
        written(folder / name, map(str, part))
    return folder


@pytest.mark.parametrize(
    ("names", "step_s"),
    [
        (["2.csv", "9.csv", "10.csv", "100.csv"], 600),
        (["a.txt", "B.txt", "c.txt", "d.txt"], 600),
        ([f"20240531_{n}.csv" for n in (8, 9, 10, 11)], 600),
        ([f"2004.02.12.{hour}.32.39" for hour in range(10, 14)], 3600),
        ([f"data-20240531T12{minute}00Z.csv" for minute in range(10, 14)], 60),
        ([f"pump7_{day}_08-00.csv" for day in ("30-05-2024", "31-05-2024", "01-06-2024", "02-06-2024")], 86_400),
        ([f"{1717156800 + 30 * n}.csv" for n in range(4)], 30),
    ],
)
def test_a_folder_is_read_in_order_with_the_times_in_its_names(tmp_path, names, step_s):
    for stray in ("README.txt", ".DS_Store", "plot.png"):
        written(tmp_path / stray, ["hello"])
    bursts = read(snapshots(tmp_path, names), **RATE)
    assert_clean(bursts)
    assert np.diff([burst.time_s for burst in bursts]).tolist() == [step_s] * 3


def test_two_series_in_a_folder_are_not_mixed(tmp_path):
    snapshots(snapshots(tmp_path, ["east_1.csv", "east_2.csv"]), ["west_1.csv", "west_2.csv"])
    with pytest.raises(DataError, match=r"--files 'east_\*.csv' or --files 'west_\*.csv'"):
        read(tmp_path, **RATE)
    assert_clean(read(tmp_path, files="east_*.csv", **RATE))


def test_a_bad_snapshot_is_named_and_can_be_skipped(tmp_path):
    (snapshots(tmp_path, ["1.csv", "3.csv"]) / "2.csv").touch()
    with pytest.raises(DataError, match=r"2\.csv: it is empty.*--skip-bad"):
        read(tmp_path, **RATE)
    assert_clean(read(tmp_path, skip_bad=True, **RATE))


@settings(max_examples=50)
@given(st.lists(st.integers(1, 70_000), max_size=6), st.integers(128, 40_000))
def test_bursts_do_not_depend_on_how_the_samples_arrive(splits, length):
    samples = np.arange(70_001.0)
    pieces = [Piece(part, 0) for part in np.split(samples, sorted(set(splits)))]
    bursts = [cut.samples for cut in cut_into_bursts(pieces, length, 1000, False, Notes())]
    assert np.array_equal(bursts, samples[: len(samples) // length * length].reshape(-1, length))


@pytest.mark.parametrize(
    ("name", "samples", "save"),
    [
        ("long.csv", 2**17, lambda path, values: path.write_text("0.5\n" * len(values))),
        ("long.wav", 2**18, lambda path, values: wavfile.write(path, 1000, values)),
        ("long.npz", 2**18, lambda path, values: np.savez(path, x=values)),
    ],
)
def test_memory_does_not_grow_with_the_recording(tmp_path, name, samples, save):
    peaks = []
    for length in (samples, samples, 2 * samples):  # The first pays for imports, which would hide growth.
        save(tmp_path / name, np.zeros(length))
        tracemalloc.start()
        shares = [burst.share_read for burst in Recording(tmp_path / name, VibrationOptions(**RATE), Notes())]
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (len(shares), sorted(shares), shares[-1]) == (length // 1024, shares, 1)
    assert peaks[2] < 1.1 * peaks[1]
