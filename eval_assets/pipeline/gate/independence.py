"""Keeping a version that is its own baseline from being compared with itself."""

from dataclasses import replace

from eval_assets.errors import UsageError
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.extra_trials import agent_behind
from eval_assets.pipeline.gate.references import (
    baseline_sources,
    own_sampling,
    past_results,
    refused_samplings,
    sampling_of,
)
from eval_assets.pipeline.input_names import AgentInput
from eval_assets.store.tables import Row, Table


def independent_of_baseline(evaluation: Evaluation) -> Evaluation:
    """With fresh calls where the agent looks unchanged, since only those can show a change that cannot be seen."""
    request = evaluation.request
    if evaluation.baseline_name != request.version or request.fresh or not (sources := past_results(evaluation)):
        return evaluation
    if evaluation.is_opaque or not agent_behind(evaluation, sources[0]):
        return evaluation
    # Replies that did not pass stand, or the command could be run until it did.
    own = own_sampling(evaluation)
    if own in refused_samplings(evaluation) and own != sampling_of(sources[0].runs):
        return evaluation
    evaluation.workspace.progress.say(f"{request.version} looks unchanged since its baseline, so it is called afresh.")
    afresh = Evaluation(evaluation.workspace, replace(request, fresh=True))
    afresh.check()
    return afresh


def require_a_past(evaluation: Evaluation) -> None:
    name, split = evaluation.request.version, evaluation.request.split
    if evaluation.baseline_name != name or baseline_sources(evaluation):
        return
    remedy = (
        f"run `eval-assets baseline pin {name}`, and commit baselines/{name}.parquet (see that git does not ignore it)"
        if split == "dev"
        else f"run `eval-assets run {name} --split test --reason TEXT`, and keep its store. A pin holds dev alone"
    )
    raise UsageError(
        f"{name} would be compared with itself, since it has no pin and no earlier results on {split}. "
        f"Before the change that you want to test, {remedy}. Or name another version with --baseline."
    )


def is_same_execution(runs: Table, reference: Row, attempts: list[Row]) -> bool:
    """A fingerprint does not show that, since another machine makes its own calls."""
    if recording := runs.provenance.inputs.get(AgentInput.RECORDING):
        return bool(recording == reference["inputs"].get(AgentInput.RECORDING))
    theirs = {(attempt["key"], attempt["finished_at"]) for attempt in attempts if attempt["key"]}
    return any((row["key"], row["finished_at"]) in theirs for row in runs.rows("key", "finished_at"))
