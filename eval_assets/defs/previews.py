"""What the Dagster UI shows of a table."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

import dagster as dg

from eval_assets.reports.calibration import calibration_page
from eval_assets.reports.charts import MOST_EXECUTIONS, Mark, rates_chart, trend_chart
from eval_assets.reports.comparison_layout import comparison_page
from eval_assets.reports.history import history_grid
from eval_assets.reports.layout import one_line
from eval_assets.reports.links import review_url
from eval_assets.reports.markdown import markdown_image, markdown_table, render_markdown
from eval_assets.reports.marks import calibration_marks, change_marks, check_marks
from eval_assets.reports.pairwise import pairwise_page
from eval_assets.reports.run_layout import run_page
from eval_assets.reports.summary import Summary
from eval_assets.store.schemas import SCHEMAS
from eval_assets.store.tables import Partition, Row, Table
from eval_assets.suite.case import as_text
from eval_assets.text.literal import literal

_ROWS = 10
_UNTROUBLED = ("pass", "completed", "same", "not_applicable")
_CASE_COLUMNS = ("case_id", "input", "expect")
_COLUMNS = {
    "dataset": (*_CASE_COLUMNS, "split"),
    "split_cases": _CASE_COLUMNS,
    "prompt": ("agent", "prompt"),
    "agent_runs": ("case_id", "trial", "ending", "reply", "error"),
    "rule_checks": ("case_id", "check", "status", "expected", "observed"),
    "judge_verdicts": ("case_id", "judge", "status", "critique"),
    "case_results": ("case_id", "trial", "status", "checks"),
    "aggregates": ("metric", "value", "low", "high", "n"),
    "history": ("execution", "created_at", "all_pass", "verdict"),
    "labels": ("judge", "case_id", "passed", "note"),
    "judge_calibration": ("judge", "case_id", "passed", "judge_passed", "critique"),
    "judge_probes": ("judge", "case_id", "probe", "status_before", "status"),
    "pairwise": ("case_id", "outcome", "critique"),
    "baseline": ("reference", "case_id", "trial", "status", "reply"),
    "judge_drift": ("case_id", "judge", "status_before", "status", "critique"),
    "confirmations": ("case_id", "trial", "status", "reply"),
    "comparison": ("case_id", "change", "baseline_reply", "candidate_reply"),
}
# Reading test cases and their replies would turn test into dev.
_HELD_OUT = {
    "input",
    "expect",
    "reply",
    "expected",
    "observed",
    "error",
    "critique",
    "baseline_reply",
    "candidate_reply",
}


def column_schema(asset: str) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(field.name, str(field.type), field.metadata[b"description"].decode())
            for field in SCHEMAS[asset]
        ]
    )


def table_metadata(table: Table, split: str) -> dict[str, Any]:
    asset = table.provenance.asset
    hidden = _HELD_OUT if split == "test" and asset != "dataset" else set()
    columns = [name for name in _COLUMNS[asset] if name not in hidden]
    rows: Iterable[Row] = (row for row in table.rows(*columns) if row.get("split") != "test")
    counts: dict[str, int] = {}
    if outcome := next((name for name in ("status", "ending", "change") if name in columns), None):
        counts = Counter(table.column(outcome))
        troubled = min(sum(count for value, count in counts.items() if value not in _UNTROUBLED), _ROWS)
        first = islice((row for row in table.rows(*columns) if row[outcome] not in _UNTROUBLED), troubled)
        rows = chain(first, (row for row in rows if row[outcome] in _UNTROUBLED))
    records = [dg.TableRecord({name: _cell(value) for name, value in row.items()}) for row in islice(rows, _ROWS)]
    schema = dg.TableSchema([dg.TableColumn(name) for name in columns])
    return {
        "dagster/row_count" if asset == "dataset" else "dagster/partition_row_count": table.row_count,
        **counts,
        "preview": dg.MetadataValue.table(records, schema),
        "path": dg.MetadataValue.path(table.path),
    }


def headline_metadata(summary: Summary) -> dict[str, Any]:
    tally = summary["all_pass"]
    numbers = {
        "all_pass": tally["rate"],
        "all_pass_low": tally["low"],
        "all_pass_high": tally["high"],
        **{name: check["rate"] for name, check in summary["checks"].items()},
        "agent_cost": summary["cost"]["agent"],
        "judge_cost": summary["cost"]["judge"],
        "p95_latency_s": summary["latency_s"]["p95"],
        "crashes": summary["crashes"],
    }
    return {
        "verdict": literal(f"{summary['verdict']}: {summary['why']}"),
        **{name: value for name, value in numbers.items() if value is not None},
        "report": dg.MetadataValue.md(render_markdown(run_page(summary, 20))),
        **_chart(check_marks(summary, {})),
        **_review_link(summary, summary),
    }


def comparison_metadata(summary: Summary) -> dict[str, Any]:
    return {
        "verdict": literal(f"{summary['verdict']}: {summary['headline']}"),
        **{n: summary[n] for n in ("delta", "low", "high", "largest_drop", "mcnemar_p") if summary[n] is not None},
        "report": dg.MetadataValue.md(render_markdown(comparison_page(summary, 20))),
        **_chart(change_marks(summary)),
        **_review_link(summary, summary["candidate"]),
    }


def calibration_metadata(summary: Summary) -> dict[str, Any]:
    numbers = {
        f"{name}_{key}": judge[key]
        for name, judge in summary["judges"].items()
        for key in ("n", "tpr", "tnr", "kappa")
        if judge[key] is not None
    }
    return numbers | {
        "report": dg.MetadataValue.md(render_markdown(calibration_page(summary))),
        **_chart(calibration_marks(summary["judges"])),
    }


def pairwise_metadata(summary: Summary) -> dict[str, Any]:
    numbers = {"win_rate": summary["win_rate"]["rate"], "position_consistency": summary["position_consistency"]}
    known = {name: value for name, value in numbers.items() if value is not None}
    return known | {"report": dg.MetadataValue.md(render_markdown(pairwise_page(summary)))}


def history_metadata(table: Table) -> dict[str, Any]:
    executions = list(table.rows())[-MOST_EXECUTIONS:]
    return {
        "trend": dg.MetadataValue.md(markdown_table(history_grid("The last executions", executions))),
        "chart": dg.MetadataValue.md(markdown_image(trend_chart(executions), "All-pass by execution")),
    }


def _chart(marks: list[Mark]) -> dict[str, Any]:
    return {"chart": dg.MetadataValue.md(markdown_image(rates_chart(marks), "Rates"))} if marks else {}


def _review_link(summary: Summary, run: Summary) -> dict[str, Any]:
    """A link and not a file, since writing every transcript into a page would slow each run of a large suite."""
    partition = Partition(summary["version"], summary["split"], run["partial"])
    return {
        "review_page": dg.MetadataValue.url(review_url(partition, run["execution"]["number"])),
        "review_page_needs": "`eval-assets view`, running in the suite's folder",
    }


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return "" if value is None else literal(one_line(as_text(value), 300))
