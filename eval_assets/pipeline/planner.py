"""What is stale and why. Everything that decides whether to build asks here."""

from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.input_names import label_of
from eval_assets.pipeline.stage import Parents, Stage
from eval_assets.pipeline.stages import (
    agent_runs,
    aggregates,
    baseline,
    calibration,
    case_results,
    comparison,
    confirmations,
    history,
    inputs,
    judge_drift,
    judge_probes,
    judge_verdicts,
    pairwise,
    rule_checks,
)
from eval_assets.store.tables import Table

STAGES = {
    stage.asset: stage
    for stage in (
        inputs.DATASET,
        inputs.SPLIT_CASES,
        inputs.PROMPT,
        agent_runs.STAGE,
        rule_checks.STAGE,
        judge_verdicts.STAGE,
        case_results.STAGE,
        aggregates.STAGE,
        history.STAGE,
        calibration.LABELS,
        calibration.CALIBRATION,
        judge_probes.STAGE,
        pairwise.STAGE,
        baseline.STAGE,
        judge_drift.STAGE,
        confirmations.STAGE,
        comparison.STAGE,
    )
}
AGENT_ASSETS = ("prompt", "agent_runs")
GATE_ASSETS = ("baseline", "judge_drift", "confirmations", "comparison")
JUDGING_ASSETS = ("labels", "judge_calibration", "judge_probes", "pairwise")
NEVER_BUILT = "never materialized"


def assets_for(*goals: str, with_agent: bool = True) -> list[str]:
    """The goals and all that they are made from, upstream first."""
    needed = set(goals)
    for asset, stage in reversed(STAGES.items()):
        if asset in needed:
            needed.update(stage.parents)
    return [asset for asset in STAGES if asset in needed and (with_agent or asset not in AGENT_ASSETS)]


def stages_of(evaluation: Evaluation) -> list[Stage]:
    request = evaluation.request
    goals = [request.goal, *["comparison"] * request.compare, *["judge_probes"] * request.probes]
    goals += ["history"] * (request.goal == "judge_calibration")
    if request.is_partial:
        goals = ["aggregates" if goal == "history" else goal for goal in goals]
    return [STAGES[asset] for asset in assets_for(*goals, with_agent=not evaluation.is_rescore)]


def plan(evaluation: Evaluation) -> dict[str, list[str]]:
    """Each stale asset, upstream first, with its reasons."""
    stale: dict[str, list[str]] = {}
    tables = dict(evaluation.tables)
    for stage in stages_of(evaluation):
        table = evaluation.workspace.store.newest(stage.asset, evaluation.partition)
        if table is None:
            stale[stage.asset] = [NEVER_BUILT]
            continue
        tables[stage.asset] = table
        upstream = [f"{parent} is stale" for parent in stage.follows if parent in stale]
        settled = {parent: tables[parent] for parent in stage.follows if parent not in stale}
        if reasons := changes(evaluation, stage, table, settled) + retries(table) + upstream:
            stale[stage.asset] = reasons
    if not stale:
        evaluation.tables = tables
    return stale


def expected_inputs(evaluation: Evaluation, stage: Stage, parents: Parents) -> dict[str, str]:
    return stage.inputs(evaluation) | {name: parents[name].content_digest for name in stage.follows if name in parents}


def changes(evaluation: Evaluation, stage: Stage, table: Table, parents: Parents) -> list[str]:
    """What differs from when the table was built. Of the parents it follows, only those given are compared."""
    now = expected_inputs(evaluation, stage, parents)
    then = {name: value for name, value in table.provenance.inputs.items() if name in now or name not in stage.follows}
    changed = [name for name in now | then if now.get(name) != then.get(name)]
    return [f"{label_of(n)} changed{_which(evaluation, stage, table) if n.endswith(' code') else ''}" for n in changed]


def is_change(reason: str) -> bool:
    """As against a retry, or a parent that is stale."""
    return reason == NEVER_BUILT or " changed" in reason


def retries(table: Table) -> list[str]:
    if table.details.get("over_budget"):
        return ["the budget stopped it"]
    if table.details.get("runs_again") and table.provenance.asset != "agent_runs":  # an agent gets a new round
        return [f"a custom check reached {table.details['reached'][0]}, and `checks` has no `revision`"]
    count = table.details.get("retry")
    return [f"{count} errored, and will be tried again"] if count else []


def _which(evaluation: Evaluation, stage: Stage, table: Table) -> str:
    code = stage.code(evaluation)
    names = code.changes(table.details.get("code", {})) if code else []
    return f" ({', '.join(names[:5])}{', …' if len(names) > 5 else ''})" if names else ""
