"""Percentiles, pass^k and sums that may be unknown."""

import math
from collections.abc import Iterable, Sequence


def percentile(values: Sequence[float], percent: int) -> float:
    """Nearest rank: always a value that was observed, and defined when some are infinite."""
    return sorted(values)[max(math.ceil(len(values) * percent / 100), 1) - 1]


def pass_hat_k(passed: int, scored: int, k: int) -> float:
    """The chance that `k` trials drawn from a case's scored ones all passed."""
    return math.comb(passed, k) / math.comb(scored, k)


def total(values: Iterable[float | None]) -> float | None:
    """None if any part is unknown: the sum of the rest would understate it."""
    parts = list(values)
    return None if None in parts else math.fsum(part or 0.0 for part in parts)
