"""The Responses API behind Chat Completions shapes, so that no caller knows which one a model speaks."""

from collections.abc import Iterator
from typing import Any

from eval_assets.llm.completion import content_text

# On an assistant's message: the output as it came, to be sent back as it is.
ITEMS = "response_items"
# With nothing stored at the provider, this is how a model gets its reasoning back after a tool call.
KEEP_REASONING = {"include": ["reasoning.encrypted_content"]}
_FINISH_REASONS = {"completed": "stop", "incomplete": "length"}


def as_responses_request(request: dict[str, Any]) -> dict[str, Any]:
    """Keys that Chat Completions does not have, such as `reasoning`, pass through."""
    body: dict[str, Any] = {"store": False, **request}
    body["input"] = [item for message in body.pop("messages") for item in _items(message)]
    if "max_tokens" in body:
        body.setdefault("max_output_tokens", body.pop("max_tokens"))
    if "tools" in body:
        # Strict is the default here, and would make every optional parameter a required one.
        body["tools"] = [
            {"type": "function", "strict": False, **tool["function"]} if "function" in tool else tool
            for tool in body["tools"]
        ]
    if wanted := body.pop("response_format", None):
        body["text"] = body.get("text", {}) | {"format": {"type": wanted["type"], **wanted.get("json_schema", {})}}
    return body


def _items(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    role, content = message["role"], message.get("content")
    if ITEMS in message:
        yield from _self_contained(message[ITEMS])
    elif role == "tool":
        yield {"type": "function_call_output", "call_id": message.get("tool_call_id"), "output": content_text(content)}
    else:
        has_parts = isinstance(content, list) and role != "assistant"
        if content or role != "assistant":
            said = list(map(_part, content or [])) if has_parts else content_text(content)
            yield {"type": "message", "role": role, "content": said}
        for call in message.get("tool_calls") or []:
            yield {"type": "function_call", "call_id": call.get("id"), **call["function"]}


def _self_contained(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Reasoning that came as a mere id cannot be looked up, and the ids of the other items would ask for it."""
    whole = [i for i in items if i["type"] != "reasoning" or i.get("encrypted_content") or i.get("content")]
    if len(whole) == len(items):
        return items
    return [{key: value for key, value in item.items() if key != "id"} for item in whole]


def _part(part: dict[str, Any]) -> dict[str, Any]:
    match part:
        case {"type": "text", "text": text}:
            return {"type": "input_text", "text": text}
        case {"type": "image_url", "image_url": {"url": url} as image}:
            return {"type": "input_image", "image_url": url, "detail": image.get("detail", "auto")}
        case {"type": "file", "file": dict(file)}:
            return {"type": "input_file", **file}
    return part


def as_chat_completion(response: dict[str, Any]) -> dict[str, Any]:
    items = response["output"]
    said = [item for item in items if item["type"] == "message"]
    # What a model says on its way to the answer is no part of it.
    answer = [item for item in said if item.get("phase") != "commentary"] or said
    parts = [part for item in answer for part in item["content"]]
    calls = [
        {"id": item["call_id"], "type": "function", "function": {key: item[key] for key in ("name", "arguments")}}
        for item in items
        if item["type"] == "function_call"
    ]
    message = {
        "role": "assistant",
        "content": content_text([part for part in parts if part["type"] == "output_text"]) or None,
        "refusal": "".join(part["refusal"] for part in parts if part["type"] == "refusal") or None,
        "tool_calls": calls,
        ITEMS: items,
    }
    finish_reason = _FINISH_REASONS.get(response.get("status") or "completed", "error")
    if (response.get("incomplete_details") or {}).get("reason") == "content_filter":
        finish_reason = "content_filter"
    usage = response.get("usage") or {}
    return {
        "model": response.get("model"),
        "choices": [{"message": message, "finish_reason": finish_reason}],
        "usage": {
            "prompt_tokens": usage.get("input_tokens"),
            "prompt_tokens_details": usage.get("input_tokens_details"),
            "completion_tokens": usage.get("output_tokens"),
        },
    }
