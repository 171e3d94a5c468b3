"""The offline agent's playbook: the YAML block of its prompt file."""

import re
from functools import cache
from typing import Literal

import yaml
from pydantic import BaseModel

from .ticket import Category

_YAML_BLOCK = re.compile(r"^```yaml\s*$(.*?)^```", re.MULTILINE | re.DOTALL)


class _Entry(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    pass


class Hint(_Entry):
    """Words to search for when a ticket has one of the keywords."""

    when: tuple[str, ...]
    search: str


class Route(_Entry):
    category: Category
    when: tuple[str, ...] = ()
    action: Literal["answer", "refund", "check_account", "hand_off"] = "answer"
    second_questions: tuple[Hint, ...] = ()


class Playbook(_Entry):
    routes: tuple[Route, ...]
    only_asking: tuple[str, ...] = ()
    search_hints: tuple[Hint, ...] = ()

    def route(self, text: str) -> Route:
        return next((route for route in self.routes if mentions(text, route.when)), Route(category="other"))


@cache
def parse_playbook(prompt: str) -> Playbook:
    block = _YAML_BLOCK.search(prompt)
    if block is None:
        raise ValueError("The prompt has no playbook. Add a ```yaml block with `routes:`, as in prompts/offline-v1.md.")
    return Playbook.model_validate(yaml.safe_load(block[1]))


def mentions(text: str, keywords: tuple[str, ...]) -> bool:
    # A Latin keyword must start a word: "refund" is in "refunded", but "sue" is not in "issue".
    return any(
        re.search(("(?<![a-z])" if keyword.isascii() else "") + re.escape(keyword.lower()), text.lower())
        for keyword in keywords
    )


def matching_searches(text: str, hints: tuple[Hint, ...]) -> list[str]:
    return [hint.search for hint in hints if mentions(text, hint.when)]
