"""The parts of a recorded conversation: its system prompt, the user's side, and its tokens."""

from collections.abc import Iterable
from typing import Any

from eval_assets.agents.messages import usage_in
from eval_assets.agents.result import Usage
from eval_assets.agents.transcript import json_or_text, spoken_turns
from eval_assets.importers.bundle import Json
from eval_assets.llm.completion import content_text


def split_prompt(messages: list[Json]) -> tuple[str, list[Json]]:
    system = [message for message in messages if message["role"] in ("system", "developer")]
    prompt = "\n\n".join(dict.fromkeys(content_text(message.get("content")) for message in system))
    return prompt, [message for message in messages if message not in system]


def as_input(text: str) -> Any:
    """An object, such as a ticket, reaches a model as JSON."""
    value = json_or_text(text)
    return value if isinstance(value, dict) and value else text


def user_side(messages: list[Json]) -> Json:
    """The first thing said as `input` and the rest as `turns`, so that a live agent can be taken through it again."""
    texts = [text for role, text in spoken_turns(messages) if role == "user" and text.strip()]
    if not texts:
        raise ValueError("the user says nothing in it")
    return {"input": as_input(texts[0])} | ({"turns": texts[1:]} if texts[1:] else {})


def summed_usage(counts: Iterable[Json | None]) -> Json | None:
    total = usage_in({"usage": Usage.model_validate(count).model_dump()} for count in counts if count)
    return total.model_dump() if total else None
