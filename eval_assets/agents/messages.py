"""OpenAI, Anthropic and LangChain messages as Chat Completions messages, and as a result. It imports none of them."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

from eval_assets.agents.result import CALLS_INCOMPLETE, AgentResult, Usage
from eval_assets.agents.transcript import NO_RESULT, tool_calls_in
from eval_assets.errors import UsageError
from eval_assets.files.half_characters import well_formed
from eval_assets.llm.completion import content_text
from eval_assets.llm.thinking import is_thought, without_thinking
from eval_assets.suite.case import as_text
from eval_assets.suite.validation import validated

Message = dict[str, Any]

_ROLES = {
    **{role: role for role in ("user", "assistant", "system", "tool")},
    "human": "user",
    "ai": "assistant",
    "developer": "system",
    "function": "tool",
}
# Of one in a form that is not read here, such as Bedrock's.
_SIGN_OF_A_CALL = re.compile(r'"(tool|function)[-_]?(use|call|result|response)?s?"(?!:(null|\[\]))', re.IGNORECASE)
_NOT_SAID = ("mcp_list_tools", "item_reference", "compaction")


def result_from_messages(messages: Iterable[Any], /, **fields: Any) -> AgentResult:
    """The reply, tool calls, transcript, usage and model that the messages show. `fields` add to them or win."""
    chat = as_chat_messages(messages)
    calls = tool_calls_in(chat)
    if fields.get("outcome") == "waiting_approval":  # a call that waits for approval has not failed
        calls = [call | {"error": None} if call.get("error") == NO_RESULT else call for call in calls]
    found = {
        "reply": _last_reply(chat),
        "messages": chat,
        "tool_calls": calls,
        "usage": usage_in(chat),
        "model": next((message["model"] for message in reversed(chat) if "model" in message), None),
    }
    return validated(AgentResult, found | fields, lambda _: "the result")


def as_chat_messages(messages: Iterable[Any]) -> list[Message]:
    """Thinking is left out, a failed tool's content starts with `Error:`, and `usage` and `model` are kept."""
    if isinstance(messages, str | dict) or not isinstance(messages, Iterable):
        raise UsageError(f"the messages must be a list, not a {type(messages).__name__}.")
    chat: list[Message] = []
    for number, given in enumerate(messages, start=1):
        item = _as_item(given)
        try:
            converted = list(_converted(item))
        except (LookupError, TypeError, AttributeError, ValueError):
            raise UsageError(
                f"message {number} is not an OpenAI, Anthropic or LangChain message: {given!r:.120}"
            ) from None
        # The Responses API lists parallel calls one by one; Chat Completions has them in one message.
        if converted and item.get("type") == "function_call" and chat and chat[-1]["role"] == "assistant":
            chat[-1].setdefault("tool_calls", []).extend(converted.pop()["tool_calls"])
        chat += converted
    return chat


def in_chat_form(messages: list[Any]) -> list[Any]:
    """As they are, unless they hold tool calls in a form that the checks would not see."""
    if all(map(_is_plain, messages)):
        return messages
    try:
        chat = as_chat_messages(messages)
    except UsageError:
        return messages
    return chat if len(tool_calls_in(chat)) > len(tool_calls_in(messages)) else messages


def _is_plain(message: Any) -> bool:
    if not isinstance(message, dict) or "role" not in message:
        return False
    return not isinstance(message.get("content"), list) and not message.get("function_call")


def reports_all_calls(result: AgentResult) -> bool:
    """In `tool_calls`, or in a transcript of the agent's turn that can be read."""
    if result.metadata.get(CALLS_INCOMPLETE):
        return False
    if result.tool_calls is not None or tool_calls_in(in_chat_form(result.messages)):
        return True
    if _SIGN_OF_A_CALL.search(as_text(result.messages)):
        return False
    try:
        return any(message["role"] == "assistant" for message in as_chat_messages(result.messages))
    except UsageError:
        return False


def usage_in(messages: Iterable[Any]) -> Usage | None:
    given = [message.get("usage") for message in messages if isinstance(message, dict)]
    counts = [count for count in given if isinstance(count, dict)]
    if not counts:
        return None
    return Usage(**{key: sum(count.get(key) or 0 for count in counts) for key in Usage.model_fields})


def _last_reply(chat: list[Message]) -> str:
    """What was said after the user's last message. An earlier reply did not answer it."""
    last_turn = takewhile(lambda message: message["role"] != "user", reversed(chat))
    return next(filter(None, (content_text(m["content"]) for m in last_turn if m["role"] == "assistant")), "")


def _as_item(given: Any) -> Any:
    item = well_formed(given.model_dump() if hasattr(given, "model_dump") else given)
    match item:
        case str():
            return {"role": "user", "content": item}
        case (str(role), content):
            return {"role": role, "content": content}
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)}:  # LangChain's `dumpd`
            return fields | {"type": name}
        case {"type": str(kind), "data": dict(fields)}:  # its `messages_to_dict`
            return fields | {"type": kind}
    return item


def _converted(item: Message) -> Iterator[Message]:
    kind = item.get("type") or ""
    if kind in _NOT_SAID or is_thought(item):
        return
    if kind.endswith("_call_output"):
        yield _tool_result(item["call_id"], item.get("output"))
    elif kind.endswith("_call"):
        yield from _responses_call(item)
    else:
        role = _ROLES[(item.get("role") or kind).lower().removesuffix("chunk").removesuffix("message")]
        if role == "tool":
            failed = item.get("status") == "error" or item.get("is_error")
            yield _tool_result(item.get("tool_call_id") or item.get("name"), item.get("content"), failed)
        else:
            yield from _spoken(role, item)


def _responses_call(item: Message) -> Iterator[Message]:
    call_id = item.get("call_id") or item.get("id")
    arguments: Any = next(
        (item[key] for key in ("arguments", "input", "action", "queries", "code") if item.get(key)), {}
    )
    call = _call(call_id, item.get("name") or item["type"].removesuffix("_call"), arguments)
    yield {"role": "assistant", "content": None, "tool_calls": [call]}
    if not item.get("call_id") and item["type"] != "function_call":  # the provider ran it, so no output item follows
        outcome = next((item[key] for key in ("error", "output", "outputs", "results", "status") if item.get(key)), "")
        yield _tool_result(call_id, outcome, item.get("error") or item.get("status") == "failed")


def _spoken(role: str, item: Message) -> Iterator[Message]:
    content = item.get("content")
    parts = content if isinstance(content, list) else [as_text("" if content is None else content)]
    blocks = [{"type": "text", "text": part} if isinstance(part, str) else _as_item(part) for part in parts]
    calls, texts, results = _listed_calls(item), [], []
    listed = {call["id"] for call in calls}  # LangChain has Anthropic's calls in both places
    for block in blocks:
        kind = block.get("type") or ""
        if kind.endswith("tool_use"):
            if block.get("id") not in listed:
                calls.append(_call(block.get("id"), block["name"], block.get("input")))
        elif kind.endswith("tool_result"):
            outcome = block.get("content")
            failed = block.get("is_error") or (isinstance(outcome, dict) and "error_code" in outcome)
            results.append(_tool_result(block.get("tool_use_id"), outcome, failed))
        elif not is_thought(block):
            texts.append(block.get("text") or block.get("refusal") or "")
    text = "".join(texts) or item.get("refusal") or ""
    if role == "assistant":
        text = without_thinking(text)
        said = {"role": role, "content": text or None, **({"tool_calls": calls} if calls else {}), **_billing(item)}
        yield from (said, *results)
    else:
        yield from results
        if text or not results:
            yield {"role": role, "content": text}


def _listed_calls(item: Message) -> list[Message]:
    calls = []
    for call in map(_as_item, [*(item.get("tool_calls") or []), *(item.get("invalid_tool_calls") or [])]):
        function = call.get("function") or call.get("custom") or call
        arguments: Any = next((function[key] for key in ("arguments", "args", "input") if key in function), {})
        calls.append(_call(call.get("id"), function["name"], arguments))
    if legacy := item.get("function_call"):  # it has no id: its result names the function
        calls.append(_call(legacy["name"], legacy["name"], legacy.get("arguments")))
    return calls


def _call(call_id: str | None, name: str, arguments: Any) -> Message:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": as_text(arguments or {})}}


def _tool_result(call_id: str | None, content: Any, failed: object = False) -> Message:
    is_text_blocks = isinstance(content, list) and content and all(_is_text_block(part) for part in content)
    text = content_text(content) if is_text_blocks or content is None else as_text(content)
    if failed and not text.startswith("Error:"):
        text = f"Error: {text}"
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def _is_text_block(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") in ("text", "input_text", "output_text")


def _billing(item: Message) -> Message:
    about = item.get("response_metadata") or {}
    model = item.get("model") or about.get("model_name") or about.get("model")
    billing: Message = {"model": model} if model else {}
    if given := item.get("usage_metadata") or item.get("usage"):
        usage = Usage.model_validate(given)
        # Anthropic alone counts cached tokens beside the input tokens, and not among them.
        read, written = (given.get(f"cache_{what}_input_tokens") or 0 for what in ("read", "creation"))
        cached = usage.cached_tokens or (given.get("input_token_details") or {}).get("cache_read") or read
        billing["usage"] = {
            "input_tokens": (usage.input_tokens or 0) + read + written,
            "cached_tokens": cached,
            "output_tokens": usage.output_tokens or 0,
        }
    return billing
