"""One asset for each stage of the pipeline."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import dagster as dg

from eval_assets.defs import checks
from eval_assets.defs.partitions import PARTITIONS
from eval_assets.defs.previews import (
    calibration_metadata,
    column_schema,
    comparison_metadata,
    headline_metadata,
    history_metadata,
    pairwise_metadata,
    table_metadata,
)
from eval_assets.defs.resources import NIGHTLY_JOB, Runner
from eval_assets.pipeline.planner import GATE_ASSETS, JUDGING_ASSETS, STAGES
from eval_assets.pipeline.stage import Stage
from eval_assets.reports.calibration import summarize_calibration
from eval_assets.reports.current import summary_of_comparison, summary_of_run
from eval_assets.reports.pairwise import summarize_pairwise
from eval_assets.reports.webhook import alert_on_comparison

_GROUPS = dict.fromkeys(GATE_ASSETS, "gate") | dict.fromkeys(JUDGING_ASSETS, "judges")


def build_assets(targets: Iterable[str], baseline: str | None) -> list[dg.AssetsDefinition]:
    specs = {
        "aggregates": checks.target_specs(targets),
        "comparison": checks.gate_specs(),
        "judge_calibration": checks.calibration_specs(),
    }
    deps = {"baseline": _baseline_runs(baseline)}
    return [_asset(stage, specs.get(name, []), deps.get(name, [])) for name, stage in STAGES.items()]


def _baseline_runs(baseline: str | None) -> list[dg.AssetDep]:
    """Puts the baseline version's runs in the lineage of every other version."""
    if baseline is None:
        return []
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        mapping = dg.MultiPartitionMapping(
            {
                "split": dg.DimensionPartitionMapping("split", dg.IdentityPartitionMapping()),
                "version": dg.DimensionPartitionMapping("version", dg.SpecificPartitionsPartitionMapping([baseline])),
            }
        )
        return [dg.AssetDep("agent_runs", partition_mapping=mapping)]


def _asset(stage: Stage, check_specs: list[dg.AssetCheckSpec], more_deps: list[dg.AssetDep]) -> dg.AssetsDefinition:
    spec = dg.AssetSpec(
        stage.asset,
        deps=[*stage.parents, *more_deps],
        description=stage.description,
        group_name=_GROUPS.get(stage.asset, "evaluation"),
        kinds={"parquet"},
        partitions_def=None if stage.asset == "dataset" else PARTITIONS,
        metadata={"dagster/column_schema": column_schema(stage.asset)},
        skippable=bool(check_specs),
    )

    # Only a subsettable asset may leave a check without a result.
    @dg.multi_asset(name=stage.asset, specs=[spec], check_specs=check_specs, can_subset=bool(check_specs))
    def compute(context: dg.AssetExecutionContext, runner: dg.ResourceParam[Runner]) -> Iterator[Any]:
        evaluation, table = runner.materialize(context.op_execution_context, stage)
        headline: dict[str, Any] = {}
        results: Iterable[dg.AssetCheckResult] = ()
        if stage.asset == "aggregates":
            summary = summary_of_run(evaluation)
            headline, results = headline_metadata(summary), checks.target_results(summary)
        elif stage.asset == "comparison":
            summary = summary_of_comparison(evaluation)
            headline, results = comparison_metadata(summary), checks.gate_results(summary)
        elif stage.asset == "judge_calibration":
            summary = summarize_calibration(evaluation.partition, table, None, evaluation.calls)
            headline, results = calibration_metadata(summary), checks.calibration_results(summary)
        elif stage.asset == "pairwise" and table.details["opponent"]:
            headline = pairwise_metadata(summarize_pairwise(evaluation.partition, table, evaluation.calls))
        elif stage.asset == "history":
            headline = history_metadata(table)
        if context.selected_asset_keys:
            metadata = headline | table_metadata(table, evaluation.request.split)
            yield dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(table.content_digest))
        yield from (r for r in results if r.check_name in {key.name for key in context.selected_asset_check_keys})
        if stage.asset == "comparison" and context.run.job_name == NIGHTLY_JOB:
            alert_on_comparison(evaluation.suite.settings.nightly.webhook, summary, context.run.run_id)

    return compute
