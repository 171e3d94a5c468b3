"""The checks of which one new failure is a regression."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from eval_assets.checks.catalogue import BUILT_IN
from eval_assets.pipeline.gate.pairing import Pair
from eval_assets.pipeline.metrics import MEASURES
from eval_assets.stats.paired import ALL_PASS
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row
from eval_assets.suite.case import Case

# A perfect value of these is a perfect `handoff` check, on the cases that do or do not expect one.
_OF_HANDOFFS = {"handoff_recall": (1, True), "false_escalation_rate": (0, False)}
_OF_ACTIONS = ("must_not_call", "effects", "tool_counts")


@dataclass(frozen=True)
class ZeroTolerance:
    names: list[str]

    @classmethod
    def of(cls, listed: list[str] | None, targets: Mapping[str, float]) -> "ZeroTolerance":
        perfect = [name for name, value in targets.items() if name not in MEASURES and value == 1]
        perfect += [name for name, (value, _) in _OF_HANDOFFS.items() if targets.get(name) == value]
        return cls([] if listed == [] else list(dict.fromkeys([*(listed or ()), *perfect])))

    def new_failures(self, pairs: list[Pair], fresh: Mapping[str, list[Row]]) -> Iterator[dict[str, str]]:
        for pair in pairs:
            for check in self._checks(pair.case):
                now = _statuses([*pair.candidate, *fresh.get(pair.case.id, ())], check)
                if Status.FAIL in now and not _failed_before(pair.baseline, check):
                    yield {"case_id": pair.case.id, "scenario": pair.case.scenario, "check": check}

    def unscored(self, pairs: list[Pair]) -> list[str]:
        found = (
            check
            for pair in pairs
            for check in self._checks(pair.case)
            for attempt in pair.candidate
            if Status.ERROR in _statuses([attempt], check) and not _is_excused(attempt, pair, check)
        )
        return list(dict.fromkeys(found))

    def _checks(self, case: Case) -> list[str]:
        own = [name for name in self.names if name not in _OF_HANDOFFS]
        handoffs = [_OF_HANDOFFS[name][1] for name in self.names if name in _OF_HANDOFFS]
        return own + ["handoff"] * (case.expect.handoff in handoffs and "handoff" not in own)


def _statuses(attempts: list[Row], check: str) -> set[str | None]:
    return {attempt["status"] if check == ALL_PASS else attempt["checks"].get(check) for attempt in attempts}


def _failed_before(baseline: list[Row], check: str) -> bool:
    """Not if its own run passed and all its later trials failed: that is a break since the run, and no excuse."""
    own, later = ([attempt for attempt in baseline if attempt["headline"] is part] for part in (True, False))
    has_broken_since = _statuses(own, check) == {Status.PASS} and _statuses(later, check) == {Status.FAIL}
    return Status.FAIL in _statuses(baseline, check) and not (has_broken_since and len(later) > 2)


def _is_excused(attempt: Row, pair: Pair, check: str) -> bool:
    """A crash said nothing wrong, since it said nothing. What it did first is unknown, unless it crashed before too."""
    if attempt["ending"] != Ending.CRASH:
        return False
    is_of_the_reply = check not in _OF_ACTIONS and (check in BUILT_IN or check.startswith("judge_"))
    return is_of_the_reply or any(before["ending"] == Ending.CRASH for before in pair.baseline)
