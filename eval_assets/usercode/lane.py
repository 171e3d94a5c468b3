"""Calling the user's functions, sync or async, from the event loop."""

import asyncio
import ctypes
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import Any

from eval_assets.usercode.observer import observed

_GRACE_S = 1.0
_Outcome = tuple[Any, BaseException | None]


class _Interrupted(BaseException):
    """Not an Exception, so that the user's `except Exception` does not swallow it."""


class Lane:
    """Runs sync calls on one thread, because set-up, agent and tear-down often share a thread-bound connection."""

    def __init__(self) -> None:
        self._worker: _Worker | None = None
        self._interrupted: Future[_Outcome] | None = None

    async def call(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        if inspect.iscoroutinefunction(function):
            return await _observed(function(*arguments, **keywords))
        worker = self._worker = self._worker or _Worker()
        future = worker.submit(observed()(partial(function, *arguments, **keywords)))
        try:
            value, error = await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            if worker.interrupt():
                self._interrupted = future
            raise
        if error:
            raise error
        return await _observed(value) if inspect.isawaitable(value) else value

    def close(self) -> None:
        if self._worker:
            self._worker.retire()
            self._worker = None

    async def settle(self) -> None:
        """After a cancelled call: lets it end, or else leaves its thread behind."""
        if self._interrupted:
            _, stuck = await asyncio.wait([asyncio.wrap_future(self._interrupted)], timeout=_GRACE_S)
            self._interrupted = None
            if stuck:  # in a blocking call; the interruption ends it as soon as that returns
                self.close()


async def _observed(work: Awaitable[Any]) -> Any:
    with observed():
        return await work


class DaemonThreads(ThreadPoolExecutor):
    """For `asyncio.to_thread` in the user's code. A pool would wait for a hung call when the run ends."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        future: Future[Any] = Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function(*arguments, **keywords))
                except BaseException as error:
                    future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return future


class _Worker:
    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Future[_Outcome], Callable[[], Any]] | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._busy = False
        # A daemon, unlike a pool's thread, does not keep a finished run from exiting.
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def submit(self, job: Callable[[], Any]) -> Future[_Outcome]:
        future: Future[_Outcome] = Future()
        self._jobs.put((future, job))
        return future

    def retire(self) -> None:
        self._jobs.put(None)

    def interrupt(self) -> bool:
        with self._lock:
            if self._busy:
                thread = ctypes.c_ulong(self._thread.ident or 0)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Interrupted))
            return self._busy

    def _serve(self) -> None:
        while item := self._jobs.get():
            future, job = item
            if future.set_running_or_notify_cancel():
                future.set_result(self._run(job))

    def _run(self, job: Callable[[], Any]) -> _Outcome:
        try:
            try:
                self._busy = True
                return job(), None
            finally:
                with self._lock:  # so that a late interruption lands here, and not on the next job
                    self._busy = False
        except BaseException as error:
            self._busy = False
            return None, error
