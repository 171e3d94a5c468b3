"""A case's input: the conversation so far, ending with the employee's message."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

Language = Literal["zh", "en"]
Wording = Mapping[Language, str]
ChatInput = str | Sequence[Mapping[str, str]]


@dataclass(frozen=True)
class Chat:
    user_turns: tuple[str, ...]

    @classmethod
    def of(cls, input: ChatInput) -> "Chat":
        if isinstance(input, str):
            return cls((input,))
        return cls(tuple(message["content"] for message in input if message["role"] == "user"))

    @property
    def last(self) -> str:
        return self.user_turns[-1]

    @property
    def text(self) -> str:
        return "\n".join(self.user_turns)

    @property
    def language(self) -> Language:
        return "zh" if re.search(r"[\u4e00-\u9fff]", self.text) else "en"
