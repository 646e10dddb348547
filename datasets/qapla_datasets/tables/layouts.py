"""The formats that are known by name: tables whose layout needs no guess, and files that are no table at all."""

import re
from dataclasses import dataclass, replace

from qapla_datasets.errors import DamagedError, DataError
from qapla_datasets.options import TableOptions


@dataclass(frozen=True)
class Layout:
    name: str
    opening: str  # A pattern for the start of the file. Its group `names` is the line of names.
    names: tuple[str, ...] = ()  # For a format that has no such line.
    details: str = ""  # What the format implies, as a line that any table might have above its data.
    file_name: str = ""  # How that must start.


USCRN_DEPTHS_CM = (5, 10, 20, 50, 100)
USCRN_NAMES = (
    *("WBANNO", "UTC_DATE", "UTC_TIME", "LST_DATE", "LST_TIME", "CRX_VN", "LONGITUDE", "LATITUDE"),
    *("T_CALC", "T_HR_AVG", "T_MAX", "T_MIN", "P_CALC"),
    *(f"SOLARAD{statistic}{flag}" for statistic in ("", "_MAX", "_MIN") for flag in ("", "_FLAG")),
    "SUR_TEMP_TYPE",
    *(f"SUR_TEMP{statistic}{flag}" for statistic in ("", "_MAX", "_MIN") for flag in ("", "_FLAG")),
    *("RH_HR_AVG", "RH_HR_AVG_FLAG"),
    *(f"SOIL_MOISTURE_{depth} (m3/m3 at {depth} cm)" for depth in USCRN_DEPTHS_CM),
    *(f"SOIL_TEMP_{depth} (°C)" for depth in USCRN_DEPTHS_CM),
)
LAYOUTS = (
    Layout("Campbell TOA5", r'"?TOA5\b.*\n(?P<names>.*\n)"?TS\b.*\n(?:"")?[,;\t].*\n'),
    Layout("LabVIEW", r"LabVIEW Measurement(?:.*\n)+?(?P<names>X_Value.*\n)"),
    Layout("Dewesoft", r"Data info\s*\n(?:.*\n)+?Data1\s*\n(?P<names>Time\b.*\n)(?=\s*-?\d)"),
    Layout("USCRN hourly", r"(?=\s*\d+([ \t,;]+\d{8}[ \t,;]+\d{1,4}){2}([ \t,;]+[^\s,;]+){33}\s*\n)", USCRN_NAMES),
    Layout(
        "Tektronix", r'(?="?Record Length"?(,[^,\n]*){3}\d,[^,\n]*\d,?\n)', ("", "", "", "Time (s)", "Vibration (V)")
    ),
    Layout("Rigol", r"(?P<names>X,.*Start,Increment,?\n)Sequence,.*,(?P<step>[^,\n]+),?\n", details=r"dt: \g<step> s"),
    Layout("Klipper", r"(?P<names>#time,accel_x,accel_y,accel_z\n)", details="Unit: mm/s2"),
    Layout("Physics Toolbox", r"(?P<names>time(\W)ax\2ay\2az\2a(T|total)\2?\n)", details="Unit: m/s2"),
    # Only the file's name tells this app's accelerometer from its gyroscope.
    Layout("Sensor Logger", r"(?P<names>time,seconds_elapsed,z,y,x\n)", (), "Unit: m/s2", r"Accelerometer\b"),
    Layout("WeatherLink", r".*\bSoil.*\n(?P<names>Date\WTime\W.*\bMoist\..*\n)", details="Unit: cb"),
    Layout("Open-Meteo", r"latitude,.*,timezone_abbreviation\n.*\n,*\n(?P<names>time,.*\n)"),
)
OTHER_FORMATS = {
    "Universal File Format (UFF)": r"\s*-1\s*\n *(15|18|55|58|82|151|164|1858|24\d\d)(b|\s*\n[^A-Z]{0,200}[A-Z])",
    "JSON": r'\s*(\{(?!.*\}\s*\n\s*[^\s{])|\[\s*([\[{"]|-?[\d.]+\s*,))',  # One line of it may head a table.
    "XML or HTML": r"(?i)\s*<(\?xml|!doctype|html|table)",
    "a ZIP archive or an OpenDocument spreadsheet": "PK\3\4",
    "an old Excel workbook (.xls)": "..\x11.{1,3}\x1a",
    "NI TDMS": "TDS[mh]",
    "HDF5": ".HDF\n",
    "NetCDF": "CDF[\1\2\5]",
    "ASAM MDF": r"MDF {5}\d",
    "Campbell's binary TOB": r'"TOB\d"',
    "Parquet": "PAR1\x15",
    "an SQLite database": "SQLite format",
    "PDF": "%PDF",
    "sound other than a .wav or .flac file": "(?s)ID3[\2-\4]|OggS|fLaC|RIFF.{1,4}WAVE|FORM.{1,4}AIF|\0.{1,3}ftyp",
}


def stated_lines(file_name: str, text: str, options: TableOptions) -> tuple[Layout, int | None, int | None]:
    """The line of names and the first line of data, as far as the options or a layout give them."""
    if options.first_line and (options.header_line or 0) >= options.first_line:
        raise DataError("--header-line must come before --first-line")
    for layout in LAYOUTS:
        if re.match(layout.file_name, file_name) and (opening := re.match(layout.opening, text)):
            header_line = 0 if layout.names else text.count("\n", 0, opening.start("names")) + 1
            if options.header_line not in (None, header_line):
                break
            layout = replace(layout, details=opening.expand(layout.details))
            return layout, header_line, max(options.first_line or opening[0].count("\n") + 1, header_line + 1)
    return Layout("text", ""), options.header_line, options.first_line


def refuse_other_formats(opening: str) -> None:
    for name, pattern in OTHER_FORMATS.items():
        if re.match(pattern, opening):
            raise DamagedError(f"it is {name}, not a text table, and qapla does not read that. Export it as CSV")
    if "\0" in opening.partition("\n")[0]:
        raise DamagedError("it is not a text table. Save it as CSV in UTF-8, or as .xlsx")
