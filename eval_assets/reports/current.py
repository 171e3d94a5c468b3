"""The summary of a run that just ended, or of the newest stored one."""

from eval_assets.errors import UsageError
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.stored import newest_table, staleness
from eval_assets.pipeline.test_split import count_uses
from eval_assets.pipeline.workspace import Workspace
from eval_assets.reports.summary import Occasion, Summary, summarize


def summary_of_run(evaluation: Evaluation) -> Summary:
    workspace, request = evaluation.workspace, evaluation.request
    # Only a run that left the agent out can have scored replies that are out of date.
    stale = [] if "prompt" in evaluation.tables else _changes_since(workspace, request)
    occasion = Occasion(request.version, request.split, count_uses(workspace.suite.folder), evaluation.calls, stale)
    return summarize(evaluation.tables["aggregates"], occasion)


def summary_of_store(workspace: Workspace, version: str, split: str) -> Summary:
    table = newest_table(workspace, "aggregates", version, split)
    request = Request(version, split, only=tuple(table.details["only"]), no_judge=table.details["no_judge"])
    stale = _changes_since(workspace, request)
    return summarize(table, Occasion(version, split, count_uses(workspace.suite.folder), stale=stale))


def _changes_since(workspace: Workspace, request: Request) -> list[str]:
    try:
        stale = staleness(workspace, Request(request.version, request.split, request.only, no_judge=request.no_judge))
    except UsageError as error:
        return [f"the suite no longer loads ({error.problems[0]})"]
    # An edit to the other split's cases makes only the dataset stale, and changes no number here.
    reasons = [reason for asset, reasons in stale.items() if asset != "dataset" for reason in reasons]
    return list(dict.fromkeys(reason for reason in reasons if " changed" in reason))
