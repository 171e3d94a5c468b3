"""Tests of one scenario, and of one check: suspect on the first run, and decide on fresh trials alone.

Each test's level and number of trials follow from that first run, which no test uses. Everything else only drops a
test early, to save calls, and that cannot raise the false-alarm rate.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from eval_assets.stats.change import Change
from eval_assets.stats.exact import Count, Stratum, drop_p_value, net_drop
from eval_assets.stats.paired import ALL_PASS, PairedCase, Sampler, scored, tally

CAP_REACHED = "the cap on extra calls was reached"
UNSCORED = "too many of the fresh trials could not be scored"
NOT_UNDER_MARGIN = "the drop is neither proven nor shown to be under the margin"
MAX_UNSCORED = 0.2
_FOR_SCENARIOS, _FOR_CHECKS = 0.5, 0.1  # shares of alpha; the checks have one overall and one for their scenarios
_MIN_TRIALS, _MAX_TRIALS, _MAX_CASES_PLANNED_FOR = 2, 40, 20
_LOOKS_OVER_ALL_CASES = (2, 5)
# The rest were chosen with benchmarks/gate_simulation.py.
_LAST_LOOK = 16
_RELIABLE, _LARGE_DROP, _DOUBT, _MAX_DOUBT = 0.85, 0.35, 40, 0.1
_IN_A_SCENARIO = {0: (0.6, 1.2), 2: (0.3, 1.4), 4: (0.3, 1.5), 8: (0.3, 1.7)}
_OF_A_CHECK = {0: (0.5, 1.8), 2: (0.3, 1.8)}
_OVER_ALL_CASES = {0: (1.5, 2.5)}
"""From so many fresh trials on: the cases' worth of passes, and the deviations, that keep a test going."""


class Finding(StrEnum):
    REGRESSED = "regressed"
    CLEARED = "cleared"
    UNCONFIRMED = "unconfirmed"


@dataclass
class Suspicion:
    scenario: str | None
    """None for a test over all cases."""
    check: str
    cases: Sequence[PairedCase]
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

    def strata(self, sampler: Sampler | None, *, with_first: bool = True) -> list[Stratum]:
        return scored(self._stratum(case, self.check, sampler, with_first=with_first) for case in self.cases)

    def _stratum(self, case: PairedCase, check: str, sampler: Sampler | None, *, with_first: bool = True) -> Stratum:
        fresh = sampler.of(case, self.made) if sampler else ()
        return tally(case.baseline, check), tally([*case.first, *fresh] if with_first else fresh, check)

    def looks_worse(self, sampler: Sampler | None) -> bool:
        strata = self.strata(sampler)
        drop, deviation = net_drop(strata)
        steps = _OVER_ALL_CASES if self.scenario is None else _IN_A_SCENARIO if self.check == ALL_PASS else _OF_A_CHECK
        cases, deviations = steps[max(made for made in steps if made <= self.made)]
        if self.scenario is not None and self.made:
            cases *= min(len(strata), 2)
        if drop < cases or (drop < deviations * deviation and not (self.scenario and _is_total(strata))):
            return False
        return self.check == ALL_PASS or self._hidden_drop(sampler) >= cases

    def _hidden_drop(self, sampler: Sampler | None) -> float:
        """The part of a check's drop that all-pass does not show, which is all that needs a test of its own."""
        drops = (
            [net_drop(scored([self._stratum(case, check, sampler)]))[0] for check in (self.check, ALL_PASS)]
            for case in self.cases
        )
        return sum(own - min(max(shown, 0), max(own, 0)) for own, shown in drops)

    @property
    def next_step(self) -> int:
        return min(*(look for look in self.looks if look > self.made), max(_MIN_TRIALS, 2 * self.made))

    def proves_drop(self, strata: list[Stratum]) -> bool:
        self.p_value = drop_p_value(strata)
        return self.p_value <= self.level

    def conclude(self, strata: list[Stratum], margin: float, *, is_total: bool) -> None:
        """On a drop that is still there after the last trials, and is not proven."""
        assert self.p_value is not None
        if self.scenario is None:
            why = NOT_UNDER_MARGIN * (Change(strata).low() < -margin)
        elif is_total:
            why = "it failed every time, but there are too few trials to prove it"
        else:
            # Every scenario that is flaky has bad spells. One that was reliable, and narrowly escapes, is in doubt.
            change, is_near = Change(strata), self.p_value <= min(_DOUBT * self.level, _MAX_DOUBT)
            is_doubtful = is_near and change.baseline >= _RELIABLE and change.delta <= -_LARGE_DROP
            why = "it used to pass and now often fails, but that is not proven" * is_doubtful
        self.finding, self.why = Finding.UNCONFIRMED if why else Finding.CLEARED, why


def suspect(cases: Sequence[PairedCase], alpha: float) -> list[Suspicion]:
    tests = [
        _scenario_test(test) if test.scenario else _with_looks(test, _LOOKS_OVER_ALL_CASES)
        for test in _tests(cases, alpha)
        if test.looks_worse(None)
    ]
    return sorted(tests, key=lambda test: len(test.cases))  # so that a tight cap settles what it can


def confirm(suspicions: list[Suspicion], sampler: Sampler, margin: float) -> None:
    while active := [test for test in suspicions if test.finding is None]:
        for test in active:
            if sampler.order(test.cases, test.next_step):
                test.made = test.next_step
            else:
                test.finding, test.why = Finding.UNCONFIRMED, CAP_REACHED
        sampler.make()
        for test in active:
            if test.finding is None:
                _review(test, sampler, margin)


def decide_without_reruns(cases: Sequence[PairedCase], alpha: float, margin: float) -> list[Suspicion]:
    """The same tests on the trials that there are."""
    suspicions = [test for test in _tests(cases, alpha, on_both_sides=True) if test.looks_worse(None)]
    for test in suspicions:
        if test.proves_drop(strata := test.strata(None)):
            test.finding = Finding.REGRESSED
        else:  # one or two single trials flip too often to mean anything
            is_wiped_out = not any(after.passed for _, after in strata) and drop_p_value(strata) <= 1 / 8
            test.conclude(strata, margin, is_total=is_wiped_out)
    return suspicions


def _tests(cases: Sequence[PairedCase], alpha: float, *, on_both_sides: bool = False) -> Iterator[Suspicion]:
    """One wherever an attempt failed. A test that decides on the first run must not be chosen by one side of it."""
    groups: dict[str, list[PairedCase]] = defaultdict(list)
    failing: set[tuple[str, str]] = set()
    for case in cases:
        groups[case.scenario].append(case)
        attempts = [*case.first, *(case.baseline if on_both_sides else ())]
        failing.update((case.scenario, check) for attempt in attempts for check in attempt.failed)
    if on_both_sides:  # a scenario whose trials all agree takes no share of `alpha`
        failing = {(s, check) for s, check in failing if net_drop(Suspicion(s, check, groups[s], 0).strata(None))[1]}
    of_checks = {(scenario, check) for scenario, check in failing if check != ALL_PASS}
    for share, places in ((_FOR_SCENARIOS, failing - of_checks), (_FOR_CHECKS, of_checks)):
        yield from (Suspicion(s, check, groups[s], alpha * share / len(places)) for s, check in sorted(places))
    checks = sorted({check for _, check in of_checks})
    yield from (Suspicion(None, check, cases, alpha * _FOR_CHECKS / len(checks)) for check in checks)


def _with_looks(test: Suspicion, looks: tuple[int, ...]) -> Suspicion:
    test.looks, test.level = looks, test.level / len(looks)
    return test


def _scenario_test(test: Suspicion) -> Suspicion:
    """An early look that suffices if all the failing cases broke, and a later one for any lesser drop."""
    failing = [before.scored for before, after in test.strata(None) if after.passed < after.scored]
    sizes = tuple(sorted(failing))[:_MAX_CASES_PLANNED_FOR]
    if len(sizes) == 1 and (alone := _trials_needed(sizes, test.level))[0] >= _LAST_LOOK:
        test.provable = alone[1]
        return _with_looks(test, alone[:1])
    if_all_broke, _ = _trials_needed(sizes, test.level / 2)
    if_one_broke, test.provable = _trials_needed(sizes[:1], test.level / 2)
    return _with_looks(test, tuple(sorted({if_all_broke, max(if_one_broke, _LAST_LOOK)})))


def _review(test: Suspicion, sampler: Sampler, margin: float) -> None:
    fresh = test.strata(sampler, with_first=False)
    if test.made in test.looks and test.proves_drop(fresh):
        test.finding = Finding.REGRESSED
    elif not test.looks_worse(sampler) or (test.scenario is None and fresh and net_drop(fresh)[0] <= 0):
        test.finding = Finding.CLEARED
    elif _lacks_trials(test, sampler):
        test.finding, test.why = Finding.UNCONFIRMED, UNSCORED
    elif test.made == test.looks[-1]:
        strata = test.strata(sampler)
        test.conclude(strata, margin, is_total=not test.provable and _is_total(strata))


def _lacks_trials(test: Suspicion, sampler: Sampler) -> bool:
    """Of a case that failed, since the others could make up the number and show nothing."""
    failed = [case for case in test.cases if any(test.check in attempt.failed for attempt in case.first)]
    made = sum(tally(sampler.of(case, test.made), test.check).scored for case in failed)
    return made < (1 - MAX_UNSCORED) * test.made * len(failed)


def _is_total(strata: list[Stratum]) -> bool:
    """Whether a case that always passed now never does."""
    return any(before.passed == before.scored and not after.passed for before, after in strata)


@cache
def _trials_needed(baseline_sizes: tuple[int, ...], level: float) -> tuple[int, bool]:
    """Enough to prove that cases which always passed now fail: despite one stray pass if that can be, else without."""
    for strays in (1, 0):
        for trials in range(_MIN_TRIALS, _MAX_TRIALS + 1):
            strata = [(Count(n, n), Count(0 if index else strays, trials)) for index, n in enumerate(baseline_sizes)]
            if drop_p_value(strata) <= level / (4 if strays else 1):
                return trials, True
    return _MAX_TRIALS // 2, False
