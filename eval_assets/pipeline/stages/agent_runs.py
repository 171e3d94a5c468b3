"""`agent_runs`: what the agent did on each attempt."""

from collections.abc import Iterator
from itertools import product

from eval_assets.agents.attempt import Attempt
from eval_assets.agents.recorded import read_recordings
from eval_assets.agents.rows import attempt_columns
from eval_assets.fingerprint import digest
from eval_assets.pipeline.attempts import add_costs, identity, jobs_for, models_named, unanswered
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.live_agent import make_attempts
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.pipeline.workspace import now
from eval_assets.stats.summaries import total
from eval_assets.status import Ending
from eval_assets.store.tables import Row
from eval_assets.suite.agent_settings import LiveSettings, RecordedAgentSettings


def _inputs(evaluation: Evaluation) -> dict[str, str]:
    agent, settings = evaluation.version.agent, evaluation.suite.settings
    prices = {name: [m.model, m.price.model_dump()] for name, m in settings.models.items() if m.price}
    inputs = evaluation.subject.inputs | {
        "the cases' inputs": digest([(case.id, case.input_digest) for case in evaluation.cases]),
        "the prices": digest([settings.currency, prices]),
    }
    if isinstance(agent, RecordedAgentSettings):
        return inputs
    return inputs | {
        "the number of trials": str(evaluation.trials),
        "the sampling round": evaluation.sampling_round,
        "the time limit": str(agent.timeout_s),
    }


def _build(evaluation: Evaluation, _: Parents, details: Details) -> list[Row]:
    agent, request, subject = evaluation.version.agent, evaluation.request, evaluation.subject
    if isinstance(agent, RecordedAgentSettings):
        rows = list(_recorded_rows(evaluation, agent, details))
    else:
        rows = _live_rows(evaluation, agent, details)
    add_costs(rows, evaluation.suite.settings, *models_named(agent))
    evaluation.rounds_sampled.add(evaluation.sampling_round)
    if simulated := [row for row in rows if "user_usage" in row]:
        details["user_cost"] = total(row.get("user_cost") for row in simulated)
    if revision := getattr(agent, "revision", None):
        details["revision"] = revision
    details.update(
        agent=subject.settings,
        agent_fingerprint=subject.fingerprint,
        definition=subject.definition,
        round=evaluation.sampling_round,
        only=request.only,
        trials=max(row["trial"] for row in rows) + 1,
        trials_asked=request.trials,
        currency=evaluation.suite.settings.currency,
        oldest_call=min(row["finished_at"] for row in rows),
        models=sorted({row["model"] for row in rows if row["model"]}),
        cut_off=sum(row["metadata"].startswith('{"finish_reason"') for row in rows),
        crashed_before=sum(row["earlier_crashes"] > 0 for row in rows),
        warnings=[f"{row['case_id']}: {row['warning']}" for row in rows if row["warning"]],
    )
    return rows


def _live_rows(evaluation: Evaluation, agent: LiveSettings, details: Details) -> list[Row]:
    journal, trials = evaluation.workspace.journal, product(evaluation.cases, range(evaluation.trials))
    jobs = jobs_for(evaluation.version.name, evaluation.subject.fingerprint, evaluation.sampling_round, trials)
    # An attempt that was in time under a longer limit would not have been under this one.
    records = {job.key: r for job in jobs if (r := journal.result(job.key)) and r["elapsed_s"] <= agent.timeout_s}
    earlier_crashes = journal.failure_counts(Ending.CRASH)
    records |= make_attempts(evaluation, [job for job in jobs if job.key not in records])
    details["retry"] = sum(record["ending"] != Ending.COMPLETED for record in records.values())
    return [job.row(records.pop(job.key)) | {"earlier_crashes": earlier_crashes[job.key]} for job in jobs]


def _recorded_rows(evaluation: Evaluation, agent: RecordedAgentSettings, details: Details) -> Iterator[Row]:
    recordings = read_recordings(evaluation.suite.folder / agent.path, agent.path)
    details["unknown_case_ids"] = sorted(recordings.keys() - {case.id for case in evaluation.suite.cases})
    read_at = now()
    most_trials = max(map(len, recordings.values()), default=1)
    for case in evaluation.cases:
        if case.id not in recordings:
            why = f"{agent.path} holds no result for this case"
            yield from (unanswered(case, trial, why) for trial in range(most_trials))
        for trial, result in sorted(recordings.get(case.id, {}).items()):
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
