"""The tools that both agents work with. A tool's docstring is what the model reads about it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from . import policies
from .actions import LABELS, Action
from .chat import Chat, ChatInput, Language, Wording

if TYPE_CHECKING:
    from eval_assets import AgentContext

_NOT_COVERED: Wording = {
    "zh": "我没有找到能回答这个问题的 IT 文档。",
    "en": "I found no IT document that covers this.",
}
_PRESS: Wording = {"zh": "您可以点击下方的“{label}”。", "en": 'You can press "{label}" below.'}


class Desk:
    """The desk during one reply: what was retrieved, and what was offered."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._evidence: dict[str, dict[str, str]] = {}
        self._offered: dict[Action, str] = {}

    def search_policies(self, query: str) -> dict[str, Any]:
        """Find IT policies by a few keywords or an error code. The closest match may not answer the question."""
        found = [(policy.in_language(self._language), score) for policy, score in policies.search(query)]
        self._evidence.update((policy["id"], policy) for policy, _ in found)
        return {
            "policies": [{**policy, "score": score} for policy, score in found],
            "say_if_none_fits": _NOT_COVERED[self._language],
        }

    def offer_action(self, action: Action) -> dict[str, str]:
        """Show the employee a button for this action. Nothing happens until they press it."""
        if action not in LABELS:
            raise ValueError(f"Unknown action {action!r}. Choose one of: {', '.join(LABELS)}.")
        self._offered[action] = label = LABELS[action][self._language]
        return {"status": "offered", "say": _PRESS[self._language].format(label=label)}

    def summary(self) -> dict[str, Any]:
        return {
            "evidence": list(self._evidence.values()),
            "actions": [{"name": name, "label": label} for name, label in self._offered.items()],
        }


@contextmanager
def open_desk(input: ChatInput, context: "AgentContext") -> Iterator[list[Callable[..., object]]]:
    """Give a chat agent the tools of a fresh desk, and report what it did with them, also after a crash."""
    desk = Desk(Chat.of(input).language)
    try:
        yield [desk.search_policies, desk.offer_action]
    finally:
        context.report(**desk.summary())
