"""Reading a transcript of Chat Completions messages."""

from collections.abc import Iterable, Iterator
from typing import Any

from eval_assets.files.half_characters import json_value
from eval_assets.llm.completion import content_text
from eval_assets.llm.thinking import without_thinking

NO_RESULT = "the transcript holds no result for this call"


def tool_calls_in(messages: Iterable[Any]) -> list[dict[str, Any]]:
    calls: list[dict[str, Any]] = []
    unanswered: list[dict[str, Any]] = []
    for message in _mappings(messages):
        for call in _mappings(message.get("tool_calls") or []):
            function = call.get("function") or call
            arguments = json_or_text(function.get("arguments", function.get("args")))
            calls.append({"id": call.get("id"), "name": str(function.get("name")), "arguments": arguments})
            unanswered.append(calls[-1])
        # Ids repeat within real transcripts, so a result goes to the first call that still waits for one.
        waiting = [index for index, call in enumerate(unanswered) if call["id"] == message.get("tool_call_id")]
        if message.get("role") == "tool" and waiting:
            text = content_text(message.get("content"))
            outcome = {"error": text} if text.startswith("Error:") else {"result": json_or_text(text)}
            unanswered.pop(waiting[0]).update(outcome)
    for call in unanswered:
        call["error"] = NO_RESULT
    return calls


def spoken_turns(messages: Iterable[Any]) -> list[tuple[str, str]]:
    """The role and text of what the user and the assistant said to each other."""
    turns = [(message.get("role"), spoken_text(message)) for message in _mappings(messages)]
    return [(role, text) for role, text in turns if role in ("user", "assistant") and text]


def spoken_text(message: dict[str, Any]) -> str:
    text = content_text(message.get("content"))
    return without_thinking(text) if message.get("role") == "assistant" else text


def json_or_text(value: Any) -> Any:
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        return json_value(value)
    except ValueError:
        return value


def _mappings(items: Iterable[Any]) -> Iterator[dict[str, Any]]:
    return (item for item in items if isinstance(item, dict))
