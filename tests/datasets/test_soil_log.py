import gzip
import random
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import SoilOptions
from qapla_datasets.soil.log import read_soil_log

TIMES = [datetime(2024, 5, 11, tzinfo=UTC) + timedelta(hours=hour) for hour in range(72)]
MOISTURE = [round(0.31 - 0.0007 * hour, 4) for hour in range(72)]
TEMPERATURE_C = [-2.5 + hour / 4 for hour in range(72)]


def table(header="time,moisture,soil_temp_c", row="{t:%Y-%m-%dT%H:%M:%SZ},{m},{c}"):
    rows = [
        row(t, m, c) if callable(row) else row.format(t=t, m=m, c=c, s=int(t.timestamp()))
        for t, m, c in zip(TIMES, MOISTURE, TEMPERATURE_C, strict=True)
    ]
    return [header, *rows] if header else rows


CLEAN = table()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("soil") / "plot.csv"

    def read(lines, notes=None, **options):
        path.write_text("\n".join(lines), encoding="utf-8")
        return read_soil_log(path, SoilOptions(**options), notes or Notes())

    return read


def assert_clean(log, temperature=True):
    assert log.times_s.tolist() == [time.timestamp() for time in TIMES]
    assert log.moisture.tolist() == MOISTURE
    assert log.temperature_c == pytest.approx(TEMPERATURE_C if temperature else [np.nan] * 72, nan_ok=True)


SPELLINGS = [
    *("%Y-%m-%d %H:%M", "%Y/%m/%d %H:%M:%S", "%Y.%m.%d %H:%M", "%Y-%m-%d %H:%M:%S.000 UTC", "%Y-%m-%dT%H:%M:%S+0000"),
    *("%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y %H:%M", "%d.%m.%Y %H.%M.%S", "%d-%m-%y %H:%M"),
    *("%m/%d/%y %I:%M %p", "%d-%b-%Y %H:%M", "%d %B %Y %H:%M", "%a %b %d %H:%M:%S %Y", "%d-%b-%y %H:%M"),
    *("%Y%m%d%H%M", "%Y%m%dT%H%M%SZ", "%H:%M %d/%m/%Y", "%b %d, %Y, %I:%M %p", "%a, %d %b %Y %H:%M:%S GMT"),
    *("%Y-%m-%dT%H", "%Y-%m-%d %H%M", "%d/%m/%Y %Hh%M", "%Y-%m-%d_%H-%M-%S", "%B %d, %Y at %I:%M%p"),
    *("%b %d,%Y %H:%M", "%H:%M, %d %b %Y", "%FT%H.%M.%S.000", "%F %-H%M%S"),
    *("%a %d %b %T UTC %Y", "%b %d  %T %Y", "%B %d, %I:%M %p, %Y", "%H:%M %a %d %b %Y", "%I:%M %p %A, %B %d, %Y"),
]


@given(
    spelling=st.sampled_from(SPELLINGS),
    separator=st.sampled_from([",", ", ", ";", "\t", "|"]),
    mark=st.sampled_from(".,"),
    quote_all=st.booleans(),
    titles=st.sampled_from(
        [[], ["North field", ""], ["sep=;"], ["Logger,4711", "Exported,2024-06-01 10:00"], ["# v2"]]
    ),
    ending=st.sampled_from(["", "\r", "trailing separator"]),
    order=st.permutations(range(3)),
    newest_first=st.booleans(),
)
def test_however_it_is_saved_it_gives_the_clean_readings(
    read, spelling, separator, mark, quote_all, titles, ending, order, newest_first
):
    def line(*cells):
        cells = [f'"{cell}"' if quote_all or separator[0] in cell else cell for cell in (cells[i] for i in order)]
        return separator.join(cells) + (separator if len(ending) > 1 else ending)

    rows = table(None, lambda t, m, c: line(t.strftime(spelling), str(m).replace(".", mark), str(c).replace(".", mark)))
    rows = rows[::-1] if newest_first else rows
    assert_clean(read([*titles, line("Time", "Soil Moisture", "Soil Temp (°C)"), *rows[:9], "", *rows[9:], ""]))


EXPORTS = {
    "date and time apart": table("Date,Time,VWC,Temp", "{t:%d/%m/%Y},{t:%H:%M},{m},{c}"),
    "time before date": table("Time,Date,VWC,Temp", "{t:%I:%M %p},{t:%Y-%m-%d},{m},{c}"),
    "compact date and time": table("date,time,VWC,Temp", "{t:%Y%m%d},{t:%H%M},{m},{c}"),
    "time with its zeros dropped": table("date,time,VWC,Temp", lambda t, m, c: f"{t:%Y%m%d},{t.hour * 100},{m},{c}"),
    "date and hour": table("date,hour,VWC,Temp", "{t:%Y-%m-%d},{t.hour},{m},{c}"),
    "parts": table("Year,Month,Day,Hour,Minute,SWC,Tsoil", "{t.year},{t.month},{t.day},{t.hour},0,{m},{c}"),
    "day of the year": table("Year,DOY,HHMM,SWC,Tsoil", "{t.year},{t:%j},{t:%H%M},{m},{c}"),
    "Unix seconds": table("id,created,moisture,temperature", "7,{s},{m},{c}"),
    "Unix milliseconds": table("ts,moisture,temperature", "{s}000,{m},{c}"),
    "Unix nanoseconds": table("time,moisture,temperature", "{s}000000000,{m},{c}"),
    "spreadsheet days": table("Date,moisture,temp", lambda t, m, c: f"{t.timestamp() / 86400 + 25569:.6f},{m},{c}"),
    "spreadsheet days and a clock": table(
        "Date,Time,moisture,temp", lambda t, m, c: f"{int(t.timestamp() // 86400) + 25569},{t:%H:%M},{m},{c}"
    ),
    "a spreadsheet's share of the day": table(
        "Date,Time,moisture,temp", lambda t, m, c: f"{t:%F},{t.hour / 24:g},{m},{c}"
    ),
    "a first column that starts empty": table(
        "battery,device,ts,moisture,temp", lambda t, m, c: f"{3.6 if t.day > 11 else 'NULL'},a1,{t.timestamp()},{m},{c}"
    ),
    "line breaks in cells": table('time,"Soil\nmoisture",soil temp,note', '{t},{m},{c},"dry,\n6"" deep"'),
    "an empty first column": table("flag,rain,moisture,temp,time", ",0,{m},{c},{t}"),
    "no leading zeros": table(row="{t.year}/{t.month}/{t.day} {t.hour}:0:0, {m}, {c}"),
    "annotations": [
        "#datatype,string,dateTime,double,double",
        "#default,_result,,,",
        *table(",result,_time,moisture,temp", ",,{t},{m},{c}"),
    ],
    "a column that starts late": table(
        "ts,moisture,temp,battery", lambda t, m, c: f"{t.timestamp()},{m},{c}" + ",3.6" * (t.day > 11)
    ),
    "an inch mark": table('time,moisture 6",temp 6"'),
    "a row for each measurement": ["time,moisture,temp,rain", *table(None, "{t},,,0\n{t},{m},{c},")],
    "TOA5": [
        '"TOA5","plot","CR300","4711","CR300.Std.10","CPU:soil.CR300","1234","Hourly"',
        '"TIMESTAMP","RECORD","VWC_Avg","T_Avg"',
        '"TS","RN","m^3/m^3","Deg C"',
        *table('"","","Avg","Avg"', '"{t:%F %T}",1,{m},{c}'),
    ],
    "R's row numbers": table("time\tmoisture\ttemp\tflag", lambda t, m, c: f"{TIMES.index(t) + 1}\t{t}\t{m}\t{c}\tNA"),
    "R's defaults": table('"time" "moisture" "temp"', lambda t, m, c: f'"{TIMES.index(t) + 1}" {t:%F %T} {m} {c}'),
    "one name over a date and its time": table("time moisture temp", "{t:%F %T} {m} {c}"),
    "a day of the year as DoY": table("Year,DoY,Hour,moisture,temp", "{t:%Y,%j},{t.hour},{m},{c}"),
    "compact hours": table("MESS_DATUM;moisture;temp", "{t:%Y%m%d%H};{m};{c}"),
    "a last number cut short": [*CLEAN, "2024-05-14T00:00:00Z,0."],
    "an offset in the name": table("t (-0700),vwc,temp", lambda t, m, c: f"{t - timedelta(hours=7):%F %T},{m},{c}"),
    "midnight left off": [line.replace("T00:00:00Z", "") for line in CLEAN],
    "an offset": table(row=lambda t, m, c: f"{t.astimezone(timezone(timedelta(hours=5.5))).isoformat()},{m},{c}"),
    "spaces": table("Date Time moisture temp", "  {t:%Y-%m-%d %H:%M}   {m}  {c}"),
    "units in cells": table(row="{t},{m} m³/m³,{c} °C"),
    "Fahrenheit": table("time,moisture,Soil temp (°F)", lambda t, m, c: f"{t},{m},{c * 1.8 + 32}"),
    "Fahrenheit in the name": table("time,moisture,SoilTempF", lambda t, m, c: f"{t},{m},{c * 1.8 + 32}"),
    "an ordinal for a degree": table("time,moisture,Temp ºF", lambda t, m, c: f"{t},{m},{c * 1.8 + 32}"),
    "a probe called F": table("time,moisture,Temp probe F (°C)"),
    "kelvins": table("time,moisture,temp", lambda t, m, c: f"{t},{m},{c + 273.15}"),
    "a thermocouple": table("time,moisture,temp type K"),
    "AM and PM in a column": table("Date,Time,Half,VWC,Temp", "{t:%F,%I:%M,%p},{m},{c}"),
    "a plot called PM": table("Date,Time,Plot,VWC,Temp", "{t:%F,%H:%M},PM,{m},{c}"),
    "a and p": table("Date,Time,VWC,Temp", lambda t, m, c: f"{t:%F,%I:%M} {'ap'[t.hour // 12]},{m},{c}"),
    "air beside soil": table("time,air_temp,moisture,moisture_flag,temp", "{t},30,{m},0,{c}"),
    "a row of units": [CLEAN[0], "UTC,m3/m3,degC", *CLEAN[1:]],
    "a row of groups": ["Logger,Port 1,Port 1", *CLEAN],
    "a padded title": ["North field,,", ",,", *CLEAN, ",,", ",,"],
    "a repeated header": [*CLEAN[:30], *CLEAN[:1], *CLEAN[30:]],
    "overlapping downloads": [*CLEAN[:50], *CLEAN[:1], *CLEAN[20:]],
    "a remark": [*CLEAN[:30], "battery changed", "# restarted at 12:00", *CLEAN[30:]],
    "a footer": [*CLEAN, "Total,20.5,459", "Exported 2024-06-01"],
    "a last line cut short": [*CLEAN, "2024-05-1"],
    "shuffled": [CLEAN[0], *random.Random(0).sample(CLEAN[1:], 72)],
    "a byte-order mark": ["\ufeff" + CLEAN[0], *CLEAN[1:]],
    "a note with commas": table(
        "time,moisture,temp,note", lambda t, m, c: f"{t},{m},{c}," + "dry, windy" * (t.hour == 9)
    ),
    "HOBO": [
        '"Plot Title: 2049 "',
        *table(
            '"#","Date Time, GMT-05:00","Water Content, m³/m³ (LGR S/N: 2049)","Temp, °C (LGR S/N: 2049)","Stopped"',
            lambda t, m, c: f"1,{t - timedelta(hours=5):%m/%d/%y %I:%M:%S %p},{m},{c},",
        ),
    ],
    "ZENTRA": [
        "z6-01234,Port1,Port1,Port7",
        "# Records: 72,TEROS 11,TEROS 11,Battery",
        *table("Timestamps, m³/m³ Water Content, °C Soil Temperature, % Battery", "{t:%m/%d/%Y %I:%M %p},{m},{c},99"),
    ],
}


@pytest.mark.parametrize("name", EXPORTS)
def test_exports(read, name):
    assert_clean(read(EXPORTS[name]))


def test_gzip(tmp_path):
    path = tmp_path / "plot.CSV.GZ"
    path.write_bytes(packed := gzip.compress("\n".join(CLEAN).encode()))
    assert_clean(read_soil_log(path, SoilOptions(), Notes()))
    path.write_bytes(packed[:-20])
    with pytest.raises(DataError, match="cannot be read to its end"):
        read_soil_log(path, SoilOptions(), Notes())


@pytest.mark.parametrize("code", ["", "NaN", '"NAN"', "NULL", "n/a", "#N/A", "-", "-9999", "-99.000", "-9999.0", "INF"])
@pytest.mark.parametrize("position", [1, 40])
def test_a_missing_value_is_no_reading(read, code, position):
    notes = Notes()
    assert_clean(read([*CLEAN[:position], f"2024-05-10T00:30:00Z,{code},{code}", *CLEAN[position:]], notes))
    assert "Rows with no moisture, left out: 1." in notes.sentences()


def test_raw_counts_may_pass_through_a_code(read):
    counts = [6999, 7010, 6999, 6999, 6990, -9999, 65535, 6980]
    log = read(["time,moisture", *(f"{t},{count}" for t, count in zip(TIMES, counts, strict=False))])
    assert log.moisture.tolist() == [7010, 6999, 6999, 6990, 6980]


def test_the_time_is_not_taken_for_moisture(read):
    with pytest.raises(DataError, match="holds the time"):
        read(table("time,moisture", "{s},{m}"), column="1")


def two_probes(header, offset_s=0, interleaved=True):
    first = table(None, "{s},A,{m},{c}")
    second = table(None, lambda t, m, c: f"{int(t.timestamp()) + offset_s},B,{m + 0.1},{c}")
    return [header, *(sorted(first + second) if interleaved else first + second)]


QUESTIONS = {
    "two depths": (table("time,VWC_10,VWC_30,T_30,T_10", "{t},{m},0.4,9,{c}"), "--column", {"column": "vwc 10"}),
    "a name with a unit": (
        table("time,Raw (mV),Level (%),temp", "{t},7,{m},{c}"),
        "--column",
        {"column": "level"},
    ),
    "two ports": (
        [
            "z6-01234,Port1,Port1,Port2,Port2,Port7",
            *table("Timestamps" + 2 * ", m³/m³ Water Content, °C Soil Temperature" + ",mV", "{t},0.4,9,{m},{c},7"),
        ],
        "4  Port2 m³/m³ Water Content",
        {"column": "4"},
    ),
    "no header": (table(None), "--column", {"column": "2", "temperature_column": "3"}),
    "probes in turn": (two_probes("time,x,moisture,temp"), "--where 'x=A'", {"where": ("x=A",)}),
    "probes out of step": (two_probes("time,device_id,moisture,temp", 7), "--where", {"where": ("device_id=A",)}),
    "probes end to end": (two_probes("time,x,moisture,temp", 7, False), "--where 'x=A'", {"where": ("2=A",)}),
    "a word for no value": (
        [*CLEAN[:5], "2024-05-10 01:00,offline,1", *CLEAN[5:]],
        "line 6: 'offline' is not a number.*--missing",
        {"missing": ("offline",)},
    ),
    "two lines run together": (
        [*CLEAN[:5], "2024-05-10 01:00,0.32024-05-10 02:00,0.3,1", *CLEAN[5:]],
        "line 6.*--skip-bad",
        {"skip_bad": True},
    ),
    "an abbreviated zone": (
        table(row=lambda t, m, c: f"{t + timedelta(hours=2):%Y-%m-%d %H:%M} CEST,{m},{c}"),
        "--time-zone",
        {"time_zone": ZoneInfo("Europe/Rome")},
    ),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_what_is_unclear_names_the_option_that_settles_it(read, name):
    lines, message, options = QUESTIONS[name]
    with pytest.raises(DataError, match=message):
        read(lines)
    assert_clean(read(lines, **options))


def test_day_and_month_are_never_guessed(read):
    lines = table(row="{t:%d/%m/%Y %H:%M},{m},{c}")[:40]
    with pytest.raises(DataError, match="--date-order dmy or --date-order mdy"):
        read(lines)
    assert read(lines, date_order="dmy").times_s[0] == TIMES[0].timestamp()
    assert read(lines, date_order="mdy").times_s[0] == datetime(2024, 11, 5, tzinfo=UTC).timestamp()


def test_a_comma_before_three_digits_is_never_guessed(read):
    lines = table("time;moisture", "{t};1,257")
    with pytest.raises(DataError, match="--decimal"):
        read(lines)
    assert read(lines, decimal_mark=",").moisture[0] == 1.257
    assert read(lines, decimal_mark=".").moisture[0] == 1257
    assert read(table("time;moisture;temp", "{t};1.257;12,5")).moisture[0] == 1257


def test_rows_with_no_time_need_an_interval(read):
    lines = table("moisture", "{m}")
    with pytest.raises(DataError, match="--interval"):
        read(lines)
    log = read(lines, interval_s=900)
    assert (log.times_s[2], log.has_clock, log.moisture.tolist()) == (1800, False, MOISTURE)


def test_the_whole_column_says_whether_15_is_an_hour_or_minutes(read):
    rows = [f"2024-05-11,{clock},0.3" for clock in (0, 15, 30, 45, 100)]
    assert np.diff(read(["date,time,moisture", *rows]).times_s).tolist() == [900] * 4


def test_a_thermometer_at_another_depth_is_not_used(read):
    assert_clean(read(table("time,VWC_10,VWC_30,T_30", "{t},{m},0.4,9"), column="2"), temperature=False)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([""], "it is empty"),
        (CLEAN[:1], "no rows of numbers"),
        (["PK\3\4\0\0"], "not a text table"),
        (table(row="{t},-9999,{c}"), "holds no readings"),
        ([*CLEAN[:30], "time,soil_temp_c,moisture", *CLEAN[30:]], "line 31 starts a table with other columns"),
        ([*CLEAN[:9], '"2024', *CLEAN[9:]], "line 10 cannot be split"),
        ([*CLEAN[:9], "2024-02-30 10:00,0.3,1", *CLEAN[9:]], "line 10: '2024-02-30 10:00' is not a date"),
        ([CLEAN[0], "2024-05-1x,0.3,1", *CLEAN[1:]], "line 2: '2024-05-1x' is not a date"),
        ([line.replace(".", ",") for line in CLEAN], "commas also marked decimals"),
        (table(row="{t:%F %T} +0000 UTC,{m},{c}"), "no column holds dates"),
        (table("Year,DoY,Hour,SWC", "{t:%Y,%j},{t.hour}.5,{m}"), "holds decimal hours"),
        (table("Year,DoY,Hour,SWC", "{t:%Y,%j},{t.hour}.50,{m}"), "holds decimal hours"),
        (table("Date,Hour,Min,SWC", "{t:%F,%H}30,5,{m}"), "no column holds dates"),
        (["1" * 2**21], "longer than the limit"),
    ],
)
def test_an_unusable_file_says_why(read, lines, message):
    with pytest.raises(DataError, match=f"plot.csv: .*{message}"):
        read(lines)


@settings(max_examples=150)
@given(
    st.sampled_from(list(EXPORTS.values())),
    st.lists(st.tuples(st.integers(0, 600), st.integers(0, 30), st.text('0123456789,;.:-/" \t\nTe#', max_size=6))),
    st.integers(1, 2000),
)
def test_a_damaged_file_gives_ordered_readings_or_a_message(read, lines, edits, length):
    text = "\n".join(lines)[:length]
    for at, removed, inserted in edits:
        text = text[:at] + inserted + text[at + removed :]
    try:
        log = read([text])
    except DataError:
        return
    assert np.all(np.diff(log.times_s) > 0)
    assert np.isfinite(log.moisture).all()
