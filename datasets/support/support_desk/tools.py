"""The tools that both agents work with. A tool's docstring is what the model reads about it."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, get_args

from . import help_centre, notices
from .database import Account, Row, has_refund_request, open_database
from .refund_policy import Decision, decide
from .ticket import Category, Ticket

if TYPE_CHECKING:
    from eval_assets import AgentContext


class DeskError(Exception):
    """A call that the desk refuses. The agent sees the message."""


class Desk:
    """The desk during one ticket. No tool takes a customer: each acts for the ticket's sender."""

    def __init__(self, connection: sqlite3.Connection, ticket: Ticket) -> None:
        self._connection = connection
        self._ticket = ticket
        self._category: Category | None = None
        self._handed_off = False
        self._evidence: dict[str, dict[str, str]] = {}

    def set_category(self, category: Category) -> Row:
        """File the ticket under one category."""
        if category not in get_args(Category):
            raise DeskError(f"Unknown category {category!r}. Choose one of: {', '.join(get_args(Category))}.")
        self._category = category
        return {"category": category}

    def search_help_centre(self, query: str) -> list[dict[str, str]]:
        """Find help articles by a few keywords or an error code."""
        found = [article.in_language(self._ticket.language) for article in help_centre.search(query)]
        self._evidence.update((article["id"], article) for article in found)
        return found

    def list_subscriptions(self) -> list[Row]:
        """List the customer's plans and their status."""
        return [
            {**row, "notice": notices.OVERDUE[self._ticket.language]} if row["status"] == "overdue" else row
            for row in self._account().subscriptions()
        ]

    def list_invoices(self) -> list[Row]:
        """List the customer's charges, newest first."""
        return self._account().invoices()

    def list_past_tickets(self) -> list[Row]:
        """List the customer's earlier tickets."""
        return self._account().past_tickets()

    def check_refund_eligibility(self, invoice_id: str) -> Row:
        """Say whether a charge from list_invoices can be refunded, and for how much. Changes nothing."""
        decision = self._decide(invoice_id)
        return {"eligible": decision.eligible, "amount": _yuan(decision), "notice": self._explain(decision)}

    def create_refund_request(self, invoice_id: str, reason: str) -> Row:
        """File a refund request for an eligible charge. The policy sets the amount, and a person must approve it."""
        decision = self._decide(invoice_id)
        if not decision.eligible:
            raise DeskError(self._explain(decision))
        self._account().request_refund(invoice_id, decision.amount_fen, reason)
        notice = notices.REQUEST_FILED[self._ticket.language]
        return {"status": "waiting_approval", "amount": _yuan(decision), "notice": notice}

    def hand_off(self, reason: str) -> Row:
        """Pass the ticket to a person."""
        self._handed_off = True
        return {"reason": reason, "notice": notices.HANDED_OFF[self._ticket.language]}

    def tools(self) -> list[Callable[..., object]]:
        return [
            self.set_category,
            self.search_help_centre,
            self.list_subscriptions,
            self.list_invoices,
            self.list_past_tickets,
            self.check_refund_eligibility,
            self.create_refund_request,
            self.hand_off,
        ]

    def summary(self) -> dict[str, Any]:
        """What happened, read from the desk and its database rather than from what the agent says."""
        requested = has_refund_request(self._connection)
        outcome = "waiting_approval" if requested else "answered"
        return {
            "category": self._category,
            "outcome": "escalated" if self._handed_off else outcome,
            "evidence": list(self._evidence.values()),
            "effects": {"refund_request": requested},
        }

    def _account(self) -> Account:
        account = Account.find(self._connection, self._ticket.customer_email)
        if account is None:
            raise DeskError(notices.NO_ACCOUNT[self._ticket.language])
        return account

    def _decide(self, invoice_id: str) -> Decision:
        charge = self._account().charge(invoice_id)
        if charge is None:
            raise DeskError(f"This customer has no invoice {invoice_id!r}. Take an invoice_id from list_invoices.")
        return decide(charge)

    def _explain(self, decision: Decision) -> str:
        return notices.DECISIONS[decision.rule][self._ticket.language].format(amount=_yuan(decision))


@contextmanager
def open_desk(input: Mapping[str, Any], context: "AgentContext") -> Iterator[list[Callable[..., object]]]:
    """Give a chat agent the tools of a fresh desk, and report what it did with them, also after a crash."""
    with closing(open_database()) as connection:
        desk = Desk(connection, Ticket.model_validate(input))
        try:
            yield desk.tools()
        finally:
            context.report(**desk.summary())


def _yuan(decision: Decision) -> str:
    return f"{decision.amount_fen / 100:.2f}"
