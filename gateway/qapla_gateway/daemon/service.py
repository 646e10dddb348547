"""One notification service, through Apprise: sends a notice and says what became of it."""

import logging
import re
import sys
import threading
from collections.abc import Callable
from typing import Any

from qapla_gateway.config import Notify
from qapla_gateway.errors import GatewayError
from qapla_gateway.notify.mailbox import Fate, Receipt
from qapla_gateway.notify.notice import Notice

# Apprise's own 4 s would take a slow service for a failed one, and send it everything twice.
READ_TIMEOUT_S = 30.0
# Chat services turn these into a call to everybody, or to somebody, even in plain text.
MENTION = re.compile(r"@(?=everyone|here|channel|room|[&!]?\d{5})")
# By Apprise's plugin: its setting, and the value for each urgency from low to urgent. Others go by the notice's type.
PRIORITIES: dict[str, tuple[str, tuple[object, ...]]] = {
    "NotifyNtfy": ("priority", ("low", "default", "high", "max")),
    "NotifyGotify": ("priority", (3, 5, 8, 10)),
    "NotifyPushover": ("priority", (-1, 0, 0, 1)),  # 1 overrides the phone's quiet hours, and 2 rings until answered.
    "NotifyBark": ("level", ("passive", "active", "timeSensitive", "critical")),
    "NotifyTelegram": ("silent", (True, False, False, False)),
    **dict.fromkeys(("NotifyProwl", "NotifyJoin", "NotifyPushSafer"), ("priority", (-1, 0, 1, 2))),
}
# Apprise's result says only that a send failed. Why is in its log, which may quote a secret and so is never shown.
STATUS = re.compile(r"\berror=(\d{3})")
MAY_HAVE_ARRIVED = re.compile(r"Read timed out|Connection aborted|\berror=5(?!02|03)")
NO_ANSWER = Receipt(Fate.UNANSWERED, "the service does not answer in time")


class Service:
    def __init__(self, name: str, settings: Notify) -> None:
        import apprise  # Some 40 MB that a gateway without notifications need not pay.

        # Apprise's deadline is off: its threads are shared by all services, and one that hangs would use them up.
        asset = apprise.AppriseAsset(app_id="qapla", app_desc="qapla", async_mode=False, service_timeout=0)
        url = settings.url.get_secret_value()
        self._apprise = apprise.Apprise(asset=asset)
        if not self._apprise.add(url):
            raise GatewayError(
                f"notify.{name}.url: Apprise does not understand it; `apprise --details` lists its forms"
            )
        self._plugins: list[Any] = list(self._apprise)
        self._set_in_url = set(re.findall(r"[?&](\w+)=", url.lower()))
        self.max_characters: int = min(plugin.body_maxlen for plugin in self._plugins)
        self._this_send = threading.local()  # One that was abandoned may still be under way.
        for plugin in self._plugins:
            if plugin.overflow_mode == apprise.OverflowMode.UPSTREAM:
                plugin.overflow_mode = apprise.OverflowMode.SPLIT
            self._set(plugin, "socket_read_timeout", READ_TIMEOUT_S, in_url="rto")
            plugin.mark_delivered = self._watching(plugin.mark_delivered)

    def send(self, notice: Notice) -> Receipt:
        for plugin in self._plugins:
            if priority := PRIORITIES.get(type(plugin).__name__):
                self._set(plugin, priority[0], priority[1][notice.urgency.rank])
            if hasattr(plugin, "click"):
                self._set(plugin, "click", notice.link)
        title, body = (MENTION.sub("@\N{WORD JOINER}", text) for text in (notice.title, notice.body))
        body = f"{body}\n{notice.link}" if notice.link else body
        log: list[str] = []
        self._this_send.reached_a_target = False
        with self._apprise.notify(
            body,
            title,
            notice.severity,
            body_format="text",
            log_level=logging.WARNING,
            log_callback=lambda entry, _: log.append(f"{entry.message} {sys.exception()!r}"),
        ) as result:
            if result:
                return Receipt(Fate.TAKEN)
            return _failure("\n".join(log), partly=self._this_send.reached_a_target or result.success_count > 0)

    def _set(self, plugin: Any, setting: str, value: object, in_url: str | None = None) -> None:
        """What the owner wrote in the URL stands."""
        if (in_url or setting) not in self._set_in_url:
            setattr(plugin, setting, value)

    def _watching(self, mark_delivered: Callable[[object, bool], None]) -> Callable[..., None]:
        """Apprise calls a send failed if one target of many fails, but a plugin marks each that it has reached."""

        def mark(key: object, per_message: bool = False) -> None:
            self._this_send.reached_a_target |= not per_message  # That is an icon or an upload.
            mark_delivered(key, per_message)

        return mark


def _failure(log: str, *, partly: bool) -> Receipt:
    status = f" (HTTP {found[1]})" if (found := STATUS.search(log)) else ""
    if partly:
        return Receipt(Fate.TAKEN, f"some of the service's targets do not get messages{status}")
    if MAY_HAVE_ARRIVED.search(log):
        return Receipt(Fate.UNANSWERED, f"the service has a fault{status}") if status else NO_ANSWER
    return Receipt(Fate.UNREACHABLE, f"the service is down or refuses messages{status}")
