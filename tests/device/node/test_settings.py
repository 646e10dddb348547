import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qapla_device.core import ffi, lib
from qapla_device.errors import DeviceError
from qapla_device.settings import NAMES, Settings, shown
from tests.support.internals import internals
from tests.support.needs import ROOT

_, records = internals("node/records_internal.h")
pytestmark = pytest.mark.sanitized
NODE = {"role": "vibration", "region": "EU868", "key": "ab" * 16}
VALUES = st.text() | st.integers(-1, 2**33).map(str) | st.sampled_from(["auto", "none", "soil", "as923", "0A" * 8])
DECIMALS = st.decimals(-99, 999, places=3).map(str) | st.decimals(0, 99, places=4).map(str)
VALUES |= st.builds(str.format, st.sampled_from(["{}", "{}-{}", "{}/{}", "{}/{}/{}", "{}:{}/{}:{}"]), *[DECIMALS] * 4)


def dump(settings):
    chars = ffi.new("char[]", records.QAPLA_RECORD_MAX_BYTES + 1)
    lib.qapla_settings_dump(settings, ffi.new("qapla_string *", lib.qapla_string_in(chars, len(chars))))
    return ffi.string(chars)


def load(lines):
    settings = ffi.new("qapla_settings *")
    lib.qapla_settings_load(settings, ffi.new("char[]", lines))
    return settings


@given(st.dictionaries(st.sampled_from(NAMES), VALUES))
def test_any_value_is_refused_by_name_or_comes_back_from_flash(values):
    settings = Settings().applied_to()
    for name, value in values.items():
        try:
            settings = Settings(**{name: value}).applied_to(settings)
        except DeviceError as error:
            refusal = str(error)
        else:
            refusal = f"{name} must be"
        assert refusal.startswith(f"{name} must be")
    assert ffi.buffer(load(dump(settings)))[:] == ffi.buffer(settings)[:]
    lib.qapla_settings_problem(settings)


def test_the_longest_settings_fit_a_record():
    longest = Settings(seed=2**32 - 1, learn_bursts=2**32 - 1, name="é" * 32, frequency_hz=928_000_000)
    assert len(dump(longest.applied_to())) < records.QAPLA_RECORD_MAX_BYTES - 100


@pytest.mark.parametrize("role", ["vibration", "soil"])
def test_a_node_keeps_the_settings_of_the_other_role(role):
    settings = Settings(role=role, rpm="1450", unit="vwc", calibration="900:0.05/2100:0.42").applied_to()
    assert ffi.buffer(load(dump(settings)))[:] == ffi.buffer(settings)[:]


@pytest.mark.parametrize(
    "left_alone",
    [{"rpm", "power_kw", "mounting", "zone_limits", "machine"}, {"calibration", "field_capacity", "depths_cm"}],
    ids=["plot", "machine"],
)
def test_the_longest_value_of_every_setting_of_a_role_at_once_fits_a_record(left_alone):
    settings = Settings().applied_to()
    candidates = ["x" * 64, "-65503.9:-65503.9/-65503.9:-65503.9", "254.999/254.999/254.999", "99.9999/99.9999/99.9999"]
    candidates += ["59999.9-59999.9", "65533.9/65533.9", "246.999/246.999", "49999.9", "capacitive", "vibration"]
    candidates += [
        "flexible",
        "motor",
        "percent",
        "EU868",
        "light",
        "yes",
        2**32 - 1,
        928_000_000,
        115_200,
        10_000,
        3000,
        200,
        12,
    ]
    for name in set(NAMES) - left_alone:
        for value in candidates:
            with contextlib.suppress(DeviceError):
                longer = Settings(**{name: value}).applied_to(settings)
                settings = max(settings, longer, key=lambda each: len(dump(each)))
    assert 900 < len(dump(settings)) < records.QAPLA_RECORD_MAX_BYTES


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("rpm", "1450"),
        ("rpm", "900-1500"),
        ("power_kw", "0.37"),
        ("calibration", "-12.5:0.0425/3000:0"),
        ("depths_cm", "7.5/30"),
    ],
)
def test_decimals_show_as_they_were_typed(name, value):
    assert shown(Settings(**{name: value}).applied_to())[name] == value


def test_settings_from_a_later_firmware_load_as_far_as_they_are_known():
    settings = shown(load(b"role=soil\ncolour=green\nsensor=lidar\n\nname=a=b"))
    assert (settings["role"], settings["sensor"], settings["name"]) == ("soil", "auto", "a=b")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"region": None}, "region is needed"),
        ({"key": None}, "key is needed"),
        ({"sensor": "modbus"}, "must be iis3dwb or adxl345"),
        ({"range_g": 6}, "2, 4, 8 or 16"),
        ({"sub_band": 2}, "US915 and AU915 only"),
        ({"link": "plain", "frequency_hz": 915_000_000}, "outside this region's band"),
        ({"link": "plain", "power_dbm": 20}, "more than this region allows"),
        ({"link": "plain", "region": "US915", "bandwidth_khz": 125}, "bandwidth_khz 500"),
        ({"role": "receiver", "region": "AS923", "spreading_factor": 11}, "400 ms"),
        ({"interval_s": 59}, "from 60 to 86400, not '59'"),
        ({"name": "x" * 65}, "at most 64 bytes"),
        ({"name": "pump\nsave"}, "one line"),
        ({"rpm": "1500-900"}, "the lower speed first"),
        ({"rpm": "1450 rpm"}, "such as 1450 or 900-1500"),
        ({"zone_limits": "1.4/2.8"}, "three velocities"),
        ({"zone_limits": "1.4/4.5/2.8"}, "above the one before"),
        ({"calibration": "900:0.05/2100:0.42"}, "needs a unit"),
        ({"calibration": "900:5/2100:42", "unit": "vwc"}, "from 0 to 1 in vwc"),
        ({"calibration": "900:5/900:42", "unit": "percent"}, "must differ"),
        ({"unit": "vwc", "field_capacity": "28"}, "from 0.02 to 0.95 in vwc"),
        ({"unit": "kpa", "field_capacity": "10"}, "must be auto in kpa"),
        ({"depths_cm": "30/15"}, "shallow to deep"),
        ({"depths_cm": "10/20/30/40"}, "up to three depths"),
        ({"role": "soil", "sensor": "analog"}, "needs its calibration"),
        ({"role": "soil", "sensor": "modbus", "depths_cm": "15/30"}, "deeper_addresses or deeper_registers"),
        ({"role": "soil", "sensor": "modbus", "deeper_registers": 2}, "a depth for the first probe and"),
        ({"colour": "green"}, "no setting called 'colour'"),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(DeviceError, match=message):
        Settings(**NODE | changes).check()


@pytest.mark.parametrize("region", ["EU868", "US915", "AU915", "AS923"])
@pytest.mark.parametrize("link", ["lorawan", "plain"])
def test_each_region_has_lawful_defaults(region, link):
    settings = Settings(**NODE | {"region": region, "link": link})
    settings.check()
    assert settings.resolved()["sub_band"] == ("2" if "915" in region else "auto")


def test_a_key_shows_in_no_message():
    with pytest.raises(DeviceError) as refusal:
        Settings(key="ab" * 15)
    assert "abab" not in f"{refusal.value}{Settings(**NODE)!r}{Settings(**NODE).resolved()}".lower()


def test_the_manual_lists_every_setting():
    manual = (ROOT / "docs/settings.md").read_text()
    assert [name for name in NAMES if f"`{name}`" not in manual] == []
