"""How often the gate alarms, what it costs and how often the intervals cover, on simulated agents.

python benchmarks/gate_simulation.py [comparisons for each row] [seed] [baseline trials] [scenarios of one case]

The bank has the shape of the support example's dev split, unless the last argument asks for another. Each scenario's
pass rate is drawn from a beta distribution with mean 0.8, and a failing attempt fails one of three checks. The baseline
can be run again only in the rows that ask for a proof. The decisions and intervals are the product's own code.
"""

import random
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import fmean

from eval_assets.stats.change import across_scenarios
from eval_assets.stats.gate import Gate, run_gates
from eval_assets.stats.intervals import clustered_interval
from eval_assets.stats.paired import ALL_PASS, Outcome, PairedCase, Sampler, Trials, tally
from eval_assets.stats.suspicions import Finding
from eval_assets.status import Requirement
from eval_assets.suite.settings import GateSettings

PHRASINGS = [1] + [2] * 13 + [3] * 6 + [4] * 7
MEAN = 0.8
CHECKS = ("facts", "must_call", "judge")
Rates = list[float]


def one_falls_to(rate: float) -> Callable[[Rates, random.Random], Rates]:
    def change(rates: Rates, rng: random.Random) -> Rates:
        fallen = rng.choice([index for index, before in enumerate(rates) if before > 0.9])
        return [rate if index == fallen else before for index, before in enumerate(rates)]

    return change


def gain(points: float) -> Callable[[Rates, random.Random], Rates]:
    return lambda rates, _: [1 - (1 - rate) * (1 - points / (1 - MEAN)) for rate in rates]


@dataclass(frozen=True)
class Candidate:
    change: Callable[[Rates, random.Random], Rates] = lambda rates, _: rates
    requirement: Requirement | None = None
    margin: float = GateSettings().margin
    drop: float = 0.0
    """Every rate falls by the same share, which makes exactly this drop on the cases drawn."""
    breaks_a_check: str = ""
    """In "all" the attempts that fail anyway, or in "one" scenario that always did."""


CANDIDATES = {
    "unchanged": Candidate(),
    "one scenario falls to 0.05": Candidate(one_falls_to(0.05)),
    "one scenario falls to 0.5": Candidate(one_falls_to(0.5)),
    "even 10-point drop": Candidate(drop=0.1),
    "a check breaks in all that fail": Candidate(breaks_a_check="all"),
    "a check breaks in one that fails": Candidate(breaks_a_check="one"),
    "better: 10-point gain": Candidate(gain(0.1), Requirement.BETTER),
    "better: unchanged": Candidate(requirement=Requirement.BETTER),
    "no worse by 5: unchanged": Candidate(requirement=Requirement.NO_WORSE, margin=0.05),
    "no worse by 5: 5-point drop": Candidate(requirement=Requirement.NO_WORSE, margin=0.05, drop=0.05),
}


class Agent:
    def __init__(self, rates: dict[str, float], also_failing: set[str], rng: random.Random) -> None:
        self._rates, self._also_failing, self._rng = rates, also_failing, rng
        self.extra: dict[str, list[Outcome]] = {case: [] for case in rates}

    def attempt(self, case: str) -> Outcome:
        if self._rng.random() < self._rates[case]:
            return Outcome()
        return Outcome(frozenset([ALL_PASS, self._rng.choice(CHECKS), *["forbid"] * (case in self._also_failing)]))

    def rerun(self, wanted: Mapping[str, int]) -> Trials:
        for case, count in wanted.items():
            self.extra[case] += [self.attempt(case) for _ in range(count - len(self.extra[case]))]
        return self.extra


def compare_once(
    candidate: Candidate, correlation: float, trials: int, bank: list[int], rng: random.Random
) -> tuple[dict[str, float], tuple[float, float, float]]:
    """The figures, and the true change with its interval for new scenarios."""
    strength, before = 1 / correlation - 1, [0.0]
    while max(before) <= 0.9:
        before = [rng.betavariate(MEAN * strength, (1 - MEAN) * strength) for _ in bank]
    scenario_of = {f"{s}-{n}": s for s, count in enumerate(bank) for n in range(count)}
    broken = set(scenario_of) if candidate.breaks_a_check == "all" else set()
    if candidate.breaks_a_check == "one":
        before[hopeless := rng.randrange(len(bank))] = 0.0
        broken = {case for case, s in scenario_of.items() if s == hopeless}
    after = candidate.change(before, rng)
    after = [rate * (1 - candidate.drop / fmean(before[s] for s in scenario_of.values())) for rate in after]
    truth = fmean(after[s] - before[s] for s in scenario_of.values())
    old = Agent({case: before[s] for case, s in scenario_of.items()}, set(), rng)
    new = Agent({case: after[s] for case, s in scenario_of.items()}, broken, rng)

    cases = [
        PairedCase(case, str(s), [old.attempt(case) for _ in range(trials)], [new.attempt(case)])
        for case, s in scenario_of.items()
    ]
    gate = Gate(cases, candidate.margin, candidate.requirement)
    if candidate.requirement:
        gate.overall.more_baseline = lambda count: old.rerun(dict.fromkeys(scenario_of, count))
    cap = GateSettings().cap(len(cases), for_a_proof=bool(candidate.requirement))
    run_gates([gate], Sampler(new.rerun, cap - (trials - 1) * len(cases)))

    overall, change = gate.overall, gate.overall.change
    scenarios = [[case for case in cases if case.scenario == str(s)] for s in range(len(bank))]
    strata = [
        [
            (
                tally([*case.baseline, *old.extra[case.id][: overall.baseline_rounds]]),
                tally([*case.first, *new.extra[case.id][: overall.rounds]]),
            )
            for case in scenario
        ]
        for scenario in scenarios
    ]
    wider = across_scenarios(strata, change)
    low, high = clustered_interval([(tally(c.baseline[0] for c in group).passed, len(group)) for group in scenarios])
    is_green = gate.findings == {Finding.CLEARED}
    figures = {
        "not green": not is_green,
        "regression": Finding.REGRESSED in gate.findings,
        **({"proven": is_green and overall.is_proven} if candidate.requirement else {}),
        "attempts a case": 1 + sum(len(made) for side in (old, new) for made in side.extra.values()) / len(cases),
        "rate covered": low <= MEAN <= high,
        "these cases covered": change.low() <= truth <= change.high(),
    }
    return figures, (truth, wider.low, wider.high)


def simulate(
    name: str, correlation: float, runs: int, seed: int = 1, baseline_trials: int = 6, single_cases: int = 0
) -> dict[str, float]:
    rng, totals, changes = random.Random(f"{seed} {name} {correlation}"), Counter(), []
    for _ in range(runs):
        figures, change = compare_once(
            CANDIDATES[name], correlation, baseline_trials, [1] * single_cases or PHRASINGS, rng
        )
        totals.update(figures)
        changes.append(change)
    # The change on new scenarios is the mean of the true change over all the banks that were drawn.
    truth = fmean(change[0] for change in changes)
    totals["new scenarios covered"] = sum(low <= truth <= high for _, low, high in changes)
    return {key: total / runs for key, total in totals.items()}


if __name__ == "__main__":
    arguments = [int(word) for word in sys.argv[1:]] or [2000]
    for row in CANDIDATES:
        for rho in (0.3, 0.6):
            found = ", ".join(f"{key} {value:.3f}" for key, value in simulate(row, rho, *arguments).items())
            print(f"{row:<33} correlation {rho}: {found}", flush=True)
