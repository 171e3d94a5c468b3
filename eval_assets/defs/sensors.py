"""The sensors over a suite's files."""

import json
from pathlib import Path

import dagster as dg

from eval_assets.defs.jobs import COMPARE
from eval_assets.defs.partitions import VERSIONS, partition_key, unregistered_versions
from eval_assets.defs.resources import LoggedProgress
from eval_assets.errors import UsageError
from eval_assets.pipeline.due import Due, due_on_dev
from eval_assets.pipeline.workspace import open_workspace

_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]


def register_versions_sensor(suite_folder: Path) -> dg.SensorDefinition:
    @dg.sensor(
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Makes each new file in prompts/ a partition. It runs nothing and spends nothing.",
    )
    def register_versions(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        if names := unregistered_versions(context.instance, suite_folder):
            return dg.SensorResult(dynamic_partitions_requests=[VERSIONS.build_add_request(names)])
        return dg.SensorResult(skip_reason="Every prompt file is a partition.")

    return register_versions


def materialize_stale_sensor(suite_folder: Path) -> dg.SensorDefinition:
    @dg.sensor(
        job=COMPARE,
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.STOPPED,
        description="Runs what is stale on dev, the baseline first, and tries each change once. It spends money.",
    )
    def materialize_stale(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        running = dg.RunsFilter(tags={"dagster/sensor_name": context.sensor_name}, statuses=_UNFINISHED)
        if context.instance.get_runs_count(running):
            return dg.SensorResult(skip_reason="The last run has not finished.")
        tried: dict[str, str] = json.loads(context.cursor or "{}")
        try:
            with open_workspace(suite_folder, LoggedProgress(context.log)) as workspace:
                due = next((d for d in due_on_dev(workspace) if tried.get(d.request.version) != d.change), None)
        except UsageError as error:
            return dg.SensorResult(skip_reason=str(error))
        if due is None:
            return dg.SensorResult(skip_reason="Nothing has changed that was not tried.")
        # One at a time keeps the baseline first, and the suite's cap on requests whole.
        return dg.SensorResult(
            run_requests=[_run_request(due)],
            dynamic_partitions_requests=[VERSIONS.build_add_request([due.request.version])],
            cursor=json.dumps(tried | {due.request.version: due.change}),
        )

    return materialize_stale


def _run_request(due: Due) -> dg.RunRequest:
    request = due.request
    settings = {"trials": request.trials or 0, "baseline": request.baseline or "", "nights": request.nights}
    proof = {"require": str(request.require or ""), "margin": request.margin or 0.0}
    return dg.RunRequest(
        partition_key=partition_key(request.version, "dev"),
        asset_selection=[dg.AssetKey(asset) for asset in due.assets],
        run_config={"resources": {"runner": {"config": {**settings, **proof}}}},
    )
