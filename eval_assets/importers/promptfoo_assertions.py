"""One promptfoo assertion as an expectation that passes and fails the same replies."""

import csv
import re
from typing import Any

from eval_assets.errors import UsageError
from eval_assets.importers.bundle import Json
from eval_assets.importers.patterns import Untranslatable, absent, all_of, any_of, escaped, from_javascript
from eval_assets.suite.case import Expect, as_text
from eval_assets.suite.validation import validated
from eval_assets.suite.yaml_document import parse_yaml

_CODE = "javascript|python|ruby|webhook"
_GRADED = (
    "llm-rubric|g-eval|factuality|model-graded-[a-z]+|answer-relevance|context-(?:faithfulness|recall|relevance)"
    "|conversation-relevance|search-rubric|similar(?::cosine|:dot|:euclidean)?|classifier|moderation|guardrails|pi"
)
_OTHERS = (
    "i?contains(?:-all|-any)?|(?:is|contains)-(?:json|html|sql|xml)|is-refusal|is-valid-[a-z-]+|equals|regex"
    "|starts-with|cost|latency|levenshtein|bleu|gleu|meteor|rouge-[nls]|perplexity(?:-score)?|finish-reason"
    "|word-count|tool-call-f1|skill-used|trace-[a-z-]+|trajectory:[a-z-]+"
)
_CELL = re.compile(rf"((?:not-)?(?:{_CODE}|{_GRADED}|{_OTHERS}))(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?", re.DOTALL)
_OLD_NAMES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_ANY_JSON = {"type": ["object", "array", "string", "number", "boolean", "null"]}


def from_cell(text: str) -> Json:
    """An `__expected` cell is `type(threshold):value`, or else the whole reply."""
    prefix, colon, rest = text.partition(":")
    if colon and prefix in _OLD_NAMES:
        return {"type": _OLD_NAMES[prefix], "value": rest.strip()}
    if not (match := _CELL.fullmatch(text)):
        return {"type": "equals", "value": text}
    assertion = {"type": match[1], "threshold": match[2] and float(match[2]), "value": match[3] and match[3].strip()}
    return {key: value for key, value in assertion.items() if value is not None}


def translate(assertion: Json, variables: Json) -> Json:
    """Keys of `expect`, with one pattern at most under `regex`."""
    name = str(assertion.get("type", "$ref"))
    kind = name.removeprefix("not-")
    if re.fullmatch(_CODE, kind):
        raise Untranslatable("it is code, which is never run. Write it as a check of your own")
    if re.fullmatch(_GRADED, kind):
        raise Untranslatable("a model grades it. Write it as a judge's `instructions`")
    if assertion.get("transform"):
        raise Untranslatable("it checks what a `transform` makes of the reply, and code is never run")
    if assertion.get("weight") == 0:
        raise Untranslatable("with a weight of 0 it cannot fail a test")
    value = _rendered(assertion.get("value"), variables)
    if pattern := _pattern(kind, value):
        return {"regex": pattern if kind == name else absent(pattern)}
    if name == "is-json":
        schema = parse_yaml(value, "its schema", lambda _: True).value if isinstance(value, str) else value
        # Our check lets the JSON stand in a code fence, and promptfoo's does not.
        return _checked("json_schema", schema or _ANY_JSON) | {"regex": r"\A(?!\s*[`~])"}
    if name in ("cost", "latency") and isinstance(limit := assertion.get("threshold"), int | float):
        return _checked("max_cost", limit) if name == "cost" else _checked("max_latency_s", limit / 1000)
    raise Untranslatable(f"no check here means the same as `{name}`")


def _pattern(kind: str, value: Any) -> str | None:
    ignore_case = kind.startswith("icontains")
    match kind.removeprefix("i") if ignore_case else kind:
        case "contains":
            return any_of([_text(value)], ignore_case=ignore_case)
        case "contains-any":
            return any_of(_texts(value), ignore_case=ignore_case)
        case "contains-all":
            return all_of([any_of([text], ignore_case=ignore_case) for text in _texts(value) or [""]])
        case "starts-with":
            return r"\A" + any_of([_text(value)])
        case "equals":
            return rf"\A{escaped(_text(value))}\Z"
        case "regex":
            return from_javascript(_text(value))
    return None


def _text(value: Any) -> str:
    if value is None or isinstance(value, dict | list):
        raise Untranslatable("its value is not text")
    # As JavaScript prints it.
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value)


def _texts(value: Any) -> list[str]:
    if isinstance(value, list):
        return [_text(item) for item in value]
    if "\\" in (text := _text(value)) and '"' in text:
        raise Untranslatable("its list mixes quotes and backslashes. Write it as a YAML list")
    return [item.strip() for row in csv.reader([text.replace("\n", " ")], skipinitialspace=True) for item in row]


def _rendered(value: Any, variables: Json) -> Any:
    if isinstance(value, list):
        return [_rendered(item, variables) for item in value]
    if not isinstance(value, str):
        return value
    if value.startswith(("file://", "package:")):
        raise Untranslatable("its value comes from another file. Write the value in its place")
    if re.search(r"\{[{%#]", VARIABLE.sub(lambda match: "" if match[1] in variables else match[0], value)):
        raise Untranslatable("its value is a template that does more than name a variable")
    return VARIABLE.sub(lambda match: _text(variables[match[1]]), value)


def _checked(key: str, value: Any) -> Json:
    try:
        validated(Expect, {key: value}, lambda _: "its value")
    except UsageError as error:
        raise Untranslatable(str(error).rstrip(".")) from None
    return {key: value}
