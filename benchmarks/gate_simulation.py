"""How often the gate alarms, what it costs and how often the intervals cover, on simulated agents.

python benchmarks/gate_simulation.py [comparisons for each row] [seed] [baseline trials]

The bank has the shape of the support example's dev split. Each scenario's pass rate is drawn from a beta
distribution with mean 0.8. The decisions and intervals are the product's own code.
"""

import random
import sys
from collections import Counter
from collections.abc import Callable, Mapping

from eval_assets.stats.exact import Count
from eval_assets.stats.gate import Finding, Gate, PairedCase
from eval_assets.stats.intervals import change_interval, clustered_interval

PHRASINGS = [1] + [2] * 13 + [3] * 6 + [4] * 7
CASES = sum(PHRASINGS)
MEAN = 0.8
Change = Callable[[list[float], random.Random], list[float]]


def break_one_scenario(rates: list[float], rng: random.Random) -> list[float]:
    broken = rng.choice([index for index, rate in enumerate(rates) if rate > 0.9])
    return [0.05 if index == broken else rate for index, rate in enumerate(rates)]


# Each change, with its true size in the population that the scenarios are drawn from.
CHANGES: dict[str, tuple[Change, float | None]] = {
    "unchanged": (lambda rates, _: rates, 0.0),
    "one scenario broken": (break_one_scenario, None),
    "even 10-point drop": (lambda rates, _: [rate * (MEAN - 0.1) / MEAN for rate in rates], -0.1),
}


def compare_once(change: str, correlation: float, baseline_trials: int, rng: random.Random) -> dict[str, float]:
    strength = 1 / correlation - 1
    before = [0.0]
    while max(before) <= 0.9:
        before = [rng.betavariate(MEAN * strength, (1 - MEAN) * strength) for _ in PHRASINGS]
    apply, truth = CHANGES[change]
    after = apply(before, rng)
    if truth is None:
        truth = sum(n * (new - old) for n, new, old in zip(PHRASINGS, after, before, strict=True)) / CASES

    scenario_of = {f"{s}-{n}": s for s, count in enumerate(PHRASINGS) for n in range(count)}
    baseline = {case: [rng.random() < before[s] for _ in range(baseline_trials)] for case, s in scenario_of.items()}
    first = {case: rng.random() < after[s] for case, s in scenario_of.items()}
    fresh: dict[str, list[bool]] = {case: [] for case in scenario_of}

    def rerun(wanted: Mapping[str, int]) -> dict[str, list[bool]]:
        for case, count in wanted.items():
            fresh[case] += [rng.random() < after[scenario_of[case]] for _ in range(count - len(fresh[case]))]
        return fresh

    gate = Gate([PairedCase(c, str(s), Count.of(baseline[c]), Count.of([first[c]])) for c, s in scenario_of.items()])
    gate.confirm(rerun, budget=10 * CASES)
    findings = {suspicion.finding for suspicion in gate.suspicions}

    def clusters(value: Callable[[str], int]) -> list[tuple[float, int]]:
        return [(sum(value(f"{s}-{n}") for n in range(count)), count) for s, count in enumerate(PHRASINGS)]

    low, high = clustered_interval(clusters(lambda case: baseline[case][0]))
    least, most = change_interval(clusters(lambda case: first[case] - baseline[case][0]))
    return {
        "regression": Finding.REGRESSED in findings,
        "inconclusive": Finding.UNCONFIRMED in findings and Finding.REGRESSED not in findings,
        "rate covered": low <= MEAN <= high,
        "change covered": least <= truth <= most,
        "attempts a case": 1 + sum(map(len, fresh.values())) / CASES,
    }


def simulate(change: str, correlation: float, runs: int, seed: int = 1, baseline_trials: int = 6) -> dict[str, float]:
    rng, totals = random.Random(f"{seed} {change} {correlation}"), Counter()
    for _ in range(runs):
        totals.update(compare_once(change, correlation, baseline_trials, rng))
    return {name: total / runs for name, total in totals.items()}


if __name__ == "__main__":
    arguments = [int(word) for word in sys.argv[1:]] or [4000]
    for name in CHANGES:
        for rho in (0.3, 0.6):
            figures = ", ".join(f"{key} {value:.3f}" for key, value in simulate(name, rho, *arguments).items())
            print(f"{name:<20} correlation {rho}: {figures}", flush=True)
