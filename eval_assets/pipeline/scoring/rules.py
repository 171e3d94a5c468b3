"""Running the rule checks over attempts."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial

from pydantic_core import to_json

from eval_assets.agents.rows import result_of
from eval_assets.checks.breaches import breaches
from eval_assets.checks.catalogue import RULES_REVISION, asked_of, run_checks
from eval_assets.checks.finding import Check, CheckContext, Finding
from eval_assets.checks.redacted import checked_with_secrets
from eval_assets.files.half_characters import well_formed
from eval_assets.fingerprint import digest
from eval_assets.interrupts import raise_if_interrupted
from eval_assets.llm.redaction import Secrets, secrets_kept_out
from eval_assets.pipeline.attempts import NOT_COMPLETED, CaseAttempt
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.input_names import CHECKS_CODE
from eval_assets.pipeline.quiet import quiet_on_test
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row
from eval_assets.suite.case import Case
from eval_assets.suite.folder import Suite
from eval_assets.suite.settings import CheckSettings
from eval_assets.usercode.loading import load_callable
from eval_assets.usercode.observer import observed


def load_custom_checks(suite: Suite) -> dict[str, Check]:
    with secrets_kept_out(suite.settings.models.values()):
        return {
            name: observed()(load_callable(target, suite.document.place(("checks", "custom", name)), "context"))
            for name, target in suite.settings.checks.custom.items()
        }


def rule_inputs(evaluation: Evaluation) -> dict[str, str]:
    code = evaluation.check_code
    return {
        "the built-in checks": str(RULES_REVISION),
        "the checks' settings": digest(evaluation.suite.settings.checks.model_dump()),
        **({CHECKS_CODE: code.id} if code else {}),
    }


def check_attempts(evaluation: Evaluation, attempts: Iterable[CaseAttempt], count: int) -> Iterator[Row]:
    """Rows of `rule_checks`."""
    suite, code = evaluation.suite, evaluation.check_code
    with ExitStack() as stack:
        advance = stack.enter_context(evaluation.workspace.progress.task("Checks", count))
        if code:
            stack.enter_context(code.running())
            stack.enter_context(quiet_on_test(evaluation.request.split))
        custom = load_custom_checks(suite)
        check = partial(_findings, suite.settings.checks, custom)
        secrets = Secrets(suite.settings.models.values(), evaluation.version.agent, suite.folder)
        for case, run in attempts:
            findings = checked_with_secrets(case, run, secrets, check)
            raise_if_interrupted()
            for name, finding in findings.items():
                storable = partial(_storable, secrets, is_error=finding.status is Status.ERROR)
                yield {
                    "case_id": case.id,
                    "trial": run["trial"],
                    "check": name,
                    "status": finding.status.value,
                    "expected": storable(finding.expected),
                    "observed": storable(finding.observed),
                    "measures": to_json(finding.measures) if finding.measures else None,
                }
            advance()


def _findings(settings: CheckSettings, custom: dict[str, Check], case: Case, run: Row) -> dict[str, Finding]:
    context = CheckContext(case, result_of(run), settings)
    if run["ending"] == Ending.COMPLETED:
        return run_checks(context, custom)
    return dict.fromkeys([*asked_of(case.expect), *custom], Finding(Status.ERROR, "", NOT_COMPLETED)) | breaches(
        context
    )


def _storable(secrets: Secrets, text: str, *, is_error: bool) -> str:
    """A custom check may say anything, and a case may ban a secret by its value."""
    return secrets.redact(well_formed(text)) if is_error else str(secrets.hidden_in(well_formed(text)))
