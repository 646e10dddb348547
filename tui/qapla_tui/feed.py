"""Keeps the latest view of the database. Queries run in threads; the interface only ever reads the result."""

import asyncio
import contextlib
from collections.abc import Callable

from qapla_gateway.errors import GatewayError
from qapla_gateway.fleet.database import FleetDatabase
from qapla_gateway.fleet.history import History, Span
from qapla_gateway.fleet.model import Fleet, Node
from qapla_gateway.fleet.times import Clock
from qapla_tui.news import News, news_between

POLL_S = 0.5


class Feed:
    def __init__(self, database: FleetDatabase, clock: Clock, announce: Callable[[list[News]], None]) -> None:
        self.database = database
        self.fleet = Fleet()
        self.problem: str | None = None  # Why `fleet` may be out of date.
        self._clock, self._announce = clock, announce
        self._history: History | None = None
        self._wanted: tuple[Node, Span] | None = None
        self._poll_now, self._history_wanted = asyncio.Event(), asyncio.Event()

    def hurry(self) -> None:
        """After a write, so that its result shows at once."""
        self._poll_now.set()

    def history_of(self, node: Node | None, span: Span) -> History | None:
        """What is at hand, which may be a report behind. Anything newer is fetched."""
        self._wanted, history = (node, span) if node else None, self._history
        if node is None:
            return None
        if history is None or not self._is_wanted(history):
            self._history_wanted.set()
        return history if history and history.node.id == node.id else None

    def _is_wanted(self, history: History) -> bool:
        """A node that has been assessed anew is another object."""
        return self._wanted is not None and history.node is self._wanted[0] and history.span == self._wanted[1]

    async def watch_fleet(self, on_update: Callable[[], None]) -> None:
        while True:
            self._poll_now.clear()
            try:
                fleet = await asyncio.to_thread(self.database.fleet, self._clock(), self.fleet)
            except (GatewayError, OSError) as error:
                self.problem = str(error)
            else:
                self._announce(news_between(self.fleet, fleet))
                self.fleet, self.problem = fleet, None
            on_update()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(POLL_S):
                    await self._poll_now.wait()

    async def watch_history(self, on_update: Callable[[], None]) -> None:
        """One query at a time, for the newest wish, so that holding a key down queues nothing up."""
        while await self._history_wanted.wait():
            self._history_wanted.clear()
            if self._wanted is None or (self._history and self._is_wanted(self._history)):
                continue
            try:
                history = await asyncio.to_thread(self.database.history, *self._wanted)
            except (GatewayError, OSError) as error:
                self.problem = str(error)
                continue  # The next poll asks again.
            if history:
                self._history = history
                on_update()
