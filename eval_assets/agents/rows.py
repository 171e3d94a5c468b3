"""An attempt as a row of `agent_runs`, and back."""

from typing import Any

from pydantic_core import from_json, to_json

from eval_assets.agents.attempt import Attempt
from eval_assets.agents.messages import in_chat_form, reports_all_calls
from eval_assets.agents.result import AgentResult, Evidence, ToolCall, Usage
from eval_assets.agents.transcript import tool_calls_in
from eval_assets.llm.thinking import without_thinking

_JSON_COLUMNS = ("effects", "actions", "messages", "scores", "metadata")
_PLAIN_COLUMNS = ("category", "outcome", "cost", "model")
_NO_USAGE = {"input_tokens": None, "cached_tokens": None, "output_tokens": None}


def attempt_columns(attempt: Attempt, case_input: Any) -> dict[str, Any]:
    result, calls = attempt.result, _own_calls(attempt.result, case_input)
    return {
        "ending": attempt.ending.value,
        "error": attempt.error,
        "warning": attempt.warning,
        "reply": result.reply,
        **{name: getattr(result, name) for name in _PLAIN_COLUMNS},
        **{name: _json(getattr(result, name)) for name in _JSON_COLUMNS},
        "tool_calls": calls
        and [
            {"name": call.name, "arguments": _json(call.arguments), "result": _json(call.result), "error": call.error}
            for call in calls
        ],
        "evidence": [document.model_dump(exclude={"score"}) for document in result.evidence],
        **(dict(result.usage) if result.usage else _NO_USAGE),
        "latency_s": attempt.elapsed_s if result.latency_s is None else result.latency_s,
    }


def _own_calls(result: AgentResult, case_input: Any) -> list[ToolCall] | None:
    """Or else `must_not_call` would pass an agent that shows its calls in `messages` alone."""
    shown = tool_calls_in(in_chat_form(result.messages))
    calls = result.tool_calls or [ToolCall(**call) for call in shown]
    if not calls and not reports_all_calls(result):
        return None
    # A transcript that opens with the case's own history holds calls that are not the agent's.
    history = tool_calls_in(in_chat_form(case_input)) if isinstance(case_input, list) else []
    given = [(call["id"], call["name"], call["arguments"]) for call in history]
    opening = [(call.id, call.name, call.arguments) for call in calls[: len(given)]]
    return calls[len(given) :] if len(shown) == len(calls) and opening == given else calls


def result_of(row: dict[str, Any]) -> AgentResult:
    # Not validated again: that was done before the row was stored.
    return AgentResult.model_construct(
        **{name: row[name] for name in (*_PLAIN_COLUMNS, "latency_s")},
        **{name: from_json(row[name]) for name in _JSON_COLUMNS},
        reply=without_thinking(row["reply"]),  # which version 0.1.0 left in some
        tool_calls=row["tool_calls"]
        and [
            ToolCall(**call | {"arguments": from_json(call["arguments"]), "result": from_json(call["result"])})
            for call in row["tool_calls"]
        ],
        evidence=[Evidence(**document) for document in row["evidence"]],
        usage=None if row["input_tokens"] is None else Usage(**{name: row[name] for name in _NO_USAGE}),
    )


def _json(value: object) -> str:
    return to_json(value, inf_nan_mode="strings").decode()
