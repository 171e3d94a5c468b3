"""Choosing which replies a person should label, and undoing that choice in the estimates."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from eval_assets.fingerprint import digest

_OVERSAMPLING = 2


def draw_sample(suspicion: Mapping[str, tuple[bool, ...]], size: int, seed: str) -> list[str]:
    """In random order. A larger size keeps the items of a smaller one.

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
    drawn = [item for key, count in taken.items() for item in strata[key][:count]]
    return sorted(drawn, key=lambda item: digest([seed, "order", item]))


def sampling_weights(strata: Sequence[tuple[str, int]]) -> list[float]:
    """For labels from one execution, each given as its stratum and that stratum's size. They average 1.

    From what was really labelled, so that they hold for a sample left unfinished and for a person's own choice.
    """
    labelled = Counter(stratum for stratum, _ in strata)
    weights = [size / labelled[stratum] for stratum, size in strata]
    mean = sum(weights) / len(weights)
    return [weight / mean for weight in weights]
