"""How much a pass rate changed: on these very cases, and on new scenarios like theirs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

from eval_assets.stats.exact import Count, Stratum
from eval_assets.stats.intervals import Z, t_quantile

_FOUR_TIMES_IN_FIVE = NormalDist().inv_cdf(0.8)
_TILT = 0.8
"""The whole of a change's own noise makes the interval too wide. With this share, n passes leave room for 3 / n."""


class _Side:
    """Sums over the cases, each divided by the case's trials, as they enter the variance of the mean rate."""

    def __init__(self, counts: Sequence[Count]) -> None:
        self.rate = math.fsum(count.rate for count in counts) / len(counts)
        self.passes = sum(count.rate / count.scored for count in counts)
        self.failures = sum((1 - count.rate) / count.scored for count in counts)
        self.variance = sum(map(_variance, counts))

    def added_variance(self, shift: float) -> float:
        """If the rate were lower by losing a like share of each case's passes, or higher by losing failures."""
        room, mass = (self.rate, self.passes) if shift < 0 else (1 - self.rate, self.failures)
        lost = min(abs(shift) / room, 1) if room else 0
        own = min(self.variance, self.passes * self.failures / (self.passes + self.failures))
        return lost * (1 - lost) * mass - lost * (2 - lost) * own


def _variance(count: Count) -> float:
    return count.rate * (1 - count.rate) / (count.scored - 1) if count.scored > 1 else 0.0


class Change:
    """The mean over cases of the candidate's rate less the baseline's. Each case is scored on both sides."""

    def __init__(self, strata: Sequence[Stratum]) -> None:
        self._size = len(strata)
        self._before, self._after = (_Side(counts) for counts in zip(*strata, strict=True))
        self.baseline, self.candidate = self._before.rate, self._after.rate
        # Rounded, so that equal rates summed in another order are not a drop.
        self.delta = math.fsum(after.rate - before.rate for before, after in strata) / self._size
        self.delta = self.delta if round(self.delta, 12) else 0.0
        # One trial shows no variance of its own, so there the spread of the cases' changes stands in for it.
        singles = [(before, after) for before, after in strata if 1 in (before.scored, after.scored)]
        spread = sum((after.rate - before.rate - self.delta) ** 2 for before, after in singles)
        unseen = spread * self._size / max(self._size - 1, 1) - sum(_variance(c) for both in singles for c in both)
        ones = [sum(both[index].scored == 1 for both in singles) for index in (0, 1)]
        for side, count in zip((self._before, self._after), ones, strict=True):
            side.variance += max(unseen, 0) * count / max(sum(ones), 1)

    def low(self, z: float = Z) -> float:
        return self.delta - self._reach(-1, z)

    def high(self, z: float = Z) -> float:
        return self.delta + self._reach(+1, z)

    def _reach(self, direction: int, z: float) -> float:
        """A score interval, like Wilson's: a change is ruled out by the noise that it would itself have had.

        So trials that all agree still leave room for a change that is too rare to have shown.
        """
        before, after = self._before, self._after
        pull = (after.passes, before.failures) if direction < 0 else (after.failures, before.passes)
        near, far = 0.0, 1 - direction * self.delta
        for _ in range(30):
            reach = (near + far) / 2
            # The noisier side is the likelier to have been off.
            own, other = after.variance + reach * pull[0] / 2, before.variance + reach * pull[1] / 2
            share = own / (own + other) if own else 0.0
            variance = before.variance + before.added_variance(-direction * _TILT * reach * (1 - share))
            variance += after.variance + after.added_variance(direction * _TILT * reach * share)
            near, far = (reach, far) if (reach * self._size) ** 2 <= z**2 * variance else (near, reach)
        return far


@dataclass(frozen=True)
class ScenarioChange:
    low: float
    high: float
    deviation: float
    """Of the change in one scenario."""


def scenarios_to_show(size: float, deviation: float) -> int:
    """How many would show a change of this size four times in five."""
    return math.ceil(((Z + _FOUR_TIMES_IN_FIVE) * deviation / size) ** 2)


def across_scenarios(scenarios: Sequence[Sequence[Stratum]], change: Change) -> ScenarioChange:
    """Student's interval on the cluster-robust variance, and never narrower than the one for these cases."""
    if (count := len(scenarios)) < 2:
        return ScenarioChange(-1.0, 1.0, 1.0)
    sums = [sum(after.rate - before.rate for before, after in strata) for strata in scenarios]
    residuals = sum((total - change.delta * len(strata)) ** 2 for total, strata in zip(sums, scenarios, strict=True))
    variance = count / (count - 1) * residuals / sum(map(len, scenarios)) ** 2
    # Seeing no scenario move does not show that none would. This allows for one, and fades as others are seen to.
    variance += (count * (1 + sum(abs(total) > 1e-9 for total in sums))) ** -2
    half = t_quantile(count - 1) * math.sqrt(variance)
    low, high = max(-1.0, min(change.delta - half, change.low())), min(1.0, max(change.delta + half, change.high()))
    return ScenarioChange(low, high, max(math.sqrt(variance), (high - low) / 2 / t_quantile(count - 1)) * count**0.5)
