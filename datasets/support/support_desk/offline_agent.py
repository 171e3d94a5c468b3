"""An agent with no model: it routes by its playbook, calls the desk's tools and quotes the help centre."""

from collections.abc import Callable, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypeVar

from .database import open_database
from .notices import Notice
from .playbook import Playbook, matching_searches, mentions, parse_playbook
from .ticket import Ticket
from .tools import Desk, DeskError

if TYPE_CHECKING:
    from eval_assets import AgentContext

_Result = TypeVar("_Result")

_NOTHING_FOUND: Notice = {
    "zh": "帮助中心里没有找到相关内容，请补充更多细节。",
    "en": "The help centre has nothing on this. Could you tell us more?",
}
_NOTHING_PAID: Notice = {
    "zh": "您的账号没有已支付的订单，没有可退金额。",
    "en": "Your account has no paid order, so there is nothing to refund.",
}


def answer(input: Mapping[str, Any], context: "AgentContext") -> dict[str, Any]:
    ticket = Ticket.model_validate(input)
    with closing(open_database()) as connection:
        desk = Desk(connection, ticket)
        clerk = _Clerk(desk, ticket, parse_playbook(context.prompt))
        reply = clerk.reply()
        return {"reply": reply, "tool_calls": clerk.calls, "cost": 0.0, "model": "offline-playbook", **desk.summary()}


class _Clerk:
    """Works one ticket. Each action returns the paragraphs that it adds to the reply."""

    def __init__(self, desk: Desk, ticket: Ticket, playbook: Playbook) -> None:
        self._desk = desk
        self._ticket = ticket
        self._playbook = playbook
        self.calls: list[dict[str, Any]] = []

    def reply(self) -> str:
        route = self._playbook.route(self._ticket.text)
        self._call(self._desk.set_category, category=route.category)
        actions = {
            "answer": self._answer,
            "refund": self._refund,
            "check_account": self._check_account,
            "hand_off": self._hand_off,
        }
        try:
            paragraphs = actions[route.action]()
        except DeskError as refusal:
            return str(refusal)
        paragraphs += [self._quote(query) for query in matching_searches(self._ticket.text, route.second_questions)]
        return "\n\n".join(dict.fromkeys(paragraphs))

    def _answer(self) -> list[str]:
        hints = matching_searches(self._ticket.text, self._playbook.search_hints)
        return [self._quote(" ".join([self._ticket.text, *hints]))]

    def _refund(self) -> list[str]:
        paid = [invoice for invoice in self._call(self._desk.list_invoices) if invoice["status"] == "paid"]
        if not paid:
            return [_NOTHING_PAID[self._ticket.language]]
        newest = paid[0]["invoice_id"]
        check = self._call(self._desk.check_refund_eligibility, invoice_id=newest)
        # The account decides which rule applies, so the decision is a better query than the customer's words.
        paragraphs = [check["notice"], self._quote(check["notice"])]
        if check["eligible"] and not mentions(self._ticket.text, self._playbook.only_asking):
            request = self._call(self._desk.create_refund_request, invoice_id=newest, reason=self._ticket.subject)
            paragraphs.append(request["notice"])
        return paragraphs

    def _check_account(self) -> list[str]:
        for subscription in self._call(self._desk.list_subscriptions):
            if notice := subscription.get("notice"):
                return [notice, self._quote(notice)]
        return self._answer()

    def _hand_off(self) -> list[str]:
        return [self._call(self._desk.hand_off, reason=self._ticket.subject)["notice"]]

    def _quote(self, query: str) -> str:
        found = self._call(self._desk.search_help_centre, query=query)
        return f"{found[0]['text']} [{found[0]['id']}]" if found else _NOTHING_FOUND[self._ticket.language]

    def _call(self, tool: Callable[..., _Result], **arguments: str) -> _Result:
        call: dict[str, Any] = {"name": tool.__name__, "arguments": arguments, "result": None, "error": None}
        self.calls.append(call)
        try:
            result = tool(**arguments)
        except DeskError as refusal:
            call["error"] = str(refusal)
            raise
        call["result"] = result
        return result
