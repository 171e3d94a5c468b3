"""Who said what in an attempt."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from eval_assets.checks.finding import CheckContext
from eval_assets.llm.completion import content_text
from eval_assets.llm.thinking import without_thinking


def replies(context: CheckContext) -> list[str]:
    """The agent's own turns. Those that the case put in its mouth are not among them."""
    case, result = context.case, context.result
    if case.dialogue is None:
        return [result.reply]
    given = Counter(_said_by("assistant", case.input) if isinstance(case.input, list) else ())
    own = []
    for text in _said_by("assistant", result.messages):
        given[text] -= 1
        if given[text] < 0:
            own.append(text)
    return list(dict.fromkeys([*own, result.reply]))


def questions(context: CheckContext) -> list[str]:
    """The user's turns, in order."""
    case = context.case
    asked = list(_said_by("user", case.input)) if isinstance(case.input, list) else ["\n".join(strings(case.input))]
    if case.dialogue is None:
        return asked
    # The transcript opens with the input again, and an object there is JSON with English keys.
    return asked + list(_said_by("user", context.result.messages))[len(asked) :]


def strings(value: Any) -> Iterator[str]:
    """The texts of an input, without its keys and system messages."""
    if isinstance(value, dict):
        if value.get("role") != "system":
            yield from strings([item for key, item in value.items() if key != "role"])
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)
    elif value is not None:
        yield str(value)


def _said_by(role: str, messages: list[Any]) -> Iterator[str]:
    spoken = [message for message in messages if isinstance(message, dict)]
    for message, following in pairwise([*spoken, {"role": "user"}]):
        # Only what ends a turn is a reply: the user sees no draft, and no note beside a tool call.
        ends_turn = following.get("role") == "user" and not message.get("tool_calls")
        if message.get("role") == role and (role == "user" or ends_turn):
            content = message.get("content")
            if isinstance(content, list):
                content = [content_text([part]) or None if isinstance(part, dict) else part for part in content]
            text = "\n".join(strings(content))
            yield without_thinking(text) if role == "assistant" else text
