import pytest

from qapla_gateway import backup
from qapla_gateway.actions import register_key
from qapla_gateway.clock import DAY_S
from qapla_gateway.errors import GatewayError
from qapla_gateway.store.lock import sole_owner
from qapla_gateway.wire.command import Action
from tests.support.farm import KEY, PUMP, opened_reply, sealed
from tests.support.frames import encode


class Field:
    """One node on each link. Like the real ones, they ignore a command with the id that they carried out last."""

    def __init__(self, farm):
        self.farm, self.counter, self.frames, self.replies = farm, 0, [], []
        self.command_ids = {PUMP: 0, "00000007": 0}
        self.carried_out = {node: [] for node in self.command_ids}

    def obey(self, node, command):
        if command and command[0] & 31 != self.command_ids[node]:
            self.command_ids[node] = command[0] & 31
            self.carried_out[node].append(list(Action)[command[1] - 1])

    def report(self, times=1, after_s=900):
        for _ in range(times):
            self.counter += 1
            for downlink in self.farm.report(after_s=after_s, command_id=self.command_ids[PUMP]):
                self.obey(PUMP, downlink.frame)
            frame = encode(sequence=self.counter, command_id=self.command_ids["00000007"])
            self.frames.append(sealed(frame, self.counter, wants_reply=True))
            (reply,) = self.farm.gateway.take_serial(self.frames[-1])
            self.replies.append((self.counter, reply.frame))
            self.obey("00000007", opened_reply(reply.frame, self.counter))

    def ask(self, action, value=None):
        for node in self.command_ids:
            self.farm.actions.queue_command(node, action, value)


@pytest.mark.parametrize("disk_is_lost", [True, False])
def test_after_restoring_a_week_old_backup_both_links_work_and_nothing_is_reused(farm, tmp_path, disk_is_lost):
    register_key(farm.path, 7, KEY)
    field, saved = Field(farm), tmp_path / "saved.backup"
    field.report(2)
    field.ask(Action.LEARN_AGAIN)
    backup.back_up(farm.path, saved)
    field.report(7, after_s=DAY_S)

    farm.gateway.close()
    for file in tmp_path.glob("farm.db*") if disk_is_lost else ():
        file.unlink()
    aside = backup.restore(saved, farm.path, farm.clock.now)
    farm.restart()
    assert aside == (None if disk_is_lost else tmp_path / "farm.db.before-restore-1")
    assert farm.column("SELECT count(*) FROM reports") == [4]
    assert KEY not in farm.path.read_bytes()

    # A recording of last week can be answered only if every trace of it is lost, and then under a new nonce.
    replayed = farm.gateway.take_serial(field.frames[3])
    assert len(replayed) == disk_is_lost
    field.replies += [(4, reply.frame) for reply in replayed]
    field.ask(Action.SET_INTERVAL, 600)
    assert farm.wait(1) == []
    field.report(3)

    assert list(field.carried_out.values()) == [[Action.LEARN_AGAIN, Action.SET_INTERVAL]] * 2
    assert farm.column("SELECT status FROM commands ORDER BY id") == ["cancelled"] * 2 + ["confirmed"] * 2
    nonces = [(counter, reply[5:9]) for counter, reply in field.replies]
    assert len(set(nonces)) == len(nonces)
    assert [farm.gateway.take_serial(frame) for frame in field.frames] == [[]] * len(field.frames)


def test_a_key_registered_after_the_backup_survives_the_restore(farm, tmp_path):
    register_key(farm.path, 7, bytes(16))
    backup.back_up(farm.path, tmp_path / "saved")
    register_key(farm.path, 7, KEY)
    farm.gateway.close()
    backup.restore(tmp_path / "saved", farm.path, 0)
    farm.restart()
    farm.gateway.take_serial(sealed(encode(), 1))
    assert farm.counters() == {"stored": 1}
    assert (tmp_path / "saved").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda content: b"", "empty"),
        (lambda content: b"name,score\n" * 99, "not a database"),
        (lambda content: content[: len(content) // 2], "malformed|damaged"),
        (lambda content: content[:4096] + b"\xff" * 4096 + content[8192:], "malformed|damaged"),
    ],
)
def test_a_bad_backup_changes_nothing(farm, tmp_path, damage, complaint):
    farm.report()
    saved = tmp_path / "saved"
    backup.back_up(farm.path, saved)
    saved.write_bytes(damage(saved.read_bytes()))
    farm.gateway.close()
    before = {*tmp_path.iterdir(), tmp_path / "farm.db.lock"}
    with pytest.raises(GatewayError, match=complaint):
        backup.restore(saved, farm.path, 0)
    assert set(tmp_path.iterdir()) == before
    farm.restart()
    assert farm.counters() == {"stored": 1}


def test_neither_a_running_gateway_nor_an_existing_file_is_overwritten(farm, tmp_path):
    backup.back_up(farm.path, tmp_path / "saved")
    with pytest.raises(GatewayError, match="exists already"):
        backup.back_up(farm.path, farm.path)
    with sole_owner(farm.path), pytest.raises(GatewayError, match="already running"):
        backup.restore(tmp_path / "saved", farm.path, 0)


def test_rotation_keeps_the_newest_whatever_the_date_and_only_touches_its_own(farm, tmp_path):
    folder = tmp_path / "backups"
    folder.mkdir()
    (folder / "notes.backup").touch()
    (folder / ".farm-000001-1999-01-01.backup.partial").touch()
    for now in (20_000 * DAY_S, 20_001 * DAY_S, 0):
        backup.back_up_in_rotation(farm.path, folder, 2, now)
    names = sorted(file.name for file in folder.iterdir())
    assert names == ["farm-000002-2024-10-05.backup", "farm-000003-1970-01-01.backup", "notes.backup"]


def provision_after_losing_the_keys(farm):
    farm.path.with_name("farm.db.keys").unlink()
    register_key(farm.path, 8, KEY)


def test_a_node_that_is_given_a_new_key_does_not_stop_the_rotation(farm, tmp_path):
    for key in (bytes(16), KEY):
        register_key(farm.path, 7, key)
        newest = backup.back_up_in_rotation(farm.path, tmp_path / "backups", 1, 0)
    assert list(newest.parent.iterdir()) == [newest]


def zero_a_page(farm, of):
    page, page_bytes = *farm.column("SELECT rootpage FROM sqlite_master WHERE name = ?", of), 4096
    farm.gateway.close()
    with farm.path.open("r+b") as file:
        file.seek((page - 1) * page_bytes)
        file.write(bytes(page_bytes))


@pytest.mark.parametrize(
    ("harm", "complaint"),
    [
        (lambda farm: zero_a_page(farm, "reports"), "farm.db is damaged"),
        (lambda farm: zero_a_page(farm, "reports_by_node"), "farm.db is damaged"),
        (lambda farm: farm.path.with_name("farm.db.keys").unlink(), "keys .* are gone"),
        (provision_after_losing_the_keys, r"keys that .*000002.* holds are gone .*node 00000007"),
    ],
)
def test_a_backup_that_would_not_restore_fails_and_the_good_ones_stay(farm, tmp_path, harm, complaint):
    register_key(farm.path, 7, KEY)
    Field(farm).report(3)
    folder = tmp_path / "backups"
    good = [backup.back_up_in_rotation(farm.path, folder, 2, 0) for _ in range(2)]
    harm(farm)
    with pytest.raises(GatewayError, match=complaint):
        backup.back_up_in_rotation(farm.path, folder, 2, 0)
    assert sorted(folder.iterdir()) == good
    farm.gateway.close()
    backup.restore(good[-1], farm.path, 0)
    farm.restart()
    assert farm.counters() == {"stored": 6}


def test_a_database_that_was_started_afresh_leaves_the_lost_ones_backups(farm, tmp_path):
    folder = tmp_path / "backups"
    precious = backup.back_up_in_rotation(farm.path, folder, 1, 0)
    farm.gateway.close()
    farm.path.unlink()
    farm.restart()
    *_, newest = (backup.back_up_in_rotation(farm.path, folder, 1, 0) for _ in range(3))
    assert sorted(folder.iterdir()) == [precious, newest]


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_a_restore_keeps_the_databases_mode_and_the_keys_become_private(farm, tmp_path, mode):
    register_key(farm.path, 7, KEY)
    backup.back_up(farm.path, tmp_path / "saved")
    farm.gateway.close()
    keys = farm.path.with_name("farm.db.keys")
    farm.path.chmod(mode)
    for use in (lambda: backup.restore(tmp_path / "saved", farm.path, 0), farm.restart):
        keys.chmod(0o644)
        use()
        assert [file.stat().st_mode & 0o777 for file in (farm.path, keys)] == [mode, 0o600]
