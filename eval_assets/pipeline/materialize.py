"""Bringing one table up to date."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from eval_assets.errors import UsageError
from eval_assets.interrupts import raise_if_interrupted
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.extra_trials import evaluation_of
from eval_assets.pipeline.gate.references import past_results, share_of_errors
from eval_assets.pipeline.planner import STAGES, changes, expected_inputs, plan, retries, stages_of
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.pipeline.stages.pairwise import opponent_of
from eval_assets.pipeline.workspace import now
from eval_assets.stats.targets import MOST_UNSCORED
from eval_assets.store.locks import exclusive
from eval_assets.store.tables import Provenance, Row, Table

_HOLD_NO_RESULT = ("dataset", "split_cases", "prompt")


def materialize(evaluation: Evaluation, stage: Stage, *, with_others: bool = False) -> Table:
    """The partition's newest table if it is still right, or else a new one.

    `with_others` first runs a baseline or an opponent that is missing. The command line does that in a run of its own.
    """
    workspace, partition = evaluation.workspace, evaluation.partition
    parents = _parents(evaluation, stage)
    if with_others and (other := _OTHER_VERSION.get(stage.asset, lambda _: None)(evaluation)):
        for needed in stages_of(other) if plan(other) else ():
            materialize(other, needed)
    # Whoever waits here then finds the other run's calls in the journal, and does not pay for them again.
    lock = f"{stage.asset}.{partition.split}.{partition.version}"
    with exclusive(workspace.home, lock, lambda: workspace.progress.say(f"Waiting for another run of {stage.asset}.")):
        table = workspace.store.newest(stage.asset, partition)
        if table is None or changes(evaluation, stage, table, parents) or retries(table):
            table = _build(evaluation, stage, parents)
    evaluation.tables[stage.asset] = table
    if stage.asset not in _HOLD_NO_RESULT:
        evaluation.log_test_use()
    if stage.asset in (evaluation.request.deciding_asset, "pairwise"):
        evaluation.close_round()
    return table


def unrun_baseline(evaluation: Evaluation) -> Evaluation | None:
    """The baseline version, if it has no results to compare with and can be run."""
    name = evaluation.baseline_name
    if name is None or name == evaluation.request.version:
        return None
    baseline, sources = evaluation_of(evaluation, name), past_results(evaluation)
    # A service's run that was cut short can never be topped up, so it is resumed or made again.
    if any(s.is_pinned or not s.has_no_revision or share_of_errors(s.runs) <= MOST_UNSCORED for s in sources):
        return None
    baseline.check()
    return baseline


def opponents_replies(evaluation: Evaluation) -> Evaluation | None:
    """The other side of a pairwise judgement, as far as its replies."""
    if (name := opponent_of(evaluation)) is None:
        return None
    opponent = evaluation_of(evaluation, name)
    opponent.request = replace(opponent.request, goal="agent_runs")
    opponent.judges = {}
    opponent.check()
    return opponent


_OTHER_VERSION = {"baseline": unrun_baseline, "pairwise": opponents_replies}


def _build(evaluation: Evaluation, stage: Stage, parents: Parents) -> Table:
    workspace = evaluation.workspace
    details: Details = {}
    provenance = Provenance(
        asset=stage.asset,
        inputs=expected_inputs(evaluation, stage, parents),
        parents={name: table.name for name, table in (parents | stage.other_sources(evaluation)).items()},
        created_at=now(),
        dagster_run_id=evaluation.dagster_run_id,
        git_commit=workspace.git_commit,
        details=details,
    )

    def rows() -> Generator[Row, None, None]:
        before = evaluation.calls.copy()
        yield from stage.build(evaluation, parents, details)
        raise_if_interrupted()
        details["calls"] = {kind: evaluation.calls[kind] - before[kind] for kind in ("agent", "judge", "repeated")}
        evaluation.calls_by_asset[stage.asset] = details["calls"]
        if code := stage.code(evaluation):
            details.update(code.details())

    with closing(rows()) as made:  # a write that fails must not leave the stage holding its locks
        return workspace.store.write(evaluation.partition, provenance, made)


def _parents(evaluation: Evaluation, stage: Stage) -> Parents:
    return {name: evaluation.tables.get(name) or _stored(evaluation, STAGES[name], stage) for name in stage.parents}


def _stored(evaluation: Evaluation, stage: Stage, child: Stage) -> Table:
    """A parent that this run does not build, as when one asset is materialized alone in the UI."""
    table = evaluation.workspace.store.newest(stage.asset, evaluation.partition)
    if table is None:
        raise UsageError(f"{child.asset} needs {stage.asset}, which was never materialized. Select it too.")
    # Scoring an older agent's replies is what `rescore` does, and the report says so.
    if stage.asset != "agent_runs" and (reasons := changes(evaluation, stage, table, _parents(evaluation, stage))):
        raise UsageError(f"{child.asset} needs {stage.asset}, which is stale: {'; '.join(reasons)}. Select it too.")
    evaluation.tables[stage.asset] = table
    return table
