"""What an agent returns."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasPath,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)
from pydantic_core import to_jsonable_python

from eval_assets.files.half_characters import well_formed
from eval_assets.llm.thinking import without_thinking
from eval_assets.suite.validation import Strict

CALLS_INCOMPLETE = "tool_calls_incomplete"
"""A key of `metadata`: the agent may have made more calls than the result shows."""
RESULTS_MISSING = "tool_results_missing"
"""Another: a tool gave the agent something that the result does not show."""
UNKNOWN = "{}_unknown"
"""One for each field that `agent.response` did not find. They are apart so that a conversation keeps every turn's."""


def _plain(value: object) -> object:
    # NumPy values know `tolist`; as text, `np.False_` would be true.
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _error_text(value: object) -> object:
    if value in (None, False, ""):
        return None
    return "failed" if value is True else well_formed(str(value))


def _jsonable(value: object) -> object:
    try:
        # Before, for the keys, which it would refuse; and after, for the text that it finds inside objects.
        return well_formed(to_jsonable_python(well_formed(value), fallback=_plain, inf_nan_mode="strings"))
    except RecursionError:
        raise ValueError("holds itself, or is nested too deeply") from None


Jsonable = AfterValidator(_jsonable)
Text = Annotated[str, BeforeValidator(well_formed)]
Tokens = Annotated[int, Field(ge=0)] | None


class ToolCall(Strict):
    name: Text
    arguments: Annotated[Any, Jsonable] = None
    result: Annotated[Any, Jsonable] = None
    error: Annotated[str | None, BeforeValidator(_error_text)] = None
    id: Text | None = None


class Evidence(Strict):
    id: Text = ""
    title: Text | None = None
    text: Text | None = None
    url: Text | None = None
    score: float | None = None


class Usage(Strict):
    """OpenAI's names are understood too. Cached tokens are part of the input tokens."""

    model_config = ConfigDict(extra="ignore", from_attributes=True)

    input_tokens: Tokens = Field(None, validation_alias=AliasChoices("input_tokens", "prompt_tokens"))
    output_tokens: Tokens = Field(None, validation_alias=AliasChoices("output_tokens", "completion_tokens"))
    cached_tokens: Tokens = Field(
        None,
        validation_alias=AliasChoices(
            "cached_tokens",
            AliasPath("prompt_tokens_details", "cached_tokens"),
            AliasPath("input_tokens_details", "cached_tokens"),
        ),
    )


class AgentResult(Strict):
    reply: Annotated[Text, AfterValidator(without_thinking)]
    category: Text | None = None
    outcome: Literal["answered", "escalated", "waiting_approval"] = "answered"
    tool_calls: list[ToolCall] | None = None
    """None when they are unknown, which is not the same as none."""
    evidence: list[Evidence] = Field(default_factory=list)
    effects: Annotated[dict[str, Any] | None, Jsonable] = None
    actions: Annotated[list[Any], Jsonable] = Field(default_factory=list)
    messages: Annotated[list[Any], Jsonable] = Field(default_factory=list)
    usage: Usage | None = None
    cost: Annotated[float, Field(ge=0)] | None = None
    latency_s: Annotated[float, Field(ge=0)] | None = None
    model: Text | None = None
    scores: dict[Text, bool] = Field(default_factory=dict)
    metadata: Annotated[dict[str, Any], Jsonable] = Field(default_factory=dict)

    @property
    def has_all_tool_calls(self) -> bool:
        return self.tool_calls is not None and not self.metadata.get(CALLS_INCOMPLETE)

    def is_unknown(self, field: str) -> bool:
        return bool(self.metadata.get(UNKNOWN.format(field)))

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None or key == "reply"}
