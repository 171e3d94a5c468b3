"""The test of all-pass over all cases, and the rounds of trials that settle it.

A round is one more trial of every case, so none of its trials was chosen for looking bad, and all count in the change.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist, median_low

from eval_assets.stats.change import Change
from eval_assets.stats.exact import Count, Stratum, drop_p_value, net_drop
from eval_assets.stats.intervals import Z
from eval_assets.stats.paired import PairedCase, Sampler, Trials, scored, tally
from eval_assets.stats.suspicions import CAP_REACHED, MAX_UNSCORED, NOT_UNDER_MARGIN, UNSCORED, Finding
from eval_assets.status import Requirement

FIRST_ROUNDS = 5
_GAIN_LEVEL, _NO_WORSE_LEVEL = 0.025, 0.05
_SHARE_OF_LEVEL = {1: 0.01, 2: 0.02, 3: 0.02, FIRST_ROUNDS: 0.6}
"""By round, for proving a drop. The later looks share the rest."""
# What keeps a drop under suspicion, by round. Chosen with benchmarks/gate_simulation.py.
_DEVIATIONS, _CASES = (0.8, 1.1, 1.3, 1.4, 1.5), 1.5
_STRICTER, _HOPE = 2.5, 1.65
NO_HOPE = "more trials within the cap would not prove it"
NO_RERUNS = "a recording cannot be given more trials"

MoreBaseline = Callable[[int], Trials | None]
"""Gives each case so many further trials of the baseline, or None if they cannot be had or trusted."""


@dataclass
class Overall:
    cases: Sequence[PairedCase]
    level: float
    """For proving a drop."""
    margin: float
    requirement: Requirement | None = None
    more_baseline: MoreBaseline | None = None
    rounds: int = 0
    baseline_rounds: int = 0
    p_value: float | None = None
    finding: Finding | None = None
    why: str = ""
    is_proven: bool = False
    """Of the requirement, if there is one."""
    _fresh: list[Count] = field(default_factory=list)
    _further: list[Count] = field(default_factory=list)

    @cached_property
    def _own(self) -> list[Stratum]:
        return [(tally(case.baseline), tally(case.first)) for case in self.cases]

    def _strata(self, *, with_first: bool = True) -> list[Stratum]:
        nothing = [Count(0, 0)] * len(self.cases)
        return scored(
            (before.plus(further), first.plus(fresh) if with_first else fresh)
            for (before, first), further, fresh in zip(
                self._own, self._further or nothing, self._fresh or nothing, strict=True
            )
        )

    @property
    def change(self) -> Change:
        return Change(self._strata())

    @property
    def is_suspect(self) -> bool:
        """A drop is seen, and could be as large as the margin."""
        return self._could_reach_margin(Z)

    @property
    def _is_worth_a_round(self) -> bool:
        """Each look is another chance to clear a real drop by luck, so those after the first ask for more."""
        return self._could_reach_margin(_STRICTER if self.rounds else Z)

    def _could_reach_margin(self, z: float) -> bool:
        return (change := self.change).delta < 0 and change.low(z) < -self.margin

    @property
    def looks_worse(self) -> bool:
        drop, deviation = net_drop(self._strata())
        return self.rounds < FIRST_ROUNDS and drop >= max(_CASES, _DEVIATIONS[self.rounds] * deviation)

    @property
    def gain_is_proven(self) -> bool:
        return self.is_proven if self.requirement is Requirement.BETTER else self._proves_gain(_GAIN_LEVEL)

    @property
    def unproven(self) -> str:
        """Why the requirement is not met, if it is not."""
        return (self.why or NO_RERUNS) if self.requirement and not self.is_proven else ""

    def _proves_gain(self, level: float) -> bool:
        # Every case has a scored trial on both sides, so each has its stratum.
        alike = (stratum for stratum, case in zip(self._strata(), self.cases, strict=True) if not case.is_reworded)
        return self.change.low() > 0 and drop_p_value(stratum[::-1] for stratum in alike) <= level

    def decide_without_reruns(self) -> None:
        self.p_value = drop_p_value(self._strata())
        if self.p_value <= self.level:
            self.finding = Finding.REGRESSED
        self.is_proven = self._proves(1)
        self.conclude()

    def follow_up(self, sampler: Sampler) -> None:
        """The first rounds, for as long as it looks worse."""
        while not self.finding and self.rounds < FIRST_ROUNDS and (self.looks_worse or self._is_worth_a_round):
            if not self._play(sampler, self.rounds + 1, self.baseline_rounds):
                return

    def replay(self, sampler: Sampler, rounds: int, baseline_rounds: int) -> None:
        """Rounds that an earlier comparison paid for. What they showed must not be lost by asking for less."""
        if not self.finding and rounds > self.rounds:
            again = max(baseline_rounds - self.baseline_rounds, 0) * len(self.cases) if self.more_baseline else 0
            sampler.calls_left += sampler.cost(self.cases, rounds) + again
            self._play(sampler, rounds, baseline_rounds)

    def settle(self, sampler: Sampler) -> None:
        """Rounds until the requirement is proven or, without one, until no drop is suspect."""
        plan = [] if self.why == UNSCORED else self._plan(sampler)
        early_looks, later = len(plan), sum(rounds > FIRST_ROUNDS for rounds, _ in plan)
        while not self.finding:
            # Half of a proof's level is kept for its last look, and the earlier ones share the rest.
            share = (0.5 / early_looks if plan else 0.5) if early_looks else 1
            self.is_proven = bool(self.requirement) and self._proves(share)
            if self.is_proven if self.requirement else not self._is_worth_a_round:
                return
            if not plan:
                self.why = self.why or (
                    CAP_REACHED if sampler.cost(self.cases, self.rounds + 2) > sampler.calls_left else NO_HOPE
                )
                return
            if self.requirement and not self.is_suspect and self._is_hopeless(plan[-1]):
                self.why = NO_HOPE
                return
            if not self._play(sampler, *plan.pop(0), later):
                return

    def conclude(self) -> None:
        if not self.finding and self.is_suspect:
            self.finding = Finding.UNCONFIRMED
            self.why = (
                f"{NOT_UNDER_MARGIN}, and {self.why}" if self.why in (UNSCORED, CAP_REACHED) else NOT_UNDER_MARGIN
            )
        self.finding = self.finding or Finding.CLEARED

    def _proves(self, share: float) -> bool:
        if self.requirement is Requirement.BETTER:
            return self._proves_gain(_GAIN_LEVEL * share)
        return self.change.low(max(Z, NormalDist().inv_cdf(1 - _NO_WORSE_LEVEL * share))) >= -self.margin

    @cached_property
    def _trials(self) -> tuple[int, int]:
        """Of a typical case, before any round."""
        before, first = (median_low(count.scored for count in side) for side in zip(*self._own, strict=True))
        return before, first

    def _plan(self, sampler: Sampler) -> list[tuple[int, int]]:
        """Each look that the cap allows, as rounds of the candidate and of the baseline, which keeps up with it."""
        before, first = self._trials

        def of_baseline(rounds: int) -> int:
            return max(first + rounds - before, 0) if self.more_baseline else 0

        def is_possible(rounds: int) -> bool:
            cost = sampler.cost(self.cases, rounds) + of_baseline(rounds) * len(self.cases)
            # Beside a baseline that cannot grow, yet more trials of the candidate show next to nothing.
            return cost <= sampler.calls_left and (bool(self.more_baseline) or rounds <= 8 * before + 4)

        last = self.rounds
        while is_possible(last + 1):
            last += 1
        looks = [self.rounds]
        while looks[-1] < last:
            looks.append(min(last, looks[-1] + 1 if looks[-1] < FIRST_ROUNDS else looks[-1] * 3 // 2))
        return [(rounds, of_baseline(rounds)) for rounds in looks[1:]]

    def _is_hopeless(self, last: tuple[int, int]) -> bool:
        """Whether the last look would fail, even if the trials up to it were lucky."""
        before, first = self._trials

        def noise(rounds: int, baseline_rounds: int) -> float:
            return 1 / (first + rounds) + 1 / (before + baseline_rounds)

        change, left = self.change, noise(*last) / noise(self.rounds, self.baseline_rounds)
        below, above = (change.delta - change.low()) / Z, (change.high() - change.delta) / Z
        needed = 0 if self.requirement is Requirement.BETTER else -self.margin
        return bool(change.delta + _HOPE * max(below, above) * (1 - left) ** 0.5 < needed + Z * below * left**0.5)

    def _play(self, sampler: Sampler, rounds: int, baseline_rounds: int, later_looks: int = 1) -> bool:
        """False if no more rounds can help."""
        if not sampler.order(self.cases, rounds):
            self.why = CAP_REACHED
            return False
        sampler.make()
        self.rounds, self._fresh = rounds, [tally(sampler.of(case, rounds)) for case in self.cases]
        if self.more_baseline and baseline_rounds > self.baseline_rounds:
            sampler.calls_left -= (baseline_rounds - self.baseline_rounds) * len(self.cases)
            further = self.more_baseline(baseline_rounds)
            if further is None:
                self.more_baseline, self.baseline_rounds, self._further = None, 0, []
            else:
                self.baseline_rounds, self._further = baseline_rounds, [tally(further[c.id]) for c in self.cases]
        rest = (1 - sum(_SHARE_OF_LEVEL.values())) / max(later_looks, 1)
        if share := rest if rounds > FIRST_ROUNDS else _SHARE_OF_LEVEL.get(rounds):
            self.p_value = drop_p_value(self._strata(with_first=False))
            if self.p_value <= self.level * share:
                self.finding, self.why = Finding.REGRESSED, ""
        if sum(count.scored for count in self._fresh) < (1 - MAX_UNSCORED) * rounds * len(self.cases):
            self.why = UNSCORED
        return self.why != UNSCORED
