"""Locks between processes. The operating system frees them when their holder dies."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from itertools import count
from typing import TYPE_CHECKING

from eval_assets.store.home import Home

if TYPE_CHECKING:
    from filelock import BaseFileLock


@contextmanager
def exclusive(home: Home, name: str, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    from filelock import Timeout

    lock = _lock(home, name)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_wait()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@asynccontextmanager
async def exclusive_in_a_loop(home: Home, name: str, on_wait: Callable[[], None]) -> AsyncIterator[None]:
    """The event loop's other work, its time limits and Ctrl-C go on while this waits."""
    import asyncio

    for tries in count():
        with if_free(home, name) as is_held:
            if is_held:
                yield
                return
        if not tries:
            on_wait()
        await asyncio.sleep(0.1)


@contextmanager
def if_free(home: Home, name: str) -> Iterator[bool]:
    """Never waits. Gives whether the lock is held."""
    from filelock import Timeout

    lock = _lock(home, name)
    with suppress(Timeout):
        lock.acquire(blocking=False)
    try:
        yield lock.is_locked
    finally:
        lock.release()


def _lock(home: Home, name: str) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(home.folder("locks") / f"{name}.lock")
