"""Exact tests of whether one side passes less often than the other, case by case."""

from collections.abc import Iterable, Sequence
from functools import cache
from math import comb
from typing import NamedTuple

_NEGLIGIBLE = 1e-18


class Count(NamedTuple):
    passed: int
    scored: int

    @classmethod
    def of(cls, outcomes: Iterable[bool | None]) -> "Count":
        scored = [outcome for outcome in outcomes if outcome is not None]
        return cls(sum(scored), len(scored))

    def plus(self, other: "Count") -> "Count":
        return Count(self.passed + other.passed, self.scored + other.scored)

    @property
    def rate(self) -> float:
        return self.passed / self.scored


Stratum = tuple[Count, Count]
"""One case: its baseline trials, then its candidate trials."""


def drop_p_value(strata: Iterable[Stratum]) -> float:
    """The chance of so few candidate passes if, within each case, the two sides' trials were interchangeable."""
    import numpy as np

    chances, room = np.ones(1), 0  # `room` is the index of the observed total
    for baseline, candidate in strata:
        least, own = _hypergeometric(baseline.passed + candidate.passed, baseline.scored, candidate.scored)
        if len(own) == 1:
            continue
        chances, room = np.convolve(chances, own), room + candidate.passed - least
        if len(chances) > 500:  # without the far tails, the work stays near linear
            first, last = np.flatnonzero(chances > _NEGLIGIBLE)[[0, -1]]
            chances, room = chances[first : last + 1], room - int(first)
    return min(1.0, float(chances[: max(room + 1, 0)].sum()))


def differ(strata: Sequence[Stratum], level: float) -> bool:
    """Either way, each at that level."""
    return min(drop_p_value(strata), drop_p_value(stratum[::-1] for stratum in strata)) < level


@cache
def _hypergeometric(passes: int, baseline: int, candidate: int) -> tuple[int, list[float]]:
    """The fewest passes that the candidate could have, and the chance of each count from there."""
    counts = range(max(0, passes - baseline), min(passes, candidate) + 1)
    return counts[0], [
        comb(candidate, k) * comb(baseline, passes - k) / comb(baseline + candidate, passes) for k in counts
    ]


def net_drop(strata: Iterable[Stratum]) -> tuple[float, float]:
    """How many cases' worth of passes the candidate lost, and the standard deviation of that under no change."""
    drop = variance = 0.0
    for baseline, candidate in strata:
        both = baseline.plus(candidate)
        drop += baseline.rate - candidate.rate
        variance += both.passed * (both.scored - both.passed) / (baseline.scored * candidate.scored * (both.scored - 1))
    return drop, variance**0.5


def mcnemar_p_value(lost: int, gained: int) -> float:
    """Exact and two-sided."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(lost, gained), lost + gained, 0.5))) if lost + gained else 1.0
