"""The summary of a run that just ended, or of a stored one."""

from eval_assets.errors import UsageError
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.planner import NEVER_BUILT, is_change, plan
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.stored import execution_table, repetition
from eval_assets.pipeline.workspace import Workspace
from eval_assets.reports.comparison import summarize_comparison
from eval_assets.reports.summary import Occasion, Summary, summarize
from eval_assets.store.tables import Partition


def summary_of_run(evaluation: Evaluation) -> Summary:
    workspace, aggregates = evaluation.workspace, evaluation.tables["aggregates"]
    request = Request.behind(aggregates, evaluation.request.version, evaluation.request.split)
    # Only a run that left the agent out can have scored replies that are out of date.
    stale = [] if "prompt" in evaluation.tables else _changes_since(workspace, request)
    calls = {
        kind: evaluation.calls_by_asset.get(asset, {}).get(kind, 0)
        for kind, asset in (("agent", "agent_runs"), ("repeated", "agent_runs"), ("judge", "judge_verdicts"))
    }
    return summarize(workspace, aggregates, Occasion(request, calls, stale))


def summary_of_comparison(evaluation: Evaluation) -> Summary:
    table = evaluation.tables["comparison"]
    return summarize_comparison(table, summary_of_run(evaluation), evaluation.calls)


def summary_of_store(
    workspace: Workspace,
    version: str,
    split: str,
    execution: int | None = None,
    *,
    partial: bool = False,
    show_test: bool = False,
) -> Summary:
    aggregates = execution_table(workspace, "aggregates", Partition(version, split, partial), execution)
    request = Request.behind(aggregates, version, split)
    is_newest = aggregates == workspace.store.newest("aggregates", Partition(version, split, request.is_partial))
    stale = _changes_since(workspace, request) if is_newest else []
    return summarize(workspace, aggregates, Occasion(request, stale=stale, show_test=show_test))


def _changes_since(workspace: Workspace, request: Request) -> list[str]:
    try:
        stale = plan(repetition(workspace, request))
    except UsageError as error:
        return [f"the suite no longer loads ({error.problems[0]})"]
    # An edit to the other split's cases makes only the dataset stale, and changes no number here.
    reasons = [reason for asset, reasons in stale.items() if asset not in ("dataset", "history") for reason in reasons]
    return list(dict.fromkeys(reason for reason in reasons if is_change(reason) and reason != NEVER_BUILT))
