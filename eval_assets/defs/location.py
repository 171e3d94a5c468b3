"""All the definitions of one suite."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import dagster as dg

from eval_assets.defs.assets import build_assets
from eval_assets.defs.checks import audit_check
from eval_assets.defs.jobs import JOBS
from eval_assets.defs.resources import runner_resource
from eval_assets.defs.schedules import failure_sensor, nightly_schedule
from eval_assets.defs.sensors import materialize_stale_sensor, register_versions_sensor
from eval_assets.errors import UsageError
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.suite.folder import Suite, version_names


def build_definitions(suite_folder: Path) -> dg.Definitions:
    """A broken suite.yaml fails the location, where it is seen. Leaving the schedules out would be silent."""
    suite, targets = Suite(suite_folder), set[str]()
    for version in version_names(suite_folder):
        with suppress(UsageError):  # a broken prompt file fails its own runs
            targets |= suite.version(version).targets.keys()
    nightly = suite.settings.nightly
    automation = dg.Definitions(
        schedules=[nightly_schedule(version, nightly) for version in dict.fromkeys(nightly.versions)],
        sensors=[
            register_versions_sensor(suite_folder),
            materialize_stale_sensor(suite_folder),
            *([failure_sensor(nightly)] if nightly.webhook else []),
        ],
    )
    return dg.Definitions.merge(graph_definitions(suite, targets, suite.settings.baseline, JOBS, None), automation)


def graph_definitions(
    suite: Suite, targets: set[str], baseline: str | None, jobs: list[Any], prepared: Evaluation | None
) -> dg.Definitions:
    return dg.Definitions(
        # A pinned baseline may outlive its prompt file, and then has no partition to depend on.
        assets=build_assets(targets, baseline if baseline in version_names(suite.folder) else None),
        asset_checks=[audit_check(suite.folder)],
        jobs=jobs,
        resources={"runner": runner_resource(suite.folder, prepared)},
        # The steps share one view of the suite, and a process for each would cost more than most of them take.
        executor=dg.in_process_executor,
    )
