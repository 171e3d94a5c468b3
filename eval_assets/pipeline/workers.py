"""Working through jobs a fixed number at a time, on an event loop that Ctrl-C stops cleanly."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from types import FrameType
from typing import Any, TypeVar

_BLOCKED_S, _STAGGER_S = 1.0, 0.064
_Result = TypeVar("_Result")


async def in_parallel(count: int, worker: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Runs `count` copies of a worker. The first to fail stops the rest, and its error is raised as it is."""

    async def work(delay_s: float) -> None:
        try:
            await asyncio.sleep(delay_s)
            await worker()
        except BaseException:
            for task in tasks:  # at once, since the next in line may block the loop
                task.cancel()
            raise

    # Workers that start together stay in step, and each reply then waits while all the others are handled.
    tasks = [asyncio.create_task(work(_STAGGER_S * place / max(count, 64))) for place in range(count)]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def run_interruptibly(runner: asyncio.Runner, work: Coroutine[Any, Any, _Result]) -> _Result:
    """Ctrl-C cancels the work, and reaches its usual handler only afterwards.

    Dagster's handler raises wherever the program is. In a socket call or a finalizer, that exception is lost.
    """
    if threading.current_thread() is not threading.main_thread():
        return runner.run(work)
    loop = runner.get_loop()
    task = loop.create_task(work)
    handlers: dict[int, Any] = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    received: list[int] = []
    # An async agent that blocks keeps the loop from cancelling it. A second signal raises inside it.
    insist = threading.Timer(_BLOCKED_S, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))

    def cancel() -> None:
        insist.cancel()
        task.cancel()

    def on_signal(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if len(received) > 1:
            handlers[number](number, frame)
        else:
            insist.start()
            loop.call_soon_threadsafe(cancel)

    try:
        with ExitStack() as stack:
            stack.callback(insist.cancel)
            for number, handler in handlers.items():
                if callable(handler):
                    stack.callback(signal.signal, number, signal.signal(number, on_signal))
            return loop.run_until_complete(task)
    finally:
        if received:
            signal.raise_signal(received[0])
