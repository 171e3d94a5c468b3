"""`agent_runs`: what the agent did on each attempt."""

from collections.abc import Iterable, Iterator
from itertools import product

from pydantic_core import from_json

from eval_assets.agents.attempt import Attempt
from eval_assets.agents.recorded import READING_REVISION, read_recordings
from eval_assets.agents.redacted_rows import without_secrets
from eval_assets.agents.rows import attempt_columns
from eval_assets.llm.completion import NOT_SENT
from eval_assets.llm.redaction import Secrets
from eval_assets.pipeline.attempts import Costing, Job, identity, jobs_for, models_named, prices_digest, unanswered
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.live_agent import make_attempts
from eval_assets.pipeline.recovery import attempts_due
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.pipeline.workspace import now
from eval_assets.stats.summaries import total
from eval_assets.status import Ending
from eval_assets.store.tables import Partition, Row
from eval_assets.suite.agent_settings import LiveSettings, RecordedAgentSettings

_MOST_WARNINGS = 1_000
_CUT_OFF = ("length", "content_filter")


def _inputs(evaluation: Evaluation) -> dict[str, str]:
    agent = evaluation.version.agent
    if evaluation.subject.code and not evaluation.only_looks:
        evaluation.subject.code.refresh()  # this run may have waited for another
    inputs = evaluation.subject.inputs | {
        "the cases' inputs": evaluation.digest_of_cases("inputs", lambda case: (case.id, case.input_digest)),
        "the prices": prices_digest(evaluation.suite.settings, models_named(agent)),
    }
    if isinstance(agent, RecordedAgentSettings):
        return inputs | {"the reading of recordings": str(READING_REVISION)}
    return inputs | {
        "the number of trials": str(evaluation.trials),
        "the sampling round": evaluation.sampling_round,
        "the time limit": str(agent.timeout_s),
    }


def _build(evaluation: Evaluation, _: Parents, details: Details) -> Iterator[Row]:
    agent, request, subject = evaluation.version.agent, evaluation.request, evaluation.subject
    details.update(
        agent=subject.settings,
        agent_fingerprint=subject.fingerprint,
        model_entry=models_named(agent)[0],
        definition=subject.definition,
        round=evaluation.sampling_round,
        only=request.only,
        trials_asked=request.trials,
        currency=evaluation.suite.settings.currency,
    )
    if request.is_partial:
        last = evaluation.workspace.store.newest("agent_runs", Partition(request.version, request.split))
        details["follows"] = last.number if last else 0
    if revision := getattr(agent, "revision", None):
        details["revision"] = revision
    is_recorded = isinstance(agent, RecordedAgentSettings)
    rows = recorded_rows(evaluation, agent, details) if is_recorded else _live_rows(evaluation, agent, details)  # type: ignore[arg-type]
    secrets = Secrets(evaluation.suite.settings.models.values(), agent, evaluation.suite.folder)
    rows = (without_secrets(row, secrets) for row in rows)  # a recording's, and those that version 0.1.0 journalled
    yield from _described(map(Costing(evaluation.suite.settings, *models_named(agent)).priced, rows), details)
    evaluation.workspace.rounds_sampled.add(evaluation.sampling_round)


def _described(rows: Iterable[Row], details: Details) -> Iterator[Row]:
    """Passes the rows on one by one, since all their transcripts may not fit in memory."""
    models, refused, users_costs = set(), set(), []
    warnings: list[str] = []
    trials = cut_off = crashed_before = 0
    oldest = now()
    for row in rows:
        trials, oldest = max(trials, row["trial"] + 1), min(oldest, row["finished_at"])
        cut_off += from_json(row["metadata"]).get("finish_reason") in _CUT_OFF
        crashed_before += row["earlier_crashes"] > 0
        models.add(row["model"])
        refused.update(row.get("adaptations", ()))
        if row["warning"] and len(warnings) < _MOST_WARNINGS:
            warnings.append(f"{row['case_id']}: {row['warning']}")
        if "user_usage" in row:
            users_costs.append(row.get("user_cost"))
        yield row
    details.update(trials=trials, oldest_call=oldest, cut_off=cut_off, crashed_before=crashed_before, warnings=warnings)
    details.update(models=sorted(filter(None, models)), adaptations=sorted(refused))
    if users_costs:
        details["user_cost"] = total(users_costs)


def live_jobs(evaluation: Evaluation) -> list[Job]:
    trials = product(evaluation.cases, range(evaluation.trials))
    return jobs_for(evaluation.version.name, evaluation.subject.fingerprint, evaluation.sampling_round, trials)


def _live_rows(evaluation: Evaluation, agent: LiveSettings, details: Details) -> Iterator[Row]:
    journal, jobs = evaluation.workspace.journal, live_jobs(evaluation)
    crashes = journal.failure_counts(Ending.CRASH)
    due = attempts_due(evaluation, agent, jobs)
    details["resumed"] = len(jobs) - len(due) if evaluation.is_opaque else 0
    evaluation.begin_sampling()
    errored = make_attempts(evaluation, due)
    details.update(retry=len(errored), not_tried=sum(r["error"].startswith(NOT_SENT) for r in errored.values()))
    errors, details["recovered"] = journal.failure_counts(Ending.ERROR), 0
    for job in jobs:
        record = errored.get(job.key) or journal.attempt(job.key, agent.timeout_s) or {}
        is_completed = record["ending"] == Ending.COMPLETED
        details["recovered"] += is_completed and job.key in errors
        yield job.row(record) | {"earlier_crashes": crashes[job.key] if is_completed else 0}


def recorded_rows(evaluation: Evaluation, agent: RecordedAgentSettings, details: Details) -> Iterator[Row]:
    recordings = read_recordings(evaluation.suite.folder / agent.path, agent.path)
    details["unknown_case_ids"] = sorted(recordings.keys() - {case.id for case in evaluation.suite.cases})
    read_at = now()
    most_trials = max(map(len, recordings.values()), default=1)
    for case in evaluation.cases:
        if case.id not in recordings:
            why = f"{agent.path} holds no result for this case"
            yield from (unanswered(case, trial, why) for trial in range(most_trials))
        for trial, result in sorted(recordings.pop(case.id, {}).items()):
            columns = attempt_columns(Attempt(Ending.COMPLETED, result), case.input)
            yield identity(case, trial) | columns | {"finished_at": read_at}


STAGE = Stage(
    "agent_runs",
    "What the agent did. One row is one attempt: its reply, transcript, tool calls, evidence, effects and cost.",
    inputs=_inputs,
    build=_build,
    reads_part_of=("split_cases", "prompt"),
    code=lambda evaluation: evaluation.subject.code,
)
