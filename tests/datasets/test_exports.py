"""Exports in the manner of real loggers and apps give their true rate and level, or are refused by their cause."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import SoilOptions, VibrationOptions
from qapla_datasets.soil.log import read_soil_log
from qapla_datasets.vibration.recording import Recording
from qapla_datasets.vibration.units import Scale
from tests.support.command import qapla

WAVE_G = (0.2 * np.sin(np.arange(1200) / 7)).round(4)
TIMES_S = np.arange(len(WAVE_G)) / 400


@pytest.fixture
def write(tmp_path):
    def write(header, *columns, name="export.csv", encoding="utf-8", separator=","):
        rows = (separator.join(map(str, row)) for row in zip(*columns, strict=True))
        (path := tmp_path / name).write_text("\n".join([header, *rows] if header else rows) + "\n", encoding=encoding)
        return path

    return write


def read(path, **options):
    recording = Recording(path, VibrationOptions(**options), Notes())
    (burst,) = recording
    return burst.samples_g, burst.rate_hz, recording.scale


RIGHT = (pytest.approx(WAVE_G, abs=1e-5), 400, Scale.KNOWN)


@pytest.mark.parametrize(
    ("heading", "per_g"), [("UD (gal)", 980.665), ("acc (milli-g)", 1e3), ("z (micro g)", 1e6), ("X (100g)", 1)]
)
def test_other_spellings_of_acceleration_are_converted(write, heading, per_g):
    assert read(write(f"time (s),{heading}", TIMES_S, WAVE_G * per_g)) == RIGHT


@pytest.mark.parametrize(("header", "unit_s"), [("Time (min),z (g)", 60), ("Time,z\nmin,g", 60), ("t [h],z (g)", 3600)])
def test_times_in_minutes_or_hours_give_the_rate(write, header, unit_s):
    assert read(write(header, TIMES_S / unit_s, WAVE_G)) == RIGHT


@pytest.mark.parametrize("heading", ["Mic (Pa)", "AsX(°/s)", "gyro [rad/s]", "Force (N)", "Probe (mm)"])
def test_another_quantity_is_not_taken_for_g_even_with_a_mean_of_one(write, heading):
    assert read(write(f"time (s),{heading}", TIMES_S, 1 + WAVE_G))[2] == Scale.UNKNOWN


@pytest.mark.parametrize("samples", [(2048 * WAVE_G).round(), 1000.5 + 1000 * WAVE_G], ids=["counts", "mg"])
def test_samples_far_too_large_for_g_are_questioned(write, samples):
    with pytest.raises(DataError, match="too large for the unit in its heading"):
        read(path := write("time (s),Z (16g)", TIMES_S, samples))
    assert read(path, g_per_unit=0.001)[0] == pytest.approx(samples / 1000)


@pytest.mark.parametrize("unit", ["µg", "m/s²"])
def test_a_unit_that_is_not_in_utf8_is_not_read_as_what_is_left_of_it(write, unit):
    with pytest.raises(DataError, match="not in UTF-8"):
        read(write(f"time (s),z ({unit})", TIMES_S, WAVE_G, encoding="cp1252"))


@pytest.mark.parametrize(("name", "labels"), [("sensor", "12"), ("kind", "xyz"), ("Device name", "aab")])
def test_rows_of_several_sensors_are_not_read_as_one(write, name, labels):
    rows = [(t, label, g + ord(label) % 2) for t, g in zip(TIMES_S, WAVE_G, strict=True) for label in labels]
    path = write(f"time (s),{name},value (g)", *zip(*rows, strict=True))
    with pytest.raises(DataError, match=f"--where '{name}={labels[-1]}'"):
        read(path, column="value")
    samples_g, rate_hz, _ = read(path, column="value", where=(f"{name}={labels[-1]}",))
    assert (samples_g.std(), rate_hz) == (pytest.approx(WAVE_G.std(), rel=1e-4), 400)


def test_a_spectrum_is_refused_but_a_drives_frequency_beside_the_samples_is_not(write):
    with pytest.raises(DataError, match="it is a spectrum"):
        read(write("Frequency (Hz),Amplitude (g)", 200 * TIMES_S, abs(WAVE_G)), rate_hz=400)
    assert read(write("Frequency (Hz),acc (g)", 50 + WAVE_G.round(1), WAVE_G), rate_hz=400) == RIGHT


def test_a_trend_of_levels_is_refused_but_a_waveform_in_peak_units_is_not(write):
    with pytest.raises(DataError, match="holds a level"):
        read(write("time (s),Acceleration RMS (g)", 400 * TIMES_S, abs(WAVE_G)))
    assert read(write("time (s),z (g peak)", TIMES_S, WAVE_G)) == RIGHT


def test_rows_that_another_sensor_filled_are_no_missing_samples(write):
    rows = [row for t, g in zip(TIMES_S, WAVE_G, strict=True) for row in [(t, g, ""), (t + 0.001, "", 0.5)]]
    assert read(write("time (s),z (g),turn", *zip(*rows, strict=True)), column="z") == RIGHT


@pytest.mark.parametrize(("name", "per_s"), [("micros", 1e6), ("Time (ms)", 1e3), ("timestamp_ns", 1e9)])
def test_a_boards_uptime_is_no_unix_time(write, name, per_s):
    assert read(write(f"{name},z (g)", 912_345_678 + TIMES_S * per_s, WAVE_G)) == RIGHT


@pytest.mark.parametrize(
    ("stated", "mark", "rate_hz"), [("25.600", ",", 25600), ("400,000", ",", 400), ("25,600", ".", 25600)]
)
def test_a_stated_rate_has_the_decimal_mark_of_the_samples(write, stated, mark, rate_hz):
    samples = [str(g).replace(".", mark) for g in WAVE_G]
    assert read(write(f"Sampling rate: {stated} Hz\nz (g)", samples))[1] == rate_hz


def test_dewesofts_events_are_not_its_data(write):
    header = "Data info\nSample rate: 400\n\nEvents\nEvent type\tEvent\tTime\n1\tstoring started\t0\n\nData1\n"
    path = write(header + "Time (s)\tAI 1 (m/s2)\tAI 2 (g)", TIMES_S, WAVE_G * 9.80665, WAVE_G, separator="\t")
    assert read(path, column="AI 1") == RIGHT


def test_sensor_loggers_accelerometer_is_in_metres_per_second_squared(write):
    columns = (1_750_000_000 * 10**9 + 2_500_000 * np.arange(len(WAVE_G)), TIMES_S, *[WAVE_G * 9.80665] * 3)
    assert read(write("time,seconds_elapsed,z,y,x", *columns, name="Accelerometer.csv"), column="z") == RIGHT


def test_only_samples_that_may_be_in_g_are_offered_a_scale_of_one(write, tmp_path):
    def advice(samples):
        return qapla("replay", "vibration", write("x", samples), "--rate", 400, "--db", tmp_path / "farm.db").stderr

    assert "--g-per-unit 1 " in advice(WAVE_G)
    assert "--g-per-unit with the g" in advice((2048 * WAVE_G).round())


@pytest.mark.parametrize("rate_hz", [1, 10, 100, 400])
@pytest.mark.parametrize("start_days", [0.375, 45443.375])
def test_a_spreadsheets_fractions_of_a_day_are_not_seconds(write, rate_hz, start_days):
    path = write("Time,z (g)", start_days + np.arange(len(WAVE_G)) / rate_hz / 86_400, WAVE_G)
    with pytest.raises(DataError, match="--rate"):
        read(path)
    assert read(path, rate_hz=400) == RIGHT


def test_a_time_with_no_unit_is_said_to_be_taken_for_seconds(write):
    (burst,) = Recording(write("Time,z (g)", 4 * TIMES_S, WAVE_G), VibrationOptions(), notes := Notes())
    assert burst.rate_hz == 100
    assert "taken to be in seconds" in " ".join(notes.sentences())


HOURS = np.arange(240)


def hourly_soil(write, header, *columns, **options):
    return read_soil_log(write(f"ts,{header}", 1_700_000_000 + 3600 * HOURS, *columns), SoilOptions(**options), Notes())


@pytest.mark.parametrize(("mean", "warming", "swing"), [(27, 5, 0.3), (31.5, 0, 0.2), (35, 2, 1), (36, 10, 5)])
def test_fahrenheit_round_freezing_is_not_taken_for_celsius(write, mean, warming, swing):
    degrees = mean + warming * HOURS / len(HOURS) + swing * np.sin(HOURS * np.pi / 12)
    with pytest.raises(DataError, match="--temperature-unit c or f"):
        hourly_soil(write, "moisture,soil temp", [30] * 240, degrees)
    log = hourly_soil(write, "moisture,soil temp", [30] * 240, degrees, temperature_unit="f")
    assert log.temperature_c == pytest.approx((degrees - 32) / 1.8)


@pytest.mark.parametrize(("mean", "swing"), [(28, 0.3), (28, 4), (35, 6)])
def test_warm_soil_that_swings_or_stays_under_30_is_in_celsius(write, mean, swing):
    degrees = mean + swing * np.sin(HOURS * np.pi / 12)
    assert hourly_soil(write, "moisture,soil temp", [30] * 240, degrees).temperature_c == pytest.approx(degrees)


@pytest.mark.parametrize("name", ["VWC", "moisture"])
def test_a_deeper_probe_is_brought_to_the_top_ones_scale_or_refused(write, name):
    def deeper(top, below):
        return hourly_soil(write, f"{name} 10cm,{name} 30cm", [top] * 240, [below] * 240, column="2").deeper[0][0]

    assert (deeper(0.3, 25), deeper(30, 0.25), deeper(30, 25), deeper(30, 0)) == pytest.approx((0.25, 25, 25, 0))
    with pytest.raises(DataError, match=r"on another scale.*--deeper-columns"):
        deeper(0.3, 2500)


def soil(write, header, *cells):
    days, notes = [f"2024-05-0{day}T06:00Z" for day in (1, 2, 3)], Notes()
    log = read_soil_log(write(f"time,{header}", days, *([cell] * 3 for cell in cells)), SoilOptions(), notes)
    return log.moisture[0], log.temperature_c[0], " ".join(notes.sentences())


@pytest.mark.parametrize("name", ["Water Temp (C)", "Enclosure temp", "Room temperature"])
def test_a_thermometer_that_says_it_is_elsewhere_is_not_the_soils(write, name):
    assert np.isnan(soil(write, f"moisture,{name}", 30, -2)[1])


def test_a_temperature_with_no_scale_is_noted_or_refused(write):
    assert "taken to be in Celsius" in soil(write, "moisture,soil temp", 30, 28)[2]
    with pytest.raises(DataError, match="as no soil does"):
        soil(write, "moisture,soil temp", 30, 185)


def test_hard_frost_under_a_bracketed_f_is_not_questioned(write):
    assert soil(write, "moisture,Soil temp (F)", 30, 14)[1] == pytest.approx(-10)


def test_draginos_names_are_known(write):
    assert soil(write, "BatV,TempC_DS18B20,temp_SOIL,water_SOIL", 3.6, 327.6, 18, 30)[:2] == (30, 18)


def dated(write, spelling, hours, start=datetime(2024, 5, 28, tzinfo=UTC), **options):
    moments = [start + timedelta(hours=int(hour)) for hour in hours]
    path = write("time,moisture", [f"{moment:{spelling}}" for moment in moments], [30] * len(moments))
    return read_soil_log(path, SoilOptions(**options), Notes()).times_s - start.timestamp()


@pytest.mark.parametrize("days", [2, 40, 400])
@pytest.mark.parametrize("spelling", ["%y-%b-%d", "%d-%b-%y", "%y%b%d", "%y/%m/%d", "%d/%m/%y"])
def test_the_part_of_a_date_that_changes_daily_is_the_day(write, spelling, days):
    hours = np.arange(0, 24 * days, 6)
    assert np.array_equal(dated(write, f"{spelling} %H:%M", hours), 3600 * hours)


def test_one_day_with_a_short_year_is_asked_about(write):
    with pytest.raises(DataError, match=r"Pass --date-order dmy or --date-order ymd$"):
        dated(write, "%y-%b-%d %H:%M", range(9))
    assert dated(write, "%y-%b-%d %H:%M", range(9), date_order="ymd")[0] == 0


def test_dates_that_cannot_be_true_are_refused(write):
    with pytest.raises(DataError, match=r"from 1999-\S+ to 2024-05-28.*--interval"):
        dated(write, "%F %R", [0, 1, 2, -220_000, -219_999])
    with pytest.raises(DataError, match="from 2100-"):  # As Unix seconds.
        dated(write, "%y%m%d%H%M", range(9), datetime(2041, 5, 28, tzinfo=UTC))


@pytest.mark.parametrize(
    ("header", "is_asked"),
    [
        ("Time zone: UTC-05:00\ntime,moisture", False),
        ("latitude,timezone,timezone_abbreviation\n41.9,America/Chicago,GMT-5\n\ntime,moisture", False),
        ("latitude,timezone,timezone_abbreviation\n41.9,America/Chicago,CDT\n\ntime,moisture", False),
        ("date (America/Chicago),moisture", False),
        ("Time zone,CDT\ntime,moisture", True),
        ("Date-Time (CDT),moisture", True),
    ],
)
def test_a_zone_above_the_times_is_used_or_asked_about(write, header, is_asked):
    path = write(header, [f"2024-05-28 0{hour}:00" for hour in range(5)], [30] * 5)
    if is_asked:
        with pytest.raises(DataError, match="CDT may mean several zones"):
            read_soil_log(path, SoilOptions(), Notes())
    log = read_soil_log(path, SoilOptions(time_zone=ZoneInfo("America/Chicago") if is_asked else None), Notes())
    assert log.times_s[0] == datetime(2024, 5, 28, 5, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("month", "moisture", "is_asked"),
    [
        (1, np.full(240, 12), True),
        (2, 12 + 2 * np.sin(HOURS * np.pi / 12), True),
        (6, np.full(240, 12), False),
        (1, 35 - HOURS % 100 / 8, False),
    ],
    ids=["still in winter", "following the cold", "summer", "watered"],
)
def test_frozen_soil_in_fahrenheit_is_not_taken_for_mild_soil(write, month, moisture, is_asked):
    degrees = 22 + 2 * np.sin(HOURS * np.pi / 12)
    times_s = datetime(2025, month, 5, tzinfo=UTC).timestamp() + 3600 * HOURS
    path = write("ts,moisture,soil temp", times_s, moisture, degrees)
    if is_asked:
        with pytest.raises(DataError, match="--temperature-unit c or f"):
            read_soil_log(path, SoilOptions(), Notes())
    log = read_soil_log(path, SoilOptions(temperature_unit="f" if is_asked else None), Notes())
    assert log.temperature_c == pytest.approx((degrees - 32) / 1.8 if is_asked else degrees)


def test_a_thaw_in_fahrenheit_is_asked_about_whatever_the_moisture_does(write):
    times_s = datetime(2025, 2, 5, tzinfo=UTC).timestamp() + 3600 * HOURS
    path = write("ts,moisture,soil temp", times_s, 35 - HOURS % 100 / 8, np.maximum(20, HOURS / 4 - 15))
    with pytest.raises(DataError, match="--temperature-unit c or f"):
        read_soil_log(path, SoilOptions(), Notes())


@pytest.mark.parametrize("per_s", [1, 10**3, 10**9])
def test_a_second_clock_is_no_reading(write, per_s):
    moments = [datetime(2024, 5, 28, tzinfo=UTC) + timedelta(seconds=t) for t in TIMES_S]
    path = write("date,created,z (g)", moments, [moment.timestamp() * per_s for moment in moments], WAVE_G)
    with pytest.raises(DataError, match="holds the time"):
        read(path, column="created")
    with pytest.raises(DataError, match="holds the time"):
        read_soil_log(path, SoilOptions(column="created"), Notes())


def test_a_column_that_only_counts_up_is_no_vibration(write):
    with pytest.raises(DataError, match="only counts up"):
        read(write("", TIMES_S, WAVE_G, WAVE_G), column="1", rate_hz=400)


def test_samples_of_hundreds_are_not_assumed_to_be_in_g(write):
    assert read(write("time (s),z", TIMES_S, 9806.65 * WAVE_G))[2] == Scale.UNKNOWN


TEKTRONIX_DETAILS = ["Record Length,1.2e+03,", "Sample Interval,2.5e-03,", "Trigger Point,600,", ",,", "Source,CH1,"]
SCOPES = {
    "Tektronix": (None, TEKTRONIX_DETAILS + [",,"] * (len(WAVE_G) - 5), TIMES_S),
    "Rigol": ("X,CH1,Start,Increment,\nSequence,Volt,-1.5e+00,2.5e-03,", range(len(WAVE_G))),
    "Keysight": ("x-axis,1\nsecond,Volt", TIMES_S - 1.5),
    "Siglent": ("Vertical Units,CH1:V\nSource,CH1\nSecond,Value", TIMES_S - 1.5),
}


@pytest.mark.parametrize("name", SCOPES)
def test_an_oscilloscope_gives_every_sample_and_its_rate_in_volts(write, name):
    header, *columns = SCOPES[name]
    assert read(write(header, *columns, WAVE_G)) == (*RIGHT[:2], Scale.UNKNOWN)


@pytest.mark.parametrize(
    ("header", "per_g"), [("#time,accel_x,accel_y,accel_z", 9806.65), ("time,ax,ay,az,aT", 9.80665)]
)
@pytest.mark.parametrize("options", [{}, {"header_line": 1, "first_line": 2}])
def test_a_known_format_gives_its_unit_where_gravity_does_not(write, header, per_g, options):
    assert read(write(header, TIMES_S, *[WAVE_G * per_g] * header.count(",")), column="2", **options) == RIGHT


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        (",,Temp,Soil 1\nDate,Time,Out,Moist.", ["06:00", "61"]),
        ("last_changed,entity_id,state", ["sensor.bed_tension"]),
    ],
    ids=["WeatherLink", "Home Assistant"],
)
def test_a_tension_is_known_by_its_format_or_its_label(write, header, labels):
    path = write(header, ["2024-05-28", "2024-05-29"], *([label] * 2 for label in labels), [20, 30])
    assert read_soil_log(path, SoilOptions(), Notes()).unit == "kpa"


def test_readings_that_fall_when_watered_are_not_played_upside_down(write):
    hours = np.arange(600)
    path = write("ts,moisture", 1_720_000_000 + 3600 * hours, 1800 + 4 * (hours % 150))
    assert "--inverted" in qapla("replay", "soil", path).stderr
    assert "noticed 3 waterings" in qapla("replay", "soil", path, "--inverted").stdout
    assert qapla("replay", "soil", path, "--unit", "raw").exit_code == 0


def test_an_hour_with_a_zone_in_its_name_is_part_of_the_date(write):
    path = write("Date,Hour (PST),moisture", ["2024-05-28"] * 3, ["0100", "0200", "0300"], [30] * 3)
    log = read_soil_log(path, SoilOptions(time_zone=ZoneInfo("Etc/GMT+8")), Notes())
    assert log.times_s.tolist() == [datetime(2024, 5, 28, hour, tzinfo=UTC).timestamp() for hour in (9, 10, 11)]


@pytest.mark.parametrize("probes", ["ab", "abc", "abcde"])
def test_probes_that_report_in_turn_are_not_played_as_one(write, probes):
    rows = [(1_720_000_000 + 3600 * h + 60 * n, p, 20 + 4 * n - h / 50) for h in HOURS for n, p in enumerate(probes)]
    path = write("ts,mac,moisture", *zip(*rows, strict=True))
    with pytest.raises(DataError, match="--where 'mac=b'"):
        read_soil_log(path, SoilOptions(), Notes())
    assert read_soil_log(path, SoilOptions(where=("mac=b",)), Notes()).moisture == pytest.approx(24 - HOURS / 50)


def test_a_coarse_probe_that_flickers_is_one_probe(write):
    assert len(hourly_soil(write, "moisture", 9 + HOURS % 2).moisture) == len(HOURS)


@pytest.mark.parametrize("name", ["Moisture setpoint", "moisture_alarm"])
def test_a_controllers_setting_is_no_reading(write, name):
    assert soil(write, f"{name},VWC", 40, 30)[0] == 30


def test_fahrenheit_under_a_heading_of_celsius_is_questioned(write):
    with pytest.raises(DataError, match="--temperature-unit c or f"):
        soil(write, "moisture,soil temp (°C)", 30, 64)


@pytest.mark.parametrize("unit", ["0.01 g", "g x 1000", "1/64 g", "10^-3 m/s2"])
def test_a_multiple_of_a_unit_is_not_that_unit(write, unit):
    assert read(write(f"time (s),z ({unit})", TIMES_S, 100 * WAVE_G))[2] == Scale.UNKNOWN


def test_an_axis_beside_one_at_a_thousand_is_not_assumed_to_be_in_g(write):
    path = write("time (s),x,y,z", TIMES_S, 10 * WAVE_G, 10 * WAVE_G, 1000 + 10 * WAVE_G)
    assert read(path, column="x")[2] == Scale.UNKNOWN


def test_counts_that_have_lost_their_sign_are_refused(write):
    with pytest.raises(DataError, match="without their sign"):
        read(write("time (s),z", TIMES_S, (4096 * WAVE_G).astype(int) % 2**16), g_per_unit=1 / 4096)


def test_another_sensors_rate_is_not_the_accelerometers(write):
    assert read(write("Gyro sample rate: 100 Hz\nAccel sample rate: 400 Hz\nz (g)", WAVE_G)) == RIGHT


@pytest.mark.parametrize("header", ["Latest: Time (s),Latest: Z (g)", "Time (s) Run #1,Z (g) Run #1"])
def test_a_runs_label_hides_no_time(write, header):
    assert read(write(header, TIMES_S, WAVE_G)) == RIGHT


def test_a_channel_is_not_timed_by_anothers_clock(write):
    path = write("Time (s),Mic (V),Time (s),Acc (g)", TIMES_S / 4, WAVE_G, TIMES_S, WAVE_G)
    with pytest.raises(DataError, match="--time-column"):
        read(path)
    assert read(path, time_column="3") == RIGHT


def test_a_thermometer_called_t_hides_no_clock(write):
    clock = [f"09:00:{t:07.4f}" for t in TIMES_S]
    assert read(write("Time(s),az(g),T(°)", clock, WAVE_G, [25.5] * len(clock)), column="az") == RIGHT


@pytest.mark.parametrize(
    ("header", "per_g"),
    [
        ("t/s,a/g", 1),
        ("t/s,az/mg", 1000),
        ("t / s,Acceleration / (m/s²)", 9.80665),
        ("t / s,Beschleunigung a / m/s²", 9.80665),
        ("time_s,acc_m_per_s2", 9.80665),
        ("time_s,acc_mss", 9.80665),
        ("Engineering Units,m/s^2\n\ntime_s,value", 9.80665),
        ("Y axis unit: m / s2\ntime_s,value", 9.80665),
    ],
)
def test_a_unit_counts_after_a_slash_in_words_and_among_the_details(write, header, per_g):
    assert read(write(header, TIMES_S, WAVE_G * per_g)) == RIGHT


@pytest.mark.parametrize("header", ["t,vel_mms", "t,vib_mmps", "t,x_mm_per_s", "Y Axis Unit: mm/s\nt,value"])
def test_other_spellings_of_velocity_are_refused(write, header):
    with pytest.raises(DataError, match="holds velocity"):
        read(write(header, TIMES_S, 30 * WAVE_G))


@pytest.mark.parametrize("name", ["VWC (V)", "VWC probe voltage", "Watermark [V]", "Water content (kg/m2)"])
def test_a_voltage_or_a_mass_of_water_is_raw(write, name):
    assert hourly_soil(write, name, [0.8] * 240).unit == "raw"


@pytest.mark.parametrize("name", ["Water Potential (log kPa)", "log(kPa) Matric Potential", "Tension log10 kPa"])
def test_the_logarithm_of_a_tension_is_converted(write, name):
    log = hourly_soil(write, name, [2] * 240)
    assert (log.unit, log.moisture[0]) == ("kpa", 100)


@pytest.mark.parametrize(
    ("zone", "offset_h"),
    [
        ("UTC\N{MINUS SIGN}05:00", -5),
        ("GMT - 5", -5),
        ("-04:00", -4),
        ("UTC+5.5", 5.5),
        ("GMT+5.30", 5.5),
        ("UTC+530", 5.5),
    ],
)
def test_other_spellings_of_an_offset_in_a_heading_are_used(write, zone, offset_h):
    path = write(f"time ({zone}),moisture", ["2024-05-28 00:00", "2024-05-28 01:00"], [30, 30])
    midnight_s = datetime(2024, 5, 28, tzinfo=UTC).timestamp()
    assert read_soil_log(path, SoilOptions(), Notes()).times_s[0] == midnight_s - 3600 * offset_h


@pytest.mark.parametrize("hours_between", [3, 4, 6])
def test_a_pot_that_is_watered_every_few_readings_is_one_probe(write, hours_between):
    levels = 45 - 3 * (HOURS % hours_between) + (0.1 * np.sin(HOURS)).round(1)
    log = hourly_soil(write, "moisture,valve", levels, (HOURS % hours_between == 0).astype(int))
    assert log.moisture == pytest.approx(levels)


def test_numbered_probes_in_turn_are_named_however_like_a_pot_they_look(write):
    with pytest.raises(DataError, match="--where 'mux=2'"):
        hourly_soil(write, "mux,moisture", HOURS % 3, 45 - 5 * (HOURS % 3) - HOURS / 100)


@pytest.mark.parametrize(("probes", "apart_s"), [(2, 1800), (3, 60)])
def test_probes_in_turn_with_no_label_are_refused(write, probes, apart_s):
    rows = [(1_720_000_000 + 3600 * h + apart_s * n, 45 - 5 * n - h / 50) for h in HOURS for n in range(probes)]
    with pytest.raises(DataError, match="as if from several probes"):
        read_soil_log(write("ts,moisture", *zip(*rows, strict=True)), SoilOptions(), Notes())


def test_tenths_of_a_degree_are_not_taken_for_kelvins(write):
    with pytest.raises(DataError, match="--temperature-unit k if these are kelvins, or else --temperature-column none"):
        hourly_soil(write, "moisture,soil temp", [300] * 240, 230 + HOURS % 24)
    log = hourly_soil(write, "moisture,soil temp", [30] * 240, [290] * 240, temperature_unit="k")
    assert log.temperature_c[0] == pytest.approx(16.85)


def test_thawed_soil_in_fahrenheit_passes_for_celsius_only_in_summer(write):
    def first_c(month):
        times_s = datetime(2025, month, 5, tzinfo=UTC).timestamp() + 3600 * HOURS
        path = write("ts,moisture,soil temp", times_s, [30] * 240, 37 + 4 * np.sin(HOURS * np.pi / 12))
        return read_soil_log(path, SoilOptions(), Notes()).temperature_c[0]

    assert first_c(7) == 37
    with pytest.raises(DataError, match="--temperature-unit c or f"):
        first_c(3)


@pytest.mark.parametrize(
    "details",
    ["Max sample rate: 25600 Hz\nSample rate: 400 Hz", "ADC sample rate: 25.6 kHz\ndt: 2.5 msec", "fs,25600,400"],
)
def test_of_several_stated_rates_the_times_or_the_user_choose(write, details):
    with pytest.raises(DataError, match=r"states several rates.*--rate 25600 or --rate 400$"):
        read(path := write(f"{details}\nz (g)", WAVE_G))
    assert read(path, rate_hz=400) == RIGHT
    assert read(write(f"{details}\ntime (s),z (g)", TIMES_S, WAVE_G)) == RIGHT


@pytest.mark.parametrize("details", ["Oversampling rate: 256\nfs: 400", "Sample rate: 400 Hz\nSample interval: 2.5 ms"])
def test_oversampling_or_the_same_rate_again_is_no_second_rate(write, details):
    assert read(write(f"{details}\nz (g)", WAVE_G)) == RIGHT


def test_a_variables_name_gives_its_unit_as_a_columns_does(tmp_path):
    path = tmp_path / "export.npz"
    np.savez(path, fs=400, acc_ms2=9.80665 * WAVE_G, accel_mg=1000 * WAVE_G, volts=1 + WAVE_G, velocity=WAVE_G)
    assert read(path, column="acc_ms2") == RIGHT
    assert read(path, column="accel_mg") == RIGHT
    assert read(path, column="volts")[2] == Scale.UNKNOWN
    with pytest.raises(DataError, match="holds velocity"):
        read(path, column="velocity")
