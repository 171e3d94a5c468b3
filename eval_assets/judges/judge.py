"""What every kind of judge is, and what it gives."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from eval_assets.judges.material import Material
from eval_assets.judges.question import Answer, Question
from eval_assets.status import Status
from eval_assets.suite.case import Case

Ask = Callable[[Question, str], Awaitable[Answer]]
"""Puts a question about some material to its model, or finds the answer in the journal."""


@dataclass(frozen=True, slots=True)
class JudgeVerdict:
    status: Status
    critique: str
    answers: list[Answer] = field(default_factory=list)
    """The model calls that it rests on, the deciding one last."""
    score: float | None = None
    evidence_cut: bool = False
    detail: dict[str, Any] = field(default_factory=dict)

    def unless_unseen(self, unseen: str | None) -> "JudgeVerdict":
        """A failure says nothing when what supports the reply may be in the part that the judge did not see."""
        if self.status is not Status.FAIL or not unseen:
            return self
        critique = f"{unseen} It said: {self.critique}"
        return replace(self, status=Status.ERROR, critique=critique, score=None, detail={"unseen_evidence": True})


class Judge(Protocol):
    @property
    def questions(self) -> list[Question]:
        """What it may ask of models."""

    @property
    def identity(self) -> dict[str, Any]:
        """All the settings that decide a verdict."""

    def reads(self, case: Case) -> object:
        """What it takes from a case besides the input, so that editing that makes its verdicts stale."""

    async def decide(self, case: Case, material: Material, ask: Ask) -> JudgeVerdict | None:
        """None when it does not apply."""
