"""One attempt of a live agent: set-up, the agent under its time limit, then tear-down whatever happened."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from pydantic_core import PydanticSerializationError

from eval_assets.agents.context import AgentContext
from eval_assets.agents.conversation import Conversation
from eval_assets.agents.outage import is_outage
from eval_assets.agents.result import CALLS_INCOMPLETE, AgentResult
from eval_assets.errors import UsageError
from eval_assets.files.half_characters import well_formed
from eval_assets.llm.completion import MOST_REPLY_BYTES, EndpointError, Fault, Veto
from eval_assets.llm.pacing import TIME_LIMIT
from eval_assets.status import Ending
from eval_assets.suite.case import as_messages
from eval_assets.suite.validation import validated
from eval_assets.usercode.lane import Lane
from eval_assets.usercode.loading import explain

TEARING_DOWN: set[asyncio.Task[Any] | None] = set()
"""The tasks that a stopping run lets finish."""


@dataclass
class Session:
    input: Any
    context: AgentContext
    lane: Lane
    held: Any = None
    """What the agent kind keeps between its three steps."""
    waited_s: float = 0.0
    awaiting_model: bool = False
    veto: Veto = field(default=lambda: None)

    def ask(self, given: Any) -> None:
        """Copies, since an agent may change what it is given."""
        self.input, self.context.messages, self.waited_s = deepcopy(given), deepcopy(as_messages(given)), 0.0


class Agent(Protocol):
    async def set_up(self, session: Session) -> None: ...
    async def act(self, session: Session) -> object: ...
    async def tear_down(self, session: Session) -> None: ...


class AgentFault(Exception):
    """A crash that needs no traceback, such as the step limit."""


class _TooSlow(AgentFault):
    def __init__(self, timeout_s: float) -> None:
        super().__init__(f"timed out at the time limit of {timeout_s:g} s (`agent.timeout_s`)")


@dataclass(frozen=True)
class Attempt:
    ending: Ending
    result: AgentResult
    error: str | None = None
    warning: str | None = None
    elapsed_s: float | None = None
    """Of the longest turn, which is what the time limit applies to."""
    timed_out: bool = False
    was_rejected: bool = False
    """An error that this very input may have caused, such as a 500 from the user's service."""


@dataclass(frozen=True)
class _Turn:
    returned: object = ""
    ending: Ending = Ending.COMPLETED
    error: str | None = None
    elapsed_s: float | None = None
    failure: BaseException | None = None


async def run_attempt(
    agent: Agent, session: Session, timeout_s: float, conversation: Conversation | None = None
) -> Attempt:
    session.ask(session.input)
    try:
        _, failure = await _guarded(agent.set_up(session), session.lane, timeout_s)
        if failure:
            turn = _Turn(ending=Ending.ERROR, error=f"set-up failed: {_explain(failure)}")
        elif conversation:
            turn = await _converse(agent, session, timeout_s, conversation)
        else:
            turn = await _take_turn(agent, session, timeout_s)
    finally:
        failure = await _tear_down(agent, session, timeout_s)
    warning = f"tear-down failed: {_explain(failure)}" if failure else None
    turn, result = _checked(turn, session.context.reported)
    if conversation and not conversation.has_all_calls and session.context.reported.get("tool_calls") is None:
        result = result.model_copy(update={"metadata": result.metadata | {CALLS_INCOMPLETE: True}})
    timed_out = isinstance(turn.failure, _TooSlow)
    was_rejected = isinstance(turn.failure, EndpointError) and turn.failure.fault is Fault.REJECTED
    return Attempt(turn.ending, result, turn.error, warning, turn.elapsed_s, timed_out, was_rejected)


async def _tear_down(agent: Agent, session: Session, timeout_s: float) -> BaseException | None:
    TEARING_DOWN.add(task := asyncio.current_task())
    try:
        return (await _guarded(agent.tear_down(session), session.lane, timeout_s))[1]
    finally:
        TEARING_DOWN.discard(task)


async def _take_turn(agent: Agent, session: Session, timeout_s: float) -> _Turn:
    started = time.perf_counter()
    returned, failure = await _guarded(agent.act(session), session.lane, timeout_s)
    elapsed_s = time.perf_counter() - started - session.waited_s
    if failure is None and elapsed_s > timeout_s:  # an async agent that blocks cannot be stopped in time
        failure = _TooSlow(timeout_s)
    if failure is None:
        return _Turn(returned, elapsed_s=elapsed_s)
    ending = Ending.ERROR if session.awaiting_model or is_outage(failure) else Ending.CRASH
    return _Turn("", ending, _explain(failure), elapsed_s, failure)


async def _converse(agent: Agent, session: Session, timeout_s: float, conversation: Conversation) -> _Turn:
    """What is reported during a turn is that turn's. What set-up and tear-down report is the whole attempt's."""
    context, longest_s = session.context, 0.0
    from_set_up = context.reported
    while True:
        context.reported = {}
        turn, result = _checked(await _take_turn(agent, session, timeout_s), context.reported)
        from_set_up = {name: value for name, value in from_set_up.items() if name not in context.reported}
        context.reported = from_set_up
        conversation.add_turn(result, turn.elapsed_s or 0.0)
        longest_s = max(longest_s, turn.elapsed_s or 0.0)
        if turn.error:
            turn = replace(turn, error=f"turn {context.turn + 1}: {turn.error}")
            break
        try:
            if (following := await conversation.next_input()) is None:
                break
        except EndpointError as error:
            turn = _Turn(ending=Ending.ERROR, error=f"the simulated user failed: {error}")
            break
        session.ask(following)
        context.turn += 1
    return replace(turn, returned=conversation.result(completed=not turn.error), elapsed_s=longest_s)


def _checked(turn: _Turn, reported: dict[str, Any]) -> tuple[_Turn, AgentResult]:
    try:
        return turn, _as_result(turn.returned, reported)
    except UsageError as invalid:
        if turn.ending is Ending.COMPLETED:
            turn = replace(turn, ending=Ending.CRASH, error=" ".join(invalid.problems))
        kept = AgentResult(reply="", metadata={"returned": ascii(turn.returned)[:100_000]})
        given = (turn.returned if isinstance(turn.returned, dict) else {}) | reported
        for key in ("cost", "usage", "model", "effects", "tool_calls"):  # it was paid for and done all the same
            with suppress(UsageError):
                kept = _as_result(kept, {key: given[key]} if key in given else {})
        return turn, kept


async def _guarded(step: Awaitable[Any], lane: Lane, timeout_s: float) -> tuple[Any, BaseException | None]:
    try:
        async with asyncio.timeout(timeout_s) as limit:
            TIME_LIMIT.set(limit)
            return await step, None
    except asyncio.CancelledError as error:
        task = asyncio.current_task()
        if task and task.cancelling():
            raise
        return None, error  # the agent's own, not ours
    except (Exception, SystemExit) as error:
        return None, _TooSlow(timeout_s) if limit.expired() else error
    finally:
        TIME_LIMIT.set(None)
        await lane.settle()


def _explain(error: BaseException) -> str:
    return str(well_formed(str(error) if isinstance(error, AgentFault | EndpointError) else explain(error)))


def _as_result(returned: object, reported: dict[str, Any]) -> AgentResult:
    fields = {"reply": returned} if isinstance(returned, str) else returned
    if not isinstance(fields, dict | AgentResult):
        raise UsageError(f"the agent returned {type(returned).__name__}. Return a string, a dict or an AgentResult.")
    if isinstance(fields, AgentResult):
        fields = {name: value for name, value in fields if value or name in fields.model_fields_set}
    result = validated(AgentResult, fields | reported, lambda _: "the agent's result")
    try:
        size = len(result.model_dump_json())
    except PydanticSerializationError as error:
        raise UsageError(f"the agent's result cannot be stored ({error}).") from None
    if size > MOST_REPLY_BYTES:
        raise UsageError(f"the agent's result is over the limit of {MOST_REPLY_BYTES // 2**20} MiB. Return less.")
    return result
