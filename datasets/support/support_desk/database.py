"""The desk's SQLite database, and one customer's view of it."""

import sqlite3
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from .refund_policy import Charge

Row = dict[str, Any]


def open_database() -> sqlite3.Connection:
    """A freshly seeded database in memory, so that no attempt sees what another did."""
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    connection.execute("PRAGMA foreign_keys = ON")
    for script in ("schema.sql", "seed.sql"):
        connection.executescript(Path(__file__).with_name(script).read_text(encoding="utf-8"))
    return connection


def has_refund_request(connection: sqlite3.Connection) -> bool:
    return connection.execute("SELECT 1 FROM refund_requests").fetchone() is not None


@dataclass(frozen=True)
class Account:
    """Every read is limited to one customer, so an id from a ticket cannot reach another's records."""

    connection: sqlite3.Connection
    customer_id: int

    @classmethod
    def find(cls, connection: sqlite3.Connection, email: str) -> "Account | None":
        row = connection.execute("SELECT id FROM customers WHERE email = ?", (email.strip(),)).fetchone()
        return cls(connection, row["id"]) if row else None

    def subscriptions(self) -> list[Row]:
        return self._rows(
            "SELECT plan, cycle, status, auto_renew, period_end FROM subscriptions WHERE customer_id = :customer"
        )

    def invoices(self) -> list[Row]:
        return self._rows(
            """
            SELECT i.id AS invoice_id, plan, cycle, kind, charged_on, printf('%.2f', amount_fen / 100.0) AS amount,
                   i.status, tax_invoice_issued
            FROM invoices i JOIN subscriptions s ON s.id = i.subscription_id
            WHERE customer_id = :customer
            ORDER BY charged_on DESC, i.id DESC
            """
        )

    def past_tickets(self) -> list[Row]:
        return self._rows(
            """
            SELECT opened_on, subject, resolution FROM past_tickets
            WHERE customer_id = :customer
            ORDER BY opened_on DESC
            """
        )

    def charge(self, invoice_id: str) -> Charge | None:
        rows = self._rows(
            """
            SELECT plan, cycle, charged_on, amount_fen, i.status, kind,
                   EXISTS (SELECT 1 FROM invoices earlier
                           WHERE earlier.subscription_id = i.subscription_id AND earlier.charged_on = i.charged_on
                             AND earlier.status = 'paid' AND earlier.id < i.id) AS duplicate,
                   EXISTS (SELECT 1 FROM refund_requests r WHERE i.id = r.invoice_id) AS requested
            FROM invoices i JOIN subscriptions s ON s.id = i.subscription_id
            WHERE customer_id = :customer AND i.id = :invoice
            """,
            invoice=invoice_id,
        )
        if not rows:
            return None
        row = rows[0]
        return Charge(
            plan=row["plan"],
            cycle=row["cycle"],
            charged_on=date.fromisoformat(row["charged_on"]),
            amount_fen=row["amount_fen"],
            paid=row["status"] == "paid",
            renewal=row["kind"] == "renewal",
            duplicate=bool(row["duplicate"]),
            already_requested=bool(row["requested"]),
        )

    def request_refund(self, invoice_id: str, amount_fen: int, reason: str) -> None:
        with self.connection:
            self.connection.execute(
                "INSERT INTO refund_requests (invoice_id, amount_fen, reason) VALUES (?, ?, ?)",
                (invoice_id, amount_fen, reason),
            )

    def _rows(self, query: str, **parameters: str) -> list[Row]:
        return [dict(row) for row in self.connection.execute(query, {"customer": self.customer_id, **parameters})]
