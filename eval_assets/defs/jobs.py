"""The jobs."""

import dagster as dg

from eval_assets.defs.resources import Runner
from eval_assets.pipeline.planner import AGENT_ASSETS
from eval_assets.pipeline.stage import Stage

EVALUATE = dg.define_asset_job("evaluate", description="Everything that one version needs on one split.")
RESCORE = dg.define_asset_job(
    "rescore",
    selection=dg.AssetSelection.all() - dg.AssetSelection.assets(*AGENT_ASSETS),
    description="Checks and judges the stored replies again, and never calls the agent.",
)


def partial_job(stages: list[Stage], runner: dg.ResourceDefinition) -> dg.JobDefinition:
    """An op and not assets, so that the numbers of `--only` or `--no-judge` never stand for a whole partition."""

    @dg.op
    def partial_tables(context: dg.OpExecutionContext, runner: dg.ResourceParam[Runner]) -> None:
        paths = {stage.asset: runner.materialize(context.run, stage)[1].path for stage in stages}
        context.add_output_metadata(paths)

    @dg.job(resource_defs={"runner": runner})
    def evaluate_partial() -> None:
        partial_tables()

    return evaluate_partial
