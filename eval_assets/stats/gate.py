"""The regression gate: suspect on the first run, and decide on fresh trials alone.

There is one test overall, and one for each scenario with a case that failed at least half of its first run. Their
levels add up to `alpha`. Each one's level and number of trials follow from that first run, which no test uses.
Everything else only drops a test early, to save calls, and that cannot raise the false-alarm rate.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from statistics import NormalDist

from eval_assets.stats.exact import Count, Stratum, drop_p_value, net_drop

ALPHA = 0.05
_OVERALL_TRIALS = 5
_LEAST_TRIALS, _MOST_TRIALS = 2, 40
_MOST_CASES_PLANNED_FOR = 20
_MOST_UNSCORED = 0.2
# What keeps a test going, by the number of fresh trials so far. Chosen with benchmarks/gate_simulation.py.
_OVERALL_DEVIATIONS = (0.3, 0.6, 0.9, 1.1, 1.3, 1.3)
_OVERALL_CASES = 1.5
_SCENARIO_SHARE = 0.6

Trials = Mapping[str, Sequence[bool | None]]
Rerun = Callable[[Mapping[str, int]], Trials]
"""Given how many fresh trials each case should have by now, gives every fresh outcome so far. None is unscored."""


class Finding(StrEnum):
    REGRESSED = "regressed"
    CLEARED = "cleared"
    UNCONFIRMED = "unconfirmed"


@dataclass(frozen=True)
class PairedCase:
    id: str
    scenario: str
    baseline: Count
    first: Count


@dataclass
class Suspicion:
    scenario: str | None
    """None for the test over all cases."""
    cases: list[PairedCase]
    level: float
    """Of each look."""
    looks: tuple[int, ...] = ()
    """The numbers of fresh trials at which the test is made."""
    provable: bool = True
    """Whether the baseline has trials enough to prove that one case alone broke."""
    made: int = 0
    """Fresh trials of each case so far."""
    p_value: float | None = None
    finding: Finding | None = None
    why: str = ""

    def strata(self, fresh: Trials, *, with_first: bool) -> list[Stratum]:
        counts = [(case, Count.of(fresh.get(case.id, ())[: self.made])) for case in self.cases]
        return [(case.baseline, count.plus(case.first) if with_first else count) for case, count in counts]

    def looks_worse(self, fresh: Trials) -> bool:
        drop, deviation = net_drop(self.strata(fresh, with_first=True))
        if self.scenario is None:
            return drop >= max(_OVERALL_CASES, _OVERALL_DEVIATIONS[self.made] * deviation)
        lost = sum(case.baseline.rate > 0.5 for case in _failing(self.cases))
        # A drop that cannot be proved is worth following only while it is total.
        can_prove = self.provable or self.made < self.looks[0] < self.looks[-1]
        return lost > 0 and drop >= (_SCENARIO_SHARE if can_prove else 1) * lost

    @property
    def next_step(self) -> int:
        next_look = min(look for look in self.looks if look > self.made)
        return self.made + 1 if self.scenario is None else min(next_look, max(_LEAST_TRIALS, 2 * self.made))

    def proves_drop(self, strata: list[Stratum]) -> bool:
        self.p_value = drop_p_value(strata)
        return self.p_value <= self.level


@dataclass
class Gate:
    cases: Sequence[PairedCase]
    alpha: float = ALPHA
    suspicions: list[Suspicion] = field(init=False)

    def __post_init__(self) -> None:
        failing = {name: cases for name, cases in _by_scenario(self.cases).items() if _failing(cases)}
        tests = [Suspicion(None, list(self.cases), self.alpha / 2, (_OVERALL_TRIALS,))]
        tests += [_scenario_test(name, cases, self.alpha / 2 / len(failing)) for name, cases in failing.items()]
        self.suspicions = [test for test in tests if test.looks_worse({})]

    @property
    def most_trials(self) -> dict[str, int]:
        """For each case, the most fresh trials that `confirm` can ask for."""
        by_size = sorted(self.suspicions, key=lambda test: test.looks[-1])
        return {case.id: test.looks[-1] for test in by_size for case in test.cases}

    def confirm(self, rerun: Rerun, budget: int, already: Mapping[str, int] | None = None) -> None:
        """Settles each suspicion. `already` is the trials that another gate has had, which count towards `budget`."""
        made = dict(already or {})
        budget -= sum(made.values())
        while active := [test for test in self.suspicions if test.finding is None]:
            # The cheapest first, so that a tight budget settles what it can.
            for test in sorted(active, key=lambda test: len(test.cases)):
                more = {case.id: max(made.get(case.id, 0), test.next_step) for case in test.cases}
                cost = sum(count - made.get(case_id, 0) for case_id, count in more.items())
                if cost > budget:
                    test.finding, test.why = Finding.UNCONFIRMED, "the cap on extra calls was reached"
                else:
                    made |= more
                    budget -= cost
                    test.made = test.next_step
            fresh = rerun(made)
            for test in active:
                if test.finding is None:
                    _review(test, fresh)


def decide_without_reruns(cases: Sequence[PairedCase], alpha: float = ALPHA) -> list[Suspicion]:
    """The same tests on the trials that there are. A scenario whose trials all agree takes no share of `alpha`."""
    varied = {name: group for name, group in _by_scenario(cases).items() if net_drop(_first_strata(group))[1]}
    tests = [Suspicion(None, list(cases), alpha / 2)]
    tests += [Suspicion(name, group, alpha / 2 / len(varied)) for name, group in varied.items()]
    suspicions = [test for test in tests if net_drop(_first_strata(test.cases))[0] > 0]
    for test in suspicions:
        test.finding = Finding.REGRESSED if test.proves_drop(_first_strata(test.cases)) else Finding.CLEARED
    return suspicions


def smallest_visible_drop(cases: Sequence[PairedCase], alpha: float = ALPHA) -> float | None:
    """The overall drop that these trials would show four times in five, or None if they could show none."""
    noise = (NormalDist().inv_cdf(1 - alpha / 2) + NormalDist().inv_cdf(0.8)) * net_drop(_first_strata(cases))[1]
    chance = 1.0
    for broken, case in enumerate(cases, start=1):
        chance *= drop_p_value([(Count(case.baseline.scored, case.baseline.scored), Count(0, case.first.scored))])
        if chance <= alpha / 2:
            return min(1.0, max(broken, noise) / len(cases))
    return None


def _scenario_test(scenario: str, cases: list[PairedCase], alpha: float) -> Suspicion:
    """An early look that suffices if all the failing cases broke, and a later one if a single case did."""
    sizes = tuple(sorted(case.baseline.scored for case in _failing(cases)))[:_MOST_CASES_PLANNED_FOR]
    level = alpha / min(len(sizes), 2)
    if_all_broke, _ = _trials_needed(sizes, level)
    if_one_broke, provable = _trials_needed(sizes[:1], level)
    return Suspicion(scenario, cases, level, tuple(sorted({if_all_broke, if_one_broke})), provable)


def _review(test: Suspicion, fresh: Trials) -> None:
    strata = test.strata(fresh, with_first=False)
    if test.made in test.looks and test.proves_drop(strata):
        test.finding = Finding.REGRESSED
    elif not test.looks_worse(fresh):
        test.finding = Finding.CLEARED
    elif sum(candidate.scored for _, candidate in strata) < (1 - _MOST_UNSCORED) * test.made * len(strata):
        test.finding, test.why = Finding.UNCONFIRMED, "too many of the fresh trials could not be scored"
    elif test.made == test.looks[-1] and not test.provable:
        test.finding, test.why = Finding.UNCONFIRMED, "it failed every time, but the baseline has too few trials"
    elif test.made == test.looks[-1]:
        test.finding = Finding.CLEARED


@cache
def _trials_needed(baseline_sizes: tuple[int, ...], level: float) -> tuple[int, bool]:
    """Enough to prove that cases which always passed now fail: despite one stray pass if that can be, else without."""
    for strays in (1, 0):
        for trials in range(_LEAST_TRIALS, _MOST_TRIALS + 1):
            strata = [(Count(n, n), Count(0 if index else strays, trials)) for index, n in enumerate(baseline_sizes)]
            if drop_p_value(strata) <= level / (4 if strays else 1):
                return trials, True
    return _MOST_TRIALS // 2, False


def _failing(cases: Sequence[PairedCase]) -> list[PairedCase]:
    return [case for case in cases if case.first.rate <= 0.5]


def _first_strata(cases: Sequence[PairedCase]) -> list[Stratum]:
    return [(case.baseline, case.first) for case in cases]


def _by_scenario(cases: Sequence[PairedCase]) -> dict[str, list[PairedCase]]:
    groups: dict[str, list[PairedCase]] = defaultdict(list)
    for case in cases:
        groups[case.scenario].append(case)
    return groups
