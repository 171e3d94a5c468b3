"""Targets on cost and latency that the baseline met and the candidate does not."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from eval_assets.pipeline.metrics import LATENCY_PERCENTILES, UNBOUNDED
from eval_assets.stats.intervals import t_quantile
from eval_assets.stats.summaries import percentile, total
from eval_assets.stats.targets import Outcome, Range, decide
from eval_assets.status import Ending
from eval_assets.store.tables import Row

_LEVEL = 0.025


def amount_of(attempt: Row, name: str) -> float | None:
    """An attempt that an outage cut short says nothing of the agent's cost or speed."""
    column = "latency_s" if name in LATENCY_PERCENTILES else "cost"
    return None if attempt["ending"] == Ending.ERROR else attempt[column]


def measure(attempts: Sequence[Row], name: str) -> float | None:
    # A crash often has no cost to report, and must not make the others' unknown.
    amounts = [(amount_of(attempt, name), attempt["ending"]) for attempt in attempts]
    known = [amount for amount, _ in amounts if amount is not None]
    if not known:
        return None
    if name in LATENCY_PERCENTILES:
        return percentile(known, LATENCY_PERCENTILES[name])
    spent = total(amount for amount, ending in amounts if amount is not None or ending == Ending.COMPLETED)
    return None if spent is None else spent / len(known)


def no_longer_met(baseline: Sequence[Row], candidate: Sequence[Row], targets: Mapping[str, float]) -> dict[str, float]:
    """A candidate whose cost or latency is unknown has not met the target either."""

    def meets(attempts: Sequence[Row], name: str) -> bool:
        value = measure(attempts, name)
        return value is not None and decide(Range(value, value), targets[name], is_ceiling=True) is Outcome.MET

    return {
        name: target
        for name, target in targets.items()
        if name in UNBOUNDED and meets(baseline, name) and not meets(candidate, name)
    }


def is_beyond_noise(cases: Sequence[tuple[Sequence[Row], Sequence[Row]]], name: str, target: float) -> bool:
    """On the trials at hand. Each case is its baseline's attempts and its candidate's."""
    if name in LATENCY_PERCENTILES:
        from scipy.special import bdtrc

        known = [amount for _, after in cases for a in after if (amount := amount_of(a, name)) is not None]
        slow = sum(amount > target for amount in known)
        return bool(slow and bdtrc(slow - 1, len(known), 1 - LATENCY_PERCENTILES[name] / 100) <= _LEVEL)
    means = [(measure(before, name), measure(after, name)) for before, after in cases]
    costs = [(before, after) for before, after in means if before is not None and after is not None]
    if len(costs) < 2:
        return False
    then, now = (fmean(side) for side in zip(*costs, strict=True))
    # Cases differ in cost on both sides alike, and that is not noise.
    residuals = [after - (before * now / then if then else now) for before, after in costs]
    error = math.sqrt(sum(residual**2 for residual in residuals) / (len(costs) - 1) / len(costs))
    return now - t_quantile(len(costs) - 1) * error > target
