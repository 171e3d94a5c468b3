"""What a span says, in the GenAI conventions (today's and the older indexed ones) or OpenInference's."""

import re
from collections.abc import Iterator
from typing import Any

from eval_assets.agents.transcript import json_or_text
from eval_assets.importers.bundle import Json
from eval_assets.importers.spans import Span
from eval_assets.llm.thinking import is_thought
from eval_assets.suite.case import as_text

_INPUT = "gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages"
_OUTPUT = "gen_ai.output.messages", "gen_ai.completion", "llm.output_messages"
_TOKENS = {
    "input_tokens": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    "output_tokens": ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
    "cached_tokens": (
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "llm.token_count.prompt_details.cache_read",
    ),
}


def operation(span: Span) -> str:
    """Empty for a span that is no part of the agent's work, such as an HTTP request."""
    named = span.first("openinference.span.kind", "gen_ai.operation.name", "llm.request.type")
    return str(named or ("chat" if model(span) else "")).lower()


def is_tool(span: Span) -> bool:
    return operation(span) in ("tool", "execute_tool")


def model(span: Span) -> Any:
    return span.first("gen_ai.response.model", "llm.model_name", "gen_ai.request.model")


def usage(span: Span) -> Json:
    if operation(span).startswith("embedding"):
        return {}
    return {name: int(count) for name, keys in _TOKENS.items() if (count := span.first(*keys)) is not None}


def input_messages(span: Span) -> list[Json]:
    system = json_or_text(span.first("gen_ai.system_instructions"))
    parts = [{"type": "text", "content": system}] if isinstance(system, str) else system
    return [*(_from_parts({"role": "system", "parts": parts}) if parts else []), *_messages(span, "user", *_INPUT)]


def output_messages(span: Span) -> list[Json]:
    return _messages(span, "assistant", *_OUTPUT)


def tool_call(span: Span) -> Json | None:
    name = span.first("gen_ai.tool.name", "tool.name")
    # Google's ADK adds a span that sums up parallel calls, each of which has its own.
    if not name or name == "(merged tools)":
        return None
    arguments = span.first("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "input.value")
    result = json_or_text(span.first("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "output.value"))
    refused = isinstance(result, dict) and result.get("isError") is True  # MCP's way to fail
    return {
        "id": span.first("gen_ai.tool.call.id", "tool_call.id", "tool.id"),
        "name": name,
        "arguments": json_or_text(arguments),
        "result": result,
        "error": span.error or (as_text(result) if refused else None),
    }


def documents(span: Span) -> list[Json]:
    listed = json_or_text(span.first("gen_ai.retrieval.documents"))
    found = []
    for item in listed if isinstance(listed, list) else _indexed(span.attributes, "retrieval.documents", "document."):
        about = json_or_text(item.get("metadata"))
        about = about if isinstance(about, dict) else {}
        names = (item.get("id"), about.get("id"), about.get("source"), "")
        found.append(
            {
                "id": str(next(name for name in names if name is not None)),
                "title": item.get("title") or about.get("title"),
                "text": item.get("content"),
                "url": about.get("url"),
                "score": item.get("score"),
            }
        )
    return found


def _messages(span: Span, role: str, whole: str, *prefixes: str) -> list[Json]:
    if given := span.first(whole):
        if not isinstance(listed := json_or_text(given), list):
            raise ValueError(f"`{whole}` is not a JSON list; was it cut at a length limit?")
        return [message for item in listed for message in _from_parts(item)]
    items = next((items for prefix in prefixes if (items := _indexed(span.attributes, prefix, "message."))), [])
    return [_from_indexed(item, role) for item in items]


def _from_parts(item: Json) -> Iterator[Json]:
    parts = item["parts"]
    for part in parts:
        if part["type"] == "tool_call_response":
            content = as_text(part.get("response", part.get("result")))
            yield {"role": "tool", "tool_call_id": part.get("id"), "content": content}
    text = "\n".join(part["content"] for part in parts if part["type"] == "text")
    calls = [_call(part) for part in parts if part["type"] == "tool_call"]
    if text or calls:
        yield {"role": item["role"], "content": text} | ({"tool_calls": calls} if calls else {})


def _from_indexed(item: Json, role: str) -> Json:
    pieces = [
        piece["text"]
        for piece in _indexed(item, "contents", "message_content.")
        if "text" in piece and not is_thought(piece)
    ]
    message = {"role": item.get("role", role), "content": item.get("content") or "\n".join(pieces)}
    if calls := [_call(call) for call in _indexed(item, "tool_calls", "tool_call.")]:
        message["tool_calls"] = calls
    if message["role"] == "tool":
        message["tool_call_id"] = item.get("tool_call_id")
    return message


def _call(fields: Json) -> Json:
    name, arguments = (fields.get(key, fields.get(f"function.{key}")) for key in ("name", "arguments"))
    function = {"name": name, "arguments": as_text({} if arguments is None else arguments)}
    return {"id": fields.get("id"), "type": "function", "function": function}


def _indexed(attributes: Json, prefix: str, wrapper: str) -> list[Json]:
    """`prefix.0.wrapper.key` attributes as a list of mappings."""
    pattern = re.compile(rf"{re.escape(prefix)}\.(\d+)\.(.+)")
    items: dict[int, Json] = {}
    for key, value in attributes.items():
        if match := pattern.fullmatch(key):
            items.setdefault(int(match[1]), {})[match[2].removeprefix(wrapper)] = value
    return [items[index] for index in sorted(items)]
