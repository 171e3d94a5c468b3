"""A judge's error rates from people's labels, and a pass rate corrected for them.

The labels estimate how often a person agrees with a pass and with a fail, and all the verdicts say how common each
is. So it does not matter if mostly failures were labelled. Intervals come from seeded draws of those shares.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

_DRAWS = 4_000
Estimate = dict[str, float | None]
UNKNOWN: Estimate = dict.fromkeys(("rate", "low", "high"))


class Labelled(NamedTuple):
    judge: bool
    person: bool
    weight: float = 1.0


class Share(NamedTuple):
    """A proportion, and how many independent observations it is worth."""

    rate: float
    size: float

    def draws(self, random: Any) -> Any:
        return random.beta(self.rate * self.size + 0.5, (1 - self.rate) * self.size + 0.5, _DRAWS)


@dataclass(frozen=True)
class Calibration:
    judged: Share
    """The judge's pass rate over all the attempts."""
    among_passed: Share
    """People's pass rate among those that the judge passed."""
    among_failed: Share

    @classmethod
    def fit(cls, labels: Sequence[Labelled], judged: Share) -> "Calibration | None":
        """None if the judge gives a verdict of which no example was labelled."""
        passed, failed = (_weighted([label for label in labels if label.judge is side]) for side in (True, False))
        if not labels or (judged.rate > 0 and not passed.size) or (judged.rate < 1 and not failed.size):
            return None
        return cls(judged, passed, failed)

    def estimates(self) -> dict[str, Estimate]:
        point, drawn = self._point_and_draws()
        return {name: _estimate(point[name], drawn[name]) for name in point}

    def corrected_elsewhere(self, judged: Share) -> Estimate:
        """For other replies than the labelled ones, by Rogan and Gladen: only the error rates carry over."""
        import numpy as np

        point, drawn = self._point_and_draws()
        if not point["tpr"] + point["tnr"] > 1:  # no better than chance
            return UNKNOWN
        seen = judged.draws(np.random.default_rng(1))
        return _estimate(_rogan_gladen(judged.rate, point), _rogan_gladen(seen, drawn))

    def _point_and_draws(self) -> tuple[dict[str, Any], dict[str, Any]]:
        import numpy as np

        shares, random = (self.judged, self.among_passed, self.among_failed), np.random.default_rng(0)
        return _rates(*(share.rate for share in shares)), _rates(*(share.draws(random) for share in shares))


def _weighted(labels: list[Labelled]) -> Share:
    if not (total := sum(label.weight for label in labels)):
        return Share(0.0, 0.0)
    rate = sum(label.weight for label in labels if label.person) / total
    return Share(rate, total**2 / sum(label.weight**2 for label in labels))


def _rates(judged: Any, among_passed: Any, among_failed: Any) -> dict[str, Any]:
    import numpy as np

    true = np.asarray(judged * among_passed + (1 - judged) * among_failed)
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "corrected": true,
            "tpr": judged * among_passed / true,
            "tnr": (1 - judged) * (1 - among_failed) / (1 - true),
        }


def _rogan_gladen(judged: Any, rates: dict[str, Any]) -> Any:
    import numpy as np

    return np.clip((judged + rates["tnr"] - 1) / np.maximum(rates["tpr"] + rates["tnr"] - 1, 1e-9), 0, 1)


def _estimate(point: Any, draws: Any) -> Estimate:
    import numpy as np

    if not np.isfinite(point):
        return UNKNOWN
    low, high = np.quantile(draws, [0.025, 0.975])
    return {"rate": float(point), "low": float(min(low, point)), "high": float(max(high, point))}
