"""`kind: chat`: the prompt as system message, and a tool loop over the user's functions."""

import inspect
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_jsonable_python

from eval_assets.agents.attempt import AgentFault, Session
from eval_assets.agents.context import AgentContext
from eval_assets.agents.outage import is_outage
from eval_assets.agents.tools import Toolbox
from eval_assets.agents.transcript import json_or_text
from eval_assets.errors import UsageError, describe
from eval_assets.files.half_characters import well_formed
from eval_assets.llm.client import Model
from eval_assets.llm.completion import Completion, EndpointError, add_usage
from eval_assets.llm.responses import ITEMS
from eval_assets.suite.agent_settings import ChatAgentSettings
from eval_assets.suite.case import as_text
from eval_assets.usercode.loading import load


@dataclass
class _Held:
    toolbox: Toolbox | None = None
    leave: Callable[..., Awaitable[Any] | Any] | None = None
    history: list[dict[str, Any]] = field(default_factory=list)
    """All that the model has been sent and has said, through every turn."""


class ChatTools:
    """`tools:` is the functions themselves, or a context manager that yields them for each attempt."""

    def __init__(self, target: str | None, place: str) -> None:
        self._source: Any = load(target, place) if target else []
        self._fixed: Toolbox | None = None
        if not self._is_manager(self._source):
            try:
                self._fixed = Toolbox(self._source)
            except AgentFault as fault:
                raise UsageError(f"{place}: {fault}.") from None

    @staticmethod
    def _is_manager(source: Any) -> bool:
        function = inspect.unwrap(source)
        is_generator = inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
        return is_generator or hasattr(source, "__enter__") or hasattr(source, "__aenter__")

    async def enter(self, session: Session) -> None:
        session.held = held = _Held(self._fixed)
        if self._fixed:
            return
        manager, lane = self._source, session.lane
        if callable(manager):
            arguments = (session.input, session.context) if inspect.signature(manager).parameters else ()
            manager = await lane.call(manager, *arguments)
        is_async = hasattr(manager, "__aenter__")
        functions = await lane.call(manager.__aenter__ if is_async else manager.__enter__)
        held.leave = manager.__aexit__ if is_async else manager.__exit__
        held.toolbox = Toolbox(functions)


class ChatAgent:
    def __init__(
        self, settings: ChatAgentSettings, tools: ChatTools, model: Model, redact: Callable[[str], str]
    ) -> None:
        self._max_steps, self._tools, self._model, self._redact = settings.max_steps, tools, model, redact

    async def set_up(self, session: Session) -> None:
        await self._tools.enter(session)

    async def tear_down(self, session: Session) -> None:
        if session.held.leave:
            await session.lane.call(session.held.leave, None, None, None)

    async def act(self, session: Session) -> str:
        context, toolbox = session.context, session.held.toolbox
        system = [{"role": "system", "content": context.prompt}] if context.prompt else []
        messages, history = list(context.messages), session.held.history
        history += messages[-1:] if context.turn else messages
        calls: list[dict[str, Any]] = []
        offered = {"tools": toolbox.schemas} if toolbox.schemas else {}
        # Reported as it grows, so that a crash keeps its transcript and its cost.
        context.report(messages=messages, tool_calls=calls, usage={"input_tokens": 0, "output_tokens": 0})
        for _ in range(self._max_steps):
            completion = await self._ask({"messages": system + history, **offered}, session)
            # Providers want their own fields, such as `reasoning_content`, sent back.
            message = {key: value for key, value in completion.message.items() if value not in (None, [])}
            history.append({"role": "assistant", "content": None} | message)
            messages.append({key: value for key, value in history[-1].items() if key != ITEMS})
            if "tool_calls" not in message:
                return _final_reply(completion, context)
            for request in message["tool_calls"]:
                name, arguments = request["function"]["name"], json_or_text(request["function"].get("arguments") or {})
                calls.append(call := {"name": name, "arguments": arguments, "error": "did not return"})
                content = await self._use(toolbox, call, session)
                messages.append({"role": "tool", "tool_call_id": request.get("id"), "content": content})
                history.append(messages[-1])
        raise AgentFault(f"no reply within the step limit of {self._max_steps} (`agent.max_steps`)")

    async def _use(self, toolbox: Toolbox, call: dict[str, Any], session: Session) -> str:
        """Fills in the call's outcome, and gives what the model is told."""
        try:
            result = well_formed(await toolbox.call(call["name"], call["arguments"], session.lane))
            call.update(result=result, error=None)
            return as_text(well_formed(to_jsonable_python(result, fallback=str)))
        except Exception as error:
            call["error"] = self._redact(well_formed(str(error) if isinstance(error, UsageError) else describe(error)))
            if is_outage(error):  # whatever the model made of it would be a grade for the service
                raise EndpointError(f"tool `{call['name']}` met an outage: {call['error']}") from None
            return f"Error: {call['error']}"

    async def _ask(self, request: dict[str, Any], session: Session) -> Completion:
        started, session.awaiting_model = time.perf_counter(), True
        completion = await self._model.complete(request, veto=session.veto)
        session.veto = lambda: None  # an attempt that has cost something is finished
        session.awaiting_model = False
        session.waited_s += time.perf_counter() - started - completion.latency_s
        usage = add_usage(session.context.reported["usage"], completion.usage)
        session.context.report(usage=usage, model=completion.model)
        return completion


def _final_reply(completion: Completion, context: AgentContext) -> str:
    text = completion.spoken
    if completion.finish_reason in ("length", "content_filter"):
        context.report(metadata={"finish_reason": completion.finish_reason})
        if not text and not completion.refusal:
            raise AgentFault(f"cut off before it said anything (finish_reason: {completion.finish_reason})")
    return text or completion.refusal
