"""Locks between processes. The operating system frees them when their holder dies."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from eval_assets.store.home import Home


@contextmanager
def exclusive(home: Home, name: str, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(home.folder("locks") / f"{name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_wait()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
