"""A database that is taken away, a disk that is full from the start, and a second gateway on the same queue."""

import resource
import shutil
import subprocess
import time
from contextlib import closing

import pytest

from qapla_gateway import backup
from qapla_gateway.fleet import health
from qapla_gateway.gateway import Gateway
from qapla_gateway.store.database import connect, open_reader, open_writer
from tests.support.daemon import HURRIED, Site, eventually
from tests.support.farm import START, chirpstack
from tests.support.frames import encode

NOT_SAVING = ["gateway: reports are not being saved", "gateway: reports are being saved again"]


def uplinks(sequences):
    return [chirpstack(encode(sequence=sequence), time=START + 60 * sequence) for sequence in sequences]


def problems(site):
    with closing(open_reader(site.path)) as db:
        return " ".join(health.problems(db, time.time()))


def site_in(folder, settings):
    folder.mkdir()
    site = Site(folder)
    site.configure(settings)
    return site


def replace_with_a_copy(path):
    backup.back_up(path, path.with_name("copy"))
    path.with_name("copy").rename(path)


@pytest.mark.parametrize(
    "mishap",
    [
        lambda path: path.unlink(),
        lambda path: path.rename(path.with_name("moved.db")),
        lambda path: path.with_name("farm.db-wal").unlink(),
        lambda path: path.parent.rename(path.parent.with_name("elsewhere")),
        replace_with_a_copy,
    ],
    ids=["deleted", "moved", "log deleted", "folder moved", "replaced"],
)
def test_a_database_that_is_taken_away_is_put_back_with_every_report(tmp_path, broker, service, mishap):
    site = site_in(
        tmp_path / "live", f'[mqtt.barn]\nurl = "{broker.url}"\n[notify.phone]\nurl = "json://{service.address}"'
    )
    with site.running():
        site.wait_for_links()
        broker.publish(uplinks(range(10)))
        site.wait_for_reports(10)
        mishap(site.path)
        broker.publish(uplinks(range(10, 110)))
        eventually(lambda: len(service.taken) >= 2)
        site.wait_for_reports(110)
    assert service.titles() == NOT_SAVING
    assert "deleted, moved or replaced" in service.taken[0]["message"]
    assert site.column("SELECT sequence FROM reports ORDER BY sequence") == list(range(110))
    assert site.column("PRAGMA integrity_check") == ["ok"]


@pytest.mark.parametrize(
    ("copy", "log_is_written_out"), [(backup.back_up, True), (backup.back_up, False), (shutil.copyfile, True)]
)
def test_a_database_that_is_written_over_takes_no_more_reports_and_says_so(
    site, broker, service, copy, log_is_written_out
):
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"\n[notify.phone]\nurl = "json://{service.address}"')
    old = site.path.with_name("old")
    with site.running():
        site.wait_for_links()
        broker.publish(uplinks(range(10)))
        site.wait_for_reports(10)
    copy(site.path, old)
    with site.running():
        broker.publish(uplinks(range(10, 400)))
        site.wait_for_reports(400)
        if log_is_written_out:
            with closing(connect(site.path, "rw")) as db:
                eventually(lambda: not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()["busy"])
            site.wait_for_links(after=time.time())
        subprocess.run(["cp", old, site.path], check=True)
        broker.publish(uplinks(range(400, 450)))
        eventually(service.titles)
    assert (service.titles(), "written over" in service.taken[0]["message"]) == (NOT_SAVING[:1], True)
    assert site.path.read_bytes() == old.read_bytes()
    backup.restore(old, site.path, 0)
    with site.running():
        site.wait_for_reports(60)
    assert set(site.column("SELECT sequence FROM reports")) >= {*range(10), *range(400, 450)}


@pytest.mark.parametrize("opened", [open_writer, Gateway], ids=["command", "replay"])
def test_a_command_leaves_no_half_written_file_for_an_older_copy_to_damage_unseen(site, broker, opened):
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"')
    old = site.path.with_name("old")
    with site.running():
        site.wait_for_links()
    shutil.copyfile(site.path, old)
    with site.running():
        broker.publish(uplinks(range(100)))
        site.wait_for_reports(100)
        with closing(open_reader(site.path)) as slow_reader:
            slow_reader.execute("BEGIN").execute("SELECT * FROM reports").fetchone()
            site.wait_for_links(after=time.time())
            opened(site.path).close()
        site.wait_for_links(after=time.time())
        subprocess.run(["cp", old, site.path], check=True)
    assert site.column("SELECT sequence FROM reports ORDER BY sequence") == list(range(100))
    assert site.path.with_name("farm.db-wal").stat().st_size == 0


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="filling another process's disk needs Linux")
@pytest.mark.parametrize("first_start", [True, False])
def test_a_start_on_a_full_disk_names_the_cause_and_carries_on_when_there_is_room(site, broker, service, first_start):
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"\n[notify.phone]\nurl = "json://{service.address}"')
    if not first_start:
        with site.running():
            site.wait_for_links()
    _, unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    filled = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, {unlimited})){HURRIED}"
    with site.process("-B", "-c", filled, site.file, stderr=subprocess.DEVNULL) as process:
        eventually(service.titles)
        assert "the disk is full" in service.taken[0]["message"]
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        eventually(lambda: len(service.taken) >= 2)
        site.wait_for_links()
        broker.publish(uplinks([0]))
        site.wait_for_reports(1)
    assert service.titles() == NOT_SAVING


@pytest.mark.parametrize("client_id", ["", 'client_id = "farm"'])
def test_a_restored_copy_takes_no_report_from_the_live_gateway(tmp_path, broker, caplog, client_id):
    live, copy = (site_in(tmp_path / name, f'[mqtt.barn]\nurl = "{broker.url}"\n{client_id}') for name in "ab")
    with live.running():
        eventually(lambda: any(live.column("SELECT home FROM gateway")))
        backup.back_up(live.path, tmp_path / "saved")
        backup.restore(tmp_path / "saved", copy.path, 0)
        with copy.running():
            sent = 0
            while "listening beside it" not in caplog.text:
                broker.publish(uplinks([sent]))
                sent += 1
                assert sent < 5000
            live.wait_for_reports(sent)
            for site in (live, copy):
                site.wait_for_links(after=time.time())
            broker.publish(uplinks(range(sent, sent + 100)))
            live.wait_for_reports(sent + 100)
            copy.wait_for_reports(100)
    assert live.column("SELECT lost FROM nodes") == [0]


def test_a_database_that_has_moved_for_good_collects_its_queue(tmp_path, broker):
    old, new = (site_in(tmp_path / name, f'[mqtt.barn]\nurl = "{broker.url}"') for name in "ab")
    with old.running():
        old.wait_for_links()
    shutil.move(old.path, new.path)
    broker.publish(uplinks(range(100)))
    with new.running():
        new.wait_for_reports(100)
    assert new.column("SELECT received || '/' || lost FROM nodes") == ["100/0"]


def test_two_gateways_that_each_own_the_same_client_id_both_say_so(tmp_path, broker):
    sites = [site_in(tmp_path / name, f'[mqtt.barn]\nurl = "{broker.url}"\nclient_id = "farm"') for name in "ab"]
    for site in sites:
        with site.running():
            eventually(lambda: any(site.column("SELECT home FROM gateway")))  # noqa: B023
    with sites[0].running(), sites[1].running():
        eventually(lambda: all("another gateway may be using the client id farm" in problems(site) for site in sites))


def test_the_log_names_the_setting_when_chirpstack_publishes_protobuf(site, broker, caplog):
    site.configure(f'[mqtt.barn]\nurl = "{broker.url}"')
    with site.running():
        site.wait_for_links()
        broker.publish([(topic, b"\x0a\x24\xff") for topic, _ in uplinks(range(20))])
        eventually(lambda: "json = true" in problems(site) and "json = true" in caplog.text)
    assert caplog.text.count("json = true") == 1
