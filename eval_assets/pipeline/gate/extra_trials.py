"""Trials beyond a run's own: the baseline's, paid for once, and the ones that confirm a drop."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, product

from eval_assets.pipeline.attempts import CaseAttempt, Costing, Job, jobs_for, models_named, stored_attempts
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.references import Source, own_sampling, sampling_of
from eval_assets.pipeline.gate.repricing import at_todays_prices, costing_of
from eval_assets.pipeline.live_agent import make_attempts
from eval_assets.pipeline.sameness import still_holds
from eval_assets.status import Ending
from eval_assets.store.journal import Journal
from eval_assets.store.tables import Row, Table
from eval_assets.suite.agent_settings import LiveSettings
from eval_assets.suite.case import Case


class ExtraTrials:
    """Read from the journal each time they are wanted, since all their transcripts may not fit in memory."""

    def __init__(self, journal: Journal, limit_s: float) -> None:
        self._journal, self._limit_s = journal, limit_s
        self._errored: dict[str, Row] = {}

    def record(self, job: Job) -> Row:
        """Empty if it has not been made."""
        return self._errored.get(job.key) or self._journal.attempt(job.key, self._limit_s) or {}

    def served_by(self, jobs: list[Job]) -> dict[str, str | None]:
        """By key, the model behind each that has been made."""
        return {job.key: record["model"] for job in jobs if (record := self.record(job))}

    def make(self, evaluation: Evaluation, jobs: list[Job], label: str) -> None:
        self._errored |= make_attempts(evaluation, [job for job in jobs if not self.record(job)], label)

    def attempts(self, jobs: Iterable[Job], costing: Costing) -> Iterator[CaseAttempt]:
        return ((job.case, costing.priced(job.row(self.record(job)))) for job in jobs)


def obtain(
    evaluation: Evaluation, runs: Table, trials: Iterable[tuple[Case, int]], label: str
) -> Iterator[CaseAttempt]:
    """Further trials of `runs`, by this evaluation's agent."""
    extra = ExtraTrials(evaluation.workspace.journal, _time_limit(evaluation))
    jobs = jobs_for(evaluation.request.version, *sampling_of(runs), trials)
    extra.make(evaluation, jobs, label)
    return extra.attempts(jobs, Costing(evaluation.suite.settings, *models_named(evaluation.version.agent)))


def _time_limit(evaluation: Evaluation) -> float:
    agent = evaluation.version.agent
    assert isinstance(agent, LiveSettings)
    return agent.timeout_s


def evaluation_of(evaluation: Evaluation, version: str) -> Evaluation:
    """Another version's agent, on the same split and at this evaluation's expense."""
    request = replace(evaluation.request, version=version, trials=None, fresh=False, compare=False, nights=False)
    other = Evaluation(evaluation.workspace, request)
    other.calls, other.budget, other.dagster_run_id = evaluation.calls, evaluation.budget, evaluation.dagster_run_id
    return other


def agent_behind(evaluation: Evaluation, source: Source) -> Evaluation | None:
    """The baseline version, if it is provably the agent that made these results."""
    baseline = evaluation_of(evaluation, source.version)
    baseline.judges = {}  # the candidate's judges score it, so its own need no key
    return baseline if not source.is_recording and still_holds(baseline, source.runs) else None


def is_the_candidate(evaluation: Evaluation, source: Source) -> bool:
    """Then a new trial of the baseline would be one of the candidate, and could show no change between the two."""
    return source.version == evaluation.request.version and not evaluation.is_rescore  # as when it is being pinned


def other_models(runs: Table, served_by: Iterable[str | None]) -> set[str]:
    own = runs.details["models"]
    return set(filter(None, served_by)) - set(own) if len(own) == 1 else set()


@dataclass(frozen=True)
class BaselineAttempts:
    attempts: Iterator[CaseAttempt]
    """What the source holds for today's cases, and then the further trials of the same agent."""
    stored: int
    further: int = 0
    is_current: bool = False
    """Whether the baseline version is still the agent that made them."""


def baseline_attempts(
    evaluation: Evaluation, source: Source, note: Callable[[str], None], baselines: int = 1
) -> BaselineAttempts:
    runs, gate, baseline = source.runs, evaluation.suite.settings.gate, agent_behind(evaluation, source)
    endings = {(c.id, row["trial"]): row["ending"] for c, row in stored_attempts(evaluation.cases, runs, "ending")}
    stored = at_todays_prices(evaluation, runs)
    if source.is_recording or (is_the_candidate(evaluation, source) and own_sampling(evaluation) == sampling_of(runs)):
        return BaselineAttempts(stored, len(endings))
    limit_s = _time_limit(baseline) if baseline else float(runs.provenance.inputs["the time limit"])
    trials = ExtraTrials(evaluation.workspace.journal, limit_s)
    wanted = product(range(max(gate.baseline_trials, runs.details["trials"])), evaluation.cases)
    lacking = ((case, trial) for trial, case in wanted if endings.get((case.id, trial), Ending.ERROR) == Ending.ERROR)
    jobs = jobs_for(source.version, *sampling_of(runs), lacking)
    served_by = trials.served_by(jobs)

    if baseline is None:
        _note_change(source, len(served_by) < len(jobs), note)
    elif not is_the_candidate(evaluation, source) and not other_models(runs, served_by.values()):
        due = _due_within(evaluation, gate.cap(len(evaluation.cases)) // 2 // baselines, jobs, served_by, note)
        for part in (due[:1], due[1:]):  # one call first, to see that the same model still answers
            if not other_models(runs, served_by.values()):
                trials.make(baseline, part, "Baseline")
                served_by |= trials.served_by(part)
    if others := other_models(runs, served_by.values()):
        note(f"{min(others)} now answers for {source.version}, so the baseline gets no further trials.")

    further = [job for job in jobs if job.key in served_by and served_by[job.key] not in others]
    # An error that could not be made good stays, so that its case counts as unscored.
    redone = {(job.case.id, job.trial) for job in further}
    kept = ((case, row) for case, row in stored if (case.id, row["trial"]) not in redone)
    made = trials.attempts(further, costing_of(evaluation.suite.settings, runs))
    is_current = baseline is not None and not others
    return BaselineAttempts(chain(kept, made), len(endings.keys() - redone), len(further), is_current)


def _note_change(source: Source, lacks_trials: bool, note: Callable[[str], None]) -> None:
    if not source.has_no_revision:
        note(f"{source.version} has changed since these results.")
    elif lacks_trials:
        note(f"{source.version} declared no `revision` and may have changed since, so it gets no more trials.")


def _due_within(
    evaluation: Evaluation, allowed: int, jobs: list[Job], made: Container[str], note: Callable[[str], None]
) -> list[Job]:
    """Half of the cap is left for confirming. Trials made earlier count, so that a rerun adds none."""
    if unmade := sum(job.key not in made for job in jobs[allowed:]):
        note(f"The cap on extra calls left {unmade} baseline trials unmade (`gate.max_extra_calls`).")
    if due := [job for job in jobs[:allowed] if job.key not in made]:
        evaluation.workspace.progress.say(f"Making {len(due)} extra agent calls for the baseline. They are paid once.")
    return due
