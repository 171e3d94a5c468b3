"""What an entry of `judges:` may say."""

import math
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from eval_assets.errors import suggest
from eval_assets.suite.case import Input
from eval_assets.suite.setting_types import Amount, CheckName, Count, Seconds
from eval_assets.suite.validation import MayBeEmpty, Strict, Word, Words

Share = Annotated[float, Field(ge=0, le=1)]


class ModelJudgeSettings(Strict):
    model: Word | None = None
    """A panel or a cascade supplies it."""
    max_evidence_chars: Count = 40_000
    show_prompt: bool = False
    strip_markdown: bool = False


class _Example(Strict):
    input: Input = None
    evidence: str | None = None
    reply: str | None = None
    critique: str = ""


class BinaryExample(_Example):
    """Written out, or as the id of a case whose reply a person has labelled."""

    label: Word | None = None
    passed: bool | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.label is None and (self.reply is None or self.passed is None):
            raise ValueError("needs `reply` and `passed`, or else the id of a labelled case")
        return self


class BinaryJudgeSettings(ModelJudgeSettings):
    kind: Literal["binary"]
    instructions: Word | None = None
    examples: list[
        Annotated[BinaryExample, BeforeValidator(lambda value: {"label": value} if isinstance(value, str) else value)]
    ] = Field(default_factory=list)


class Criterion(Strict):
    weight: Annotated[float, Field(gt=0)]
    description: Word
    anchors: Annotated[dict[int, Word], MayBeEmpty] = Field(default_factory=dict)


class RubricExample(_Example):
    reply: str
    scores: dict[str, int]


class RubricGate(Strict):
    min_total: float | None = None
    floors: dict[str, float] | None = None


class Rubric(Strict):
    role: Word = "You review one reply of a support agent."
    scale: tuple[int, int] = (1, 5)
    criteria: dict[CheckName, Criterion] = Field(default_factory=dict)
    guidance: Words = Field(default_factory=list)
    examples: list[RubricExample] = Field(default_factory=list)
    gate: Annotated[RubricGate, MayBeEmpty] = Field(default_factory=RubricGate)

    def problems(self) -> list[str]:
        low, high = self.scale
        found = [] if 0 < high - low <= 100 else ["`scale` must rise, by at most 100, as in [1, 5]"]
        if not math.isclose(weights := sum(c.weight for c in self.criteria.values()), 1, abs_tol=0.011):
            found.append(f"the weights add up to {weights:g}. Make them add up to 1")
        if self.gate.min_total is None:
            found.append("`gate.min_total` is missing. Add the weighted total that passes")
        floors = self.gate.floors or {}
        found += [
            f"`gate.floors` names `{n}`. {suggest(n, self.criteria)[:-1]}" for n in floors if n not in self.criteria
        ]
        if any(example.scores.keys() != self.criteria.keys() for example in self.examples):
            found.append(f"each example must score exactly {', '.join(self.criteria)}")
        scores = [self.gate.min_total or low, *floors.values(), *(s for c in self.criteria.values() for s in c.anchors)]
        scores += [score for example in self.examples for score in example.scores.values()]
        return found + [
            f"{score:g} is off the scale of {low} to {high}" for score in scores if not low <= score <= high
        ]


class RubricJudgeSettings(ModelJudgeSettings, Rubric):
    kind: Literal["rubric"]
    rubric: Word | None = None
    """A built-in one to start from. The judge's own name by default."""
    language: Word | None = None


class PairwiseJudgeSettings(ModelJudgeSettings):
    kind: Literal["pairwise"]
    instructions: Word | None = None


class LexicalJudgeSettings(Strict):
    kind: Literal["lexical"]
    threshold: Share | None = None


class PanelSettings(Strict):
    kind: Literal["panel"]
    models: Annotated[Words, Field(min_length=2)]
    judge: (
        Annotated[BinaryJudgeSettings | RubricJudgeSettings | PairwiseJudgeSettings, Field(discriminator="kind")] | None
    ) = None


class CascadeSettings(Strict):
    kind: Literal["cascade"]
    cheap: Word
    strong: Word
    judge: Annotated[BinaryJudgeSettings | RubricJudgeSettings, Field(discriminator="kind")] | None = None
    margin: Amount | None = None
    sample: Share = 0.05
    seed: int = 0


class RoutedJudgeSettings(Strict):
    kind: Literal["routed"]
    model: Word | None = None
    test_command: list[str] = Field(default_factory=list)
    timeout_s: Seconds = 30


JudgeSettings = Annotated[
    BinaryJudgeSettings
    | RubricJudgeSettings
    | PairwiseJudgeSettings
    | PanelSettings
    | CascadeSettings
    | RoutedJudgeSettings
    | LexicalJudgeSettings,
    Field(discriminator="kind"),
]
