"""What stands above a table's data tells how to read it, and is never data itself."""

import numpy as np
import pytest

from qapla_datasets.errors import DataError
from qapla_datasets.notes import Notes
from qapla_datasets.options import SoilOptions, VibrationOptions
from qapla_datasets.soil.log import read_soil_log
from qapla_datasets.vibration.recording import Recording
from tests.support import needs

SAMPLES_G = np.random.default_rng(1).normal(0, 0.2, 512).round(4)


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def write(tmp_path):
    def write(lines):
        (path := tmp_path / "export.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path

    return write


@pytest.fixture
def vibration(write, notes):
    def read(lines, **options):
        bursts = list(Recording(write(lines), VibrationOptions(**options), notes))
        return np.concatenate([burst.samples_g for burst in bursts]), bursts[0].rate_hz

    return read


@pytest.fixture
def soil(write, notes):
    def read(heading, values, **options):
        rows = [f"2024-05-{day + 1:02}T06:00Z,{value}" for day, value in enumerate(values)]
        return read_soil_log(write([f'time,"{heading}"', *rows]), SoilOptions(**options), notes)

    return read


def labview_segment(samples_g, timed, step="0.000250", started="10:00:01.5"):
    details = [("Samples", len(samples_g)), ("Date", "2025/03/09"), ("Time", started), ("X0", "0.0E+0")]
    return [
        "Channels\t2\t\t",
        *(f"{label}\t{value}\t{value}\t" for label, value in [*details, ("Delta_X", step)]),
        "Y_Unit_Label\tVolts\tm/s^2\t",
        "***End_of_Header***\t\t\t",
        "X_Value\ttacho\tcasing\tComment",
        *(f"{f'{i / 4000:.6f}' * timed}\t{i % 7}.5\t{9.80665 * g:.6f}" for i, g in enumerate(samples_g)),
    ]


LABVIEW = ["LabVIEW Measurement\t", "Writer_Version\t2", "Date\t2025/03/09", "***End_of_Header***\t", "\t"]


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("segments", [1, 2])
def test_labview_gives_its_rate_its_unit_and_only_its_samples(vibration, mark, timed, segments):
    parts = enumerate(np.split(SAMPLES_G, segments))
    lines = LABVIEW + [line for n, part in parts for line in labview_segment(part, timed, started=f"10:00:0{n}")]
    samples_g, rate_hz = vibration([line.replace(".", mark) for line in lines], column="casing")
    assert (samples_g, rate_hz) == (pytest.approx(SAMPLES_G, abs=1e-5), 4000)


def test_a_later_segment_at_another_rate_is_refused(vibration):
    lines = LABVIEW + labview_segment(SAMPLES_G, False) + labview_segment(SAMPLES_G[:200], False, step="0.001")
    with pytest.raises(DataError, match="changes 'Delta_X'"):
        vibration(lines, column="casing")


@pytest.mark.parametrize(
    "header", [["20000"], ["25600.000"], ["1.0E+03"], ["50"], ["512", "20000"], ["Samples,512", "Gain,100", "accel"]]
)
def test_a_header_of_numbers_is_not_taken_for_samples(vibration, header):
    assert vibration([*header, *map(str, SAMPLES_G)], rate_hz=1000)[0] == pytest.approx(SAMPLES_G)


@pytest.mark.parametrize(
    ("title", "rate_hz"), [("Sample interval (ms): 0.5", 2000), ("dt = 1e-4 s", 10_000), ("Sample rate: 25 ms", 40)]
)
def test_a_stated_step_gives_the_rate(vibration, title, rate_hz):
    assert vibration([title, "accel", *map(str, SAMPLES_G)])[1] == rate_hz


def test_calibration_values_at_the_end_of_the_first_row_are_left_out(vibration, notes):
    lines = [f"{i / 2000},{g}" for i, g in enumerate(SAMPLES_G)]
    assert vibration([f"{lines[0]},2.5,0.04,1", *lines[1:]], rate_hz=2000)[0] == pytest.approx(SAMPLES_G)
    assert "3 more cells" in " ".join(notes.sentences())
    with pytest.raises(DataError, match="line 1: it has 5 cells"):
        vibration([f"2.5,4.5,1,{lines[0]}", *lines[1:]], rate_hz=2000, column="2")


@pytest.mark.parametrize(
    ("heading", "per_g"),
    [
        *((name, 1) for name in ("Motor in S", "Fan_M_S", "Motor in S (g)", "Accel (g) (V)", "x (g) [10 V range]")),
        *((name, 9.80665) for name in ("acc m/s2 (Pump G)", "Accel (m/s²) (MG set)", "acc_m_s_2", "acc m s-2")),
    ],
)
def test_a_label_in_a_name_is_not_its_unit(vibration, notes, heading, per_g):
    lines = [f"time (s),{heading}", *(f"{n / 2000},{per_g * g}" for n, g in enumerate(SAMPLES_G))]
    assert vibration(lines)[0] == pytest.approx(SAMPLES_G, abs=1e-5)
    assert "is not in g" not in " ".join(notes.sentences())


@pytest.mark.parametrize(("unit", "per_g"), [("mm/s^2", 9806.65), ("ft/s²", 32.17405), ("cm/s/s", 980.665)])
def test_acceleration_in_any_length_is_converted(vibration, unit, per_g):
    lines = [f"x ({unit})", *map(str, SAMPLES_G * per_g)]
    assert vibration(lines, rate_hz=1000)[0] == pytest.approx(SAMPLES_G, abs=1e-5)


@pytest.mark.parametrize(("heading", "per_g"), [("Pump G (mg)", 1e3), ("x (µg)", 1e6), ("x ±2 g (mg)", 1e3)])
def test_fractions_of_g_are_converted(vibration, heading, per_g):
    assert vibration([heading, *map(str, SAMPLES_G * per_g)], rate_hz=1000)[0] == pytest.approx(SAMPLES_G, abs=1e-5)


@pytest.mark.parametrize("heading", ["x (V) 100 mV/g", "x LSB ±2g"])
def test_a_sensors_range_or_sensitivity_is_not_the_unit(vibration, notes, heading):
    vibration([heading, *map(str, SAMPLES_G)], rate_hz=1000)
    assert "is not in g" in " ".join(notes.sentences())


@pytest.mark.parametrize(
    "heading",
    ["x (mm/s)", "Velocity", "vib [in/s]", "gap (µm)", "Pump G (mm/s)", "Pump G mm/s", "x mm/s (Pump G)", "vel_in_s"],
)
def test_velocity_is_not_played_as_acceleration(vibration, heading):
    with pytest.raises(DataError, match="takes acceleration"):
        vibration([heading, *map(str, SAMPLES_G)], rate_hz=1000)


@pytest.mark.parametrize("row", ["Time,acc|day 3 tick {i},{g}", "time,acc|{i},{g}", "stamp,acc|3 00:00:{i}:1,{g}"])
def test_a_time_column_that_is_not_understood_is_noted(vibration, notes, row):
    header, template = row.split("|")
    vibration([header, *(template.format(i=i, g=g) for i, g in enumerate(SAMPLES_G))], rate_hz=1000)
    assert any("times in column 1" in sentence for sentence in notes.sentences())


def test_the_labview_case_reads_as_it_was_made():
    (burst,) = Recording(needs.shared("data/cases/labview.lvm"), VibrationOptions(column="pipe"), Notes())
    assert (len(burst.samples_g), burst.rate_hz, burst.samples_g.std()) == (1024, 2000, pytest.approx(0.0707, abs=2e-4))


def test_long_names_are_listed_whole_and_a_part_of_one_picks_it(write):
    names = [f'"Water Content, m³/m³ (LGR S/N: 1234567, SEN S/N: 765432{n}, LBL: {n}0 cm)"' for n in (6, 1, 3)]
    path = write([",".join(["time", *names]), *(f"2024-05-0{day}T06:00Z,0.36,0.31,0.33" for day in (1, 2, 3))])
    with pytest.raises(DataError, match=r"(?s)60 cm.*10 cm.*30 cm"):
        read_soil_log(path, SoilOptions(), Notes())
    assert read_soil_log(path, SoilOptions(column="10 cm"), Notes()).moisture[0] == 0.31


@pytest.mark.parametrize(
    ("heading", "value", "unit", "level"),
    [
        ("moisture", 0.25, None, 0.25),
        ("Water Content, m³/m³", 0.25, "vwc", 0.25),
        ("soil moisture (m^3 m^-3)", 0.25, "vwc", 0.25),
        ("VWC_1_Avg", 0.25, "vwc", 0.25),
        ("VWC", 25, "percent", 25),
        ("moisture (%)", 25, "percent", 25),
        ("moisture (%)", 0.25, "vwc", 0.25),
        ("moisture raw", 2500, "raw", 2500),
        ("Watermark tension (kPa)", 30, "kpa", 30),
        ("Watermark (kOhm)", 7, "raw", 7),
        ("Soil water potential [MPa]", -0.03, "kpa", -30),
        ("Tensiometer hPa", 300, "kpa", 30),
        ("SMS 12in (cb)", 30, "kpa", 30),
        ("Tension 30 cm", 30, "kpa", 30),
        ("Tension (30cm)", 30, "kpa", 30),
        ("Matric head 30 (cm)", -100, "kpa", -9.807),
        ("Suction at 30 cm, cmH2O", 100, "kpa", 9.807),
        ("Tension (Pa)", 30000, "kpa", 30),
        ("Soil suction (pF)", 2, "kpa", 9.807),
        ("moisture capacitance (pF)", 200, "raw", 200),
        ("moisture (% of field capacity)", 80, "raw", 80),
        ("Gravimetric water content (g/g)", 0.2, "raw", 0.2),
        ("Psi (kPa)", 30, "kpa", 30),
        ("Tension (K Pa)", 30, "kpa", 30),
        ("psi_soil", 30, "kpa", 30),
        ("Tensiometer (psi)", 2, "kpa", 13.79),
        ("Tension (bar) 30cm", 0.3, "kpa", 30),
        ("Tension (psi) 12in", 2, "kpa", 13.79),
        ("Tension hPa (50% ETc)", 300, "kpa", 30),
        ("Tension kPa (depth cm)", 30, "kpa", 30),
        ("Watermark (50% ETc)", 30, "kpa", 30),
        ("Irrometer 12in", 30, "kpa", 30),
        ("Bar 3 moisture", 25, None, 25),
        ("Moisture CB1 (%)", 25, "percent", 25),
        ("Water content (mm)", 90, "raw", 90),
        ("Soil water content (inches/foot)", 3, "raw", 3),
        ("Depletion (%)", 40, "raw", 40),
    ],
)
def test_the_unit_comes_from_the_heading(soil, heading, value, unit, level):
    log = soil(heading, [value] * 5)
    assert (log.unit, log.moisture[0]) == (unit, level)


def test_only_a_resistance_or_a_lack_of_water_is_taken_to_rise_as_the_soil_dries(soil):
    rising = ["Watermark (kOhm)", "moisture (kΩ)", "Soil moisture deficit (mm)", "Depletion (%)"]
    headings = [*rising, "moisture (mV)", "Deficit plot moisture (%)"]
    assert [heading for heading in headings if soil(heading, [7] * 5).rises_when_drier] == rising


def test_a_unit_that_contradicts_the_heading_is_obeyed_and_noted(soil, notes):
    assert soil("Tension (kPa)", [20, 30], unit="percent").unit == "percent"
    assert "speaks of kpa" in " ".join(notes.sentences())


def test_a_column_called_just_moisture_comes_before_others(write):
    path = write(["time,moisture_deep,moisture", *(f"2024-05-0{day}T06:00Z,0.36,0.31" for day in (1, 2, 3))])
    assert read_soil_log(path, SoilOptions(), Notes()).moisture[0] == 0.31


def test_percent_by_volume_is_percent(soil, notes):
    assert soil("Moisture (% v/v)", [20, 30]).unit == "percent"
    assert "its unit was taken" not in " ".join(notes.sentences())


def test_a_unit_that_the_values_belie_is_refused(soil):
    assert soil("moisture", [0.2, 0.3], unit="vwc").unit == "vwc"
    with pytest.raises(DataError, match="Try --unit percent"):
        soil("moisture", [20, 30], unit="vwc")


@pytest.mark.parametrize("above", ["Units,m/s^2", "# Acceleration in m/s²", "Y unit: m/s2", ",Acceleration (m/s2),"])
def test_a_unit_above_the_names_holds_unless_a_name_has_its_own(vibration, above):
    lines = [above, "time (s),x,y (g)", *(f"{n / 2000},{9.80665 * g},{g}" for n, g in enumerate(SAMPLES_G))]
    for column in ("x", "y"):
        assert vibration(lines, column=column)[0] == pytest.approx(SAMPLES_G, abs=1e-6)


def test_a_tension_is_known_by_a_unit_among_the_details(write):
    path = write(["Units: centibars", "time,moisture", *(f"2024-05-0{day}T06:00Z,31" for day in (1, 2, 3))])
    assert read_soil_log(path, SoilOptions(), Notes()).unit == "kpa"


@pytest.mark.parametrize("label", ["Positive displacement pump", "High velocity fan", "MG set", "Range 2000 mg"])
def test_a_label_above_an_acceleration_is_no_unit(vibration, label):
    lines = [f",{label},", "time (s),x,y", *(f"{n / 2000},{g},{g}" for n, g in enumerate(SAMPLES_G))]
    assert vibration(lines, column="x")[0] == pytest.approx(SAMPLES_G, abs=1e-6)


@pytest.mark.parametrize("above", ["Units: mm/s", ",Velocity,", ",Displacement (mm),"])
def test_a_velocity_above_the_names_holds_for_no_column_called_acceleration(vibration, above):
    lines = [above, "time (s),x,accel", *(f"{n / 2000},{g},{g}" for n, g in enumerate(SAMPLES_G))]
    assert vibration(lines, column="accel")[0] == pytest.approx(SAMPLES_G, abs=1e-6)
    with pytest.raises(DataError, match="holds velocity"):
        vibration(lines, column="x")


@pytest.mark.parametrize(
    ("headings", "cells", "unit"),
    [
        (["time,Tension_Avg,Soil temp", "TS,bars,Deg F", ",Avg,Avg"], "0.3,68", "kpa"),
        ([",Depth (cm),", "time,Tension,temp"], "30,20", "kpa"),
        ([",50% ETc,", "time,Watermark,temp"], "30,20", "kpa"),
        ([",Plot M,Block F", "time,Tension,temp"], "30,20", "kpa"),
        ([",Drip 15 psi,", "time,moisture,temp"], "30,20", None),
        ([",Drought resistance trial,", "time,moisture (mV),temp"], "30,20", "raw"),
        ([",Soil moisture (% FC),", "time,moisture 1,temp"], "30,20", "raw"),
        ([",Gravimetric moisture (%),", "time,moisture 1,temp"], "30,20", "raw"),
        (["Units: %", "time,Tension,temp"], "30,20", "kpa"),
        (["Units: kPa", "time,moisture,Tension,temp"], "30,45,20", None),
        (["Units: F", "time,moisture,temp"], "30,68", None),
        (["time,moisture,Temp °F (Plot C)"], "30,68", None),
        (["time,Tension (kPa),Irrigation (psi),Thermistor (V),Thermistor (C)"], "30,15,0.4,20", "kpa"),
        (["time,VWC,,Temp", ",%,V,C"], "30,3.6,20", "percent"),
    ],
)
def test_labels_around_a_probe_change_no_reading(write, headings, cells, unit):
    path = write([*headings, *(f"2024-05-0{day}T06:00Z,{cells}" for day in (1, 2, 3))])
    log = read_soil_log(path, SoilOptions(), Notes())
    assert (log.unit, log.moisture[0], log.temperature_c[0], log.rises_when_drier) == (unit, 30, 20, False)


@pytest.mark.parametrize("name", ["soil_F", "Probe 1 F", "ST_F", "SOILDEGF"])
def test_a_chosen_column_gives_its_scale_without_the_word_for_temperature(write, name):
    path = write([f"time,moisture,{name}", *(f"2024-01-0{day}T06:00Z,30,23" for day in (1, 2, 3))])
    assert read_soil_log(path, SoilOptions(temperature_column=name), Notes()).temperature_c[0] == pytest.approx(-5)
