import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest

from qapla_gateway.clock import DAY_S
from qapla_gateway.errors import GatewayError, StorageError
from qapla_gateway.gateway import Gateway
from qapla_gateway.logic import retention
from qapla_gateway.store import schema
from qapla_gateway.store.database import open_reader
from tests.support import needs
from tests.support.farm import INTERVAL_S, OTHER, Farm

VERSIONS = Path(__file__).parent / "versions"
LAYOUT = "SELECT m.type, m.name, c.name, c.type FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c"


def stored_database(path, version):
    with closing(sqlite3.connect(path)) as db:
        db.executescript((VERSIONS / f"{version}.sql").read_text())
    return path


@pytest.mark.parametrize("version", sorted(dump.stem for dump in VERSIONS.glob("*.sql")))
def test_a_stored_database_of_each_version_migrates_and_carries_on(farm, tmp_path, version):
    old = Farm(stored_database(tmp_path / "old.db", version))
    with old.gateway:
        assert set(old.gateway.db.execute(LAYOUT)) == set(farm.gateway.db.execute(LAYOUT))
        assert old.column("SELECT name || ' ' || state FROM fleet") == ["pump-1 alarm", "other normal"]
        old.report(after_s=DAY_S, sequence=2, episode=1, command_id=1)
        assert old.alerts() == [("pump-1", "alarm", "cleared")]
        assert old.column("SELECT status FROM commands") == ["confirmed"]


def test_a_migration_that_fails_leaves_the_old_version_whole(tmp_path, monkeypatch):
    path, script = stored_database(tmp_path / "old.db", 1), tmp_path / "next.sql"
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, script])
    script.write_text("ALTER TABLE nodes ADD COLUMN site TEXT; DROP TABLE no_such_table;")
    with pytest.raises(StorageError):
        Gateway(path)
    with closing(sqlite3.connect(path)) as db, closing(sqlite3.connect(stored_database(tmp_path / "1.db", 1))) as old:
        assert (schema.version(db, path), list(db.iterdump())) == (1, list(old.iterdump()))
    script.write_text("ALTER TABLE nodes ADD COLUMN site TEXT;")
    with Gateway(path) as gateway:
        assert len(gateway.db.execute("SELECT site FROM nodes").fetchall()) == 2


def test_scripts_written_side_by_side_may_arrive_in_either_order(tmp_path, monkeypatch):
    path = stored_database(tmp_path / "old.db", 1)
    for name in ("site", "farm"):
        script = tmp_path / f"999_{name}.sql"
        script.write_text(f"ALTER TABLE nodes ADD COLUMN {name} TEXT DEFAULT '{name}';")
        monkeypatch.setattr(schema, "MIGRATIONS", sorted([*schema.MIGRATIONS, script], key=lambda each: each.name))
        Gateway(path).close()
    with closing(open_reader(path)) as db:
        assert tuple(db.execute("SELECT site, farm FROM nodes").fetchone()) == ("site", "farm")


def test_a_reader_sees_an_older_file_as_migrated_and_leaves_it_untouched(tmp_path, monkeypatch):
    path, script = stored_database(tmp_path / "old.db", 1), tmp_path / "next.sql"
    script.write_text("ALTER TABLE nodes ADD COLUMN site TEXT DEFAULT 'north'; CREATE TABLE sites (name TEXT);")
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, script])
    before = path.read_bytes()
    queries = ["SELECT name, site FROM nodes", "SELECT * FROM sites", "SELECT * FROM readings"]
    with closing(open_reader(path)) as db:
        seen = [[dict(row) for row in db.execute(query)] for query in queries]
    assert path.read_bytes() == before
    with Gateway(path) as gateway:
        assert seen == [[dict(row) for row in gateway.db.execute(query)] for query in queries]


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("CREATE TABLE nodes (x)", "another program's database"),
        (f"PRAGMA application_id = {schema.APPLICATION_ID}; PRAGMA user_version = 999", "newer qapla"),
        (None, "not a database"),
    ],
)
@pytest.mark.parametrize("open_it", [Gateway, open_reader])
def test_a_file_that_is_not_ours_is_refused_untouched(tmp_path, script, complaint, open_it):
    path = tmp_path / "what? 100% #1.db"
    if script:
        with closing(sqlite3.connect(path)) as db:
            db.executescript(script)
    else:
        path.write_text("time,moisture\n" * 50)
    before = path.read_bytes()
    with pytest.raises(GatewayError, match=complaint):
        open_it(path)
    assert path.read_bytes() == before


def test_a_full_database_keeps_nothing_of_a_batch_and_the_outage_silences_nobody(farm):
    farm.report(OTHER)
    messages = [farm.message(state="alarm") for _ in range(300)]

    def store():
        with farm.gateway.batch():
            for message in messages:
                farm.gateway.take_mqtt(*message)

    farm.gateway.db.execute("PRAGMA max_page_count = 1")
    farm.clock.now += 10 * INTERVAL_S
    with pytest.raises(StorageError, match="full"):
        store()
    assert (farm.counters(), farm.told()) == ({"stored": 1}, [])
    farm.gateway.db.execute("PRAGMA max_page_count = 100000")
    store()
    farm.wait(1)
    assert (farm.counters(), farm.told()) == ({"stored": 301}, ["pump-1: unusual vibration"])


def test_a_tick_works_after_a_links_first_transaction_was_rolled_back(farm):
    with suppress(InterruptedError), farm.gateway.batch():
        farm.report()
        raise InterruptedError
    assert (farm.wait(1), farm.counters()) == ([], {})


def test_retention_counts_days_that_passed_not_dates(farm):
    for day in range(10):
        farm.report(after_s=DAY_S)
        farm.clock.wall_error_s = 5000 * DAY_S * (day == 2)
        with farm.gateway.batch() as tx:
            retention.pass_time(tx, DAY_S, keep_days=3)
        assert farm.column("SELECT sequence FROM reports") == list(range(max(day - 3, 0), day + 1))


def test_the_manual_names_every_table_and_every_column_of_the_views(farm):
    documented = set(re.findall(r"`(\w+)`", (needs.ROOT / "docs/database.md").read_text()))
    names = farm.column("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
    columns = farm.column("SELECT c.name FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.type = 'view'")
    described = re.findall(r"`(\w+)`", (needs.ROOT / "docs/wire.md").read_text())
    assert {*names, *columns} <= {*documented, *described}


def test_every_foreign_key_names_its_column_as_datasette_needs(farm, tmp_path):
    query = 'SELECT k."to" FROM sqlite_master m, pragma_foreign_key_list(m.name) k'
    old = Farm(stored_database(tmp_path / "old.db", 1))
    with old.gateway:
        assert None not in old.column(query) + farm.column(query)
        assert (len(old.column(query)) >= 3, old.column("PRAGMA integrity_check")) == (True, ["ok"])


READ_AS_ANOTHER_USER = """
import os, sqlite3, sys
from qapla_gateway.store.database import open_reader
if os.getuid() == 0:
    os.setuid(65534)
db = open_reader(sys.argv[1]) if sys.argv[2] == "qapla" else sqlite3.connect(sys.argv[1])
print(db.execute("SELECT name FROM fleet").fetchone()[0])
"""


@pytest.mark.parametrize(("reader", "log_is_kept"), [("qapla", True), ("sqlite", True), ("qapla", False)])
def test_a_user_who_may_only_read_opens_the_database_of_a_stopped_gateway(reader, log_is_kept):
    with tempfile.TemporaryDirectory() as name:  # Nobody else may enter pytest's folders.
        folder = Path(name)
        farm = Farm(folder / "farm.db")
        farm.report()
        farm.gateway.close()
        farm.actions.pause("pump-1", until=farm.clock.now + DAY_S)
        for file in () if log_is_kept else folder.glob("farm.db-*"):
            file.unlink()
        for file in (*folder.iterdir(), folder):
            file.chmod(0o555)
        result = subprocess.run([sys.executable, "-c", READ_AS_ANOTHER_USER, farm.path, reader], capture_output=True)
    assert (result.stdout, result.stderr) == (b"pump-1\n", b"")
