"""A ticket, as a case's input gives it."""

import re
from typing import Literal

from pydantic import BaseModel

Language = Literal["zh", "en"]
Category = Literal["invoice", "account", "technical", "api", "plan_change", "billing", "refund", "other"]


class Ticket(BaseModel, frozen=True):
    customer_email: str
    subject: str
    body: str

    @property
    def text(self) -> str:
        return f"{self.subject}\n{self.body}"

    @property
    def language(self) -> Language:
        # Chinese tickets borrow English terms all the time, and the reverse is rare.
        return "zh" if re.search(r"[\u4e00-\u9fff]", self.text) else "en"
