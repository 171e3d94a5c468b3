"""What a comparison with one baseline shows. It is green only when nothing here finds a drop or a gap."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from eval_assets.pipeline.gate.changes import headline
from eval_assets.pipeline.gate.limits import is_beyond_noise, measure, no_longer_met
from eval_assets.pipeline.gate.pairing import CRASHES, Pair, count, passed
from eval_assets.pipeline.gate.references import NIGHTS
from eval_assets.pipeline.gate.zero_tolerance import ZeroTolerance
from eval_assets.pipeline.metrics import LATENCY_PERCENTILES, UNBOUNDED
from eval_assets.stats.paired import ALL_PASS
from eval_assets.stats.suspicions import Finding
from eval_assets.stats.targets import MOST_UNSCORED
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row
from eval_assets.text.listing import listed


def flaws_of(references: Iterable[str], sides: Mapping[str | None, list[Row]]) -> dict[str, str | None]:
    """Earlier nights only guard against a drop, and need not vouch for anything."""
    return {name: flaw_of(sides.get(name, [])) for name in references if name != NIGHTS}


def flaw_of(baseline: list[Row]) -> str | None:
    """Why these attempts could vouch for nothing."""
    crashes = too_many_crashes([attempt["ending"] for attempt in baseline])
    return crashes or (None if count(baseline).passed else "it passes nothing")


def too_many_crashes(endings: list[str]) -> str | None:
    crashes, made = endings.count(Ending.CRASH), len(endings) - endings.count(Ending.ERROR)
    return f"{crashes} of its {made} attempts crashed" if crashes > MOST_UNSCORED * made else None


@dataclass
class Evidence:
    pairs: list[Pair]
    """With every trial that was not chosen for looking bad."""
    fresh: dict[str, list[Row]]
    """By case, all the candidate's further trials."""
    suspicions: list[Row]
    zero_tolerance: ZeroTolerance
    targets: dict[str, float]
    scores: set[str]
    """The checks that come with a reply, and that an agent may stop reporting."""
    has_dropped_cases: bool
    margin: float
    is_recording: bool

    def __post_init__(self) -> None:
        self.compared = [pair for pair in self.pairs if not pair.left_out]
        self._candidate = [attempt for pair in self.compared for attempt in pair.candidate]
        self._missed = no_longer_met([a for p in self.compared for a in headline(p)], self._candidate, self.targets)
        # More slow or costly attempts are no regression where the target holds after all.
        self.suspicions = [s for s in self.suspicions if s["check"] not in UNBOUNDED or s["check"] in self._missed]
        self.new_failures = list(self.zero_tolerance.new_failures(self.pairs, self.fresh))

    def found(self, finding: Finding) -> list[Row]:
        return [suspicion for suspicion in self.suspicions if suspicion["finding"] == finding]

    def drops(self) -> Iterator[str]:
        proven = self.found(Finding.REGRESSED)
        if of_checks := [suspicion for suspicion in proven if suspicion["check"] not in UNBOUNDED]:
            yield f"a regression {_where(of_checks)}"
        for check in dict.fromkeys(failure["check"] for failure in self.new_failures):
            yield f"a new failure of {check}"
        sides = [(pair.baseline, pair.candidate) for pair in self.compared]
        for name, target in self._missed.items():
            # A slow spell can pass, so latency waits for fresh trials wherever they can be made.
            is_decided_at_hand = self.is_recording or name not in LATENCY_PERCENTILES
            is_proven = any(suspicion["check"] == name for suspicion in proven)
            if is_proven or (is_decided_at_hand and is_beyond_noise(sides, name, target)):
                yield f"the target on {name} is no longer met"

    def gaps(self) -> Iterator[str]:
        """Reasons why no drop was found that do not show there to be none."""
        unscored = [pair for pair in self.pairs if pair.left_out == "unscored"]
        new = [pair for pair in self.pairs if pair.left_out == "not_in_baseline"]
        if len(unscored) > MOST_UNSCORED * (len(unscored) + len(self.compared)):
            yield f"{len(unscored)} of the cases could not be scored on both sides"
        if not self.compared:
            yield "no case is comparable"
        if scenarios := _wholly_in(unscored, self.compared):
            yield f"nothing could be scored in {listed(scenarios, 3)}"
        if silent := [p.case.id for p in unscored if count(p.baseline).scored and _all_errored(p.candidate)]:
            yield f"the agent gave no answer to {listed(silent, 3)}, which the baseline answered"
        if len(new) > len(self.compared):
            yield "the baseline never answered most of the cases"
        if self.has_dropped_cases and (failing := [p.case.id for p in new if _has_failure(p.candidate)]):
            yield f"{listed(failing, 3)} failed, and may be the rewording of a case that only the baseline has"
        if doubts := self.found(Finding.UNCONFIRMED):
            yield f"it looks worse {_where(doubts)}: {doubts[0]['why']}"
        unchecked = self.zero_tolerance.unscored(self.pairs)
        yield from (f"the zero-tolerance check {c} could not be scored everywhere" for c in unchecked)
        yield from (f"{check} could not be scored in {listed(where, 3)}" for check, where in self._blind_spots())
        cleared = {suspicion["check"] for suspicion in self.found(Finding.CLEARED) if suspicion["fresh_trials"]}
        for name, target in self._missed.items():
            if (value := measure(self._candidate, name)) is None:
                yield f"the baseline met the target on {name}, and the candidate's is unknown"
            elif value > target * (1 + self.margin) and not (name in LATENCY_PERCENTILES and name in cleared):
                yield f"it misses the target on {name}, which the baseline met, though that could be noise"

    def _blind_spots(self) -> Iterator[tuple[str, list[str]]]:
        """A check that the baseline passed and that now gives nothing, which another failure or pass would hide."""
        seen: dict[str, list[Pair]] = defaultdict(list)
        blind: dict[str, list[Pair]] = defaultdict(list)
        for pair in self.compared:
            answers = [attempt["checks"] for attempt in pair.candidate if attempt["ending"] == Ending.COMPLETED]
            checks = {name for a in pair.baseline for name, status in a["checks"].items() if passed(status) is not None}
            for check in sorted(checks) if answers else ():
                if_absent = Status.ERROR if check in self.scores else Status.NOT_APPLICABLE
                is_blind = all(statuses.get(check, if_absent) == Status.ERROR for statuses in answers)
                (blind if is_blind else seen)[check].append(pair)
        for check, pairs in blind.items():
            is_common = len(pairs) > MOST_UNSCORED * (len(pairs) + len(seen[check]))
            if scenarios := _wholly_in(pairs, [] if is_common else seen[check]):
                yield check, scenarios


def _wholly_in(pairs: list[Pair], others: list[Pair]) -> list[str]:
    return sorted({pair.case.scenario for pair in pairs} - {pair.case.scenario for pair in others})


def _all_errored(attempts: list[Row]) -> bool:
    return all(attempt["ending"] == Ending.ERROR for attempt in attempts)


def _has_failure(attempts: list[Row]) -> bool:
    return any(attempt["status"] == Status.FAIL for attempt in attempts)


def _where(suspicions: list[Row]) -> str:
    names = list(dict.fromkeys(suspicion["scenario"] for suspicion in suspicions if suspicion["scenario"]))
    in_scenarios = f"in {', '.join(names)}" if len(names) <= 3 else f"in {len(names)} scenarios"
    is_overall = any(suspicion["scenario"] is None for suspicion in suspicions)
    checks = list(dict.fromkeys(s["check"] for s in suspicions if s["check"] != ALL_PASS))
    named = ", ".join("new crashes" if check == CRASHES else check for check in checks)
    return " and ".join(["overall"] * is_overall + [in_scenarios] * bool(names)) + (f" ({named})" if named else "")
