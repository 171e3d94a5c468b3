"""95% intervals for rates whose observations come in correlated clusters."""

import math
from collections.abc import Collection
from functools import cache
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)


def clustered_interval(clusters: Collection[tuple[float, int]]) -> tuple[float, float]:
    """Wilson's interval on the effective sample size. Each cluster is its sum of values in [0, 1] and its size."""
    size = sum(count for _, count in clusters)
    rate = sum(total for total, _ in clusters) / size
    n = effective_size(clusters)
    centre = (rate + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * math.sqrt(max(rate * (1 - rate), 0) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return max(0.0, centre - half), min(1.0, centre + half)


def effective_size(clusters: Collection[tuple[float, int]]) -> float:
    size = sum(count for _, count in clusters)
    rate = sum(total for total, _ in clusters) / size
    # What the sample is worth if each cluster is one observation repeated: the least it can be worth.
    least = size**2 / sum(count**2 for _, count in clusters)
    if len(clusters) < 2 or not 0 < rate < 1 or least == size:
        return least
    residuals = sum((total - rate * count) ** 2 for total, count in clusters)
    variance = len(clusters) / (len(clusters) - 1) * residuals / size**2
    estimated = min(size, rate * (1 - rate) / variance) if variance else size
    # Few clusters estimate the variance poorly, so widen as Student's t does.
    return max(least, estimated * (Z / t_quantile(len(clusters) - 1)) ** 2)


@cache
def t_quantile(degrees_of_freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975))
