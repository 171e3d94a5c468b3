"""One asset for each stage of the pipeline."""

from collections.abc import Iterable, Iterator
from typing import Any

import dagster as dg

from eval_assets.defs.checks import check_results, check_specs
from eval_assets.defs.partitions import PARTITIONS
from eval_assets.defs.previews import column_schema, headline_metadata, table_metadata
from eval_assets.defs.resources import Runner
from eval_assets.pipeline.planner import STAGES
from eval_assets.pipeline.stage import Stage
from eval_assets.reports.current import summary_of_run


def build_assets(targets: Iterable[str]) -> list[dg.AssetsDefinition]:
    return [_asset(stage, check_specs(targets) if name == "aggregates" else []) for name, stage in STAGES.items()]


def _asset(stage: Stage, checks: list[dg.AssetCheckSpec]) -> dg.AssetsDefinition:
    spec = dg.AssetSpec(
        stage.asset,
        deps=stage.parents,
        description=stage.description,
        group_name="evaluation",
        kinds={"parquet"},
        partitions_def=None if stage.asset == "dataset" else PARTITIONS,
        metadata={"dagster/column_schema": column_schema(stage.asset)},
        skippable=bool(checks),
    )

    # Only a subsettable asset may leave a check without a result.
    @dg.multi_asset(name=stage.asset, specs=[spec], check_specs=checks, can_subset=bool(checks))
    def compute(context: dg.AssetExecutionContext, runner: dg.ResourceParam[Runner]) -> Iterator[Any]:
        evaluation, table = runner.materialize(context.run, stage)
        metadata = table_metadata(table, evaluation.request.split)
        results: Iterable[dg.AssetCheckResult] = ()
        if checks:
            summary = summary_of_run(evaluation)
            metadata = headline_metadata(summary) | metadata
            results = check_results(summary, {key.name for key in context.selected_asset_check_keys})
        if context.selected_asset_keys:
            yield dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(table.content_digest))
        yield from results

    return compute
