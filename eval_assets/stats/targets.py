"""Whether a target holds, given that some attempts could not be scored."""

import math
from dataclasses import dataclass
from enum import StrEnum

MOST_UNSCORED = 0.05


class Outcome(StrEnum):
    MET = "met"
    MISSED = "missed"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Range:
    """The least and the most that a metric could be, whatever the unscored attempts would have done."""

    least: float
    most: float

    @classmethod
    def of_mean(cls, total: float, scored: int, unscored: int, largest: float = 1.0) -> "Range":
        count = scored + unscored
        return cls(total / count, (total + (unscored * largest if unscored else 0)) / count)


def decide(possible: Range, target: float, *, is_ceiling: bool) -> Outcome:
    def holds(value: float) -> bool:
        return math.isclose(value, target, rel_tol=1e-12) or (value < target if is_ceiling else value > target)

    ends = holds(possible.least), holds(possible.most)
    return Outcome.MET if all(ends) else Outcome.INCONCLUSIVE if any(ends) else Outcome.MISSED
