"""One status for an attempt, from all its checks and verdicts."""

from collections.abc import Iterable, Iterator

from pydantic_core import to_json

from eval_assets.agents.redacted_rows import without_secrets
from eval_assets.llm.redaction import Secrets
from eval_assets.pipeline.attempts import CaseAttempt
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.metrics import judge_check
from eval_assets.pipeline.scoring.asker import Reuse
from eval_assets.pipeline.scoring.parts import in_parts
from eval_assets.pipeline.scoring.rules import check_attempts
from eval_assets.pipeline.scoring.verdicts import judge_attempts, questions_of
from eval_assets.stats.summaries import total
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row
from eval_assets.suite.case import Case

_STATUS_OF_ENDING = {Ending.CRASH: Status.FAIL, Ending.ERROR: Status.ERROR}
_KEPT_OF_A_VERDICT = ("judge", "status", "model", "calls")


def with_findings(
    attempts: Iterable[CaseAttempt], checks: Iterable[Row], verdicts: Iterable[Row]
) -> Iterator[tuple[Case, Row, list[Row]]]:
    """All three come in the attempts' order, so they are merged without holding any in memory."""
    as_findings = (
        v | {"check": judge_check(v["judge"]), "expected": "pass", "observed": v["critique"]} for v in verdicts
    )
    streams = [iter(checks), as_findings]
    heads = [next(stream, None) for stream in streams]
    for case, run in attempts:
        findings = []
        for index, stream in enumerate(streams):
            while (head := heads[index]) and head["case_id"] == case.id and head["trial"] == run["trial"]:
                findings.append(head)
                heads[index] = next(stream, None)
        yield case, run, findings
    assert not any(heads), "a finding was left without its attempt"


def outcome_of(run: Row, findings: list[Row], scores: Iterable[str] = ()) -> Row:
    """`scores` are those that other attempts reported, and that one which did not complete could not."""
    checks = {finding["check"]: finding["status"] for finding in findings}
    if run["ending"] == Ending.COMPLETED:
        status = Status.worst(checks.values())
        problems = [finding for finding in findings if finding["status"] != Status.PASS]
    else:
        status, breaches = _STATUS_OF_ENDING[run["ending"]], [f for f in findings if f["status"] == Status.FAIL]
        checks |= dict.fromkeys(scores, Status.ERROR)
        problems = [{"check": "agent", "status": status.value, "expected": "a reply", "observed": run["error"]}]
        status, problems = Status.FAIL if breaches else status, problems + breaches
    return {
        "status": status.value,
        "checks": to_json(checks),
        "findings": problems,
        "judge_cost": total(finding["cost"] for finding in findings if "judge" in finding),
    }


def score(evaluation: Evaluation, attempts: Iterable[CaseAttempt], reuse: Reuse) -> Iterator[Row]:
    """Each attempt's row with its outcome and verdicts, under this evaluation's checks and judges."""
    secrets = Secrets(evaluation.suite.settings.models.values(), evaluation.version.agent, evaluation.suite.folder)
    # They go into a pin, and may have been stored by version 0.1.0, or where a variable was not set.
    attempts = ((case, without_secrets(run, secrets)) for case, run in attempts)
    for part in in_parts(evaluation, questions_of(evaluation.judges), attempts):
        checks = list(check_attempts(evaluation, part, len(part)))
        judged = list(judge_attempts(evaluation, part, len(part), reuse))
        for _, run, own in with_findings(part, checks, judged):
            verdicts = [{key: v.get(key) for key in _KEPT_OF_A_VERDICT} for v in own if v.get("calls")]
            yield run | outcome_of(run, own) | {"verdicts": to_json(verdicts)}
        del part, checks, judged  # before the next part is read
