"""The gate: every test of a candidate against one baseline, in the order that spends the fewest calls."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

from eval_assets.stats.exact import Count, drop_p_value, net_drop
from eval_assets.stats.overall import Overall
from eval_assets.stats.paired import PairedCase, Sampler, tally
from eval_assets.stats.suspicions import Finding, Suspicion, confirm, decide_without_reruns, suspect
from eval_assets.status import Requirement

ALPHA = 0.05
_FOR_ROUNDS = 0.4


class Gate:
    def __init__(
        self,
        cases: Sequence[PairedCase],
        margin: float,
        requirement: Requirement | None = None,
        alpha: float = ALPHA,
    ) -> None:
        """Each case has a scored trial on both sides, and there is at least one."""
        self._cases, self._margin, self._alpha = cases, margin, alpha
        self.overall = Overall(cases, alpha / 2, margin, requirement)
        self.suspicions: list[Suspicion] = []
        self.rounds_paid_for = (0, 0)
        """Of the candidate and of the baseline, by an earlier comparison of the same two."""

    @property
    def findings(self) -> set[Finding | None]:
        return {self.overall.finding, *(test.finding for test in self.suspicions)}

    def look_for_drops(self, sampler: Sampler) -> None:
        self.overall.follow_up(sampler)
        self.suspicions = suspect(self._cases, self._alpha)
        confirm(self.suspicions, sampler, self._margin)

    def settle(self, sampler: Sampler, *, has_regressed: bool) -> None:
        """What is left of the cap goes to the overall change, unless the verdict is known already."""
        if not has_regressed:
            if not self.overall.requirement:  # a proof takes its looks in order, and finds them paid for
                self.overall.replay(sampler, *self.rounds_paid_for)
            self.overall.settle(sampler)
        self.overall.conclude()
        if not has_regressed and self.overall.rounds > 1:
            self._look_through_rounds(sampler)

    def _look_through_rounds(self, sampler: Sampler) -> None:
        """They may show a drop in a scenario or a check whose first run was lucky."""
        rounds = self.overall.rounds
        cases = [replace(case, first=sampler.of(case, rounds)) for case in self._cases]
        tests = decide_without_reruns(cases, self._alpha * _FOR_ROUNDS, self._margin)
        found = {(t.scenario, t.check): replace(t, made=rounds) for t in tests if t.finding is Finding.REGRESSED}
        self.suspicions = list(({(t.scenario, t.check): t for t in self.suspicions} | found).values())

    def decide_without_reruns(self) -> None:
        self.overall.decide_without_reruns()
        self.suspicions = decide_without_reruns(self._cases, self._alpha, self._margin)


def run_gates(gates: Sequence[Gate], sampler: Sampler) -> None:
    for gate in gates:
        gate.look_for_drops(sampler)
    for gate in gates:
        gate.settle(sampler, has_regressed=any(Finding.REGRESSED in other.findings for other in gates))


def smallest_visible_drop(cases: Sequence[PairedCase], alpha: float = ALPHA) -> float | None:
    """The overall drop that these trials would show four times in five, or None if they could show none."""
    strata = [(tally(case.baseline), tally(case.first)) for case in cases]
    noise = (NormalDist().inv_cdf(1 - alpha / 2) + NormalDist().inv_cdf(0.8)) * net_drop(strata)[1]
    chance = 1.0
    for broken, (before, after) in enumerate(strata, start=1):
        chance *= drop_p_value([(Count(before.scored, before.scored), Count(0, after.scored))])
        if chance <= alpha / 2:
            return min(1.0, max(broken, noise) / len(cases))
    return None
