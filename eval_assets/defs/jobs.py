"""The jobs."""

from collections.abc import Iterable
from typing import Any

import dagster as dg

from eval_assets.defs.resources import NIGHTLY_JOB, Runner
from eval_assets.pipeline.planner import assets_for
from eval_assets.pipeline.stage import Stage


def asset_job(name: str, assets: Iterable[str], description: str = "") -> Any:
    selection: dg.AssetSelection = dg.AssetSelection.assets(*assets)
    if name != NIGHTLY_JOB:  # the audit reads the whole store, which is too much to add to every command
        selection -= dg.AssetSelection.checks_for_assets("dataset")
    return dg.define_asset_job(name, selection, description=description)


COMPARE = asset_job("compare", assets_for("history", "comparison"), "One version, and whether it regressed.")
NIGHTLY = asset_job(
    NIGHTLY_JOB,
    assets_for("history", "comparison"),
    "Fresh calls, compared with the baseline and with earlier nights. Alerts the webhook.",
)
JOBS = [
    asset_job("evaluate", assets_for("history"), "One version on one split."),
    asset_job("rescore", assets_for("history", with_agent=False), "Checks and judges the stored replies again."),
    asset_job("calibrate", assets_for("history", "judge_calibration", with_agent=False), "Judges against people."),
    asset_job("head_to_head", assets_for("pairwise"), "One version against the baseline, by a pairwise judge."),
    COMPARE,
    NIGHTLY,
]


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
