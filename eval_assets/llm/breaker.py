"""Giving up on an endpoint within seconds, and not after every case has failed."""

import asyncio
import time
from contextlib import suppress

from eval_assets.llm.completion import Fault
from eval_assets.llm.pacing import off_the_clock

# How long only failures may last: on an endpoint that never answered, and on one that did.
_PATIENCE_S = {
    **dict.fromkeys((Fault.WRONG_KEY, Fault.UNKNOWN_MODEL), (0, 0)),
    **dict.fromkeys((Fault.UNREACHABLE, Fault.NO_CREDIT), (2, 15)),
    **dict.fromkeys((Fault.PASSING, Fault.SLOW), (4, 15)),
    Fault.THROTTLED: (120, 300),
}
_LEAST_REQUESTS = 4


class Breaker:
    def __init__(self) -> None:
        self.reason: str | None = None
        self.successes = 0
        self._failing: set[object] = set()
        self._since = 0.0
        self._tripped = asyncio.Event()

    def succeeded(self) -> None:
        self.successes += 1
        self._failing.clear()

    def failed(self, request: object, fault: Fault, reason: str) -> None:
        if fault not in _PATIENCE_S:
            return
        if not self._failing:
            self._since = time.monotonic()
        self._failing.add(request)
        # One request can break a server that is well. It cannot make it unreachable, or empty its account.
        is_general = len(self._failing) >= _LEAST_REQUESTS or fault in (Fault.UNREACHABLE, Fault.NO_CREDIT)
        if is_general and time.monotonic() - self._since >= _PATIENCE_S[fault][self.successes > 0]:
            self.trip(reason)

    def trip(self, reason: str) -> None:
        self.reason = self.reason or reason
        self._tripped.set()

    async def sleep(self, seconds: float) -> None:
        with off_the_clock(), suppress(TimeoutError):
            await asyncio.wait_for(self._tripped.wait(), seconds)
