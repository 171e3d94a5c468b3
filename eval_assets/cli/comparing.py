"""`compare` and `baseline pin`."""

from pathlib import Path

import typer

from eval_assets.cli.output import Output
from eval_assets.cli.running import bring_up_to_date
from eval_assets.errors import UsageError
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.independence import independent_of_baseline, require_a_past
from eval_assets.pipeline.gate.pinning import pin_baseline
from eval_assets.pipeline.materialize import unrun_baseline
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.stored import execution_table
from eval_assets.pipeline.test_split import require_reason
from eval_assets.pipeline.workspace import open_workspace
from eval_assets.reports.comparison_layout import comparison_page
from eval_assets.reports.current import summary_of_comparison
from eval_assets.reports.junit import comparison_junit
from eval_assets.reports.markdown import render_markdown
from eval_assets.reports.terminal import print_page
from eval_assets.status import Comparison
from eval_assets.store.tables import Partition
from eval_assets.suite.folder import check_version_name

# With these, a comment stays far below GitHub's limit of 65,536 characters.
_FLIPS_IN_MARKDOWN, _FLIPS_IN_TERMINAL = 25, 4


def compare_version(output: Output, folder: Path, request: Request, markdown: Path | None, junit: Path | None) -> None:
    require_reason(request)
    with open_workspace(folder, output) as workspace:
        evaluation = Evaluation(workspace, request)
        evaluation.check()
        if evaluation.baseline_name is None:
            raise UsageError("There is no baseline. Pass --baseline VERSION, or set `baseline:` in suite.yaml.")
        check_version_name(evaluation.baseline_name)
        evaluation = independent_of_baseline(evaluation)
        require_a_past(evaluation)
        if baseline := unrun_baseline(evaluation):
            bring_up_to_date(baseline)
        bring_up_to_date(evaluation)
        summary = summary_of_comparison(evaluation)
    print_page(output.console, comparison_page(summary, _FLIPS_IN_TERMINAL))
    if markdown:
        output.save(markdown, render_markdown(comparison_page(summary, _FLIPS_IN_MARKDOWN)))
    if junit:
        output.save(junit, comparison_junit(summary, dict.fromkeys(case.scenario for case in evaluation.cases)))
    output.result(summary)
    raise typer.Exit(Comparison(summary["verdict"]).exit_code)


def pin_version(output: Output, folder: Path, version: str | None, execution: int | None) -> None:
    with open_workspace(folder, output) as workspace:
        if not (version := version or workspace.suite.settings.baseline):
            raise UsageError("Name the version to pin, or set `baseline:` in suite.yaml.")
        partition = Partition(version, "dev")
        workspace.suite.version(version)
        first_run = Evaluation(workspace, Request(version))
        if execution is None and not workspace.store.newest("aggregates", partition):
            first_run.check()
            bring_up_to_date(first_run)
        aggregates = execution_table(workspace, "aggregates", partition, execution)
        runs = aggregates.parent("case_results").parent("agent_runs")
        evaluation = Evaluation(workspace, Request(version), stored_runs=runs)
        evaluation.budget = first_run.budget
        evaluation.check()
        notes: list[str] = []
        pinned = pin_baseline(evaluation, runs, notes)
    size = pinned.path.stat().st_size
    output.line(
        f"Pinned execution {aggregates.number} of {version}, from {runs.details['oldest_call']}: "
        f"{pinned.row_count} attempts, {size / 1024:,.0f} KiB. Commit {pinned.name}."
    )
    for note in notes:
        output.line(note, "yellow")
    output.result(
        {
            "version": version,
            "execution": aggregates.number,
            "path": pinned.name,
            "attempts": pinned.row_count,
            "notes": notes,
        }
    )
