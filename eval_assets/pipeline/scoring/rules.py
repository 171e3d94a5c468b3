"""Running the rule checks over attempts."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from pydantic_core import to_json

from eval_assets.agents.rows import result_of
from eval_assets.checks.breaches import breaches
from eval_assets.checks.catalogue import RULES_REVISION, asked_of, run_checks
from eval_assets.checks.finding import Check, CheckContext, Finding
from eval_assets.fingerprint import digest
from eval_assets.interrupts import raise_if_interrupted
from eval_assets.llm.redaction import redactor
from eval_assets.pipeline.attempts import NOT_COMPLETED, CaseAttempt
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row
from eval_assets.suite.folder import Suite
from eval_assets.usercode.loading import load_callable


def load_custom_checks(suite: Suite) -> dict[str, Check]:
    return {
        name: load_callable(target, suite.document.place(("checks", "custom", name)), "context")
        for name, target in suite.settings.checks.custom.items()
    }


def rule_inputs(evaluation: Evaluation) -> dict[str, str]:
    code = evaluation.check_code
    return {
        "the built-in checks": str(RULES_REVISION),
        "the checks' settings": digest(evaluation.suite.settings.checks.model_dump()),
        **({"the checks' code": code.revision.id} if code else {}),
    }


def check_attempts(evaluation: Evaluation, attempts: Iterable[CaseAttempt], count: int) -> Iterator[Row]:
    """Rows of `rule_checks`."""
    suite, code = evaluation.suite, evaluation.check_code
    with ExitStack() as stack:
        advance = stack.enter_context(evaluation.workspace.progress.task("Checks", count))
        if code:
            stack.enter_context(code.running())
        custom, redact = load_custom_checks(suite), redactor(suite.settings.models.values())
        for case, run in attempts:
            if run["ending"] == Ending.COMPLETED:
                findings = run_checks(CheckContext(case, result_of(run), suite.settings.checks), custom)
            else:
                findings = dict.fromkeys([*asked_of(case.expect), *custom], Finding(Status.ERROR, "", NOT_COMPLETED))
                findings |= breaches(CheckContext(case, result_of(run), suite.settings.checks))
            raise_if_interrupted()
            for name, finding in findings.items():
                yield {
                    "case_id": case.id,
                    "trial": run["trial"],
                    "check": name,
                    "status": finding.status.value,
                    "expected": finding.expected,
                    "observed": redact(finding.observed) if finding.status is Status.ERROR else finding.observed,
                    "measures": to_json(finding.measures) if finding.measures else None,
                }
            advance()
