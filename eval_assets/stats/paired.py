"""The trials of both sides of a comparison, case by case, and the means to make more."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from eval_assets.stats.exact import Count, Stratum

ALL_PASS = "all_pass"


class Outcome(NamedTuple):
    """One attempt. A check that did not apply to it counts as not failed."""

    failed: frozenset[str] = frozenset()
    """Names of checks, and `all_pass`."""
    unscored: frozenset[str] = frozenset()
    completed: bool = True

    def passed(self, check: str) -> bool | None:
        if check in self.failed:
            return False
        return True if self.completed and check not in self.unscored else None


def tally(outcomes: Iterable[Outcome], check: str = ALL_PASS) -> Count:
    return Count.of(outcome.passed(check) for outcome in outcomes)


@dataclass(frozen=True)
class PairedCase:
    id: str
    scenario: str
    baseline: Sequence[Outcome]
    first: Sequence[Outcome]
    """The candidate's own run, which raises suspicions and proves no drop."""
    is_reworded: bool = False
    """Its baseline answered other words, so it can show a drop and no gain."""


def scored(strata: Iterable[Stratum]) -> list[Stratum]:
    return [(before, after) for before, after in strata if before.scored and after.scored]


Trials = Mapping[str, Sequence[Outcome]]


@dataclass
class Sampler:
    """The candidate's fresh trials, which every test shares, and the cap on all extra calls."""

    rerun: Callable[[Mapping[str, int]], Trials]
    """Given how many fresh trials each case should have by now, gives all that there are."""
    calls_left: int
    fresh: Trials = field(default_factory=dict)
    _wanted: dict[str, int] = field(default_factory=dict)

    def cost(self, cases: Iterable[PairedCase], trials: int) -> int:
        return sum(max(trials - self._wanted.get(case.id, 0), 0) for case in cases)

    def order(self, cases: Sequence[PairedCase], trials: int) -> bool:
        """False, and nothing ordered, if the cap does not allow it."""
        if (cost := self.cost(cases, trials)) > self.calls_left:
            return False
        self.calls_left -= cost
        self._wanted |= {case.id: max(trials, self._wanted.get(case.id, 0)) for case in cases}
        return True

    def make(self) -> None:
        self.fresh = self.rerun(self._wanted)

    def of(self, case: PairedCase, trials: int) -> Sequence[Outcome]:
        return self.fresh.get(case.id, ())[:trials]
