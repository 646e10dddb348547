"""The gateway's daemon on the season's clock. A module apart, so that its process loads nothing of the simulation."""

import logging
from ctypes import c_double
from dataclasses import dataclass
from pathlib import Path

from qapla_gateway import config
from qapla_gateway.daemon.supervisor import Daemon

TICK_S = 0.02


@dataclass
class SharedClock:
    now_s: c_double
    wall_error_s: c_double

    @property
    def true_s(self) -> float:
        return self.now_s.value

    def time(self) -> float:
        return self.true_s + self.wall_error_s.value

    def monotonic(self) -> float:
        return self.true_s


def run_daemon(database: Path, broker_url: str, port: str, clock: SharedClock) -> None:
    logging.basicConfig(level=logging.ERROR)
    Daemon(config.load(database=database, mqtt=[broker_url], serial=[port]), clock, TICK_S).run()
