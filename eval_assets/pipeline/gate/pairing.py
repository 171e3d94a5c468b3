"""Scored attempts of two sides, case by case."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from pydantic_core import from_json

from eval_assets.stats.exact import Count
from eval_assets.stats.gate import PairedCase
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row, Table
from eval_assets.suite.case import Case

_PASSED = {Status.PASS: True, Status.FAIL: False}


def passed(status: Status | None) -> bool | None:
    return _PASSED.get(status) if status else None


def count(attempts: Iterable[Row]) -> Count:
    return Count.of(passed(attempt["status"]) for attempt in attempts)


def one_sided_scores(baseline: Table, results: Table) -> set[str]:
    """Scores come with the replies, so one that only one side reports cannot be put to the other."""
    if not baseline.row_count:
        return set()
    theirs = {name for row in baseline.rows("checks") for name in from_json(row["checks"])}
    ours = set(results.details["scores"])
    return (ours - theirs) | (theirs - set(results.details["checks"]))


def comparable(attempts: Iterable[Row], ignored: set[str]) -> list[Row]:
    """With `checks` parsed, and each status as it would be without the `ignored` scores."""
    rows = []
    for attempt in attempts:
        checks = {name: status for name, status in from_json(attempt["checks"]).items() if name not in ignored}
        status = Status.worst(checks.values()) if attempt["ending"] == Ending.COMPLETED else attempt["status"]
        rows.append(attempt | {"checks": checks, "status": status})
    return rows


def by_case(attempts: Iterable[Row]) -> dict[str, list[Row]]:
    grouped: dict[str, list[Row]] = defaultdict(list)
    for attempt in sorted(attempts, key=lambda attempt: attempt["trial"]):
        grouped[attempt["case_id"]].append(attempt)
    return grouped


@dataclass(frozen=True)
class Pair:
    case: Case
    baseline: list[Row]
    candidate: list[Row]

    @property
    def left_out(self) -> str | None:
        if not self.baseline:
            return "not_in_baseline"
        unusable = [side for side in (self.baseline, self.candidate) if not count(side).scored]
        if any(attempt["status"] == Status.ERROR for side in unusable for attempt in side):
            return "unscored"
        return "not_checked" if unusable else None


def pair_up(cases: list[Case], baseline: Iterable[Row], candidate: Iterable[Row]) -> list[Pair]:
    before, after = by_case(baseline), by_case(candidate)
    return [Pair(case, before[case.id], after[case.id]) for case in cases]


def gate_cases(pairs: list[Pair]) -> list[PairedCase]:
    return [
        PairedCase(p.case.id, p.case.scenario, count(p.baseline), count(p.candidate)) for p in pairs if not p.left_out
    ]
