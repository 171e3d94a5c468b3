"""Working through jobs a fixed number at a time."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

WORKER = "worker"


async def in_parallel(count: int, worker: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Runs `count` copies of a worker. The first to fail stops the rest, and its error is raised as it is."""
    tasks = [asyncio.create_task(worker(), name=WORKER) for _ in range(count)]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
