"""The sensors."""

from pathlib import Path

import dagster as dg

from eval_assets.defs.partitions import VERSIONS, unregistered_versions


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
