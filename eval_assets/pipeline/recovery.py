"""Paid calls that the journal lacks and the newest table has: another machine's, or a lost journal's."""

from pydantic_core import from_json

from eval_assets.pipeline.attempts import Job, stored_attempts, unpriced
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.status import Ending
from eval_assets.store.tables import Partition, Table
from eval_assets.suite.agent_settings import LiveSettings
from eval_assets.suite.case import Case


def attempts_due(evaluation: Evaluation, agent: LiveSettings, jobs: list[Job]) -> list[Job]:
    """Those that neither has. The table's are copied into the journal."""
    journal, runs = evaluation.workspace.journal, _newest(evaluation, "agent_runs")
    due = {job.key: job for job in jobs if not journal.has_attempt(job.key, agent.timeout_s)}
    if not due or not runs or runs.provenance.inputs.get("the time limit") != str(agent.timeout_s):
        return list(due.values())
    if any(row["key"] in due and row["ending"] != Ending.ERROR for row in runs.rows("key", "ending")):
        for row in runs.rows():
            if row["ending"] == Ending.COMPLETED and due.pop(row["key"], None):
                journal.add_result(row["key"], unpriced(row) | {"elapsed_s": agent.timeout_s})
            elif row["ending"] == Ending.CRASH and due.pop(row["key"], None):
                journal.add_failure(row["key"], Ending.CRASH, unpriced(row) | {"timed_out_at": agent.timeout_s})
    return list(due.values())


def answered_case(evaluation: Evaluation) -> Case | None:
    """One that this version's newest run completed."""
    runs = _newest(evaluation, "agent_runs")
    stored = stored_attempts(evaluation.cases, runs, "ending") if runs else ()
    return next((case for case, row in stored if row["ending"] == Ending.COMPLETED), None)


def recover_verdicts(evaluation: Evaluation) -> None:
    journal, verdicts = evaluation.workspace.journal, _newest(evaluation, "judge_verdicts")
    for row in verdicts.rows("calls") if verdicts and evaluation.judges else ():
        for call in from_json(row["calls"]):
            if "error" not in call and not journal.result(key := call.pop("key")):
                del call["asked"]
                journal.add_result(key, call)


def _newest(evaluation: Evaluation, asset: str) -> Table | None:
    return evaluation.workspace.store.newest(asset, Partition(evaluation.request.version, evaluation.request.split))
