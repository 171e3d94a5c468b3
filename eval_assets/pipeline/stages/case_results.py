"""`case_results`: one status for each attempt, from all its checks and verdicts."""

from collections import defaultdict
from collections.abc import Iterator

from pydantic_core import to_json

from eval_assets.errors import UsageError
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.metrics import RESERVED, declared_checks, judge_check
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.pipeline.stages.agent_runs import attempts_to_score
from eval_assets.stats.summaries import total
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row
from eval_assets.suite.case import Case

_STATUS_OF_ENDING = {Ending.CRASH: Status.FAIL, Ending.ERROR: Status.ERROR}


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    findings: dict[tuple[str, int], list[Row]] = defaultdict(list)
    for finding in parents["rule_checks"].rows():
        findings[finding["case_id"], finding["trial"]].append(finding)
    judges = list(parents["judge_verdicts"].details["judges"])
    declared = declared_checks(evaluation.suite, judges)
    seen = {finding["check"] for attempt in findings.values() for finding in attempt}
    for name in seen & {*RESERVED, *map(judge_check, judges)}:
        raise UsageError(f"The agent reports a score called `{name}`, and that name is taken. Rename the score.")
    scores = sorted(seen - set(declared))
    details["checks"] = declared + scores

    for verdict in parents["judge_verdicts"].rows("case_id", "trial", "judge", "status", "critique", "cost"):
        verdict.update(check=judge_check(verdict["judge"]), expected="pass", observed=verdict["critique"])
        findings[verdict["case_id"], verdict["trial"]].append(verdict)
    for case, run in attempts_to_score(evaluation, parents["agent_runs"], "ending", "error", "cost", "latency_s"):
        yield _result(case, run, findings.pop((case.id, run["trial"]), []), scores)


def _result(case: Case, run: Row, findings: list[Row], scores: list[str]) -> Row:
    checks = {finding["check"]: finding["status"] for finding in findings}
    if run["ending"] == Ending.COMPLETED:
        status = Status.worst(checks.values())
        problems = [finding for finding in findings if finding["status"] != Status.PASS]
    else:
        status = _STATUS_OF_ENDING[run["ending"]]
        checks |= dict.fromkeys(scores, Status.ERROR)
        problems = [{"check": "agent", "status": status.value, "expected": "a reply", "observed": run["error"]}]
    measures = next((finding["measures"] for finding in findings if finding.get("measures")), None)
    return {
        "case_id": case.id,
        "trial": run["trial"],
        "scenario": case.scenario,
        "category": case.expect.main_category,
        "tags": case.tags,
        "expects_handoff": case.expect.handoff,
        "ending": run["ending"],
        "status": status.value,
        "checks": to_json(checks),
        "findings": problems,
        "measures": measures,
        "agent_cost": run["cost"],
        "judge_cost": total(finding["cost"] for finding in findings if "judge" in finding),
        "latency_s": run["latency_s"],
    }


STAGE = Stage(
    "case_results",
    "The outcome of each attempt. One row is one attempt: its status, each check's status, and why it failed.",
    inputs=lambda _: {},
    build=_build,
    follows=("split_cases", "agent_runs", "rule_checks", "judge_verdicts"),
)
