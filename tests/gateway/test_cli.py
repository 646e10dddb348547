"""The settings file, and the commands beside the daemon."""

import json
import re
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from qapla_gateway import config
from qapla_gateway.cli import main
from qapla_gateway.clock import HOUR_S
from qapla_gateway.errors import GatewayError
from tests.support import needs

BARN = '[mqtt.barn]\nurl = "mqtt://127.0.0.1"\n'


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def test_the_manuals_example_loads_also_as_notepad_saves_it(tmp_path, monkeypatch):
    example = re.search(r"```toml\n(.*?)```", (needs.ROOT / "docs/settings.md").read_text(), re.DOTALL)[1]
    monkeypatch.setenv("TTN_API_KEY", "hush")
    clean, notepad = tmp_path / "clean.toml", tmp_path / "notepad.toml"
    clean.write_text(example)
    notepad.write_text(example, encoding="utf-8-sig", newline="\r\n")
    settings = config.load(clean)
    assert settings == config.load(notepad)
    assert settings.mqtt["ttn"].password.get_secret_value() == "hush"
    assert "hush" not in repr(settings)


def test_flags_add_to_the_file_and_its_paths_start_from_its_folder(site):
    site.configure(BARN)
    settings = config.load(site.file, mqtt=["mqtt://127.0.0.1:1", "mqtt://127.0.0.1:2"], serial=["/dev/null"])
    assert (settings.database, [*settings.mqtt, *settings.serial]) == (site.path, ["barn", "mqtt", "mqtt-2", "serial"])


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        (BARN + 'pasword = "hush"', "mqtt.barn.pasword: is not a setting"),
        (BARN + 'password = "hush"', "mqtt.barn: password needs username"),
        (BARN + 'password = { env = "NO_SUCH_NAME" }', "mqtt.barn.password: needs the environment variable NO_SUCH"),
        (BARN + 'ca_file = "absent.pem"', "mqtt.barn.ca_file: there is no file"),
        (BARN + 'ca_file = "gateway.toml"', "mqtt.barn: ca_file and cert_file need a url that starts with mqtts"),
        (BARN.replace("mqtt:", "mqtts:") + 'ca_file = "gateway.toml"', "mqtt.barn.ca_file: not usable"),
        (BARN + 'topics = ["a/#/b"]', "mqtt.barn.topics.0: is not an MQTT topic filter"),
        (BARN + '[serial.barn]\nport = "x"', "need different names"),
        (BARN + "password = hush", "not valid TOML: Invalid value (at line 4"),
        ('[mqtt.barn]\nurl = "http://me:hush@127.0.0.1"', "mqtt.barn.url: must look like mqtt://HOST:PORT"),
        ('[mqtt.barn]\nurl = "mqtt://me:hush"', "mqtt.barn.url: must look like"),
        ('[mqtt]\nurl = "mqtt://me:hush@127.0.0.1"', "mqtt.url: must be a table, such as [mqtt.barn]"),
        ('[serial.usb]\nport = "x"\nrak3172 = { frequency_hz = 868.1 }', "serial.usb.rak3172.frequency_hz: should be"),
        ('[notify.phone]\nurl = "hush"', "notify.phone.url: Apprise does not understand"),
        ("[backup]\nkeep = 0", "backup.folder: is missing; backup.keep: should be greater than or equal to 1"),
        ("#" * 300_000, "larger than 256 KiB"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_names_the_key_and_never_a_secret(site, settings, complaint):
    site.configure(settings)
    result = run("check", "--config", site.file)
    assert result.exit_code == 1
    assert complaint in result.stderr
    assert "hush" not in result.output
    assert not site.path.exists()


def test_a_gateway_needs_a_database_and_a_link(site):
    with pytest.raises(GatewayError, match="pass --db"):
        config.load(mqtt=["mqtt://127.0.0.1"])
    result = subprocess.run([sys.executable, "-m", "qapla_gateway", "--db", site.path], capture_output=True, text=True)
    assert (result.returncode, result.stderr[:37]) == (1, "Error: there is nothing to listen to:")


def test_check_can_send_a_test_message(site, service):
    site.configure(f'[notify.phone]\nurl = "json://{service.address}"')
    assert (run("--config", site.file, "check").exit_code, service.calls) == (0, 0)
    assert run("check", "--notify", "--config", site.file).exit_code == 0
    assert service.titles() == ["gateway: test"]
    service.status = 500
    assert "notify.phone: the message was not taken" in run("check", "--notify", "--config", site.file).stderr


def test_health_follows_the_heartbeat_the_links_and_the_outbox(farm, site):
    def problems():
        result = run("health", "--config", site.file, "--json")
        found = json.loads(result.stdout)["problems"]
        assert result.exit_code == bool(found)
        return "; ".join(found)

    site.configure(BARN + 'password = { env = "ONLY_THE_SERVICE_HAS_IT" }')
    farm.clock.now = time.time() - 2 * HOUR_S
    farm.report(state="alarm")
    assert problems() == "no gateway has run on this database"
    farm.gateway.beat(60)
    assert "it is dead, or cannot write" in problems()
    farm.clock.now = time.time()
    farm.gateway.beat(60)
    assert problems() == ""
    assert run("health", "--db", farm.path).stdout == "healthy\nmessages: 1 stored\n"
    farm.gateway.set_link("mqtt", "refused")
    farm.gateway.db.execute("INSERT INTO cursors VALUES ('notify.phone', 0)")
    assert problems() == "link mqtt: refused; notify.phone: a message has waited for 2 h"
    farm.gateway.beat(60, stopping=True)
    assert "was stopped" in problems()


def test_backup_and_restore(farm, tmp_path):
    farm.report()
    assert run("backup", "--db", farm.path, tmp_path / "saved").exit_code == 0
    farm.report(after_s=60)
    farm.gateway.close()
    assert "farm.db.before-restore-1" in run("restore", "--db", farm.path, tmp_path / "saved").stdout
    farm.restart()
    assert farm.counters() == {"stored": 1}


def test_the_unit_runs_this_installation():
    assert f"ExecStart={sys.executable} -m qapla_gateway --config" in run("systemd-unit").stdout.replace("'", "")
