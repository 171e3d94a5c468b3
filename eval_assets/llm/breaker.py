"""Giving up on an endpoint within seconds, and not after every case has failed."""

import asyncio
import time
from contextlib import suppress

from eval_assets.llm.completion import Fault
from eval_assets.llm.pacing import off_the_clock

# How long only failures may last: on an endpoint that never answered, and on one that did.
_PATIENCE_S = {
    **dict.fromkeys((Fault.WRONG_KEY, Fault.FORBIDDEN, Fault.UNKNOWN_MODEL), (0, 0)),
    **dict.fromkeys((Fault.UNREACHABLE, Fault.NO_CREDIT), (2, 15)),
    **dict.fromkeys((Fault.PASSING, Fault.SLOW), (4, 15)),
    Fault.THROTTLED: (120, 300),
}
_LEAST_REQUESTS = 4
# Moderation refuses at once, so a few flagged cases fail in a row before any other has been answered.
_FAILING_REQUESTS = {Fault.UNREACHABLE: 1, Fault.NO_CREDIT: 1, Fault.FORBIDDEN: 20}


class Breaker:
    def __init__(self, concurrency: int) -> None:
        self._enough = min(concurrency, _LEAST_REQUESTS)
        self.reason: str | None = None
        self.shed_at: int | None = None
        """While set, a request that fails is not retried, so that other requests get to show what is wrong."""
        self.successes = 0
        self._failing: set[object] = set()
        self._since = 0.0
        self._tripped = asyncio.Event()

    def succeeded(self) -> None:
        self.successes += 1
        self._failing.clear()
        self.shed_at = None

    def failed(self, request: object, fault: Fault, reason: str) -> None:
        if fault not in _PATIENCE_S:
            return
        if not self._failing:
            self._since = time.monotonic()
        self._failing.add(request)
        if time.monotonic() - self._since < _PATIENCE_S[fault][self.successes > 0]:
            return
        # A few bad requests can break a server that is well. They cannot make it unreachable, or empty its account.
        if fault in (Fault.PASSING, Fault.SLOW):
            if self.shed_at is None and len(self._failing) >= self._enough:
                self.shed_at = len(self._failing)
            elif self.shed_at is not None and len(self._failing) >= self.shed_at + _LEAST_REQUESTS:
                self.trip(reason)
        elif len(self._failing) >= _FAILING_REQUESTS.get(fault, _LEAST_REQUESTS):
            self.trip(reason)

    def trip(self, reason: str) -> None:
        self.reason = self.reason or reason
        self._tripped.set()

    async def sleep(self, seconds: float) -> None:
        with off_the_clock(), suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._tripped.wait()
