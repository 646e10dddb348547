import stat

import numpy as np
import pytest

from qapla_device.errors import DeviceError
from qapla_device.settings import Settings
from tests.support.checkpoints import AREA, checkpoints_in
from tests.support.network import DAY, HEALTHY, HOUR, PUMP, Network, commission, feed, raise_alarm


@pytest.mark.parametrize("byte", [2, 6, 20, 5000], ids=["magic", "sequence", "checksum", "content"])
def test_a_damaged_checkpoint_is_reported_and_the_one_before_is_used(byte):
    network = Network()
    node = commission(network.node())
    node.save()
    node.power_on(node.time)
    before = node.learned_bytes()
    feed(node, 1)
    node.save()
    node.host.flash[checkpoints_in(node.host.flash)[-1] + byte] ^= 4
    node.power_on(node.time)
    assert node.learned_bytes() == before
    assert feed(node, 1).state == "normal"
    node.flush()
    assert network.reports[-1].health.notices == ("checkpoint_damaged",)
    feed(node, 300)
    assert network.reports[-1].health.notices == ()


@pytest.mark.sanitized
def test_with_every_checkpoint_damaged_the_node_says_so_and_learns_as_a_new_one():
    network = Network()
    node = commission(network.node())
    node.host.flash[checkpoints_in(node.host.flash) + 5000] ^= 1
    node.power_on(node.time)
    node.flush()
    assert (network.reports[-1].state, network.reports[-1].health.notices) == ("learning", ("checkpoint_damaged",))
    commission(node)


@pytest.mark.parametrize("change", [{"sensor": "adxl345"}, {"axis": "x"}, {"role": "soil"}])
def test_what_another_sensor_learned_is_reported_and_not_used(change):
    network = Network()
    node = commission(network.node())
    raise_alarm(node)
    node.provision(Settings(**change))
    node.flush()
    assert (network.reports[-1].state, network.reports[-1].health.notices) == ("waiting", ("checkpoint_foreign",))
    assert network.reports[-1].episode == 1


@pytest.mark.sanitized
def test_flash_that_no_longer_takes_checkpoints_is_reported_and_the_node_stays_out_of_deep_sleep():
    network = Network()
    node = network.node("soil", on_battery=True)
    chip = node.host.board.flash
    chip.worn_from, chip.worn_to = AREA, chip.size_bytes
    progress = [node.read_soil(hour * HOUR, 30 - hour / 10).progress for hour in range(12)]
    assert progress == sorted(progress)
    assert progress[-1] > progress[1]
    assert "storage_failed" in network.reports[-1].health.notices


@pytest.mark.parametrize(
    ("role", "settings"),
    [
        ("vibration", {}),
        ("soil", {}),
        ("soil", {"interval_s": 60, "report_interval_s": 60, "airtime_s_per_day": 3600, "spreading_factor": 7}),
        ("soil", {"interval_s": 60, "report_interval_s": 60, "link": "usb"}),
        ("vibration", {"interval_s": 60, "report_interval_s": 60, "airtime_s_per_day": 3600, "spreading_factor": 7}),
        ("soil", {"interval_s": 120, "sleep": "deep", "checkpoint_interval_s": 600}),
        ("soil", {"interval_s": 300, "sleep": "deep"}),
    ],
)
def test_no_sector_is_erased_100_000_times_in_ten_years(role, settings):
    node = Network().node(role, on_battery=True, **settings)
    node.host.erase_counts[:] = 0
    while node.time < DAY:
        feed(node, 1) if role == "vibration" else node.read_soil(node.next_reading_at, 30 - node.time / DAY)
    assert 0 < int(node.host.erase_counts.max()) * 3653 < 100_000


def test_a_node_resumed_from_its_file_goes_on_as_one_that_was_switched_off_and_on(tmp_path):
    path = tmp_path / "node.flash"
    with Network().node(flash=path) as first:
        commission(first)
    twin = commission(Network().node())
    twin.save()
    twin.power_on(0)
    resumed = Network().node(flash=path)
    for index, burst in enumerate(HEALTHY):
        arguments = (600 * index, burst, PUMP.rate_hz)
        assert resumed.read_burst(*arguments) == twin.read_burst(*arguments)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert [file.name for file in tmp_path.iterdir()] == [path.name]


def spoil_all_checkpoints(content):
    flash = np.frombuffer(content, np.uint8).copy()
    flash[checkpoints_in(flash) + 100] ^= 1
    return flash.tobytes()


@pytest.mark.parametrize(
    ("spoil", "role", "message"),
    [
        (lambda _: b"time,moisture\n", "vibration", "not a node's saved state"),
        (lambda content: content[:-1], "vibration", "cut short"),
        (lambda content: bytes(len(content)), "vibration", "not a node's saved state"),
        (spoil_all_checkpoints, "vibration", "no checkpoint in it is whole"),
        (bytes, "soil", "holds a vibration node"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused_and_left_alone(tmp_path, spoil, role, message):
    path = tmp_path / "node.flash"
    with Network().node(flash=path) as node:
        feed(node, 3)
    path.write_bytes(content := spoil(path.read_bytes()))
    with pytest.raises(DeviceError, match=message), Network().node(role, flash=path):
        pass
    assert path.read_bytes() == content


def test_a_file_whose_newest_checkpoint_is_damaged_gives_a_warning(tmp_path):
    path = tmp_path / "node.flash"
    with Network().node(flash=path) as node:
        commission(node)
    flash = np.fromfile(path, np.uint8)
    flash[checkpoints_in(flash)[-1] + 100] ^= 1
    flash.tofile(path)
    assert "damaged" in Network().node(flash=path).warnings[0]
