"""How far two raters, or a score and a length, go together."""

import statistics
from collections import Counter
from collections.abc import Sequence


def cohens_kappa(tp: int, fn: int, fp: int, tn: int) -> float | None:
    """None when both raters always gave one and the same answer."""
    possible = (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)
    return 2 * (tp * tn - fn * fp) / possible if possible else None


def spearman(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Tied values share the mean of their ranks. None when either never varies."""
    if len(set(first)) < 2 or len(set(second)) < 2:
        return None
    return statistics.correlation(_ranks(first), _ranks(second))


def _ranks(values: Sequence[float]) -> list[float]:
    rank, below = {}, 0
    for value, count in sorted(Counter(values).items()):
        rank[value] = below + (count + 1) / 2
        below += count
    return [rank[value] for value in values]
