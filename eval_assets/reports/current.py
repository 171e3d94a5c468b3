"""The summary of a run that just ended, or of a stored one."""

from eval_assets.errors import UsageError
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.planner import NEVER_BUILT, is_change, plan
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.stored import execution_table, repetition
from eval_assets.pipeline.test_split import logged_uses
from eval_assets.pipeline.workspace import Workspace
from eval_assets.reports.comparison import summarize_comparison
from eval_assets.reports.summary import Occasion, Summary, summarize
from eval_assets.store.tables import Partition


def summary_of_run(evaluation: Evaluation) -> Summary:
    workspace, request = evaluation.workspace, evaluation.request
    # Only a run that left the agent out can have scored replies that are out of date.
    stale = [] if "prompt" in evaluation.tables else _changes_since(workspace, request)
    calls = {
        kind: evaluation.calls_by_asset.get(asset, {}).get(kind, 0)
        for kind, asset in (("agent", "agent_runs"), ("judge", "judge_verdicts"))
    }
    occasion = Occasion(request.version, request.split, len(logged_uses(workspace.suite.folder)), calls, stale)
    return summarize(workspace, evaluation.tables["aggregates"], occasion)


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
    partition = Partition(version, split, partial)
    table = execution_table(workspace, "aggregates", partition, execution)
    request = Request(version, split, only=tuple(table.details["only"]), no_judge=table.details["no_judge"])
    newest = table if execution is None else execution_table(workspace, "aggregates", partition, None)
    stale = _changes_since(workspace, request) if table.name == newest.name else []
    occasion = Occasion(version, split, len(logged_uses(workspace.suite.folder)), stale=stale, show_test=show_test)
    return summarize(workspace, table, occasion)


def _changes_since(workspace: Workspace, request: Request) -> list[str]:
    try:
        stale = plan(
            repetition(workspace, Request(request.version, request.split, request.only, no_judge=request.no_judge))
        )
    except UsageError as error:
        return [f"the suite no longer loads ({error.problems[0]})"]
    # An edit to the other split's cases makes only the dataset stale, and changes no number here.
    reasons = [reason for asset, reasons in stale.items() if asset not in ("dataset", "history") for reason in reasons]
    return list(dict.fromkeys(reason for reason in reasons if is_change(reason) and reason != NEVER_BUILT))
