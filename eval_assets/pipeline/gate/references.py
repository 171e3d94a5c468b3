"""Which past executions a version is compared with. A baseline is never what its version would do today."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from heapq import merge
from pathlib import Path

from eval_assets.pipeline.attempts import stored_attempts
from eval_assets.pipeline.evaluation import FIRST_ROUND, Evaluation
from eval_assets.pipeline.input_names import AgentInput
from eval_assets.status import Ending
from eval_assets.store.tables import LooseTable, Partition, Store, Table

BASELINE, NIGHTS = "baseline", "nights"


@dataclass(frozen=True)
class Source:
    version: str
    runs: Table
    """An `agent_runs` table, or a pinned file."""

    @property
    def is_pinned(self) -> bool:
        return isinstance(self.runs, LooseTable)

    @property
    def prompt(self) -> str:
        return str(self.runs.details["prompt"] if self.is_pinned else next(self.runs.parent("prompt").rows())["prompt"])


def pin_file(suite_folder: Path, version: str) -> LooseTable:
    return LooseTable(suite_folder, f"baselines/{version}.parquet")


def baseline_source(evaluation: Evaluation) -> Source | None:
    """The pinned file, or else the oldest results of the baseline that say anything of today's cases."""
    name, split = evaluation.baseline_name, evaluation.request.split
    if name is None:
        return None
    if split == "dev" and (pinned := pin_file(evaluation.suite.folder, name)).path.exists():
        return Source(name, pinned)
    tables = whole_runs(evaluation.workspace.store, Partition(name, split))
    for runs in samplings(tables, any_prompt=name == evaluation.request.version):
        if any(row["ending"] == Ending.COMPLETED for _, row in stored_attempts(evaluation.cases, runs, "ending")):
            return Source(name, runs)
    return None


def whole_runs(store: Store, partition: Partition) -> list[Table]:
    """Oldest first. A `--no-judge` run is partial, but its replies cover every case."""
    partials = [
        table for table in store.tables("agent_runs", replace(partition, partial=True)) if not table.details["only"]
    ]
    return list(merge(store.tables("agent_runs", partition), partials, key=lambda table: table.provenance.created_at))


def samplings(tables: list[Table], *, any_prompt: bool) -> Iterator[Table]:
    """The newest table of each sampling of each state of the agent, the oldest sampling first.

    Editing the baseline's own prompt or recording and running it is a choice, and moves the baseline. Code, models
    and services change under every version at once, so they do not.
    """

    def own(table: Table) -> list[str | None]:
        return [table.provenance.inputs.get(name) for name in (AgentInput.PROMPT, AgentInput.RECORDING)]

    newest = {sampling_of(table): table for table in tables}
    return (table for table in newest.values() if any_prompt or own(table) == own(tables[-1]))


def sampling_of(runs: Table) -> tuple[str, str]:
    return runs.details["agent_fingerprint"], runs.details["round"]


def earlier_nights(evaluation: Evaluation) -> list[Table]:
    """This version's last fresh runs before the current one, the newest first."""
    if not evaluation.request.nights:
        return []
    by_round: dict[str, Table] = {}
    wanted = evaluation.suite.settings.gate.baseline_trials
    for table in reversed(evaluation.workspace.store.tables("agent_runs", evaluation.partition)):
        if table.details["round"] not in (FIRST_ROUND, evaluation.sampling_round):
            by_round.setdefault(table.details["round"], table)
        if len(by_round) == wanted:
            break
    return list(by_round.values())
