"""An agent with no model: it searches, quotes the best policy and offers the action that its playbook names."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .actions import Action
from .chat import Chat, ChatInput, Wording
from .playbook import Playbook, mentions, parse_playbook
from .tools import Desk

if TYPE_CHECKING:
    from eval_assets import AgentContext

_ASK_BACK: Wording = {"zh": "请问是哪个系统或设备出了问题？", "en": "Which app or device is this about?"}


def answer(input: ChatInput, context: "AgentContext") -> dict[str, Any]:
    chat = Chat.of(input)
    desk = Desk(chat.language)
    clerk = _Clerk(desk, chat, parse_playbook(context.prompt))
    reply = clerk.reply()
    return {"reply": reply, "tool_calls": clerk.calls, "cost": 0.0, "model": "offline-playbook", **desk.summary()}


class _Clerk:
    def __init__(self, desk: Desk, chat: Chat, playbook: Playbook) -> None:
        self._desk = desk
        self._chat = chat
        self._playbook = playbook
        self.calls: list[dict[str, Any]] = []

    def reply(self) -> str:
        # A follow-up such as "how long does that take?" names its subject only in an earlier turn.
        for query in dict.fromkeys([self._chat.last, self._chat.text]):
            found = self._call(self._desk.search_policies, query=query)
            if found["policies"] and found["policies"][0]["score"] >= self._playbook.min_score:
                return self._quote(found["policies"][0])
        if mentions(self._chat.last, self._playbook.vague):
            return _ASK_BACK[self._chat.language]
        return self._with_offer(found["say_if_none_fits"], "open_ticket")

    def _quote(self, policy: dict[str, Any]) -> str:
        tried = mentions(self._chat.last, self._playbook.already_tried)
        action = "open_ticket" if tried else self._playbook.offers.get(policy["id"])
        return self._with_offer(f"{policy['text']} [{policy['id']}]", action)

    def _with_offer(self, text: str, action: Action | None) -> str:
        if action is None:
            return text
        return f"{text}\n\n{self._call(self._desk.offer_action, action=action)['say']}"

    def _call(self, tool: Callable[..., dict[str, Any]], **arguments: str) -> dict[str, Any]:
        result = tool(**arguments)
        self.calls.append({"name": tool.__name__, "arguments": arguments, "result": result})
        return result
