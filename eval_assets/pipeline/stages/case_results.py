"""`case_results`: one status for each attempt."""

from collections.abc import Iterable, Iterator

from eval_assets.errors import UsageError
from eval_assets.pipeline.attempts import attempts_to_score
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.metrics import RESERVED, declared_checks, judge_check
from eval_assets.pipeline.scoring.outcomes import by_attempt, outcome_of
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.status import Status
from eval_assets.store.tables import Row


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    verdicts = parents["judge_verdicts"]
    findings = by_attempt(
        parents["rule_checks"].rows(), verdicts.rows("case_id", "trial", "judge", "status", "critique", "cost")
    )
    judges = list(verdicts.details["judges"])
    declared = declared_checks(evaluation.suite, judges)
    seen = {finding["check"] for attempt in findings.values() for finding in attempt if "judge" not in finding}
    for name in seen & {*RESERVED, *map(judge_check, judges)}:
        raise UsageError(f"The agent reports a score called `{name}`, and that name is taken. Rename the score.")
    scores = sorted(seen - set(declared))
    details.update(checks=declared + scores, scores=scores, rule_agreement=_rule_agreement(findings.values(), judges))

    for case, run in attempts_to_score(evaluation.cases, parents["agent_runs"], "ending", "error", "cost", "latency_s"):
        own = findings.pop((case.id, run["trial"]), [])
        yield outcome_of(run, own, scores) | {
            "case_id": case.id,
            "trial": run["trial"],
            "scenario": case.scenario,
            "category": case.expect.main_category,
            "tags": case.tags,
            "expects_handoff": case.expect.handoff,
            "ending": run["ending"],
            "measures": next((finding["measures"] for finding in own if finding.get("measures")), None),
            "agent_cost": run["cost"],
            "latency_s": run["latency_s"],
        }


def _rule_agreement(attempts: Iterable[list[Row]], judges: list[str]) -> Details:
    """For each judge, how often it and the rule checks both pass or both fail an attempt."""
    agreed: dict[str, list[bool]] = {name: [] for name in judges}
    for findings in attempts if judges else ():
        rules = Status.worst(finding["status"] for finding in findings if "judge" not in finding)
        for verdict in findings:
            if "judge" in verdict and {rules, verdict["status"]} <= {Status.PASS, Status.FAIL}:
                agreed[verdict["judge"]].append(rules == verdict["status"])
    return {
        name: {"n": len(flags), "rate": sum(flags) / len(flags) if flags else None} for name, flags in agreed.items()
    }


STAGE = Stage(
    "case_results",
    "The outcome of each attempt. One row is one attempt: its status, each check's status, and why it failed.",
    inputs=lambda _: {},
    build=_build,
    follows=("split_cases", "agent_runs", "rule_checks", "judge_verdicts"),
)
