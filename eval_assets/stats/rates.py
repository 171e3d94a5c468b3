"""A rate with its counts, gathered cluster by cluster."""

from dataclasses import dataclass, field

from eval_assets.stats.intervals import clustered_interval


@dataclass(slots=True)
class Rate:
    """The mean of values from 0 to 1. An observation that could not be scored is counted apart."""

    clusters: dict[str, tuple[float, int]] = field(default_factory=dict)
    total: float = 0.0
    scored: int = 0
    unscored: int = 0

    def add(self, cluster: str, value: float | None) -> None:
        if value is None:
            self.unscored += 1
            return
        total, count = self.clusters.get(cluster, (0.0, 0))
        self.clusters[cluster] = total + value, count + 1
        self.total += value
        self.scored += 1

    def estimate(self) -> dict[str, float | None]:
        if not self.scored:
            return {"value": None, "low": None, "high": None}
        low, high = clustered_interval(self.clusters.values())
        value = self.total / self.scored
        return {"value": value, "low": min(low, value), "high": max(high, value)}
