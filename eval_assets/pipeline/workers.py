"""Working through jobs a fixed number at a time."""

import asyncio
from collections.abc import Awaitable, Callable


async def in_parallel(count: int, worker: Callable[[], Awaitable[None]]) -> None:
    """Runs `count` copies of a worker. The first to fail stops the rest, and its error is raised as it is."""
    tasks = [asyncio.ensure_future(worker()) for _ in range(count)]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
