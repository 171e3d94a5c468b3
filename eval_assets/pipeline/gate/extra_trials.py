"""Trials beyond a run's own: the baseline's, paid for once, and the ones that confirm a drop."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

from eval_assets.errors import UsageError
from eval_assets.pipeline.attempts import CaseAttempt, Costing, Job, jobs_for, models_named, stored_attempts
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.references import Source, sampling_of
from eval_assets.pipeline.live_agent import make_attempts
from eval_assets.status import Ending
from eval_assets.store.tables import Row, Table


def first_outcomes(evaluation: Evaluation, jobs: list[Job]) -> dict[str, Row]:
    """A crash stands: trying it again until it passes would flatter whichever side is compared more often."""
    journal = evaluation.workspace.journal
    crashed = journal.failure_counts(Ending.CRASH) if not evaluation.request.retry_crashes else ()
    records = {job.key: journal.first_failure(job.key, Ending.CRASH) for job in jobs if job.key in crashed}
    found = ((job, records.get(job.key) or journal.result(job.key)) for job in jobs)
    return {job.key: job.row(record) for job, record in found if record}


def obtain(evaluation: Evaluation, jobs: list[Job], label: str) -> list[CaseAttempt]:
    rows, journal = first_outcomes(evaluation, jobs), evaluation.workspace.journal
    unfinished = make_attempts(evaluation, [job for job in jobs if job.key not in rows], label)
    costing = Costing(evaluation.suite.settings, *models_named(evaluation.version.agent))
    made = ((job, rows.get(job.key) or unfinished.get(job.key) or journal.result(job.key) or {}) for job in jobs)
    return [(job.case, costing.priced(job.row(record))) for job, record in made]


def still_holds(evaluation: Evaluation, runs: Table) -> bool:
    """Whether this version's agent is provably the one that made `runs`."""
    try:
        subject = evaluation.subject
    except UsageError:  # its prompt or its code is gone
        return False
    if evaluation.is_opaque and runs.details["round"] not in evaluation.rounds_sampled:
        return False
    if subject.code is None or "code" not in runs.details:
        return bool(subject.fingerprint == runs.details["agent_fingerprint"])
    return subject.definition == runs.details["definition"] and subject.code.is_unchanged(runs.details["code"])


def evaluation_of(evaluation: Evaluation, version: str) -> Evaluation:
    """Another version's agent, on the same split and at this evaluation's expense."""
    request = replace(evaluation.request, version=version, trials=None, fresh=False, compare=False, nights=False)
    other = Evaluation(evaluation.workspace, request)
    other.calls, other.budget, other.dagster_run_id = evaluation.calls, evaluation.budget, evaluation.dagster_run_id
    return other


def baseline_attempts(
    evaluation: Evaluation, source: Source, note: Callable[[str], None]
) -> tuple[list[CaseAttempt], list[CaseAttempt]]:
    """What the source holds for today's cases, and the further trials of the same agent."""
    runs, gate = source.runs, evaluation.suite.settings.gate
    stored = list(stored_attempts(evaluation.cases, runs))
    if runs.details["agent"]["kind"] == "recorded":
        return stored, []
    have = {(case.id, row["trial"]) for case, row in stored if row["ending"] != Ending.ERROR}
    wanted = product(range(max(gate.baseline_trials, runs.details["trials"])), evaluation.cases)
    jobs = jobs_for(source.version, *sampling_of(runs), ((c, t) for t, c in wanted if (c.id, t) not in have))
    journalled = first_outcomes(evaluation, jobs)
    costing = Costing(evaluation.suite.settings)
    further = [(job.case, costing.priced(journalled[job.key])) for job in jobs if job.key in journalled]

    def served_by_another(attempts: list[CaseAttempt]) -> set[str]:
        models = runs.details["models"]
        return {row["model"] for _, row in attempts if row["model"]} - set(models) if len(models) == 1 else set()

    due = [job for job in jobs if job.key not in journalled]
    baseline = evaluation_of(evaluation, source.version)
    baseline.judges = {}  # the candidate's judges score it, so its own need no key
    if not still_holds(baseline, runs):
        name = source.version
        is_opaque = runs.details["agent"]["kind"] in ("http", "command") and "revision" not in runs.details
        if not is_opaque:
            note(f"{name} has changed since these results. To move the baseline, run it, then: baseline pin {name}")
        elif due:
            note(f"{name} declared no `revision` and may have changed since these results, so it gets no more trials.")
    elif due and not served_by_another(further):
        if len(due) > (allowed := gate.cap(len(evaluation.cases)) // 2):
            note(f"The cap on extra calls left {len(due) - allowed} baseline trials unmade (`gate.max_extra_calls`).")
        if due := due[:allowed]:
            evaluation.workspace.progress.say(
                f"Making {len(due)} extra agent calls for the baseline. They are paid once."
            )
        # One call first, to see that the same model still answers.
        further += obtain(baseline, due[:1], "Baseline")
        if not served_by_another(further):
            further += obtain(baseline, due[1:], "Baseline")
    if others := served_by_another(further):
        note(f"{min(others)} now answers for {source.version}, so the baseline gets no further trials.")
    further = [(case, row) for case, row in further if row["model"] not in others]
    # An error that could not be made good stays, so that its case counts as unscored.
    redone = {(case.id, row["trial"]) for case, row in further}
    return [(case, row) for case, row in stored if (case.id, row["trial"]) not in redone], further
