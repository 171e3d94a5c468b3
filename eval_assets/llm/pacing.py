"""How fast requests go out: a cap that gives way to 429s, and limits on requests and tokens a minute."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

TIME_LIMIT: ContextVar[asyncio.Timeout | None] = ContextVar("time limit", default=None)


@contextmanager
def off_the_clock() -> Iterator[None]:
    """Waiting for an endpoint's leave is not the agent's doing, so its time limit stands still."""
    limit = TIME_LIMIT.get()
    if limit is None or limit.expired() or (deadline := limit.when()) is None:
        yield
        return
    started = time.monotonic()
    limit.reschedule(None)
    try:
        yield
    finally:
        limit.reschedule(deadline + time.monotonic() - started)


class Slots:
    """Halves on a 429, and grows by one for each round of successes, as TCP does."""

    def __init__(self, most: int) -> None:
        self.most, self._allowed = most, float(most)
        self._in_flight = self._cuts = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def take(self) -> int:
        """Gives a ticket for `give_back`."""
        while self._in_flight + 1 > self._allowed:
            self._waiting.append(turn := asyncio.get_running_loop().create_future())
            with off_the_clock():
                await turn
        self._in_flight += 1
        return self._cuts

    def give_back(self, ticket: int, *, throttled: bool) -> None:
        if not throttled:
            self._allowed = min(self.most, self._allowed + 1 / self._allowed)
        elif ticket == self._cuts:  # one burst of 429s is one signal
            self._allowed, self._cuts = max(1.0, min(self._allowed, self._in_flight) / 2), self._cuts + 1
        self._in_flight -= 1
        free = int(self._allowed) - self._in_flight
        while self._waiting and free > 0:
            if not (turn := self._waiting.popleft()).done():
                turn.set_result(None)
                free -= 1


class PerMinute:
    """Spreads use evenly, since providers enforce a minute's limit over shorter spans too."""

    def __init__(self, limit: float) -> None:
        self._seconds_each, self._free_at = 60 / limit, 0.0

    def reserve(self, amount: float) -> float:
        """The seconds to wait before using it."""
        now = time.monotonic()
        start = max(now, self._free_at)
        self._free_at = start + amount * self._seconds_each
        return start - now

    def correct(self, amount: float) -> None:
        self._free_at += amount * self._seconds_each
