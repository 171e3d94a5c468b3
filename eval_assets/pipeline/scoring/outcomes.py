"""One status for an attempt, from all its checks and verdicts."""

from collections import defaultdict
from collections.abc import Iterable

from pydantic_core import to_json

from eval_assets.pipeline.attempts import CaseAttempt
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.metrics import judge_check
from eval_assets.pipeline.scoring.asker import Reuse
from eval_assets.pipeline.scoring.rules import check_attempts
from eval_assets.pipeline.scoring.verdicts import judge_attempts
from eval_assets.stats.summaries import total
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row

_STATUS_OF_ENDING = {Ending.CRASH: Status.FAIL, Ending.ERROR: Status.ERROR}
_KEPT_OF_A_VERDICT = ("judge", "status", "model", "calls")


def by_attempt(checks: Iterable[Row], verdicts: Iterable[Row]) -> dict[tuple[str, int], list[Row]]:
    findings: dict[tuple[str, int], list[Row]] = defaultdict(list)
    for finding in checks:
        findings[finding["case_id"], finding["trial"]].append(finding)
    for verdict in verdicts:
        verdict.update(check=judge_check(verdict["judge"]), expected="pass", observed=verdict["critique"])
        findings[verdict["case_id"], verdict["trial"]].append(verdict)
    return findings


def outcome_of(run: Row, findings: list[Row], scores: Iterable[str] = ()) -> Row:
    """`scores` are those that other attempts reported, and that one which did not complete could not."""
    checks = {finding["check"]: finding["status"] for finding in findings}
    if run["ending"] == Ending.COMPLETED:
        status = Status.worst(checks.values())
        problems = [finding for finding in findings if finding["status"] != Status.PASS]
    else:
        status = _STATUS_OF_ENDING[run["ending"]]
        checks |= dict.fromkeys(scores, Status.ERROR)
        problems = [{"check": "agent", "status": status.value, "expected": "a reply", "observed": run["error"]}]
    return {
        "status": status.value,
        "checks": to_json(checks),
        "findings": problems,
        "judge_cost": total(finding["cost"] for finding in findings if "judge" in finding),
    }


def score(evaluation: Evaluation, attempts: list[CaseAttempt], reuse: Reuse) -> list[Row]:
    """Each attempt's row with its outcome and verdicts, under this evaluation's checks and judges."""
    checks = list(check_attempts(evaluation, attempts, len(attempts)))
    findings = by_attempt(checks, judge_attempts(evaluation, attempts, len(attempts), reuse))
    rows = []
    for case, run in attempts:
        own = findings[case.id, run["trial"]]
        verdicts = [{key: v.get(key) for key in _KEPT_OF_A_VERDICT} for v in own if v.get("calls")]
        rows.append(run | outcome_of(run, own) | {"verdicts": to_json(verdicts)})
    return rows
