"""Choosing which replies a person should label."""

from collections import defaultdict
from collections.abc import Mapping

from eval_assets.fingerprint import digest

_OVERSAMPLING = 2


def draw_sample(suspicion: Mapping[str, tuple[bool, ...]], size: int, seed: str) -> dict[str, float]:
    """Items with their weights, which average 1, in random order. A larger size keeps the items of a smaller one.

    Each item comes with its grounds for suspicion, and each ground that holds doubles its chance of being drawn.
    """
    strata: dict[tuple[bool, ...], list[str]] = defaultdict(list)
    for item in sorted(suspicion, key=lambda item: digest([seed, item])):
        strata[suspicion[item]].append(item)
    taken = dict.fromkeys(strata, 0)
    for _ in range(min(size, len(suspicion))):
        # Adams's apportionment: every stratum gets one before any gets two, so that none is left without a weight.
        open_strata = [key for key, items in strata.items() if taken[key] < len(items)]
        taken[min(open_strata, key=lambda key: taken[key] / (len(strata[key]) * _OVERSAMPLING ** sum(key)))] += 1
    weights = {item: len(strata[key]) / count for key, count in taken.items() for item in strata[key][:count]}
    mean = sum(weights.values()) / len(weights)
    return {item: weights[item] / mean for item in sorted(weights, key=lambda item: digest([seed, "order", item]))}
