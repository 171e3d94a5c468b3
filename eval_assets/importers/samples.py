"""openai/evals and Inspect samples. Both leave the way of scoring to code outside the file."""

from string import ascii_uppercase
from typing import Any

from eval_assets.agents.transcript import json_or_text
from eval_assets.importers.bundle import Bundle, Json
from eval_assets.importers.patterns import Untranslatable, any_of
from eval_assets.importers.source import Record, Source
from eval_assets.suite.case import as_text

_GRADED = "a model grades it. Add the `reference` judge, which compares the reply with `answer`"
_NEEDS_A_JUDGE = {"graded": _GRADED, "choice": f"a letter is in most replies, so {_GRADED}"}


def is_openai_evals(first: Record) -> bool:
    return first.has("input", "ideal")


def is_inspect(first: Record) -> bool:
    return first.has("input", "target") or first.has("question", "answer")


def read_openai_evals(source: Source, scorer: str = "match") -> Bundle:
    bundle = Bundle()
    if scorer == "match":
        bundle.note(
            "The file does not say how `ideal` is scored, so this is openai/evals' Match: the reply starts with it. "
            "For another way, import into a new folder with --format openai-evals:includes or openai-evals:graded."
        )
    for record in source.records:
        with record.read_as("an openai/evals sample", "A sample has `input` and `ideal`.") as sample:
            ideal = _listed(sample.get("ideal"))
            pattern, untranslated = _translated("ideal", ideal, scorer)
            case = _case(sample, sample["input"], ideal, pattern, used=("input", "ideal"))
            bundle.add_case(record.place, case, untranslated)
    return bundle


def read_inspect(source: Source, scorer: str = "includes") -> Bundle:
    bundle = Bundle()
    if scorer == "includes":
        bundle.note(
            "The file does not say how the target is scored, so this is Inspect's includes(): the reply holds it, in "
            "any case. For a model to grade it, import into a new folder with --format inspect:graded."
        )
    for record in source.records:
        with record.read_as("an Inspect sample", "A sample has `input` and `target`.") as sample:
            keys = ("question", "answer") if "question" in sample and "input" not in sample else ("input", "target")
            asked, targets = sample[keys[0]], _listed(sample.get(keys[1]))
            if choices := _choices(sample.get("choices")):
                asked = _with_choices(asked, choices)
            pattern, untranslated = _translated("target", targets, "choice" if choices else scorer, ignore_case=True)
            if any(sample.get(key) for key in ("sandbox", "files", "setup")):
                bundle.note("`sandbox`, `files` and `setup` are kept in `expect.extra`. Nothing is set up from them.")
            # Among choices, several targets are all to be picked.
            answers = [" and ".join(targets)] if choices and targets else targets
            bundle.add_case(record.place, _case(sample, asked, answers, pattern, used=keys), untranslated)
    return bundle


def _translated(
    key: str, answers: list[str], scorer: str, *, ignore_case: bool = False
) -> tuple[str, list[tuple[Any, str]]]:
    """The pattern that scores the answers, or else why there is none."""
    if not answers:
        return "", []
    try:
        if scorer in _NEEDS_A_JUDGE:
            raise Untranslatable(_NEEDS_A_JUDGE[scorer])
        return (r"\A" if scorer == "match" else "") + any_of(answers, ignore_case=ignore_case), []
    except Untranslatable as reason:
        return "", [({key: answers}, str(reason))]


def _case(sample: Json, asked: Any, answers: list[str], pattern: str, used: tuple[str, ...]) -> Json:
    extra = {key: json_or_text(value) for key, value in sample.items() if key not in (*used, "id")}
    expect = {"regex": [pattern] if pattern else None, "answer": "\nor\n".join(answers), "extra": extra}
    return {
        "id": None if sample.get("id") == "" else sample.get("id"),
        "input": asked,
        "expect": {key: value for key, value in expect.items() if value},
    }


def _listed(value: Any) -> list[str]:
    return [] if value in (None, "") else [as_text(item) for item in (value if isinstance(value, list) else [value])]


def _choices(value: Any) -> list[str]:
    if not isinstance(value, str):
        return _listed(value)
    return [choice.strip() for choice in (value.split(",") if "," in value else value.split())]


def _with_choices(asked: Any, choices: list[str]) -> Any:
    listing = "\n".join(f"{ascii_uppercase[index]}) {choice}" for index, choice in enumerate(choices))
    return f"{asked}\n\n{listing}" if isinstance(asked, str) else [*asked, {"role": "user", "content": listing}]
