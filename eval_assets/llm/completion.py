"""A Chat Completions reply, checked: a 200 can still be HTML, an error object or broken JSON."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from eval_assets.files.half_characters import json_value
from eval_assets.llm.thinking import is_thought, without_thinking

Veto = Callable[[], str | None]
"""Gives the reason why a request must not be sent, if there is one."""
NOT_SENT = "not sent"
CAUSE_HIDDEN = "The error is hidden, since it may quote a test case. Run on dev to see it."
MOST_REPLY_BYTES = 16 * 2**20
_NO_CREDIT = re.compile("insufficient_quota|insufficient balance|credit balance|arrearage", re.IGNORECASE)
_WRONG_KEY = re.compile("api[ _]key (is )?(not valid|invalid)|invalid[ _]api[ _]key", re.IGNORECASE)
_UNKNOWN_MODEL = re.compile("model_not_found|(invalid|unknown) model|model.{0,60}not (exist|found)", re.IGNORECASE)


class Fault(Enum):
    FINAL = auto()
    REJECTED = auto()
    """It may be this very request that cannot be answered, as when it overflows the context."""
    PASSING = auto()
    SLOW = auto()
    THROTTLED = auto()
    UNREACHABLE = auto()
    WRONG_KEY = auto()
    FORBIDDEN = auto()
    """A key without access, or one request that moderation refused."""
    NO_CREDIT = auto()
    UNKNOWN_MODEL = auto()

    @classmethod
    def of(cls, status: int, said: str) -> "Fault":
        """Providers disagree on the status, so the words count too."""
        if status >= 500 or status in (408, 409, 425):
            return cls.PASSING
        if status == 402 or _NO_CREDIT.search(said):
            return cls.NO_CREDIT
        if status == 429:
            return cls.THROTTLED
        if status == 401 or _WRONG_KEY.search(said):
            return cls.WRONG_KEY
        if status == 403:
            return cls.FORBIDDEN
        if status in (404, 405) or status < 400 or _UNKNOWN_MODEL.search(said):
            return cls.UNKNOWN_MODEL
        return cls.REJECTED if status in (400, 413, 422) else cls.FINAL


class EndpointError(Exception):
    """The endpoint gave no answer. That says nothing of the agent or of the reply being judged."""

    def __init__(self, message: str, fault: Fault = Fault.FINAL, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.fault, self.retry_after_s = fault, retry_after_s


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
        return without_thinking(self.text)

    @property
    def refusal(self) -> str:
        return str(self.message.get("refusal") or "")


def content_text(content: object) -> str:
    """A message's content is a string, a list of parts, or null beside tool calls."""
    if isinstance(content, list):
        texts = [part.get("text") for part in content if isinstance(part, dict) and not is_thought(part)]
        return "".join(text for text in texts if isinstance(text, str))
    return "" if content is None else str(content)


def add_usage(so_far: dict[str, int] | None, more: dict[str, int] | None) -> dict[str, int] | None:
    """One unknown count makes the total unknown."""
    return so_far and more and {key: count + so_far.get(key, 0) for key, count in more.items()}


def parse_completion(raw: bytes, latency_s: float, translate: Callable[[Any], Any] | None = None) -> Completion | None:
    try:
        body = translate(json_value(raw)) if translate else json_value(raw)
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
