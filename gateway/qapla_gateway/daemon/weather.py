"""Keeps the forecast of rain fresh. When it cannot, the plan is made without one."""

import urllib.error
import urllib.request
from contextlib import suppress
from http.client import HTTPException
from urllib.parse import parse_qs, quote_plus, urlsplit

from qapla_gateway.config import Rain
from qapla_gateway.daemon.shared_gateway import SharedGateway
from qapla_gateway.daemon.worker import Pace, Worker
from qapla_gateway.errors import GatewayError
from qapla_gateway.irrigation import open_meteo, store

TIMEOUT_S, MAX_REPLY_BYTES = 20, 2**18
MAX_REASON_CHARACTERS = 200
REFRESH_TICKS, RETRY_TICKS = 720, 180  # An hour and a quarter of one, at the daemon's usual pace.


class WeatherWorker(Worker):
    def __init__(self, pace: Pace, settings: Rain, shared: SharedGateway) -> None:
        super().__init__("rain", pace)
        key, url = (secret and secret.get_secret_value() for secret in (settings.api_key, settings.url))
        self._url = open_meteo.request_url(settings.latitude, settings.longitude, key or None, url or None)
        self._shared = shared

    def step(self) -> None:
        self.set_problem(self._refresh())
        self.pace.sleep(RETRY_TICKS if self.problem else REFRESH_TICKS)

    def _refresh(self) -> str | None:
        """An exception's own text is not passed on, since it may quote the key."""
        try:
            with urllib.request.urlopen(self._url, timeout=TIMEOUT_S) as reply:
                hours = open_meteo.hours_in(reply.read(MAX_REPLY_BYTES))
            with self._shared.transaction() as tx:
                store.save_forecast(tx, hours)
        except urllib.error.HTTPError as error:
            return f"the weather service answered {error.code}: {self._reason(error)}"
        except (OSError, HTTPException, ValueError) as error:
            return f"the weather service cannot be reached ({type(error).__name__})"
        except GatewayError as error:
            return str(error)
        return None

    def _reason(self, refusal: urllib.error.HTTPError) -> str:
        reason = None
        with refusal, suppress(OSError, HTTPException):
            reason = open_meteo.reason_in(refusal.read(MAX_REPLY_BYTES))
        reason = reason or refusal.reason
        for key in parse_qs(urlsplit(self._url).query).get("apikey", ()):
            reason = reason.replace(quote_plus(key), "***").replace(key, "***")
        return reason[:MAX_REASON_CHARACTERS]
