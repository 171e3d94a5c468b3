"""Agent and judge calls on Dask workers.

Each call is a task of its own, sent when this process would have made it. So the caps and the budget hold across all
the workers, each result is journalled as it arrives, and a lost worker costs only its calls in flight.
"""

import asyncio
import logging
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Any

from eval_assets.errors import UsageError, describe
from eval_assets.llm.completion import Completion, EndpointError, Fault
from eval_assets.pipeline.attempts import unanswered
from eval_assets.pipeline.cluster_worker import Asked, Order, attempt, env_digests, request
from eval_assets.pipeline.hosting import Hosting
from eval_assets.store.tables import Row
from eval_assets.suite.case import Case, Expect
from eval_assets.suite.folder import Suite
from eval_assets.suite.model_settings import ModelSettings
from eval_assets.usercode.lane import Lane
from eval_assets.usercode.revision import UserCode

_CONNECT_S, _WATCH_S, _WORKERS_S = 5, 5, 60
_GONE = "The Dask scheduler, or its last worker, is gone. Finished calls are kept: mend that, and run it again."


@asynccontextmanager
async def open_cluster(suite: Suite) -> AsyncIterator[Any]:
    address, place = suite.settings.dask_scheduler, suite.document.place(("dask_scheduler",))
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(f"{place}: Dask is not installed. In the clone, run: pip install '.[dask]'") from None
    for name in ("distributed", "distributed.client"):  # each has its own level, and logs what is reported here
        logging.getLogger(name).setLevel(logging.CRITICAL)
    async with AsyncExitStack() as stack:
        try:
            connecting = Client(address, asynchronous=True, timeout=_CONNECT_S, set_as_default=False)
            client = await stack.enter_async_context(connecting)
            await client.wait_for_workers(1, timeout=_WORKERS_S)
        except (OSError, ValueError) as error:
            raise UsageError(f"{place}: {error}. Check that the scheduler is up and has a worker.") from None
        yield client


async def _on_a_worker(client: Any, function: Any, *arguments: Any) -> Any:
    from distributed import KilledWorker
    from distributed.client import FutureCancelledError

    if client.status != "running":
        raise UsageError(_GONE)
    future = client.submit(function, *arguments, key=f"{function.__name__}-{uuid.uuid4().hex}")
    try:
        result, alone_s = asyncio.ensure_future(future.result()), 0
        while not (await asyncio.wait([result], timeout=_WATCH_S))[0]:
            alone_s = 0 if await _has_workers(client) else alone_s + _WATCH_S
            if client.status != "running" or alone_s >= _WORKERS_S:
                result.cancel()
                raise UsageError(_GONE)
        return result.result()
    except (KilledWorker, FutureCancelledError, OSError) as error:
        raise EndpointError(f"the cluster lost this call ({describe(error)})", Fault.PASSING) from None
    except ModuleNotFoundError as error:
        raise UsageError(f"A Dask worker lacks `{error.name}`. Install the same packages on every worker.") from None
    finally:
        future.release()  # or else Dask would make it again if its worker died


async def _has_workers(client: Any) -> bool:
    try:
        async with asyncio.timeout(_WATCH_S):
            return bool(client.scheduler and await client.nthreads())
    except OSError:
        return False


class RemoteHost:
    def __init__(self, client: Any, order: Order) -> None:
        self._client, self._order = client, order
        self._taken: dict[str, int] = {}

    @classmethod
    async def open(cls, client: Any, hosting: Hosting, code: UserCode | None) -> "RemoteHost":
        # A chat agent makes its own requests, so each thread keeps to its share of a minute's limits.
        threads = sum((await client.nthreads()).values())
        limits = ("requests_per_minute", "tokens_per_minute")
        models = {
            name: model.model_copy(update={key: limit / threads for key in limits if (limit := getattr(model, key))})
            for name, model in hosting.models.items()
        }
        sources, start = (code.source_digests(), code.start) if code else ({}, ("", []))
        order = Order(uuid.uuid4().hex, replace(hosting, models=models), sources, env_digests(hosting), Asked(start))
        return cls(client, order)

    async def attempt(self, case: Case, trial: int, _: Lane, __: object) -> Row:
        try:
            asked = Asked(replace(case, expect=Expect())), trial, Asked(dict(self._taken))
            record: Row = await _on_a_worker(self._client, attempt, self._order, *asked)
        except EndpointError as error:
            return unanswered(case, trial, str(error))
        process, start, seen = record["seen"]
        taken = self._taken.get(process, 0)
        self._taken[process] = max(taken, start + len(seen))
        return record | {"seen": seen[taken - start :]}


class RemoteTransport:
    def __init__(self, client: Any, settings: ModelSettings) -> None:
        self._client, self._settings = client, settings

    async def post(self, body: dict[str, Any], tag: str) -> Completion:
        completion: Completion = await _on_a_worker(self._client, request, self._settings, Asked(body))
        return completion
