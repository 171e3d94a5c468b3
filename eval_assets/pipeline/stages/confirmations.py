"""`confirmations`: fresh trials of the cases where the candidate looks worse, and what they showed."""

from collections.abc import Iterator, Mapping

from eval_assets.errors import UsageError
from eval_assets.pipeline.attempts import jobs_for
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.extra_trials import obtain
from eval_assets.pipeline.gate.pairing import by_case, comparable, gate_cases, one_sided_scores, pair_up, passed
from eval_assets.pipeline.gate.references import BASELINE, sampling_of
from eval_assets.pipeline.sameness import still_holds
from eval_assets.pipeline.scoring.asker import Reuse
from eval_assets.pipeline.scoring.outcomes import score
from eval_assets.pipeline.spool import Spool, open_spool
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.stats.gate import (
    ALPHA,
    Gate,
    PairedCase,
    Suspicion,
    Trials,
    decide_without_reruns,
    smallest_visible_drop,
)
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row, Table

_OUTCOME = ("case_id", "trial", "ending", "status", "checks")


class _FreshTrials:
    def __init__(self, evaluation: Evaluation, runs: Table, ignored: set[str], spool: Spool) -> None:
        self._evaluation, self._runs, self._ignored, self._spool = evaluation, runs, ignored, spool
        self.made: dict[str, int] = {}

    def __call__(self, wanted: Mapping[str, int]) -> Trials:
        evaluation, first = self._evaluation, self._runs.details["trials"]
        trials = [
            (case, first + number)
            for case in evaluation.cases
            for number in range(self.made.get(case.id, 0), wanted.get(case.id, 0))
        ]
        jobs = jobs_for(evaluation.version.name, *sampling_of(self._runs), trials)
        self._spool.extend(score(evaluation, obtain(evaluation, jobs, "Confirming"), Reuse()))
        self.made |= wanted
        return {
            case_id: [passed(row["status"]) for row in rows]
            for case_id, rows in by_case(comparable(self._spool.outcomes, self._ignored)).items()
        }


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    with open_spool(evaluation.workspace.home) as spool:
        details.update(_findings(evaluation, parents, spool))
        details["retry"] = sum(row["status"] == Status.ERROR for row in spool.outcomes)
        details["crashes"] = sum(row["ending"] == Ending.CRASH for row in spool.outcomes)
        yield from spool.rows()


def _findings(evaluation: Evaluation, parents: Parents, spool: Spool) -> Details:
    baseline, results = parents["baseline"], parents["case_results"]
    runs, references = results.parent("agent_runs"), baseline.details["references"]
    ignored = one_sided_scores(baseline, results)
    before = comparable(baseline.rows(*_OUTCOME, "reference", "key", "finished_at"), ignored)
    after = comparable(results.rows(*_OUTCOME), ignored)
    sides = {name: [row for row in before if row["reference"] == name] for name in references}
    paired = {
        name: gate_cases(pair_up(evaluation.cases, rows, after))
        for name, rows in sides.items()
        if not _is_itself(runs, references[name], rows)
    }
    alpha = ALPHA / max(len(paired), 1)
    details: Details = {"ignored_scores": sorted(ignored)}
    if runs.details["agent"]["kind"] == "recorded":
        suspicions = {name: decide_without_reruns(cases, alpha) for name, cases in paired.items()}
        details["smallest_visible_drop"] = {name: smallest_visible_drop(cases, alpha) for name, cases in paired.items()}
    else:
        budget = _calls_left(evaluation, baseline)
        suspicions = _confirm(evaluation, runs, paired, alpha, budget, _FreshTrials(evaluation, runs, ignored, spool))
    return details | {"suspicions": {name: list(map(_describe, tests)) for name, tests in suspicions.items()}}


def _calls_left(evaluation: Evaluation, baseline: Table) -> int:
    """The baseline's extra trials count whenever they were made, so that a resumed comparison decides the same."""
    cap = evaluation.suite.settings.gate.cap(len(evaluation.cases))
    return cap - min(int(baseline.details["references"].get(BASELINE, {}).get("further_trials", 0)), cap // 2)


def _is_itself(runs: Table, reference: Details, rows: list[Row]) -> bool:
    """The very same calls cannot be worse than themselves. A fingerprint does not show that: CI calls afresh."""
    if runs.details["agent"]["kind"] == "recorded":
        return bool(reference["agent_fingerprint"] == runs.details["agent_fingerprint"])
    theirs = {(row["key"], row["finished_at"]) for row in rows}
    return all((row["key"], row["finished_at"]) in theirs for row in runs.rows("key", "finished_at"))


def _confirm(
    evaluation: Evaluation,
    runs: Table,
    paired: dict[str, list[PairedCase]],
    alpha: float,
    budget: int,
    fresh: _FreshTrials,
) -> dict[str, list[Suspicion]]:
    gates = {name: Gate(cases, alpha) for name, cases in paired.items()}
    plans = [gate.most_trials for gate in gates.values()]
    if most := min(budget, sum(max(plan.get(case.id, 0) for plan in [{}, *plans]) for case in evaluation.cases)):
        if "prompt" not in evaluation.tables and not still_holds(evaluation, runs):
            raise UsageError("confirmations needs agent_runs, which is stale. Select it too.")
        evaluation.workspace.progress.say(
            f"{evaluation.version.name} looks worse. To confirm: at most {most} extra agent calls, each judged."
        )
    for gate in gates.values():
        gate.confirm(fresh, budget, fresh.made)
    return {name: gate.suspicions for name, gate in gates.items()}


def _describe(test: Suspicion) -> Details:
    shown = {key: getattr(test, key) for key in ("scenario", "finding", "p_value", "level", "why")}
    return shown | {"cases": len(test.cases), "fresh_trials": test.made}


STAGE = Stage(
    "confirmations",
    "Fresh trials where the version looked worse than its baseline. One row is one attempt, in no headline rate.",
    inputs=lambda _: {"the gate": "1"},  # raise it when the gate could decide differently
    build=_build,
    follows=("baseline", "case_results"),
)
