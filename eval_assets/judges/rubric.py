"""`kind: rubric`: a model scores each criterion, and code applies the gate."""

from collections.abc import Mapping
from typing import Any

from eval_assets.errors import UsageError
from eval_assets.judges import instructions
from eval_assets.judges.judge import Ask, JudgeVerdict
from eval_assets.judges.material import Material
from eval_assets.judges.presentation import Block, Presenter, worked_example
from eval_assets.judges.question import Question, Record, strict_object
from eval_assets.judges.rubrics import BUILT_IN_RUBRICS, CAUSES
from eval_assets.judges.verdict import NoVerdict, text_field
from eval_assets.status import Status
from eval_assets.suite.case import Case
from eval_assets.suite.judge_settings import Rubric, RubricJudgeSettings
from eval_assets.suite.model_settings import ModelSettings

_ROUNDING = 1e-9
_TEXT = {"type": "string"}


class RubricJudge:
    """Neither the weights nor the gate are in the question, so changing them calls no model."""

    def __init__(
        self,
        name: str,
        settings: RubricJudgeSettings,
        model: tuple[str, ModelSettings],
        presenter: Presenter,
        place: str,
    ) -> None:
        self._presenter = presenter
        self._built_in = None if settings.criteria else BUILT_IN_RUBRICS.get(settings.rubric or name)
        if not settings.criteria and not self._built_in:
            known = " or ".join(f"`rubric: {known}`" for known in BUILT_IN_RUBRICS)
            raise UsageError(f"{place}: judge `{name}` needs `criteria`, or {known}.")
        base = self._built_in.settings if self._built_in else {}
        own = settings.model_dump(include=set(Rubric.model_fields), exclude_unset=True)
        guidance = base.get("guidance", []) + own.get("guidance", [])
        gates = base.get("gate", {}), own.get("gate", {})
        gate = gates[0] | gates[1] | {"floors": (gates[0].get("floors") or {}) | (gates[1].get("floors") or {})}
        self._rubric = rubric = Rubric.model_validate(base | own | {"guidance": guidance, "gate": gate})
        if problems := rubric.problems():
            raise UsageError(*(f"{place}: judge `{name}`: {problem}." for problem in problems))
        self._floors, self._least = rubric.gate.floors or {}, float(rubric.gate.min_total or 0)
        self._diagnoses = bool(self._built_in and self._built_in.diagnoses)
        self.default_margin = (rubric.scale[1] - rubric.scale[0]) / 16
        self.questions = [Question(*model, *self._wording(settings.language), self._read)]
        self.identity = {
            "kind": "rubric",
            "weights": {criterion: chosen.weight for criterion, chosen in rubric.criteria.items()},
            "gate": gate,
            "examples": [example.reply for example in rubric.examples],
            **presenter.identity,
        }

    def reads(self, case: Case) -> object:
        return [case.expect.answer, case.expect.notes] if self._diagnoses else None

    async def decide(self, case: Case, material: Material, ask: Ask) -> JudgeVerdict:
        given = [("reference_answer", case.expect.answer), ("notes", case.expect.notes)] if self._diagnoses else []
        guide: list[Block] = [(tag, text) for tag, text in given if text]
        shown, cut = self._presenter.one(material, guide)
        answer = await ask(self.questions[0], shown)
        if answer.value is None:
            return JudgeVerdict(Status.ERROR, answer.record["error"], [answer], evidence_cut=cut)
        detail = {key: value for key, value in answer.value.items() if key != "critique"}
        shortfalls = self._shortfalls(detail["scores"], bool(detail.get("unsupported_claims")))
        if not shortfalls:
            detail.pop("cause", None)
        quoted = [f"Defect: {detail['defect']}"] if shortfalls and detail.get("defect") else []
        critique = " ".join([*(f"{text}." for text in shortfalls), *quoted, answer.value["critique"]])
        return JudgeVerdict(Status.of(not shortfalls), critique, [answer], self._total(detail["scores"]), cut, detail)

    def doubt(self, verdict: JudgeVerdict, margin: float) -> str | None:
        """Why a second opinion could change the verdict, if it could."""
        scores, has_claims = verdict.detail["scores"], bool(verdict.detail.get("unsupported_claims"))
        if any(scores[name] < floor - 1 for name, floor in self._floors.items()):
            return None
        if abs(self._total(scores) - self._least) <= margin + _ROUNDING:
            return "near the threshold"
        for name, floor in self._floors.items():
            if floor - 1 <= scores[name] < floor + 1:
                steps = [
                    min(max(scores[name] + step, self._rubric.scale[0]), self._rubric.scale[1]) for step in (-1, 0, 1)
                ]
                if any(Status.of(not self._shortfalls(scores | {name: s}, False)) is not verdict.status for s in steps):
                    return "a doubtful blocking score"
        contradicts_itself = has_claims and not self._shortfalls(scores, False)
        return "a doubtful blocking score" if contradicts_itself else None

    def _total(self, scores: Mapping[str, float]) -> float:
        weights = {name: criterion.weight for name, criterion in self._rubric.criteria.items()}
        return round(sum(weight * scores[name] for name, weight in weights.items()) / sum(weights.values()), 9)

    def _shortfalls(self, scores: Mapping[str, float], has_claims: bool) -> list[str]:
        found = [
            f"{n} is {scores[n]:g}, under its floor of {floor:g}"
            for n, floor in self._floors.items()
            if scores[n] < floor
        ]
        if has_claims and self._built_in and (name := self._built_in.claims_block) in self._floors:
            found += [f"{name} cannot clear its floor with unsupported claims"] * (scores[name] >= self._floors[name])
        if (total := self._total(scores)) < self._least - _ROUNDING:
            found.append(f"The total is {total:.3g}, under {self._least:g}")
        return found

    def _wording(self, language: str | None) -> tuple[str, dict[str, Any]]:
        rubric = self._rubric
        low, high = rubric.scale
        parts = [f"Score each criterion on its own, with a whole number from {low} to {high}."]
        for name, criterion in rubric.criteria.items():
            anchors = (f"\n  {score}: {text}" for score, text in sorted(criterion.anchors.items(), reverse=True))
            parts.append(f"{name}: {criterion.description}{''.join(anchors)}")
        parts += [
            *rubric.guidance,
            *(worked_example(example, {"scores": example.scores}) for example in rubric.examples),
        ]

        fields: dict[str, tuple[dict[str, Any], str]] = {
            "critique": (_TEXT, '"<your reasons, criterion by criterion>"')
        }
        if self._built_in:
            fields["unsupported_claims"] = {"type": "array", "items": _TEXT}, '["<each unsupported claim, if any>"]'
        if self._diagnoses:
            wording = language or "the user's language"
            fields["defect"] = _TEXT, f'"<the worst defect, quoted and explained in {wording}, or empty>"'
            fields["cause"] = {"type": "string", "enum": ["none", *CAUSES]}, '"<the cause of the defect, or none>"'
            parts.append("The causes of a defect:" + "".join(f"\n  {name}: {text}" for name, text in CAUSES.items()))
        score = {"type": "integer", "enum": list(range(high, low - 1, -1))}
        listed = ", ".join(f'"{name}": <score>' for name in rubric.criteria)
        fields["scores"] = strict_object(**dict.fromkeys(rubric.criteria, score)), f"{{{listed}}}"
        answer = ", ".join(f'"{name}": {sample}' for name, (_, sample) in fields.items())
        schema = strict_object(**{name: kind for name, (kind, _) in fields.items()})
        return instructions.system_prompt(rubric.role, parts, f"{{{answer}}}"), schema

    def _read(self, answer: Record) -> Record:
        low, high = self._rubric.scale
        given = answer["scores"] if isinstance(answer.get("scores"), dict) else {}
        for name in self._rubric.criteria:
            if type(score := given.get(name)) not in (int, float) or not low <= score <= high:  # type: ignore[operator]
                raise NoVerdict(f"the judge's score for `{name}` is {score!r:.40}, not a number from {low} to {high}")
        kept: Record = {
            "critique": text_field(answer, "critique"),
            "scores": {n: given[n] for n in self._rubric.criteria},
        }
        if self._built_in:
            claims = answer.get("unsupported_claims")
            if not isinstance(claims, list):
                raise NoVerdict("the judge's reply needs `unsupported_claims` as a list")
            texts = [text_field({"claim": claim}, "claim").strip() for claim in claims]
            kept["unsupported_claims"] = [text for text in texts if text.lower() not in ("", "none", "n/a", "无")]
        if self._diagnoses:
            kept["defect"] = text_field({"defect": answer.get("defect") or ""}, "defect")
            kept["cause"] = answer["cause"] if answer.get("cause") in tuple(CAUSES) else "unstated"
        return kept
