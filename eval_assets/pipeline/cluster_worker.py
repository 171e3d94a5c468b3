"""What runs on a Dask worker: one judge request, or one attempt of the agent."""

import asyncio
import os
import threading
import uuid
from contextlib import AsyncExitStack, ExitStack, closing
from dataclasses import dataclass
from typing import Any

from eval_assets.errors import UsageError
from eval_assets.fingerprint import digest, file_digest
from eval_assets.llm.completion import Completion
from eval_assets.llm.transport import Http, open_session
from eval_assets.pipeline.hosting import Host, Hosting, open_host
from eval_assets.pipeline.workspace import key_variables
from eval_assets.store.tables import Row
from eval_assets.suite.case import Case
from eval_assets.suite.model_settings import ModelSettings
from eval_assets.usercode.contents import Contents
from eval_assets.usercode.lane import Lane
from eval_assets.usercode.recorder import Seen, recording
from eval_assets.usercode.variables import value_at_start


@dataclass(frozen=True)
class Order:
    token: str
    hosting: Hosting
    sources: dict[str, str]
    env: dict[str, str]
    start: "Asked"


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


def attempt(order: Order, case: Asked, trial: int, taken: Asked) -> Row:
    """`taken` counts, by process, what the run has of all that was seen. A lost reply must take none with it."""
    _PROCESS.enter(order)
    try:
        return _THREAD.attempt(order, case.value, trial) | {"seen": _PROCESS.seen_since(taken.value)}
    finally:
        _PROCESS.leave()


class _Process:
    """A worker's imports and working directory belong to one run at a time."""

    def __init__(self) -> None:
        self._changed, self._stack = threading.Condition(), ExitStack()
        self._token, self._users = "", 0
        self._hashes: dict[str, str] = {}

    def enter(self, order: Order) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._token == order.token or not self._users)
            if self._token != order.token:
                self._stack.close()
                self._token = ""
                _require_same_suite(order)
                contents = Contents(order.hosting.folder, key_variables(order.hosting.models), self._hashes)
                self._recorder = self._stack.enter_context(recording(contents, *order.start.value))
                self._token, self._name, self._seen = order.token, uuid.uuid4().hex, list[Seen]()
            self._users += 1

    def seen_since(self, taken: dict[str, int]) -> tuple[str, int, list[Seen]]:
        with self._changed:
            self._seen += self._recorder.drain()
            return self._name, (start := taken.get(self._name, 0)), self._seen[start:]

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
    return {name: digest(value_at_start(name)) for name in getattr(hosting.agent, "env", ())}


def _require_key(settings: ModelSettings) -> None:
    if settings.api_key_env and not os.environ.get(settings.api_key_env):
        raise UsageError(
            f"A Dask worker lacks {settings.api_key_env}. Keys are never sent to workers: export it there."
        )
