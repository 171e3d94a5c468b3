"""Whether a call is of the tool that a case names, as `a` or as `a|b`."""

from functools import lru_cache

from eval_assets.agents.result import ToolCall
from eval_assets.checks.finding import CheckContext
from eval_assets.text.matching import alternatives


def tried(call: ToolCall, tool: str) -> bool:
    return call.name.casefold() in _names(tool)


def succeeded(call: ToolCall, tool: str) -> bool:
    return call.error is None and tried(call, tool)


def called(context: CheckContext) -> str:
    names = [call.name if call.error is None else f"{call.name} (errored)" for call in context.result.tool_calls]
    return ", ".join(names) or "no tool call"


@lru_cache(maxsize=4096)
def _names(tool: str) -> frozenset[str]:
    return frozenset(alternatives(tool.casefold()))
