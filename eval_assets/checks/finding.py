"""What a check is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import Protocol

from eval_assets.agents.result import AgentResult
from eval_assets.status import Status
from eval_assets.suite.case import Case
from eval_assets.suite.settings import CheckSettings


@dataclass(frozen=True, slots=True)
class CheckContext:
    case: Case
    result: AgentResult
    settings: CheckSettings


@dataclass(frozen=True, slots=True)
class Finding:
    status: Status
    expected: str = ""
    observed: str = ""
    measures: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, passed: bool, expected: str = "", observed: str = "") -> "Finding":
        return cls(Status.of(passed), expected, observed)


NOT_APPLICABLE = Finding(Status.NOT_APPLICABLE)


class Check(Protocol):
    def __call__(self, context: CheckContext, /) -> Finding | bool | None:
        """None means that the check does not apply to this case."""
