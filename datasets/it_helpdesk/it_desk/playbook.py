"""The offline agent's playbook: the YAML block of its prompt file."""

import re
from functools import cache

import yaml
from pydantic import BaseModel

from .actions import Action

_YAML_BLOCK = re.compile(r"^```yaml\s*$(.*?)^```", re.MULTILINE | re.DOTALL)


class Playbook(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    min_score: float
    vague: tuple[str, ...] = ()
    already_tried: tuple[str, ...] = ()
    offers: dict[str, Action] = {}


@cache
def parse_playbook(prompt: str) -> Playbook:
    block = _YAML_BLOCK.search(prompt)
    if block is None:
        raise ValueError("The prompt has no playbook. Add a ```yaml block, as in prompts/offline-v1.md.")
    return Playbook.model_validate(yaml.safe_load(block[1]))


def mentions(text: str, keywords: tuple[str, ...]) -> bool:
    return any(keyword.lower() in text.lower() for keyword in keywords)
