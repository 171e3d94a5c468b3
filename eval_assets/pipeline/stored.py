"""Questions about what the store holds for a version."""

from dataclasses import replace

from eval_assets.errors import UsageError
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.subject import Subject
from eval_assets.pipeline.workspace import Workspace
from eval_assets.status import Requirement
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


def repetition(
    workspace: Workspace, request: Request, subject: Subject | None = None, *, with_comparison: bool = False
) -> Evaluation:
    """A stored run as it was asked for: other trials or another baseline than the suite's do not make it stale."""
    partition = Partition(request.version, request.split, request.is_partial)
    if runs := workspace.store.newest("agent_runs", partition):
        request = replace(request, trials=runs.details["trials_asked"])
    if with_comparison and (last := workspace.store.newest("baseline", partition)) and last.details["references"]:
        request = replace(
            request, compare=True, baseline=last.details["baseline_asked"], nights=last.details["nights_asked"]
        )
        if confirmations := workspace.store.newest("confirmations", partition):
            require, margin = (confirmations.details.get(key) for key in ("require", "margin_asked"))
            request = replace(request, require=Requirement(require) if require else None, margin=margin)
    evaluation = Evaluation(workspace, request)
    evaluation.only_looks = True
    if subject:
        evaluation.subject = subject
    evaluation.check()
    return evaluation


def close_reported_round(workspace: Workspace, request: Request) -> None:
    """A night that got as far as its numbers must not stand in for the next, even if it was cut short."""
    if last := workspace.store.newest("aggregates", Partition(request.version, request.split)):
        workspace.journal.close_round(
            last.details["basis"]["changes"]["fresh calls"], f"{request.version}|{request.split}|"
        )


def execution_table(workspace: Workspace, asset: str, partition: Partition, number: int | None) -> Table:
    if number is None:
        return newest_table(workspace, asset, partition.version, partition.split)
    check_version_name(partition.version)
    for table in workspace.store.tables(asset, partition):
        if table.number == number:
            return table
    raise UsageError(
        f"`{partition.version}` has no execution {number} on {partition.split}. See `eval-assets history`."
    )
