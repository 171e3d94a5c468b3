"""Locks between processes. The operating system frees them when their holder dies."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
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
