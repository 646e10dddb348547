"""The real daemon, as a thread or a process, and the outside world that it talks to."""

import json
import os
import pty
import select
import sqlite3
import subprocess
import sys
import threading
import time
import tty
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from qapla_gateway import config
from qapla_gateway.clock import SYSTEM_CLOCK
from qapla_gateway.daemon.supervisor import Daemon
from qapla_gateway.store.database import connect

TICK_S = 0.05
HURRIED = f"""
import logging, pathlib, sys
from qapla_gateway import config
from qapla_gateway.daemon.supervisor import Daemon
logging.basicConfig(level=logging.INFO)
Daemon(config.load(pathlib.Path(sys.argv[1])), tick_s={TICK_S}).run()
"""


def eventually(condition, within_s=60):
    deadline = time.monotonic() + within_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


class Site:
    """A folder with a settings file and a database."""

    def __init__(self, folder):
        self.file, self.path = folder / "gateway.toml", folder / "farm.db"

    def configure(self, settings):
        self.file.write_text(f'database = "farm.db"\n{settings}')

    def column(self, query):
        """Empty until the daemon has made its tables."""
        try:
            with closing(connect(self.path, "ro")) as db:
                return [row[0] for row in db.execute(query)]
        except sqlite3.OperationalError as error:
            if not any(reason in str(error) for reason in ("no such table", "unable to open", "locked")):
                raise
            return []

    def wait_for_reports(self, count):
        eventually(lambda: len(self.column("SELECT id FROM reports")) >= count)

    def wait_for_links(self, after=0):
        query = f"SELECT state FROM links, gateway WHERE beat_at > {after} AND stopped_at IS NULL"
        eventually(lambda: set(self.column(query)) == {"up"})

    @contextmanager
    def running(self, clock=SYSTEM_CLOCK):
        daemon = Daemon(config.load(self.file), clock, TICK_S)
        thread = threading.Thread(target=daemon.run)
        thread.start()
        try:
            yield daemon
            assert thread.is_alive()
        finally:
            daemon.stop()
            thread.join()

    @contextmanager
    def process(self, *arguments, **options):
        """Killed on leaving."""
        command = [sys.executable, *map(str, arguments or ("-c", HURRIED, self.file))]
        with subprocess.Popen(command, **options) as process:
            try:
                yield process
            finally:
                process.kill()


class Receiver:
    """A pseudo-terminal behind a stable path, as under /dev/serial/by-id."""

    def __init__(self, path):
        self.path = path
        self.plug_in()

    def plug_in(self):
        self._ours, self._theirs = pty.openpty()
        tty.setraw(self._theirs)
        self.path.symlink_to(os.ttyname(self._theirs))

    def unplug(self):
        self.path.unlink()
        os.close(self._ours)
        os.close(self._theirs)

    def write(self, content):
        while content:
            content = content[os.write(self._ours, content) :]

    def hear(self, frame):
        self.write(reception(frame))

    def read_line(self):
        line = b""
        while not line.endswith(b"\r\n"):
            assert select.select([self._ours], [], [], 60)[0], "the gateway wrote nothing"
            line += os.read(self._ours, 1)
        return line.strip().decode()

    def read_reply(self):
        while not (line := self.read_line()).startswith("AT+PSEND="):
            pass
        return bytes.fromhex(line.removeprefix("AT+PSEND="))


def reception(frame):
    return f"+EVT:RXP2P:-97:7:{frame.hex().upper()}\r\n".encode()


class WebService(ThreadingHTTPServer):
    """Records what it takes. It can refuse, or hang."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.status, self.calls, self.taken = 200, 0, []
        self.answering = threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *exception):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def titles(self):
        return [message["title"] for message in self.taken]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.calls += 1
        self.server.answering.wait()
        status = self.server.status
        if status == 200:
            self.server.taken.append(json.loads(body) if body else self.path)
        self.send_response(status)
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def subscribed(broker, topic):
    """Yields the list of (topic, payload) that arrive."""
    messages, ready = [], threading.Event()
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _client, _data, message: messages.append((message.topic, bytes(message.payload)))
    client.on_subscribe = lambda *_: ready.set()
    client.connect("127.0.0.1", broker.port)
    client.subscribe(topic, 1)
    client.loop_start()
    try:
        assert ready.wait(60)
        yield messages
    finally:
        client.disconnect()
        client.loop_stop()
