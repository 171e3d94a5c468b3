"""The page's part on judges. Calibration is worked out afresh, so that a label counts as soon as it is saved."""

from collections.abc import Iterator
from typing import Any

from eval_assets.pipeline.stages.calibration import calibrate, label_rows
from eval_assets.pipeline.workspace import Workspace
from eval_assets.reports.calibration import (
    POSITIVE,
    calibrated_judges,
    calibration_grids,
    calibration_notes,
    probes_grid,
)
from eval_assets.reports.charts import rates_chart
from eval_assets.reports.layout import Page
from eval_assets.reports.marks import calibration_marks
from eval_assets.reports.pairwise import pairwise_page, summarize_pairwise
from eval_assets.reports.run_layout import judges_grid
from eval_assets.reports.summary import Summary
from eval_assets.status import Trust
from eval_assets.store.tables import Partition, Row, Store, Table


def judges_section(workspace: Workspace, partition: Partition, results: Table, summary: Summary) -> dict[str, Any]:
    measured = _calibrated(workspace, partition, results)
    judges = {
        name: judge | {"calibration": _trust(measured.get(name), judge["calibration"])}
        for name, judge in summary["judges"].items()
    }
    marks = calibration_marks(measured)
    return {
        "current": judges,
        "trust": judges_grid(summary | {"judges": judges}),
        "calibration": calibration_grids(measured),
        "chart": rates_chart(marks) if marks else "",
        "notes": [POSITIVE, *calibration_notes(measured)] if measured else [],
        "disagreements": [row | {"judge": name} for name, judge in measured.items() for row in judge["disagreements"]],
        "probes": probes_grid(summary["judges"]),
        "pairwise": list(_head_to_heads(workspace.store, partition, results.parent("agent_runs"))),
    }


def _calibrated(workspace: Workspace, partition: Partition, results: Table) -> dict[str, Row]:
    labels = label_rows(workspace.suite.folder, {row["case_id"] for row in results.rows("case_id")})
    if not labels or partition.split != "dev":
        return {}
    details: Row = {}
    labelled = list(calibrate(results, labels, details))
    return {name: j for name, j in calibrated_judges(details, labelled, partition.split).items() if j["n"]}


def _trust(measured: Row | None, stored: Row) -> Row:
    """As in any report: a few labels here give way to enough elsewhere, and correct no rate."""
    if measured and measured["status"] != Trust.TOO_FEW_LABELS:
        return measured
    return {"status": Trust.TOO_FEW_LABELS, "corrected": None} if measured and not stored["corrected"] else stored


def _head_to_heads(store: Store, partition: Partition, runs: Table) -> Iterator[Page]:
    """The newest for each opponent and judge, of those made from these very replies."""
    newest = {
        (table.details["opponent"], table.details["judge"]): table
        for table in store.tables("pairwise", partition)
        if table.details["opponent"] and table.parent("agent_runs").name == runs.name
    }
    return (pairwise_page(summarize_pairwise(partition, table, {})) for table in newest.values())
