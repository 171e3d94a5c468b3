"""Reading a judge's answer from a model's reply. When in doubt there is no verdict."""

import json
import re
from typing import Any

from eval_assets.files.half_characters import well_formed
from eval_assets.files.strict_json import unique_keys
from eval_assets.llm.completion import Completion

_CLOSING_FENCE = re.compile(r"([^{}`]*)```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_REPORTED_SPEECH = re.compile(
    r"\b(says?|said|contains?|includes?|wrote|quot\w+|embed\w*|ends with)\b|写道|包含|引用", re.I
)


class NoVerdict(Exception):
    pass


def read_object(completion: Completion, shown: str) -> dict[str, Any]:
    """The JSON object that the judge itself answered with."""
    if completion.refusal:
        raise NoVerdict("the judge refused")
    if completion.finish_reason in ("length", "content_filter"):
        raise NoVerdict(f"the judge was cut off (finish_reason: {completion.finish_reason})")
    text = completion.text.strip()
    if not text.startswith(("{", "```")) and "</think>" in text:
        text = text.partition("</think>")[2].strip()
    elif text.startswith("<think>"):
        raise NoVerdict("the judge never finished thinking")
    if (fenced := _CLOSING_FENCE.fullmatch(text)) and not _REPORTED_SPEECH.search(fenced[1]):
        text = fenced[2]
    try:
        answer = json.loads(text, object_pairs_hook=unique_keys, strict=False)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise NoVerdict("the judge's reply is not one JSON object")
    # Most material holds no quoted key, which spares squeezing it.
    if all(f'"{key}"' in shown for key in answer) and "".join(text.split()) in "".join(shown.split()):
        raise NoVerdict("the judge only repeated a verdict that stands in the material")
    return answer


def checked_text(value: object, field: str) -> str:
    if not isinstance(value, str):
        raise NoVerdict(f"the judge's reply needs `{field}` as text")
    return str(well_formed(value))


def critique_of(answer: dict[str, Any]) -> str:
    return checked_text(answer.get("critique"), "critique")
