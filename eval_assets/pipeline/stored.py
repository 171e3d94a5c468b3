"""Questions about what the store holds for a version."""

from dataclasses import replace

from eval_assets.errors import UsageError
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.planner import plan
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.workspace import Workspace
from eval_assets.store.tables import Partition, Table
from eval_assets.suite.folder import check_version_name


def newest_table(workspace: Workspace, asset: str, version: str, split: str) -> Table:
    """The full partition's, or a partial run's when there has been no other."""
    check_version_name(version)
    for partial in (False, True):
        if table := workspace.store.newest(asset, Partition(version, split, partial)):
            return table
    workspace.suite.version(version)  # a misspelt name is the likelier cause
    options = " --split test --reason TEXT" if split == "test" else ""
    raise UsageError(f"`{version}` has no stored results on {split}. Make them: eval-assets run {version}{options}")


def rescoring(workspace: Workspace, request: Request) -> Evaluation:
    runs = newest_table(workspace, "agent_runs", request.version, request.split)
    return Evaluation(workspace, replace(request, only=tuple(runs.details["only"])), stored_runs=runs)


def staleness(workspace: Workspace, request: Request) -> dict[str, list[str]]:
    """The plan for repeating a stored run: having asked for other trials than the suite's does not make it stale."""
    runs = workspace.store.newest("agent_runs", Partition(request.version, request.split, request.is_partial))
    evaluation = Evaluation(workspace, replace(request, trials=runs.details["trials_asked"] if runs else None))
    evaluation.check()
    return plan(evaluation)
