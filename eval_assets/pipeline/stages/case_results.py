"""`case_results`: one status for each attempt."""

from collections.abc import Iterator

from eval_assets.errors import UsageError
from eval_assets.pipeline.attempts import attempts_to_score
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.metrics import RESERVED, declared_checks, judge_check
from eval_assets.pipeline.scoring.outcomes import outcome_of, with_findings
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.status import Status
from eval_assets.store.tables import Row


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    checks, verdicts = parents["rule_checks"], parents["judge_verdicts"]
    judges, seen = list(verdicts.details["judges"]), set(checks.details["checks"])
    declared = declared_checks(evaluation.suite, judges)
    for name in seen & {*RESERVED, *map(judge_check, judges)}:
        raise UsageError(f"The agent reports a score called `{name}`, and that name is taken. Rename the score.")
    scores = sorted(seen - set(declared))
    agreed: dict[str, list[bool]] = {name: [] for name in judges}
    for case, run, own in with_findings(
        attempts_to_score(evaluation.cases, parents["agent_runs"], "ending", "error", "cost", "latency_s"),
        checks.rows(),
        verdicts.rows("case_id", "trial", "judge", "status", "critique", "cost"),
    ):
        for judge, agrees in _agreement_with_rules(own) if judges else ():
            agreed[judge].append(agrees)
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
    agreement = {
        name: {"n": len(flags), "rate": sum(flags) / len(flags) if flags else None} for name, flags in agreed.items()
    }
    details.update(checks=declared + scores, scores=scores, rule_agreement=agreement)


def _agreement_with_rules(findings: list[Row]) -> Iterator[tuple[str, bool]]:
    """For each judge that passed or failed the attempt, whether the rule checks did the same."""
    rules = Status.worst(finding["status"] for finding in findings if "judge" not in finding)
    for verdict in findings:
        if "judge" in verdict and {rules, verdict["status"]} <= {Status.PASS, Status.FAIL}:
            yield verdict["judge"], rules == verdict["status"]


STAGE = Stage(
    "case_results",
    "The outcome of each attempt. One row is one attempt: its status, each check's status, and why it failed.",
    inputs=lambda _: {},
    build=_build,
    follows=("split_cases", "agent_runs", "rule_checks", "judge_verdicts"),
)
