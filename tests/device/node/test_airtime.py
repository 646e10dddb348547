import pytest
from hypothesis import given
from hypothesis import strategies as st

from qapla_device.core import ffi, lib
from tests.support.internals import internals
from tests.support.network import DAY, HOUR, Network, commission, feed, most_in_window, raise_alarm

ledger_ffi, ledger_lib = internals("node/ledger_internal.h")


@pytest.mark.parametrize(
    ("spreading_factor", "packet_bytes", "microseconds"),
    [(7, 10, 41_216), (9, 22, 205_824), (10, 24, 370_688), (10, 25, 411_648), (12, 22, 1_482_752)],
)
@pytest.mark.sanitized
def test_time_on_air(spreading_factor, packet_bytes, microseconds):
    assert lib.qapla_time_on_air_us(spreading_factor, 125, packet_bytes) == microseconds


@pytest.mark.parametrize(("megahertz", "percent"), [(864, 0.1), (868.1, 1), (868.58, 0.1), (869.525, 10), (869.85, 1)])
def test_european_duty_cycle_follows_the_whole_channel(megahertz, percent):
    channel = ffi.new("qapla_channel *", (round(megahertz * 1e6), 9, 125, 14))
    assert lib.qapla_region_airtime_ms_per_hour(lib.QAPLA_REGION_EU868, channel) == 36_000 * percent


@given(st.lists(st.tuples(st.integers(0, 30 * HOUR * 1000), st.integers(1, 3000)), min_size=1, max_size=60))
@pytest.mark.sanitized
def test_the_ledger_covers_its_window_and_at_most_an_hour_more(steps):
    ledger, now_ms, spent = ledger_ffi.new("qapla_ledger *"), 0, []
    for pause_ms, airtime_ms in steps:
        now_ms += pause_ms
        usage = ledger_lib.qapla_ledger_usage(ledger, now_ms)
        for hours, counted in ((24, usage.airtime_in_day_ms), (1, usage.airtime_in_hour_ms)):
            least, most = (sum(ms for at, ms in spent if now_ms - at <= h * HOUR * 1000) for h in (hours, hours + 1))
            assert least <= counted <= most
        ledger_lib.qapla_ledger_add(ledger, now_ms, {"airtime_ms": airtime_ms})
        spent.append((now_ms, airtime_ms))


def pester(node, days):
    """A state that changes with every reading, an alarm that nobody confirms, and a power cut every few hours."""
    raise_alarm(commission(node))
    for step in range(days * 144):
        if step % 2:
            node.read_burst(node.next_reading_at, None, 1)
        else:
            feed(node, 1, gain=8)
        if step % 29 == 0:
            node.power_on(node.time + 1)


@pytest.mark.parametrize(
    ("link", "region", "spreading_factor"),
    [
        *(("lorawan", "EU868", factor) for factor in range(7, 13)),
        *(("lorawan", region, 10) for region in ("US915", "AU915", "AS923")),
        ("plain", "EU868", 12),
        ("plain", "US915", 12),
        ("plain", "AS923", 10),
    ],
)
def test_no_day_has_more_than_30_seconds_or_10_downlinks(link, region, spreading_factor):
    network = Network(link)
    node = network.node(region=region, spreading_factor=spreading_factor, report_interval_s=60, machine="motor")
    node.host.board.air.rate.dwell_limited = region in ("AU915", "AS923")
    feed(node, 1)
    network.up = False
    pester(node, days=2)

    assert 15 < network.most_airtime_s(DAY) <= 30
    assert node.airtime_s == pytest.approx(sum(sent.airtime_s for sent in network.uplinks + network.joins))
    asked = [(sent.time, 1) for sent in network.joins + [uplink for uplink in network.uplinks if uplink.confirmed]]
    assert most_in_window(asked, DAY) <= 10
    if region != "EU868" and network.uplinks[0].bandwidth_khz == 125:
        assert max(uplink.airtime_s for uplink in network.uplinks) <= 0.4


@pytest.mark.parametrize(("megahertz", "seconds_an_hour"), [(868.1, 36), (864.1, 3.6)])
def test_a_larger_budget_never_breaks_the_duty_cycle(megahertz, seconds_an_hour):
    network = Network("plain")
    network.up = False
    options = {"airtime_s_per_day": 3600, "report_interval_s": 60, "interval_s": 60, "spreading_factor": 11}
    pester(network.node(frequency_hz=round(megahertz * 1e6), **options), days=2)
    assert seconds_an_hour / 3 < network.most_airtime_s(HOUR) <= seconds_an_hour


@pytest.mark.sanitized
def test_repeats_that_the_network_orders_are_paid_for():
    network = Network()
    node = network.node(spreading_factor=11)
    node.host.board.air.rate.transmissions = 3
    node.advance(3 * DAY)
    assert 10 < network.most_airtime_s(DAY) <= 30


def test_an_alarm_goes_at_once_when_news_has_used_up_its_share():
    network = Network()
    node = commission(network.node(spreading_factor=12))
    for _ in range(100):
        node.read_burst(node.next_reading_at, None, 1)
        feed(node, 1)
    raised_at = raise_alarm(node)
    assert (network.uplinks[-1].time, network.reports[-1].state) == (raised_at, "alarm")
