"""The jobs."""

import dagster as dg

from eval_assets.defs.resources import NIGHTLY_JOB, Runner
from eval_assets.pipeline.planner import AGENT_ASSETS, GATE_ASSETS
from eval_assets.pipeline.stage import Stage

_EVERYTHING = dg.AssetSelection.all()
# The audit reads the whole store, which is too much to add to every command.
_WITHOUT_AUDIT = _EVERYTHING - dg.AssetSelection.checks_for_assets("dataset")
_WITHOUT_GATE = _WITHOUT_AUDIT - dg.AssetSelection.assets(*GATE_ASSETS)

EVALUATE = dg.define_asset_job("evaluate", _WITHOUT_GATE, description="One version on one split.")
RESCORE = dg.define_asset_job(
    "rescore",
    _WITHOUT_GATE - dg.AssetSelection.assets(*AGENT_ASSETS),
    description="Checks and judges the stored replies again, and never calls the agent.",
)
COMPARE = dg.define_asset_job("compare", _WITHOUT_AUDIT, description="One version, and whether it regressed.")
NIGHTLY = dg.define_asset_job(
    NIGHTLY_JOB,
    _EVERYTHING,
    description="Fresh calls, compared with the baseline and with earlier nights. Alerts the webhook.",
)
JOBS = [EVALUATE, RESCORE, COMPARE, NIGHTLY]


def partial_job(stages: list[Stage], runner: dg.ResourceDefinition) -> dg.JobDefinition:
    """An op and not assets, so that the numbers of `--only` or `--no-judge` never stand for a whole partition."""

    @dg.op
    def partial_tables(context: dg.OpExecutionContext, runner: dg.ResourceParam[Runner]) -> None:
        paths = {stage.asset: runner.materialize(context, stage)[1].path for stage in stages}
        context.add_output_metadata(paths)

    @dg.job(resource_defs={"runner": runner})
    def evaluate_partial() -> None:
        partial_tables()

    return evaluate_partial
