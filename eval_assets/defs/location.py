"""All the definitions of one suite."""

from pathlib import Path

import dagster as dg

from eval_assets.defs.assets import build_assets
from eval_assets.defs.checks import targets_in
from eval_assets.defs.jobs import EVALUATE, RESCORE
from eval_assets.defs.resources import runner_resource
from eval_assets.defs.sensors import register_versions_sensor
from eval_assets.pipeline.evaluation import Evaluation


def build_definitions(suite_folder: Path, prepared: Evaluation | None = None) -> dg.Definitions:
    return dg.Definitions(
        assets=build_assets(prepared.version.targets if prepared else targets_in(suite_folder)),
        jobs=[EVALUATE, RESCORE],
        sensors=[register_versions_sensor(suite_folder)],
        resources={"runner": runner_resource(suite_folder, prepared)},
        # The steps share one view of the suite, and a process for each would cost more than most of them take.
        executor=dg.in_process_executor,
    )
