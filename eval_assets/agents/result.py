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

from eval_assets.suite.validation import Strict


def _plain(value: object) -> object:
    # NumPy values know `tolist`; as text, `np.False_` would be true.
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _error_text(value: object) -> object:
    if value in (None, False, ""):
        return None
    return "failed" if value is True else str(value)


Jsonable = AfterValidator(lambda value: to_jsonable_python(value, fallback=_plain, inf_nan_mode="strings"))
Tokens = Annotated[int, Field(ge=0)] | None


class ToolCall(Strict):
    name: str
    arguments: Annotated[Any, Jsonable] = None
    result: Annotated[Any, Jsonable] = None
    error: Annotated[str | None, BeforeValidator(_error_text)] = None
    id: str | None = None


class Evidence(Strict):
    id: str = ""
    title: str | None = None
    text: str | None = None
    url: str | None = None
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
    reply: str
    category: str | None = None
    outcome: Literal["answered", "escalated", "waiting_approval"] = "answered"
    tool_calls: list[ToolCall] = Field(default_factory=list)
    evidence: list[Evidence] = Field(default_factory=list)
    effects: Annotated[dict[str, Any] | None, Jsonable] = None
    actions: Annotated[list[Any], Jsonable] = Field(default_factory=list)
    messages: Annotated[list[Any], Jsonable] = Field(default_factory=list)
    usage: Usage | None = None
    cost: Annotated[float, Field(ge=0)] | None = None
    latency_s: Annotated[float, Field(ge=0)] | None = None
    model: str | None = None
    scores: dict[str, bool] = Field(default_factory=dict)
    metadata: Annotated[dict[str, Any], Jsonable] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None or key == "reply"}
