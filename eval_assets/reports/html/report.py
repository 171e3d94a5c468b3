"""One execution as the review page."""

from dataclasses import replace
from typing import Any

from eval_assets.pipeline.gate.references import Source
from eval_assets.pipeline.stages.history import executions
from eval_assets.pipeline.stored import execution_table, newest_table
from eval_assets.pipeline.workspace import Workspace
from eval_assets.reports import charts, comparison_layout, run_layout
from eval_assets.reports.comparison import standing_of
from eval_assets.reports.history import history_grid
from eval_assets.reports.html import baseline as baselines
from eval_assets.reports.html.judges import judges_section
from eval_assets.reports.html.rendering import render
from eval_assets.reports.html.transcripts import Transcripts, add_transcripts, attempts_of
from eval_assets.reports.marks import check_marks
from eval_assets.reports.summary import Summary
from eval_assets.store.tables import Partition, Row, Store, Table


def partition_of(summary: Summary) -> Partition:
    return Partition(summary["version"], summary["split"], summary["partial"])


def aggregates_of(workspace: Workspace, summary: Summary) -> Table:
    return execution_table(workspace, "aggregates", partition_of(summary), summary["execution"]["number"])


def render_report(workspace: Workspace, summary: Summary, against: str = "", served: object = None) -> str:
    """`served` is what the server adds: the other executions, and the ways to label."""
    store, partition, aggregates = workspace.store, partition_of(summary), aggregates_of(workspace, summary)
    results, baseline = aggregates.parent("case_results"), _baseline(workspace, summary, aggregates, against)
    transcripts = None if summary["transcripts_hidden"] else Transcripts()
    attempts, tallies = _attempts(results, baseline, transcripts), run_layout.applied_checks(summary)
    changes = baseline.metrics if baseline else {}
    judges = judges_section(workspace, partition, results, summary)
    data = {
        "version": partition.version,
        "baseline": baseline and baseline.version,
        "hidden": transcripts is None,
        "attempts": attempts,
        "documents": transcripts.documents if transcripts else [],
        "checks": list(tallies),
        "scenarios": [
            (name, [_counts(own.get(check)) for check in tallies]) for name, own in summary["by"]["scenario"].items()
        ],
    }
    return render(
        "report.html",
        scripts=("transcript.js", "cases.js", "overview.js", "report.js"),
        data=data,
        served=served,
        summary=summary,
        overview=run_layout.overview(summary | {"judges": judges["current"]}),
        closing=run_layout.closing(summary),
        targets={name: run_layout.target_figures(name, target) for name, target in summary["targets"].items()},
        checks=[
            (m.name, tallies[m.name], changes.get(m.name), charts.interval_bar(m))
            for m in check_marks(summary, changes)
        ],
        measures=run_layout.measures_grid(summary),
        baseline=baseline,
        **_differences(summary, results, baseline),
        **_trend(store, partition, aggregates),
        **_costs(store, summary, aggregates),
        judges=judges,
    )


def _attempts(results: Table, baseline: baselines.Baseline | None, transcripts: Transcripts | None) -> list[Row]:
    attempts = attempts_of(results)
    if baseline:
        baselines.mark_changes(attempts, baseline)
    if transcripts:
        add_transcripts(attempts, results, transcripts)
    if baseline and transcripts:
        baselines.add_baselines_replies(attempts, baseline, results, transcripts)
    return attempts


def _counts(tally: Row | None) -> tuple[int, int, int]:
    return (tally["passed"], tally["failed"], tally["errors"]) if tally else (0, 0, 0)


def _baseline(workspace: Workspace, summary: Summary, aggregates: Table, against: str) -> baselines.Baseline | None:
    gate = baselines.gate_baseline(workspace.store, partition_of(summary), aggregates, summary)
    if gate and against in ("", gate.version):
        return gate
    name, split = against or workspace.suite.settings.baseline, summary["split"]
    if not name or name == summary["version"] or (not against and name not in workspace.store.versions(split)):
        return None
    return baselines.stored_baseline(name, split, newest_table(workspace, "aggregates", name, split), aggregates)


def _differences(summary: Summary, results: Table, baseline: baselines.Baseline | None) -> dict[str, Any]:
    prompt = Source(summary["version"], results.parent("agent_runs")).prompt
    comparison = baseline and baseline.comparison
    return {
        "prompt": prompt,
        "diff": list(baselines.prompt_diff(baseline.prompt, prompt)) if baseline else [],
        "gate_lines": list(comparison_layout.opening_lines(comparison)) if comparison else [],
        "gate_findings": comparison and comparison_layout.findings_grid(comparison),
        "gate_examples": comparison and comparison_layout.examples_grid(comparison),
        **(dict(zip(("standing", "reason"), standing_of(comparison), strict=True)) if comparison else {}),
        "notes": comparison["notes"] if comparison else summary["notes"],
    }


def _trend(store: Store, partition: Partition, aggregates: Table) -> dict[str, Any]:
    past = list(executions(store, replace(partition, partial=False)))
    current = None if partition.partial else aggregates.number
    # The newest ones, or those from this one on if it is older than they are.
    start = next((index for index, row in enumerate(past) if row["execution"] == current), len(past))
    shown = past[min(start, max(len(past) - charts.MOST_EXECUTIONS, 0)) :][: charts.MOST_EXECUTIONS]
    return {"trend": charts.trend_chart(shown, current), "history": history_grid("", shown[::-1])}


def _costs(store: Store, summary: Summary, aggregates: Table) -> dict[str, Any]:
    split, currency = summary["split"], summary["cost"]["currency"]
    newest = {name: store.newest("aggregates", Partition(name, split)) for name in store.versions(split)}
    plotted, left_out = [], []
    for name, table in (newest | {summary["version"]: aggregates}).items():
        if table is None:
            continue
        headline, runs = table.details["headline"], table.parent("case_results").parent("agent_runs")
        cost = next(row["value"] for row in table.rows("metric", "value") if row["metric"] == "cost_per_attempt")
        if cost is None or headline["all_pass"] is None or runs.details["currency"] != currency:
            left_out.append(name)
        else:
            label = f"{name} *" if baselines.yardstick_changes(aggregates, table) else name
            plotted.append((cost, charts.Mark(label, headline["all_pass"], headline["low"], headline["high"])))
    return {
        "costs": charts.cost_chart(plotted, summary["version"], currency) if plotted else "",
        "costs_left_out": left_out,
        "costs_differ": any(mark.name.endswith("*") for _, mark in plotted),
    }
