"""One attempt of a live agent: set-up, the agent under its time limit, then tear-down whatever happened."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic_core import PydanticSerializationError

from eval_assets.agents.context import AgentContext
from eval_assets.agents.result import AgentResult
from eval_assets.errors import UsageError
from eval_assets.llm.completion import EndpointError
from eval_assets.status import Ending
from eval_assets.suite.validation import validated
from eval_assets.usercode.lane import Lane
from eval_assets.usercode.loading import explain

# By name, since the user's agent may use any client library and none of them is imported here.
_OUTAGE_NAMES = {
    "APIConnectionError",
    "ClientConnectionError",
    "ConnectionError",
    "ConnectTimeout",
    "EndpointConnectionError",
    "gaierror",
    "NetworkError",
    "RateLimitError",
    "ReadTimeout",
    "RemoteProtocolError",
}
_OUTAGE_STATUSES = {401, 402, 408, 429, 500, 502, 503, 504, 529}


@dataclass
class Session:
    input: Any
    context: AgentContext
    lane: Lane
    held: Any = None
    """What the agent kind keeps between its three steps."""
    waited_s: float = 0.0
    awaiting_model: bool = False


class Agent(Protocol):
    async def set_up(self, session: Session) -> None: ...
    async def act(self, session: Session) -> object: ...
    async def tear_down(self, session: Session) -> None: ...


class AgentFault(Exception):
    """A crash that needs no traceback, such as the step limit."""


@dataclass(frozen=True)
class Attempt:
    ending: Ending
    result: AgentResult
    error: str | None = None
    warning: str | None = None
    elapsed_s: float | None = None


async def run_attempt(agent: Agent, session: Session, timeout_s: float) -> Attempt:
    ending, error, returned, elapsed_s = Ending.COMPLETED, None, None, None
    try:
        _, failure = await _guarded(agent.set_up(session), session.lane, timeout_s)
        if failure:
            ending, error = Ending.ERROR, f"set-up failed: {_explain(failure)}"
        else:
            started = time.perf_counter()
            returned, failure = await _guarded(agent.act(session), session.lane, timeout_s)
            elapsed_s = time.perf_counter() - started - session.waited_s
            if failure is None and elapsed_s > timeout_s:  # an async agent that blocks cannot be stopped in time
                failure = _too_slow(timeout_s)
            if failure:
                ending = Ending.ERROR if session.awaiting_model or _is_outage(failure) else Ending.CRASH
                error = _explain(failure)
    finally:
        _, failure = await _guarded(agent.tear_down(session), session.lane, timeout_s)
    warning = f"tear-down failed: {_explain(failure)}" if failure else None

    try:
        result = _as_result(returned if ending is Ending.COMPLETED else "", session.context.reported)
    except UsageError as invalid:
        result = AgentResult(reply="", metadata={"returned": ascii(returned)})
        if ending is Ending.COMPLETED:
            ending, error = Ending.CRASH, " ".join(invalid.problems)
    return Attempt(ending, result, error, warning, elapsed_s)


async def _guarded(step: Awaitable[Any], lane: Lane, timeout_s: float) -> tuple[Any, BaseException | None]:
    try:
        async with asyncio.timeout(timeout_s) as limit:
            return await step, None
    except asyncio.CancelledError as error:
        task = asyncio.current_task()
        if task and task.cancelling():
            raise
        return None, error  # the agent's own, not ours
    except (Exception, SystemExit) as error:
        return None, _too_slow(timeout_s) if limit.expired() else error
    finally:
        await lane.settle()


def _too_slow(timeout_s: float) -> AgentFault:
    return AgentFault(f"timed out at the time limit of {timeout_s:g} s (`agent.timeout_s`)")


def _explain(error: BaseException) -> str:
    text = str(error) if isinstance(error, AgentFault | EndpointError) else explain(error)
    return text.encode(errors="replace").decode()


def _is_outage(error: BaseException | None) -> bool:
    if error is None:
        return False
    if isinstance(error, BaseExceptionGroup):
        return all(map(_is_outage, error.exceptions))
    holders = (error, getattr(error, "response", None))
    statuses = [getattr(holder, name, None) for holder in holders for name in ("status_code", "status")]
    return (
        isinstance(error, EndpointError)
        or any(kind.__name__ in _OUTAGE_NAMES for kind in type(error).__mro__)
        or any(isinstance(status, int) and status in _OUTAGE_STATUSES for status in statuses)
        or _is_outage(error.__cause__)
        or isinstance(getattr(error, "reason", None), OSError)  # urllib wraps what the socket raised
    )


def _as_result(returned: object, reported: dict[str, Any]) -> AgentResult:
    fields = {"reply": returned} if isinstance(returned, str) else returned
    if not isinstance(fields, dict | AgentResult):
        raise UsageError(f"the agent returned {type(returned).__name__}. Return a string, a dict or an AgentResult.")
    if isinstance(fields, AgentResult):
        fields = {name: value for name, value in fields if value or name in fields.model_fields_set}
    result = validated(AgentResult, fields | reported, lambda _: "the agent's result")
    try:
        result.model_dump_json()
    except PydanticSerializationError as error:
        raise UsageError(f"the agent's result cannot be stored ({error}).") from None
    return result
