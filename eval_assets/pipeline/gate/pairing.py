"""Scored attempts of two sides, case by case."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pydantic_core import from_json

from eval_assets.pipeline.gate.limits import amount_of
from eval_assets.stats.exact import Count
from eval_assets.stats.paired import ALL_PASS, Outcome, PairedCase
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row, Table
from eval_assets.suite.case import Case

CRASHES = "crashes"
"""Tested like a check, so that a crash shows in a case that fails anyway."""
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
        before, after = count(self.baseline).scored, count(self.candidate).scored
        if before and after:
            return None
        has_error = any(attempt["status"] == Status.ERROR for attempt in self.baseline + self.candidate)
        return "unscored" if before or has_error else "not_checked"


def pair_up(cases: list[Case], baseline: Iterable[Row], candidate: Iterable[Row]) -> list[Pair]:
    before, after = by_case(baseline), by_case(candidate)
    return [Pair(case, _as_yardstick(before[case.id], after[case.id]), after[case.id]) for case in cases]


def _as_yardstick(baseline: list[Row], candidate: list[Row]) -> list[Row]:
    """Some checks apply only to a reply that is wrong, such as one with an invented citation. It is a new failure."""
    was_clean = all(attempt["status"] == Status.NOT_APPLICABLE for attempt in baseline)
    if was_clean and any(attempt["status"] == Status.FAIL for attempt in candidate):
        return [attempt | {"status": Status.PASS} for attempt in baseline]
    return baseline


def as_outcome(attempt: Row, limits: Mapping[str, float]) -> Outcome:
    """Each of the `limits` on cost and latency is a check too."""
    statuses = attempt["checks"] | {ALL_PASS: attempt["status"]}
    for name, limit in limits.items():
        statuses[name] = Status.ERROR if (spent := amount_of(attempt, name)) is None else Status.of(spent <= limit)
    if attempt["ending"] == Ending.CRASH:
        statuses[CRASHES] = Status.FAIL
    failed = frozenset(name for name, status in statuses.items() if status == Status.FAIL)
    unscored = frozenset(name for name, status in statuses.items() if passed(status) is None)
    return Outcome(failed, unscored, attempt["ending"] == Ending.COMPLETED)


def gate_cases(pairs: list[Pair], limits: Mapping[str, float]) -> list[PairedCase]:
    def outcomes(attempts: list[Row]) -> list[Outcome]:
        return [as_outcome(attempt, limits) for attempt in attempts]

    compared = (pair for pair in pairs if not pair.left_out)
    return [
        PairedCase(
            p.case.id, p.case.scenario, outcomes(p.baseline), outcomes(p.candidate), bool(p.baseline[0]["earlier_id"])
        )
        for p in compared
    ]
