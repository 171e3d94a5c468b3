"""What an entry of `models:` may say."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, JsonValue

from eval_assets.suite.setting_types import Amount, Count, Seconds, Url
from eval_assets.suite.validation import MayBeEmpty, Strict


def _variable(text: str) -> str:
    if text and not re.fullmatch(r"[A-Za-z_]\w*", text):
        raise ValueError("must be the name of an environment variable, such as MAIN_KEY, and not the key itself")
    return text


def _sendable(params: dict[str, JsonValue]) -> dict[str, JsonValue]:
    wanted = params.get("response_format", {"type": "text"})
    if not isinstance(wanted, dict) or "type" not in wanted:
        raise ValueError("has a `response_format` with no `type`. Write it as {type: json_object}")
    return params


class Price(Strict):
    """For a million tokens, in the suite's currency."""

    input: Amount
    output: Amount
    cached_input: Amount | None = None


class ModelSettings(Strict):
    # May be blank until called, so that a suite with an unset `${NAME:-}` still runs its other versions.
    base_url: Url
    model: str
    api_key_env: Annotated[str, AfterValidator(_variable)] | None = None
    api: Literal["chat_completions", "responses"] = "chat_completions"
    temperature: Amount | None = None
    max_tokens: Count | None = None
    params: Annotated[dict[str, JsonValue], MayBeEmpty, AfterValidator(_sendable)] = Field(default_factory=dict)
    response_format: Literal["json_schema", "json_object", "text"] = "json_schema"
    price: Price | None = None
    timeout_s: Seconds = 120
    retries: Annotated[int, Field(ge=0)] = 8
    requests_per_minute: Annotated[float, Field(gt=0)] | None = None
    tokens_per_minute: Annotated[float, Field(gt=0)] | None = None
    batch: bool = False

    def identity(self) -> dict[str, JsonValue]:
        """What can change an answer, fit to be stored: a URL's query may hold a key, so it is left out."""
        chosen = self.model_dump(include={"model", "api", "temperature", "max_tokens", "params"}, exclude_defaults=True)
        return {"base_url": self.base_url.partition("?")[0].rstrip("/"), **chosen}
