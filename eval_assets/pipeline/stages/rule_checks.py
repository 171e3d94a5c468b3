"""`rule_checks`: each attempt against its case's expectations."""

from collections.abc import Iterator

from eval_assets.checks.redacted import SECRET_UNKNOWN
from eval_assets.pipeline.attempts import NOT_COMPLETED, attempts_to_score
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.scoring.rules import check_attempts, rule_inputs
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.status import Status
from eval_assets.store.tables import Row


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    runs, settings = parents["agent_runs"], evaluation.suite.settings.checks
    details.update(settings=settings.model_dump(), retry=0)
    seen = set()
    for row in check_attempts(evaluation, attempts_to_score(evaluation.cases, runs), runs.row_count):
        if row["status"] == Status.ERROR and row["observed"] != NOT_COMPLETED:
            details["retry"] += row["check"] in settings.custom or row["observed"] == SECRET_UNKNOWN
        seen.add(row["check"])
        yield row
    details["checks"] = sorted(seen)


STAGE = Stage(
    "rule_checks",
    "Deterministic checks. One row is one check that applied to one attempt, with what was expected and observed.",
    inputs=rule_inputs,
    build=_build,
    follows=("split_cases", "agent_runs"),
    code=lambda evaluation: evaluation.check_code,
)
