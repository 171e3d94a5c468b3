"""The values that the keys of `expect` take."""

import json
import re
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from eval_assets.suite.validation import MayBeEmpty, OneOrMore, Strict, Word, Words
from eval_assets.text.matching import alternatives, normalize


@lru_cache(maxsize=4096)
def _matchable(phrase: str) -> str:
    if not all(normalize(alternative) for alternative in alternatives(phrase)):
        raise ValueError(f"has nothing to match in {phrase!r}. Remove the stray `|`, or write `\\|` for a bar")
    return phrase


@lru_cache(maxsize=4096)
def _one_name(entry: str) -> str:
    if any(re.search(r"[\s,;，；、]", name) for name in alternatives(entry)):
        raise ValueError(f"is not one tool's name: {entry!r}. List several as [a, b], or as a|b for either")
    return entry


def valid_pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression ({error}). Put it in single quotes and mend it") from None
    return text


def _schema(schema: dict[str, Any]) -> dict[str, Any]:
    _require_schema(json.dumps(schema))
    return schema


@lru_cache(maxsize=256)
def _require_schema(text: str) -> None:
    from jsonschema import Draft202012Validator, SchemaError, validators

    schema = json.loads(text)
    if not isinstance(schema.get("$schema", ""), str):
        raise ValueError("has a `$schema` that is not the address of a draft. Remove it")
    try:
        validators.validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"is not a JSON Schema (at {error.json_path}: {error.message:.100}). Mend it") from None


def _language(value: object) -> object:
    if not isinstance(value, str):
        return value or None
    code = re.split("[-_]", value.strip().lower())[0]
    return {"true": True, "yes": True, "false": None, "no": None}.get(code, code)


Phrase = Annotated[Word, AfterValidator(_matchable)]
Phrases = Annotated[list[Phrase], OneOrMore]
Tool = Annotated[Phrase, AfterValidator(_one_name)]
Tools = Annotated[list[Tool], OneOrMore]
Patterns = Annotated[list[Annotated[str, Field(min_length=1), AfterValidator(valid_pattern)]], OneOrMore]
JsonSchema = Annotated[dict[str, JsonValue], AfterValidator(_schema)]
Language = Annotated[Literal[True, "zh", "en", "ja", "ko"] | None, BeforeValidator(_language)]
# Sorted, so that the order of a table's columns changes no fingerprint.
ByName = AfterValidator(lambda mapping: dict(sorted(mapping.items())))
Values = Annotated[dict[str, JsonValue], ByName]
Calls = Annotated[int, Field(ge=0)]
Limit = Annotated[float, Field(ge=0)]


class ToolArgs(Strict):
    """One call that must have been made. `compare` loosens the comparison of single arguments."""

    tool: Tool
    args: Annotated[dict[str, JsonValue], MayBeEmpty]
    match: Literal["subset", "exact"] = "subset"
    ignore: Words = Field(default_factory=list)
    compare: dict[str, Literal["text", "contains", "any_order"]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _compares_what_is_expected(self) -> Self:
        for key, mode in self.compare.items():
            if key not in self.args:
                raise ValueError(f"has `{key}` under `compare` and not under `args`. Give its value")
            if not isinstance(self.args[key], list if mode == "any_order" else str | int | float):
                raise ValueError(f"cannot compare `{key}` by `{mode}`. `any_order` is for lists, the others for text")
        return self


class ToolOrder(Strict):
    tools: Tools
    match: Literal["in_order", "exact", "any_order"] = "in_order"


class CallRange(Strict):
    min: Calls = 0
    max: Calls | None = None

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if not self.model_fields_set or (self.max is not None and self.max < self.min):
            raise ValueError("needs a number, or `min` and `max` with the smaller first")
        return self


def _as_order(value: object) -> object:
    if isinstance(value, dict | ToolOrder):
        return value
    return {"tools": value} if value else None


def _as_range(value: object) -> object:
    return value if isinstance(value, dict | CallRange) else {"min": value, "max": value}


Order = Annotated[ToolOrder | None, BeforeValidator(_as_order)]
Counts = Annotated[dict[Word, Annotated[CallRange, BeforeValidator(_as_range)]], MayBeEmpty, ByName]
