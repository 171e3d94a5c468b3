"""Which versions have changed since they were last run, for the sensor that runs them."""

from collections.abc import Iterator
from dataclasses import dataclass

from eval_assets.errors import UsageError
from eval_assets.fingerprint import digest
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.input_names import AgentInput
from eval_assets.pipeline.planner import is_change, plan, stages_of
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.stored import repetition
from eval_assets.pipeline.workspace import Workspace
from eval_assets.suite.folder import version_names


@dataclass(frozen=True)
class Due:
    request: Request
    assets: list[str]
    change: str
    """The same for as long as nothing is edited and no run succeeds, so a failing change is tried once."""


def due_on_dev(workspace: Workspace) -> Iterator[Due]:
    """The baseline first. Errors that merely wait for a retry are not a change."""
    baseline = workspace.suite.settings.baseline
    for name in sorted(version_names(workspace.suite.folder), key=lambda name: name != baseline):
        try:
            evaluation = repetition(workspace, Request(name), with_comparison=True)
            stale = plan(evaluation)
        except UsageError as error:
            workspace.progress.say(f"{name} cannot run: {error}")
            continue
        if _changed_only_by_itself(evaluation):
            continue
        if any(is_change(reason) for asset, reasons in stale.items() if asset != "dataset" for reason in reasons):
            last = workspace.store.newest(evaluation.request.deciding_asset, evaluation.partition)
            # What a run settles by itself, such as the list of executions, is no part of the change.
            inputs = [s.inputs(evaluation) for s in stages_of(evaluation) if s.asset not in ("dataset", "history")]
            yield Due(evaluation.request, list(stale), digest([inputs, last and last.name]))


def _changed_only_by_itself(evaluation: Evaluation) -> bool:
    """An agent that alters its own files on every run would otherwise be run for ever."""
    runs, code = evaluation.workspace.store.newest("agent_runs", evaluation.partition), evaluation.subject.code
    if not (runs and code and (changed := runs.details.get("changed_while_running"))):
        return False
    subject = evaluation.subject
    is_as_defined = subject.fingerprint_in(runs.provenance.inputs[AgentInput.CODE]) == runs.details["agent_fingerprint"]
    return is_as_defined and not code.changes(runs.details["code"] | changed)
