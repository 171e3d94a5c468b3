"""A case: what the agent is asked, and what a right answer looks like."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field
from pydantic_core import PydanticSerializationError, to_json

from eval_assets.fingerprint import digest
from eval_assets.suite.expectation_types import (
    Calls,
    Counts,
    JsonSchema,
    Language,
    Limit,
    Order,
    Patterns,
    Phrases,
    ToolArgs,
    Tools,
    Values,
)
from eval_assets.suite.validation import OneOrMore, Strict, Word, Words
from eval_assets.text.matching import alternatives


def _askable(value: Any) -> Any:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    if not isinstance(value, str | dict | list) or value in ({}, []):
        raise ValueError("must be a string, an object or a list of chat messages")
    if isinstance(value, list) and not all(isinstance(item, dict) and "role" in item for item in value):
        raise ValueError("is a list, so each item must be a chat message with `role` and `content`")
    try:
        to_json(value)
    except PydanticSerializationError:
        raise ValueError("holds half of a character, such as a cut-off emoji. Remove it") from None
    return value


Input = Annotated[Any, AfterValidator(_askable)]

# Under these keys of `expect`, YAML's numbers and booleans keep their types.
FREE_FORM_KEYS = ("effects", "extra", "json_schema", "args")


class Expect(Strict):
    """An empty or absent entry asks for no check."""

    category: Phrases = Field(default_factory=list)
    handoff: bool | None = None
    kb_docs: Phrases = Field(default_factory=list)
    cited: bool | None = None
    must_call: Tools = Field(default_factory=list)
    must_not_call: Tools = Field(default_factory=list)
    effects: Values | None = None
    facts: Phrases = Field(default_factory=list)
    forbid: Phrases = Field(default_factory=list)
    regex: Patterns = Field(default_factory=list)
    exact: Phrases = Field(default_factory=list)
    json_schema: JsonSchema | None = None
    language: Language = None
    tool_args: Annotated[list[ToolArgs], OneOrMore] = Field(default_factory=list)
    tool_order: Order = None
    tool_counts: Counts = Field(default_factory=dict)
    max_steps: Calls | None = None
    no_tool_errors: bool | None = None
    max_cost: Limit | None = None
    max_latency_s: Limit | None = None
    answer: str | None = None
    notes: str | None = None
    extra: Values | None = None

    @property
    def main_category(self) -> str | None:
        """The one that a case is grouped under."""
        return alternatives(self.category[0])[0] if self.category else None

    def extended_by(self, other: "Expect") -> "Expect":
        """Each key that `other` sets replaces ours, but banned phrases add up."""
        if not self.model_fields_set:
            return other
        update = {key: getattr(other, key) for key in other.model_fields_set}
        if self.forbid:
            update["forbid"] = list(dict.fromkeys([*self.forbid, *other.forbid]))
        return self.model_copy(update=update)


class SimulatedUser(Strict):
    goal: Word
    persona: Word | None = None
    max_turns: Annotated[int, Field(ge=1)] = 6


class Dialogue(Strict):
    """What the user says after the first reply: scripted turns, and then a simulated user's."""

    turns: Words = Field(default_factory=list)
    user: SimulatedUser | None = None


Kind = Literal["open", "fact", "math", "code"]


@dataclass(frozen=True)
class Case:
    id: str
    scenario: str
    split: str
    input: Any
    tags: list[str]
    expect: Expect
    source: str = ""
    kind: Kind = "open"
    dialogue: Dialogue | None = None

    @property
    def is_simulated(self) -> bool:
        return bool(self.dialogue and self.dialogue.user)

    @cached_property
    def input_digest(self) -> str:
        return digest([self.input, self.dialogue.model_dump(exclude_none=True)] if self.dialogue else self.input)

    @cached_property
    def expect_json(self) -> str:
        return self.expect.model_dump_json(exclude_defaults=True)


def as_messages(case_input: Any) -> list[dict[str, Any]]:
    if isinstance(case_input, list):
        return case_input
    return [{"role": "user", "content": as_text(case_input)}]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value, fallback=str).decode()
