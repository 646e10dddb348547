import math

import pytest

from qapla_device.core import ffi, lib
from qapla_device.errors import DeviceError
from tests.support.network import DAY, HEALTHY, HOUR, PUMP, Network, commission, feed, raise_alarm

GOOD, SENSOR_FAILED, LINK_FAILED = 1, 2, 4


def blinks_after(node, seconds):
    node.host.board.blinks = 0
    node.press_button(seconds)
    return node.host.board.blinks


@pytest.mark.parametrize("link", ["lorawan", "plain"])
@pytest.mark.sanitized
def test_nothing_is_learned_until_the_button_is_held_with_a_working_sensor(link):
    network = Network(link)
    node = network.node(started=False, on_battery=True)
    node.advance(DAY)
    assert network.reports[-1].state == "waiting"
    with pytest.raises(DeviceError, match="waiting"):
        node.read_burst(DAY, HEALTHY[0], PUMP.rate_hz)

    assert blinks_after(node, 0.2) == GOOD
    node.host.set_burst(None, 0)
    assert blinks_after(node, 3) == SENSOR_FAILED
    assert node.next_reading_at == math.inf

    node.host.set_burst(HEALTHY[0], PUMP.rate_hz)
    network.up = False
    assert blinks_after(node, 3) == LINK_FAILED
    assert 60 <= node.next_reading_at - node.time <= 120
    node.power_on(node.time)
    commission(node)


def test_only_a_long_hold_makes_a_working_node_learn_again():
    node = commission(Network().node())
    raise_alarm(node)
    node.press_button(3)
    assert feed(node, 1, gain=8).state == "alarm"
    node.press_button(10)
    assert feed(node, 1, gain=8).state == "learning"


def test_a_corrupt_burst_is_taken_again_and_one_that_stays_corrupt_is_a_sensor_fault():
    node = commission(Network().node())
    node.host.board.corrupt_readings = 2
    assert feed(node, 1).sensor == "ok"
    node.host.board.corrupt_readings = 3
    assert feed(node, 1).sensor == "absent"


def test_a_low_battery_trains_less_and_a_flat_one_not_at_all_but_still_raises_alarms():
    network = Network()
    node = network.node(learn_bursts=60)

    def steps_at(volts):
        node.battery_v = volts
        before = feed(node, 1).steps
        return feed(node, 8).steps - before

    full, low, wavering, flat, recovered = (steps_at(volts) for volts in (3.9, 3.45, 3.55, 3.2, 3.7))
    assert full == recovered > low == wavering > flat == 0
    feed(node, 20)
    steps_at(3.2)
    raise_alarm(node)
    assert (network.reports[-1].battery_v, network.reports[-1].health.notices) == (3.2, ("saving_power",))


def test_deep_sleep_changes_nothing_that_a_soil_node_says():
    awake, sleeping = (Network().node("soil", on_battery=on_battery) for on_battery in (False, True))
    for hour in range(100):
        reading = (hour * HOUR, 30 - hour / 20 + math.sin(hour) / 50, 12)
        assert awake.read_soil(*reading) == sleeping.read_soil(*reading)
    assert sleeping.host.board.port.board.boot_cause == lib.QAPLA_BOOT_DEEP_SLEEP


def live(node, days):
    """The firmware's main loop. Returns the seconds spent at each depth of sleep."""
    board, slept_s = node.host.board, dict.fromkeys(range(3), 0)
    core = node.host.boot(lib.QAPLA_BOOT_POWER_ON)
    while board.clock_ms < days * DAY * 1000:
        sleep = node.host.call(lib.qapla_node_run, core)
        assert sleep.duration_ms > 0
        board.clock_ms += sleep.duration_ms
        slept_s[sleep.depth] += sleep.duration_ms / 1000
        if sleep.depth == lib.QAPLA_SLEEP_DEEP:
            core = node.host.boot(lib.QAPLA_BOOT_DEEP_SLEEP)
    return slept_s


@pytest.mark.parametrize(
    ("role", "settings", "depth"),
    [
        ("vibration", {}, lib.QAPLA_SLEEP_DEEP),
        ("vibration", {"sleep": "light"}, lib.QAPLA_SLEEP_LIGHT),
        ("vibration", {"interval_s": HOUR}, lib.QAPLA_SLEEP_DEEP),
        ("soil", {}, lib.QAPLA_SLEEP_DEEP),
        ("soil", {"sleep": "light"}, lib.QAPLA_SLEEP_LIGHT),
    ],
)
def test_the_main_loop_reads_reports_and_sleeps_as_suits_the_role(role, settings, depth):
    network = Network()
    node = network.node(role, on_battery=True, **settings)
    node.host.set_burst(HEALTHY[0], PUMP.rate_hz)
    node.host.set_probe(30)
    assert live(node, days=1)[depth] > 0.99 * DAY
    assert 24 <= len(network.reports) <= 28
    assert network.reports[-1].health.restarts == 1


def test_the_watchdog_is_fed_during_training_and_saving():
    node = Network().node()
    board = node.host.board
    steps = feed(node, 20).steps
    sectors = int(node.host.erase_counts[lib.QAPLA_CHECKPOINT_FIRST_SECTOR :].sum())
    assert board.watchdog_feeds > 10 * steps + sectors > sectors
    board.watchdog_feeds = 0
    feed(node, 1)
    node.save()
    assert board.watchdog_feeds >= len(node.learned_bytes()) // 4096


@pytest.mark.sanitized
def test_every_sensor_role_fits_the_smaller_board_and_less_memory_is_refused():
    node = Network().node()
    needed = lib.qapla_node_memory_bytes()
    assert needed <= 1_500_000
    port = ffi.addressof(node.host.board, "port")
    assert not lib.qapla_node_start(port, node.host.board.memory, needed - 1)


def test_an_error_in_the_radio_callback_reaches_the_caller():
    network = Network()
    network.on_air = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        network.node().flush()
