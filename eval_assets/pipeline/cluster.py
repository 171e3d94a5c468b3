"""Agent and judge calls on Dask workers.

Each call is a task of its own, sent when this process would have made it. So the caps and the budget hold across all
the workers, each result is journalled as it arrives, and a lost worker costs only its calls in flight.
"""

import asyncio
import logging
import os
import threading
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, closing
from dataclasses import dataclass, replace
from typing import Any

from eval_assets.errors import UsageError, describe
from eval_assets.fingerprint import digest, file_digest
from eval_assets.llm.completion import Completion, EndpointError, Fault
from eval_assets.llm.transport import Http, open_session
from eval_assets.pipeline.attempts import unanswered
from eval_assets.pipeline.hosting import Host, Hosting, open_host
from eval_assets.store.tables import Row
from eval_assets.suite.case import Case, Expect
from eval_assets.suite.folder import Suite
from eval_assets.suite.model_settings import ModelSettings
from eval_assets.usercode.lane import Lane
from eval_assets.usercode.loading import inside_suite
from eval_assets.usercode.observer import OpenedFiles, watching_files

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
        return bool(client.scheduler and await asyncio.wait_for(client.nthreads(), _WATCH_S))
    except OSError:
        return False


@dataclass(frozen=True)
class _Order:
    token: str
    hosting: Hosting
    sources: dict[str, str]
    env: dict[str, str]


class RemoteHost:
    def __init__(self, client: Any, order: _Order) -> None:
        self._client, self._order = client, order

    @classmethod
    async def open(cls, client: Any, hosting: Hosting, sources: dict[str, str]) -> "RemoteHost":
        # A chat agent makes its own requests, so each thread keeps to its share of a minute's limits.
        threads = sum((await client.nthreads()).values())
        limits = ("requests_per_minute", "tokens_per_minute")
        models = {
            name: model.model_copy(update={key: limit / threads for key in limits if (limit := getattr(model, key))})
            for name, model in hosting.models.items()
        }
        return cls(client, _Order(uuid.uuid4().hex, replace(hosting, models=models), sources, _env_digests(hosting)))

    async def attempt(self, case: Case, trial: int, _: Lane, __: object) -> Row:
        try:
            record: Row = await _on_a_worker(
                self._client, attempt, self._order, _Asked(replace(case, expect=Expect())), trial
            )
        except EndpointError as error:
            return unanswered(case, trial, str(error))
        return record


class RemoteTransport:
    def __init__(self, client: Any, settings: ModelSettings) -> None:
        self._client, self._settings = client, settings

    async def post(self, body: dict[str, Any], tag: str) -> Completion:
        completion: Completion = await _on_a_worker(self._client, request, self._settings, _Asked(body))
        return completion


class _Asked:
    """Dask looks into lists, dicts and dataclasses for its own keys and tasks. It does not look into this."""

    def __init__(self, value: Any) -> None:
        self.value = value


# From here on, code that runs on a worker.

_sessions: dict[asyncio.AbstractEventLoop, Any] = {}


async def request(settings: ModelSettings, body: _Asked) -> Completion:
    _require_key(settings)
    if (loop := asyncio.get_running_loop()) not in _sessions:
        _sessions[loop] = open_session()
    return await Http(settings, _sessions[loop]).post(body.value)


def attempt(order: _Order, case: _Asked, trial: int) -> Row:
    opened = _PROCESS.enter(order)
    try:
        record = _THREAD.attempt(order, case.value, trial)
    finally:
        _PROCESS.leave()
    return record | {"opened": list(opened.drain())}


class _Process:
    """A worker's imports and working directory belong to one run at a time."""

    def __init__(self) -> None:
        self._changed, self._stack = threading.Condition(), ExitStack()
        self._token, self._users = "", 0
        self._opened = OpenedFiles()

    def enter(self, order: _Order) -> OpenedFiles:
        with self._changed:
            self._changed.wait_for(lambda: self._token == order.token or not self._users)
            if self._token != order.token:
                _require_same_suite(order)
                self._stack.close()
                self._stack.enter_context(inside_suite(order.hosting.folder, reload=True))
                self._token, self._opened = order.token, self._stack.enter_context(watching_files())
            self._users += 1
            return self._opened

    def leave(self) -> None:
        with self._changed:
            self._users -= 1
            self._changed.notify_all()


class _Thread(threading.local):
    """Each of a worker's threads keeps its agent, and its connections, from one attempt to the next."""

    def __init__(self) -> None:
        self._runner, self._stack, self._lane = asyncio.Runner(), AsyncExitStack(), Lane()
        self._hosts: dict[str, Host] = {}

    def attempt(self, order: _Order, case: Case, trial: int) -> Row:
        if order.token not in self._hosts:
            self._runner.run(self._stack.aclose())
            self._lane = self._stack.enter_context(closing(Lane()))
            self._hosts = {order.token: self._runner.run(open_host(self._stack, order.hosting, self._lane))}
        return self._runner.run(self._hosts[order.token].attempt(case, trial, self._lane))


_PROCESS, _THREAD = _Process(), _Thread()


def _require_same_suite(order: _Order) -> None:
    """Or else other code's results would be stored under this code's fingerprint."""
    folder = order.hosting.folder
    differing = [
        n for n, known in order.sources.items() if not (folder / n).is_file() or file_digest(folder / n) != known
    ]
    if differing or not folder.is_dir():
        path = folder / min(differing, default="")
        raise UsageError(f"A Dask worker's {path} is missing or differs. Give every worker the same files.")
    for name, _ in order.env.items() - _env_digests(order.hosting).items():
        raise UsageError(f"{name}, which `agent.env` names, differs on a Dask worker. Give it the same value there.")
    for name in order.hosting.called:
        _require_key(order.hosting.models[name])


def _env_digests(hosting: Hosting) -> dict[str, str]:
    return {name: digest(os.environ.get(name)) for name in getattr(hosting.agent, "env", ())}


def _require_key(settings: ModelSettings) -> None:
    if settings.api_key_env and not os.environ.get(settings.api_key_env):
        raise UsageError(
            f"A Dask worker lacks {settings.api_key_env}. Keys are never sent to workers: export it there."
        )
