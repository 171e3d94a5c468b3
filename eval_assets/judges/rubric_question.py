"""What a rubric judge asks of its model, and how the answer is read."""

from functools import partial
from typing import Any, NamedTuple

from eval_assets.judges import instructions
from eval_assets.judges.presentation import worked_example
from eval_assets.judges.question import Question, Record, strict_object
from eval_assets.judges.rubrics import CAUSES, BuiltInRubric
from eval_assets.judges.verdict import NoVerdict, checked_text, critique_of
from eval_assets.suite.judge_settings import Rubric
from eval_assets.suite.model_settings import ModelSettings

_TEXT = {"type": "string"}
_NO_CLAIM = ("", "none", "n/a", "无")


class _Field(NamedTuple):
    schema: dict[str, Any]
    placeholder: str


def rubric_question(
    model: tuple[str, ModelSettings], rubric: Rubric, built_in: BuiltInRubric | None, language: str | None
) -> Question:
    fields = _fields(rubric, built_in, language)
    answer = ", ".join(f'"{name}": {field.placeholder}' for name, field in fields.items())
    system = instructions.system_prompt(rubric.role, _task(rubric, built_in), f"{{{answer}}}")
    schema = strict_object(**{name: field.schema for name, field in fields.items()})
    return Question(*model, system, schema, partial(_read, rubric, built_in))


def _task(rubric: Rubric, built_in: BuiltInRubric | None) -> list[str]:
    low, high = rubric.scale
    parts = [f"Score each criterion on its own, with a whole number from {low} to {high}."]
    for name, criterion in rubric.criteria.items():
        anchors = (f"\n  {score}: {text}" for score, text in sorted(criterion.anchors.items(), reverse=True))
        parts.append(f"{name}: {criterion.description}{''.join(anchors)}")
    parts += rubric.guidance
    parts += [worked_example(example, {"scores": example.scores}) for example in rubric.examples]
    if built_in and built_in.diagnoses:
        parts.append("The causes of a defect:" + "".join(f"\n  {name}: {text}" for name, text in CAUSES.items()))
    return parts


def _fields(rubric: Rubric, built_in: BuiltInRubric | None, language: str | None) -> dict[str, _Field]:
    fields = {"critique": _Field(_TEXT, '"<your reasons, criterion by criterion>"')}
    if built_in:
        fields["unsupported_claims"] = _Field({"type": "array", "items": _TEXT}, '["<each unsupported claim, if any>"]')
    if built_in and built_in.diagnoses:
        language = language or "the user's language"
        fields["defect"] = _Field(_TEXT, f'"<the worst defect, quoted and explained in {language}, or empty>"')
        fields["cause"] = _Field({"type": "string", "enum": ["none", *CAUSES]}, '"<the cause of the defect, or none>"')
    low, high = rubric.scale
    score = {"type": "integer", "enum": list(range(high, low - 1, -1))}
    listed = ", ".join(f'"{name}": <score>' for name in rubric.criteria)
    return fields | {"scores": _Field(strict_object(**dict.fromkeys(rubric.criteria, score)), f"{{{listed}}}")}


def _read(rubric: Rubric, built_in: BuiltInRubric | None, answer: Record) -> Record:
    scores = _scores(rubric, answer.get("scores"))
    kept: Record = {"critique": critique_of(answer), "scores": scores}
    if built_in:
        claims = answer.get("unsupported_claims")
        if not isinstance(claims, list):
            raise NoVerdict("the judge's reply needs `unsupported_claims` as a list")
        texts = [checked_text(claim, "unsupported_claims").strip() for claim in claims]
        kept["unsupported_claims"] = [text for text in texts if text.lower() not in _NO_CLAIM]
    if built_in and built_in.diagnoses:
        cause = answer.get("cause")
        kept["defect"] = checked_text(answer.get("defect") or "", "defect")
        kept["cause"] = cause if isinstance(cause, str) and cause in CAUSES else "unstated"
    return kept


def _scores(rubric: Rubric, given: object) -> Record:
    low, high = rubric.scale
    scores: Record = {name: given.get(name) if isinstance(given, dict) else None for name in rubric.criteria}
    for name, score in scores.items():
        if type(score) not in (int, float) or not low <= score <= high:  # a bool is no score
            raise NoVerdict(f"the judge's score for `{name}` is {score!r:.40}, not a number from {low} to {high}")
    return scores
