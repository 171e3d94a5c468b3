"""Working through jobs a fixed number at a time, on an event loop that Ctrl-C stops cleanly."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine
from types import FrameType
from typing import Any, TypeVar
from weakref import WeakSet

from eval_assets.agents.attempt import TEARING_DOWN
from eval_assets.interrupts import Handler, around_handlers

_BLOCKED_S, _STAGGER_S, _WAKE_S = 1.0, 0.064, 0.1
_CANCEL_AGAIN_S = 1.5  # an agent may catch it. Longer than a lane takes to settle
_Result = TypeVar("_Result")
_stopping: WeakSet[asyncio.AbstractEventLoop] = WeakSet()


async def in_parallel(count: int, worker: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Runs `count` copies of a worker. The first to fail stops the rest, and its error is raised as it is."""
    loop = asyncio.get_running_loop()
    causes: list[BaseException] = []

    def stop(cause: BaseException) -> None:
        causes.append(cause)
        if len(causes) == 1:  # or the first worker to end would cut short the others' clean-up
            _stopping.add(loop)
            cancel_until_done()

    def cancel_until_done() -> None:
        running = {task for task in tasks if not task.done()}
        for task in running - TEARING_DOWN:
            task.cancel()
        if running:
            loop.call_later(_CANCEL_AGAIN_S, cancel_until_done)

    async def work(delay_s: float) -> None:
        try:
            await asyncio.sleep(delay_s)
            await worker()
        except BaseException as error:
            stop(error)

    # Workers that start together stay in step, and each reply then waits while all the others are handled.
    tasks = [asyncio.create_task(work(_STAGGER_S * place / max(count, 64))) for place in range(count)]
    while not all(task.done() for task in tasks):
        try:
            await asyncio.wait(tasks)
        except asyncio.CancelledError as error:
            stop(error)
    if causes:
        raise causes[0]


def raise_if_stopping() -> None:
    """An agent's `except:` may turn its cancellation into a reply, which must not be kept."""
    if asyncio.get_running_loop() in _stopping:
        raise asyncio.CancelledError


def run_interruptibly(runner: asyncio.Runner, work: Coroutine[Any, Any, _Result]) -> _Result:
    """Ctrl-C cancels the work, and reaches its usual handler only afterwards.

    Dagster's handler raises wherever the program is. In a socket call or a finalizer, that exception is lost.
    """
    if threading.current_thread() is not threading.main_thread():
        return runner.run(work)
    loop = runner.get_loop()
    task = loop.create_task(work)
    received: list[int] = []
    responded, main_thread = threading.Event(), threading.get_ident()

    def cancel() -> None:
        responded.set()
        task.cancel()

    def insist(number: int) -> None:
        """An async agent that blocks keeps the loop from cancelling it. A second signal raises inside it."""
        while not responded.wait(_BLOCKED_S):
            if asyncio.current_task(loop) not in TEARING_DOWN:
                signal.pthread_kill(main_thread, number)
                return

    def on_signal(usual: Handler, number: int, frame: FrameType | None) -> None:
        received.append(number)
        _stopping.add(loop)
        if len(received) > 1:
            usual(number, frame)
        else:
            threading.Thread(target=insist, args=(number,), daemon=True).start()
            loop.call_soon_threadsafe(cancel)

    def keep_waking() -> None:
        """A signal that comes just as the loop goes to sleep is handled only when it next wakes."""
        if not task.done():
            loop.call_later(_WAKE_S, keep_waking)

    keep_waking()
    try:
        with around_handlers(on_signal):
            return loop.run_until_complete(task)
    finally:
        responded.set()
        if received:
            signal.raise_signal(received[0])
