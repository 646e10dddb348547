"""Everything that shows the fleet shares one read model, one wording and one rule for the gateway's life."""

import ast
import re
import subprocess
import sys

import pytest

from qapla_gateway.fleet import health, wording
from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.fleet.tone import Tone
from tests.support.needs import ROOT

SQL = re.compile(r"\b(SELECT\s|INSERT\s+INTO|UPDATE\s+\w+\s+SET|DELETE\s+FROM|PRAGMA\s|CREATE\s+TABLE)")
DATABASE_NAMES = {"sqlite3", "execute", "executemany", "executescript"}


def holds_sql(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and SQL.search(str(node.value)):
            return True
        if DATABASE_NAMES & {getattr(node, field, None) for field in ("attr", "name", "module")}:
            return True
    return False


@pytest.mark.parametrize("folder", ["tui", "cli"])
def test_only_the_gateway_holds_sql(folder):
    assert holds_sql((ROOT / "gateway/qapla_gateway/fleet/database.py").read_text())
    sources = list((ROOT / folder).rglob("*.py"))
    assert sources
    assert [path for path in sources if holds_sql(path.read_text())] == []


def test_the_wording_needs_no_terminal_library():
    program = "import sys; from qapla_gateway.fleet import database, facts, listing, wording; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "qapla_gateway.fleet.wording" in loaded
    assert not {"textual", "rich", "qapla_tui", "numpy"} & set(loaded)


@pytest.mark.parametrize(
    ("after_s", "alive"), [(-3600, False), (-46, False), (-5, True), (0, True), (44, True), (46, False), (600, False)]
)
def test_the_health_command_and_the_monitor_agree(farm, after_s, alive):
    farm.gateway.beat(10)
    now = farm.clock.now + after_s
    assert (health.problems(farm.gateway.db, now) == []) is alive
    assert (wording.gateway_health(FleetDatabase(farm.path).fleet(now), now)[1] is Tone.GOOD) is alive
