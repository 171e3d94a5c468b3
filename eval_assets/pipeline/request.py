"""What the user asked for, and which cases that selects."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from eval_assets.errors import Problems, UsageError, suggest
from eval_assets.status import Requirement
from eval_assets.suite.case import Case
from eval_assets.suite.settings import valid_margin

if TYPE_CHECKING:
    from eval_assets.store.tables import Table


@dataclass(frozen=True)
class Request:
    version: str
    split: str = "dev"
    only: tuple[str, ...] = ()
    trials: int | None = None
    no_judge: bool = False
    fresh: bool = False
    reason: str = ""
    goal: str = "history"
    """The last asset that is wanted."""
    judge: str | None = None
    """The pairwise one to use."""
    probes: bool = False
    budget: float | None = None
    dry_run: bool = False
    compare: bool = False
    baseline: str | None = None
    require: Requirement | None = None
    margin: float | None = None
    """In place of the suite's `gate.margin`."""
    nights: bool = False
    """Also compare with this version's earlier fresh runs, and check the judges for drift."""

    def __post_init__(self) -> None:
        try:
            if self.margin is not None:
                valid_margin(self.margin)
        except ValueError as error:
            raise UsageError(f"The margin {error}.") from None

    @classmethod
    def behind(cls, aggregates: "Table", version: str, split: str) -> Self:
        """What a stored execution was asked to cover."""
        return cls(version, split, only=tuple(aggregates.details["only"]), no_judge=aggregates.details["no_judge"])

    @property
    def deciding_asset(self) -> str:
        return "comparison" if self.compare else "aggregates"

    @property
    def is_partial(self) -> bool:
        return bool(self.only) or self.no_judge


def select_cases(cases: list[Case], request: Request) -> list[Case]:
    in_split = [case for case in cases if case.split == request.split]
    if not in_split:
        raise UsageError(
            f"The {request.split} split is empty: all {len(cases)} cases are in {cases[0].split}. "
            f"Add scenarios, change `split.test_percent`, or pin a scenario with `split: {request.split}`."
        )
    if not request.only:
        return in_split
    problems = Problems()
    chosen: set[str] = set()
    for name in request.only:
        kind, matches = _named(cases, name)
        if not matches:
            known = dict.fromkeys(label for case in cases for label in (case.scenario, *case.tags))
            problems.append(f"--only {name}: no scenario, case or tag has that name. {suggest(name, known)}")
        elif all(case.split != request.split for case in matches):
            other = matches[0].split
            problems.append(
                f"--only {name}: that {kind} is in {other}, so it selects nothing in {request.split}. "
                f"Leave it out, or pass --split {other}{' --reason TEXT' if other == 'test' else ''}."
            )
        chosen |= {case.id for case in matches}
    problems.raise_any()
    return [case for case in in_split if case.id in chosen]


def _named(cases: list[Case], name: str) -> tuple[str, list[Case]]:
    if matches := [case for case in cases if case.scenario == name]:
        return "scenario", matches
    if matches := [case for case in cases if case.id == name]:
        return "case", matches
    return "tag", [case for case in cases if name in case.tags]
