"""`kind: rubric`: a model scores each criterion, and code applies the gate."""

from collections.abc import Mapping
from typing import Any

from eval_assets.errors import UsageError
from eval_assets.judges.judge import Ask, JudgeVerdict
from eval_assets.judges.material import Material
from eval_assets.judges.presentation import Block, Presenter
from eval_assets.judges.rubric_question import rubric_question
from eval_assets.judges.rubrics import BUILT_IN_RUBRICS
from eval_assets.status import Status
from eval_assets.suite.case import Case
from eval_assets.suite.judge_settings import Rubric, RubricJudgeSettings
from eval_assets.suite.model_settings import ModelSettings

_ROUNDING = 1e-9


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
        merged = _merged(self._built_in.settings if self._built_in else {}, settings)
        self._rubric = rubric = Rubric.model_validate(merged)
        if problems := rubric.problems():
            raise UsageError(*(f"{place}: judge `{name}`: {problem}." for problem in problems))
        self._floors, self._least = rubric.gate.floors or {}, float(rubric.gate.min_total or 0)
        self._diagnoses = bool(self._built_in and self._built_in.diagnoses)
        self.default_margin = (rubric.scale[1] - rubric.scale[0]) / 16
        self.questions = [rubric_question(model, rubric, self._built_in, settings.language)]
        self.identity = {
            "kind": "rubric",
            "weights": {criterion: chosen.weight for criterion, chosen in rubric.criteria.items()},
            "gate": merged["gate"],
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
        verdict = JudgeVerdict(
            Status.of(not shortfalls), critique, [answer], self._total(detail["scores"]), cut, detail
        )
        on_evidence = self._built_in.on_evidence if self._built_in else self._rubric.criteria
        at_best = detail["scores"] | dict.fromkeys(on_evidence, self._rubric.scale[1])
        if self._by_scores_alone(at_best) is Status.FAIL:
            return verdict
        return verdict.unless_unseen(self._presenter.unseen(material))

    def doubt(self, verdict: JudgeVerdict, margin: float) -> str | None:
        """Why a second opinion could change the verdict, if it could."""
        scores, has_claims = verdict.detail["scores"], bool(verdict.detail.get("unsupported_claims"))
        if any(scores[name] < floor - 1 for name, floor in self._floors.items()):
            return None
        if abs(self._total(scores) - self._least) <= margin + _ROUNDING:
            return "near the threshold"
        low, high = self._rubric.scale
        neighbours = [
            {**scores, name: min(max(scores[name] + step, low), high)}
            for name, floor in self._floors.items()
            if scores[name] < floor + 1
            for step in (-1, 0, 1)
        ]
        could_flip = any(self._by_scores_alone(neighbour) is not verdict.status for neighbour in neighbours)
        contradicts_itself = has_claims and self._by_scores_alone(scores) is Status.PASS
        return "a doubtful blocking score" if could_flip or contradicts_itself else None

    def _by_scores_alone(self, scores: Mapping[str, float]) -> Status:
        return Status.of(not self._shortfalls(scores, has_claims=False))

    def _total(self, scores: Mapping[str, float]) -> float:
        weights = {name: criterion.weight for name, criterion in self._rubric.criteria.items()}
        return round(sum(weight * scores[name] for name, weight in weights.items()) / sum(weights.values()), 9)

    def _shortfalls(self, scores: Mapping[str, float], has_claims: bool) -> list[str]:
        found = [
            f"{n} is {scores[n]:g}, under its floor of {floor:g}"
            for n, floor in self._floors.items()
            if scores[n] < floor
        ]
        blocked = self._built_in.claims_block if self._built_in and has_claims else None
        if blocked in self._floors and scores[blocked] >= self._floors[blocked]:
            found.append(f"{blocked} cannot clear its floor with unsupported claims")
        if (total := self._total(scores)) < self._least - _ROUNDING:
            found.append(f"The total is {total:.3g}, under {self._least:g}")
        return found


def _merged(built_in: dict[str, Any], settings: RubricJudgeSettings) -> dict[str, Any]:
    """The user's keys replace the built-in ones, except that guidance, the gate and its floors are added to."""
    own = settings.model_dump(include=set(Rubric.model_fields), exclude_unset=True)
    base_gate, own_gate = built_in.get("gate", {}), own.get("gate", {})
    floors = base_gate.get("floors", {}) | (own_gate.get("floors") or {})
    guidance = built_in.get("guidance", []) + own.get("guidance", [])
    return built_in | own | {"guidance": guidance, "gate": base_gate | own_gate | {"floors": floors}}
