"""Trials beyond a run's own: the baseline's, paid for once, and the ones that confirm a drop."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, product

from eval_assets.pipeline.attempts import CaseAttempt, Costing, Job, jobs_for, models_named, stored_attempts
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.references import Source, sampling_of
from eval_assets.pipeline.gate.repricing import at_todays_prices, costing_of
from eval_assets.pipeline.live_agent import make_attempts
from eval_assets.pipeline.sameness import still_holds
from eval_assets.status import Ending
from eval_assets.store.tables import Row


class ExtraTrials:
    """Read from the journal each time they are wanted, since all their transcripts may not fit in memory."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._journal = evaluation.workspace.journal
        self._unfinished: dict[str, Row] = {}

    def record(self, job: Job) -> Row:
        """Empty if it has not been made."""
        return self._unfinished.get(job.key) or self._journal.attempt(job.key, 300) or {}

    def served_by(self, jobs: list[Job]) -> dict[str, str | None]:
        """By key, the model behind each that has been made."""
        return {job.key: record["model"] for job in jobs if (record := self.record(job))}

    def make(self, evaluation: Evaluation, jobs: list[Job], label: str) -> None:
        self._unfinished |= make_attempts(evaluation, [job for job in jobs if not self.record(job)], label)

    def attempts(self, jobs: Iterable[Job], costing: Costing) -> Iterator[CaseAttempt]:
        return ((job.case, costing.priced(job.row(self.record(job)))) for job in jobs)


def obtain(evaluation: Evaluation, jobs: list[Job], label: str) -> Iterator[CaseAttempt]:
    trials = ExtraTrials(evaluation)
    trials.make(evaluation, jobs, label)
    return trials.attempts(jobs, Costing(evaluation.suite.settings, *models_named(evaluation.version.agent)))


def evaluation_of(evaluation: Evaluation, version: str) -> Evaluation:
    """Another version's agent, on the same split and at this evaluation's expense."""
    request = replace(evaluation.request, version=version, trials=None, fresh=False, compare=False, nights=False)
    other = Evaluation(evaluation.workspace, request)
    other.calls, other.budget, other.dagster_run_id = evaluation.calls, evaluation.budget, evaluation.dagster_run_id
    return other


@dataclass(frozen=True)
class BaselineAttempts:
    attempts: Iterator[CaseAttempt]
    """What the source holds for today's cases, and then the further trials of the same agent."""
    stored: int
    further: int = 0


def baseline_attempts(evaluation: Evaluation, source: Source, note: Callable[[str], None]) -> BaselineAttempts:
    runs, gate, trials = source.runs, evaluation.suite.settings.gate, ExtraTrials(evaluation)
    endings = {(c.id, row["trial"]): row["ending"] for c, row in stored_attempts(evaluation.cases, runs, "ending")}
    stored = at_todays_prices(evaluation, runs)
    if runs.details["agent"]["kind"] == "recorded":
        return BaselineAttempts(stored, len(endings))
    wanted = product(range(max(gate.baseline_trials, runs.details["trials"])), evaluation.cases)
    lacking = ((case, trial) for trial, case in wanted if endings.get((case.id, trial), Ending.ERROR) == Ending.ERROR)
    jobs = jobs_for(source.version, *sampling_of(runs), lacking)
    served_by = trials.served_by(jobs)

    def other_models() -> set[str]:
        own = runs.details["models"]
        return set(filter(None, served_by.values())) - set(own) if len(own) == 1 else set()

    baseline = evaluation_of(evaluation, source.version)
    baseline.judges = {}  # the candidate's judges score it, so its own need no key
    if not still_holds(baseline, runs):
        _note_change(source, len(served_by) < len(jobs), note)
    elif not other_models():
        due = _due_within_cap(evaluation, jobs, served_by, note)
        for part in (due[:1], due[1:]):  # one call first, to see that the same model still answers
            if not other_models():
                trials.make(baseline, part, "Baseline")
                served_by |= trials.served_by(part)
    if others := other_models():
        note(f"{min(others)} now answers for {source.version}, so the baseline gets no further trials.")

    further = [job for job in jobs if job.key in served_by and served_by[job.key] not in others]
    # An error that could not be made good stays, so that its case counts as unscored.
    redone = {(job.case.id, job.trial) for job in further}
    kept = ((case, row) for case, row in stored if (case.id, row["trial"]) not in redone)
    made = trials.attempts(further, costing_of(evaluation.suite.settings, runs))
    return BaselineAttempts(chain(kept, made), len(endings.keys() - redone), len(further))


def _note_change(source: Source, lacks_trials: bool, note: Callable[[str], None]) -> None:
    name, details = source.version, source.runs.details
    if details["agent"]["kind"] not in ("http", "command") or "revision" in details:
        note(f"{name} has changed since these results. To move the baseline, run it, then: baseline pin {name}")
    elif lacks_trials:
        note(f"{name} declared no `revision` and may have changed since these results, so it gets no more trials.")


def _due_within_cap(
    evaluation: Evaluation, jobs: list[Job], made: Container[str], note: Callable[[str], None]
) -> list[Job]:
    """Half of the cap is left for confirming. Trials made earlier count, so that a rerun adds none."""
    allowed = evaluation.suite.settings.gate.cap(len(evaluation.cases)) // 2
    if unmade := sum(job.key not in made for job in jobs[allowed:]):
        note(f"The cap on extra calls left {unmade} baseline trials unmade (`gate.max_extra_calls`).")
    if due := [job for job in jobs[:allowed] if job.key not in made]:
        evaluation.workspace.progress.say(f"Making {len(due)} extra agent calls for the baseline. They are paid once.")
    return due
