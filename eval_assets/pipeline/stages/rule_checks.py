"""`rule_checks`: each attempt against its case's expectations."""

from collections.abc import Iterator
from contextlib import ExitStack

from pydantic_core import to_json

from eval_assets.agents.rows import result_of
from eval_assets.checks.catalogue import RULES_REVISION, asked_of, run_checks
from eval_assets.checks.finding import Check, CheckContext, Finding
from eval_assets.fingerprint import digest
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.pipeline.stages.agent_runs import attempts_to_score
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row
from eval_assets.suite.folder import Suite
from eval_assets.usercode.loading import inside_suite, load_callable
from eval_assets.usercode.observer import watching_files

NOT_COMPLETED = "the attempt did not complete"


def load_custom_checks(suite: Suite) -> dict[str, Check]:
    return {
        name: load_callable(target, suite.document.place(("checks", "custom", name)), "context")
        for name, target in suite.settings.checks.custom.items()
    }


def _inputs(evaluation: Evaluation) -> dict[str, str]:
    code = evaluation.check_code
    return {
        "the built-in checks": str(RULES_REVISION),
        "the checks' settings": digest(evaluation.suite.settings.checks.model_dump()),
        **({"the checks' code": code.revision.id} if code else {}),
    }


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    suite, code, runs = evaluation.suite, evaluation.check_code, parents["agent_runs"]
    settings = suite.settings.checks
    details.update(settings=settings.model_dump(), retry=0)
    with ExitStack() as stack:
        advance = stack.enter_context(evaluation.workspace.progress.task("Checks", runs.row_count))
        if code:
            code.save()
            stack.enter_context(inside_suite(suite.folder))
            opened = stack.enter_context(watching_files())
        custom = load_custom_checks(suite)
        for case, run in attempts_to_score(evaluation, runs):
            if run["ending"] == Ending.COMPLETED:
                findings = run_checks(CheckContext(case, result_of(run), settings), custom)
                details["retry"] += sum(findings[name].status is Status.ERROR for name in custom if name in findings)
            else:
                findings = dict.fromkeys([*asked_of(case.expect), *custom], Finding(Status.ERROR, "", NOT_COMPLETED))
            for name, finding in findings.items():
                yield {
                    "case_id": case.id,
                    "trial": run["trial"],
                    "check": name,
                    "status": finding.status.value,
                    "expected": finding.expected,
                    "observed": finding.observed,
                    "measures": to_json(finding.measures) if finding.measures else None,
                }
            advance()
        if code:
            code.learn(opened)


STAGE = Stage(
    "rule_checks",
    "Deterministic checks. One row is one check that applied to one attempt, with what was expected and observed.",
    inputs=_inputs,
    build=_build,
    follows=("split_cases", "agent_runs"),
    code=lambda evaluation: evaluation.check_code,
)
