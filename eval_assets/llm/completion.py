"""A Chat Completions reply, checked: a 200 can still be HTML, an error object or broken JSON."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json


class EndpointError(Exception):
    """The endpoint gave no answer. That says nothing of the agent or of the reply being judged."""

    def __init__(
        self, message: str, *, status: int | None = None, passing: bool = False, retry_after_s: float | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.passing, self.retry_after_s = status, passing, retry_after_s


@dataclass(frozen=True, slots=True)
class Completion:
    message: dict[str, Any]
    finish_reason: str | None
    model: str | None
    usage: dict[str, int] | None
    latency_s: float

    @property
    def text(self) -> str:
        return content_text(self.message.get("content"))

    @property
    def spoken(self) -> str:
        """Without a leading <think> block: nobody sees it, so a fact stated only there was not given."""
        text = self.text
        return text.partition("</think>")[2].lstrip() if text.lstrip().startswith("<think>") else text

    @property
    def refusal(self) -> str:
        return str(self.message.get("refusal") or "")


def content_text(content: object) -> str:
    """A message's content is a string, a list of parts, or null beside tool calls."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if isinstance(part, dict) and isinstance(part.get("text"), str))
    return "" if content is None else str(content)


def add_usage(so_far: dict[str, int] | None, more: dict[str, int] | None) -> dict[str, int] | None:
    """One unknown count makes the total unknown."""
    return so_far and more and {key: count + so_far.get(key, 0) for key, count in more.items()}


def parse_completion(raw: bytes, latency_s: float, translate: Callable[[Any], Any] | None = None) -> Completion | None:
    try:
        body = translate(from_json(raw)) if translate else from_json(raw)
        choice = body["choices"][0]
        message = dict(choice["message"])
        for call in message.get("tool_calls") or []:
            _ = call["function"]["name"]
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    if choice.get("finish_reason") == "error":
        return None
    model = body.get("model")
    return Completion(
        message, choice.get("finish_reason"), model if isinstance(model, str) else None, _usage(body), latency_s
    )


def _usage(body: dict[str, Any]) -> dict[str, int] | None:
    try:
        usage = body["usage"]
        cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        counts = usage["prompt_tokens"], cached, usage["completion_tokens"]
        return dict(zip(("input_tokens", "cached_tokens", "output_tokens"), map(int, counts), strict=True))
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
