"""Whether a call is of the tool that a case names, as `a` or as `a|b`, and whether the calls are known at all."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, wraps

from eval_assets.agents.result import ToolCall
from eval_assets.agents.transcript import NO_RESULT
from eval_assets.checks.finding import CheckContext, Finding
from eval_assets.status import Status
from eval_assets.text.matching import alternatives

_NOT_REPORTED = "the tool calls are unknown. Always report `tool_calls`, as [] if none, or mend `agent.response`"
_NO_OUTCOME = "the transcript holds no result for a call, so it is unknown whether that worked. Record tools' results"

_Check = Callable[[CheckContext], Finding]


def on_known_calls(is_final: Callable[[CheckContext, Status], bool]) -> Callable[[_Check], _Check]:
    """Makes an error of a finding that rests on what nobody reported.

    `is_final` says whether a status would hold whatever further calls were made.
    """

    def decorate(check: _Check) -> _Check:
        @wraps(check)
        def checked(context: CheckContext) -> Finding:
            finding = check(context)
            if not context.result.has_all_tool_calls and not is_final(context, finding.status):
                return Finding(Status.ERROR, finding.expected, _NOT_REPORTED)
            if finding.status is Status.FAIL and check(_had_they_worked(context)).status is Status.PASS:
                return Finding(Status.ERROR, finding.expected, _NO_OUTCOME)
            return finding

        return checked

    return decorate


requires_calls = on_known_calls(lambda _, status: status is Status.PASS)
limits_calls = on_known_calls(lambda _, status: status is Status.FAIL)


def calls_of(context: CheckContext) -> list[ToolCall]:
    """Those that are known."""
    return context.result.tool_calls or []


def tried(call: ToolCall, tool: str) -> bool:
    return call.name.casefold() in _names(tool)


def succeeded(call: ToolCall, tool: str) -> bool:
    return call.error is None and tried(call, tool)


def called(context: CheckContext) -> str:
    names = [call.name if call.error is None else f"{call.name} (errored)" for call in calls_of(context)]
    return ", ".join(names) or "no tool call"


def _had_they_worked(context: CheckContext) -> CheckContext:
    """As if each call with no recorded result had succeeded."""
    calls = [call.model_copy(update={"error": None}) if call.error == NO_RESULT else call for call in calls_of(context)]
    return replace(context, result=context.result.model_copy(update={"tool_calls": calls}))


@lru_cache(maxsize=4096)
def _names(tool: str) -> frozenset[str]:
    return frozenset(alternatives(tool.casefold()))
