"""What runs on a Dask worker: one judge request, or one attempt of the agent."""

import asyncio
import os
import threading
from contextlib import AsyncExitStack, ExitStack, closing
from dataclasses import dataclass
from typing import Any

from eval_assets.errors import UsageError
from eval_assets.fingerprint import digest, file_digest
from eval_assets.llm.completion import Completion
from eval_assets.llm.transport import Http, open_session
from eval_assets.pipeline.hosting import Host, Hosting, open_host
from eval_assets.store.tables import Row
from eval_assets.suite.case import Case
from eval_assets.suite.model_settings import ModelSettings
from eval_assets.usercode.lane import Lane
from eval_assets.usercode.loading import inside_suite
from eval_assets.usercode.observer import OpenedFiles, watching_files


@dataclass(frozen=True)
class Order:
    token: str
    hosting: Hosting
    sources: dict[str, str]
    env: dict[str, str]


class Asked:
    """Dask looks into lists, dicts and dataclasses for its own keys and tasks. It does not look into this."""

    def __init__(self, value: Any) -> None:
        self.value = value


_sessions: dict[asyncio.AbstractEventLoop, Any] = {}


async def request(settings: ModelSettings, body: Asked) -> Completion:
    _require_key(settings)
    if (loop := asyncio.get_running_loop()) not in _sessions:
        _sessions[loop] = open_session()
    return await Http(settings, _sessions[loop]).post(body.value)


def attempt(order: Order, case: Asked, trial: int) -> Row:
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

    def enter(self, order: Order) -> OpenedFiles:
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

    def attempt(self, order: Order, case: Case, trial: int) -> Row:
        if order.token not in self._hosts:
            self._runner.run(self._stack.aclose())
            self._lane = self._stack.enter_context(closing(Lane()))
            self._hosts = {order.token: self._runner.run(open_host(self._stack, order.hosting, self._lane))}
        return self._runner.run(self._hosts[order.token].attempt(case, trial, self._lane))


_PROCESS, _THREAD = _Process(), _Thread()


def _require_same_suite(order: Order) -> None:
    """Or else other code's results would be stored under this code's fingerprint."""
    folder = order.hosting.folder
    differing = [
        n for n, known in order.sources.items() if not (folder / n).is_file() or file_digest(folder / n) != known
    ]
    if differing or not folder.is_dir():
        path = folder / min(differing, default="")
        raise UsageError(f"A Dask worker's {path} is missing or differs. Give every worker the same files.")
    for name, _ in order.env.items() - env_digests(order.hosting).items():
        raise UsageError(f"{name}, which `agent.env` names, differs on a Dask worker. Give it the same value there.")
    for name in order.hosting.called:
        _require_key(order.hosting.models[name])


def env_digests(hosting: Hosting) -> dict[str, str]:
    return {name: digest(os.environ.get(name)) for name in getattr(hosting.agent, "env", ())}


def _require_key(settings: ModelSettings) -> None:
    if settings.api_key_env and not os.environ.get(settings.api_key_env):
        raise UsageError(
            f"A Dask worker lacks {settings.api_key_env}. Keys are never sent to workers: export it there."
        )
