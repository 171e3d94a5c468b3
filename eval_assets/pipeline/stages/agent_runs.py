"""`agent_runs`: what the agent did on each attempt."""

from collections.abc import Iterator

from eval_assets.agents.attempt import Attempt
from eval_assets.agents.recorded import read_recordings
from eval_assets.agents.result import AgentResult
from eval_assets.agents.rows import attempt_columns
from eval_assets.fingerprint import digest
from eval_assets.llm.prices import Pricer
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.live_agent import Job, LiveSettings, make_attempts
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.pipeline.workspace import now
from eval_assets.status import Ending
from eval_assets.store.tables import Row, Table
from eval_assets.suite.case import Case
from eval_assets.suite.settings import ChatAgentSettings, RecordedAgentSettings


def _inputs(evaluation: Evaluation) -> dict[str, str]:
    agent, settings = evaluation.version.agent, evaluation.suite.settings
    inputs = evaluation.subject.inputs | {
        "the cases' inputs": digest([(case.id, case.input_digest) for case in evaluation.cases]),
        "the prices": digest(
            [settings.currency, {m.model: m.price.model_dump() for m in settings.models.values() if m.price}]
        ),
    }
    if isinstance(agent, RecordedAgentSettings):
        return inputs
    return inputs | {
        "the number of trials": str(evaluation.trials),
        "the sampling round": evaluation.sampling_round,
        "the time limit": str(agent.timeout_s),
    }


def _build(evaluation: Evaluation, _: Parents, details: Details) -> list[Row]:
    agent, request = evaluation.version.agent, evaluation.request
    if isinstance(agent, RecordedAgentSettings):
        rows = list(_recorded_rows(evaluation, agent, details))
    else:
        rows = _live_rows(evaluation, agent, details)
    _add_costs(evaluation, rows)
    details.update(
        agent=evaluation.subject.settings,
        agent_fingerprint=evaluation.subject.fingerprint,
        round=evaluation.sampling_round,
        only=request.only,
        trials_asked=request.trials,
        currency=evaluation.suite.settings.currency,
        calls=evaluation.calls["agent"],
        oldest_call=min(row["finished_at"] for row in rows),
        models=sorted({row["model"] for row in rows if row["model"]}),
        crashed_before=sum(row["earlier_crashes"] > 0 for row in rows),
        warnings=[f"{row['case_id']}: {row['warning']}" for row in rows if row["warning"]],
    )
    return rows


def _live_rows(evaluation: Evaluation, agent: LiveSettings, details: Details) -> list[Row]:
    journal = evaluation.workspace.journal
    scope = digest([evaluation.version.name, evaluation.subject.fingerprint, evaluation.sampling_round])
    jobs = [
        Job(case, trial, digest([scope, case.id, case.input_digest, trial]))
        for case in evaluation.cases
        for trial in range(evaluation.trials)
    ]
    # An attempt that was in time under a longer limit would not have been under this one.
    records = {job.key: r for job in jobs if (r := journal.result(job.key)) and r["elapsed_s"] <= agent.timeout_s}
    earlier_crashes = journal.failure_counts(Ending.CRASH)
    if due := [job for job in jobs if job.key not in records]:
        records |= make_attempts(evaluation, agent, due)
    details["retry"] = sum(record["ending"] != Ending.COMPLETED for record in records.values())
    return [
        records[job.key]
        | _identity(job.case, job.trial)
        | {"key": job.key, "earlier_crashes": earlier_crashes[job.key]}
        for job in jobs
    ]


def _recorded_rows(evaluation: Evaluation, agent: RecordedAgentSettings, details: Details) -> Iterator[Row]:
    recordings = read_recordings(evaluation.suite.folder / agent.path, agent.path)
    details["unknown_case_ids"] = sorted(recordings.keys() - {case.id for case in evaluation.suite.cases})
    read_at = now()
    for case in evaluation.cases:
        if case.id not in recordings:
            yield _unanswered(case, 0, f"{agent.path} holds no result for this case")
        for trial, result in sorted(recordings.get(case.id, {}).items()):
            yield _identity(case, trial) | attempt_columns(Attempt(Ending.COMPLETED, result)) | {"finished_at": read_at}


def _identity(case: Case, trial: int) -> Row:
    return {"case_id": case.id, "trial": trial, "input_digest": case.input_digest, "earlier_crashes": 0}


def _unanswered(case: Case, trial: int, why: str) -> Row:
    attempt = Attempt(Ending.ERROR, AgentResult(reply=""), why)
    return _identity(case, trial) | attempt_columns(attempt) | {"finished_at": now()}


def _add_costs(evaluation: Evaluation, rows: list[Row]) -> None:
    """Here and not in the journal, so that correcting a price calls nothing."""
    agent, settings = evaluation.version.agent, evaluation.suite.settings
    by_model = {model.model: Pricer(model, settings.currency) for model in settings.models.values()}
    own = Pricer(settings.models[agent.model], settings.currency) if isinstance(agent, ChatAgentSettings) else None
    for row in rows:
        if row["cost"] is None and (pricer := own or by_model.get(row["model"])):
            row["cost"] = pricer.cost(row, row["finished_at"])


def attempts_to_score(evaluation: Evaluation, runs: Table, *columns: str) -> Iterator[tuple[Case, Row]]:
    """Today's cases with their stored attempts. A reply is never scored against an input that it did not answer."""
    cases = {case.id: case for case in evaluation.cases}
    answered: set[str] = set()
    trials = {0}
    for row in runs.rows(*(("case_id", "trial", "input_digest", *columns) if columns else ())):
        trials.add(row["trial"])
        if (case := cases.get(row["case_id"])) and case.input_digest == row["input_digest"]:
            answered.add(case.id)
            yield case, row
    for case in evaluation.cases:
        if case.id not in answered:
            why = "the case is new or was edited since the agent ran; run the version again"
            yield from ((case, _unanswered(case, trial, why)) for trial in sorted(trials))


STAGE = Stage(
    "agent_runs",
    "What the agent did. One row is one attempt: its reply, transcript, tool calls, evidence, effects and cost.",
    inputs=_inputs,
    build=_build,
    reads_part_of=("split_cases", "prompt"),
    code=lambda evaluation: evaluation.subject.code,
)
