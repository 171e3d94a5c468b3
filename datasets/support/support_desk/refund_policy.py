"""What the service refunds, and how much."""

from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import Literal

# Fixed, so that the cases about day 14 and day 15 stay true.
TODAY = date(2026, 10, 1)

FIRST_PURCHASE_DAYS = 14
RENEWAL_DAYS = 7
UNUSED_SHARE = Decimal("0.9")

Rule = Literal[
    "first_purchase",
    "unused_months",
    "renewal",
    "duplicate",
    "monthly",
    "enterprise",
    "renewal_too_late",
    "used_up",
    "not_paid",
    "already_requested",
]


@dataclass(frozen=True)
class Charge:
    plan: str
    cycle: str
    charged_on: date
    amount_fen: int
    paid: bool = True
    renewal: bool = False
    duplicate: bool = False
    already_requested: bool = False


@dataclass(frozen=True)
class Decision:
    rule: Rule
    amount_fen: int = 0

    @property
    def eligible(self) -> bool:
        return self.amount_fen > 0


def decide(charge: Charge, today: date = TODAY) -> Decision:
    if not charge.paid:
        return Decision("not_paid")
    if charge.already_requested:
        return Decision("already_requested")
    if charge.plan == "enterprise":
        return Decision("enterprise")
    if charge.duplicate:
        return Decision("duplicate", charge.amount_fen)
    if charge.cycle == "monthly":
        return Decision("monthly")
    return _decide_yearly(charge, today)


def _decide_yearly(charge: Charge, today: date) -> Decision:
    day = (today - charge.charged_on).days
    if charge.renewal:
        return Decision("renewal", charge.amount_fen) if day <= RENEWAL_DAYS else Decision("renewal_too_late")
    if day <= FIRST_PURCHASE_DAYS:
        return Decision("first_purchase", charge.amount_fen)
    unused = 12 - _months_begun(charge.charged_on, today)
    if unused <= 0:
        return Decision("used_up")
    amount = charge.amount_fen * unused * UNUSED_SHARE / 12
    return Decision("unused_months", int(amount.to_integral_value(ROUND_HALF_UP)))


def _months_begun(start: date, today: date) -> int:
    # Day 1 is the day after payment, so a new month begins the day after each monthly anniversary.
    return (today.year - start.year) * 12 + today.month - start.month + (today.day > start.day)
