"""A nightly run for each version that `nightly.versions` lists."""

import dagster as dg

from eval_assets.defs.checks import dagster_name
from eval_assets.defs.jobs import NIGHTLY
from eval_assets.defs.partitions import VERSIONS_NAME, partition_key
from eval_assets.reports.webhook import alert_on_failure
from eval_assets.suite.settings import NightlySettings


def nightly_schedule(version: str, settings: NightlySettings) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=dagster_name("nightly", version),
        job=NIGHTLY,
        cron_schedule=settings.cron,
        execution_timezone=settings.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description=f"Fresh calls of {version} on dev, compared with the baseline and with its own earlier nights.",
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        context.instance.add_dynamic_partitions(VERSIONS_NAME, [version])
        return dg.RunRequest(partition_key=partition_key(version, "dev"))

    return schedule


def failure_sensor(settings: NightlySettings) -> dg.SensorDefinition:
    """A sensor and not a hook, so that a run which was killed is reported too."""

    @dg.run_failure_sensor(
        monitored_jobs=[NIGHTLY],
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Posts to `nightly.webhook` when a nightly run fails.",
    )
    def alert_on_failed_night(context: dg.RunFailureSensorContext) -> None:
        errors = [event.step_failure_data.error for event in context.get_step_failure_events()]
        why = next((error.message for error in errors if error), context.failure_event.message or "")
        version = (context.partition_key or "").partition("|")[2]
        alert_on_failure(settings.webhook, version, why.strip(), context.dagster_run.run_id)

    return alert_on_failed_night
