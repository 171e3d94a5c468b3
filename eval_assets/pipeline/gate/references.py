"""Which past executions a version is compared with. A baseline is never what its version would do today."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import dropwhile

from eval_assets.pipeline.evaluation import FIRST_ROUND, Evaluation
from eval_assets.pipeline.input_names import AgentInput
from eval_assets.stats.targets import MOST_UNSCORED
from eval_assets.status import Ending
from eval_assets.store.order import whole_runs
from eval_assets.store.tables import LooseTable, Partition, Table, pin_file

BASELINE, NEWEST, NIGHTS = "baseline", "newest", "nights"


@dataclass(frozen=True)
class Source:
    version: str
    runs: Table
    """An `agent_runs` table, or a pinned file."""
    position: int = 0
    """Among its version's runs. An edit that is undone brings an old sampling to the front again."""

    @property
    def is_pinned(self) -> bool:
        return isinstance(self.runs, LooseTable)

    @property
    def is_recording(self) -> bool:
        return bool(self.runs.details["agent"]["kind"] == "recorded")

    @property
    def has_no_revision(self) -> bool:
        """A service or a program of which nothing can show that it is still the same."""
        return self.runs.details["agent"]["kind"] in ("http", "command") and "revision" not in self.runs.details

    @property
    def prompt(self) -> str:
        return str(self.runs.details["prompt"] if self.is_pinned else next(self.runs.parent("prompt").rows())["prompt"])

    def scenarios(self) -> dict[str, str]:
        """By the id of each case that it was asked."""
        if not self.is_pinned:
            listed = self.runs.parent("split_cases").rows("case_id", "scenario")
            return {row["case_id"]: row["scenario"] for row in listed}
        if named := self.runs.details.get("scenarios"):
            return dict(named)
        # A pin of format 1 names none, and an id that was not written is its scenario and a hash.
        return {case_id: case_id.rpartition("-")[0] for case_id in self.runs.column("case_id")}


def baseline_sources(evaluation: Evaluation) -> dict[str, Source]:
    """The pinned file, or else the baseline's oldest and newest results. The candidate's own are neither."""
    name = evaluation.baseline_name
    own = own_sampling(evaluation) if name == evaluation.request.version else None
    sources = [source for source in past_results(evaluation) if source.is_pinned or sampling_of(source.runs) != own]
    if len(sources) < 2:
        return {BASELINE: sources[0]} if sources else {}
    # Results that the gate turned down must not become what the next try is held against.
    refused = refused_samplings(evaluation)
    accepted = [source for source in sources if source is sources[0] or sampling_of(source.runs) not in refused]
    newest = max(accepted, key=lambda source: source.position)
    is_same_agent = own is not None and own[0] == sampling_of(newest.runs)[0] and not evaluation.is_opaque
    if newest is sources[0] or (is_same_agent and newest.runs in earlier_nights(evaluation)):
        return {BASELINE: sources[0]}
    return {BASELINE: sources[0], NEWEST: newest}


def past_results(evaluation: Evaluation) -> list[Source]:
    """The pinned file alone, or each sampling of the baseline that says anything of today's cases, oldest first."""
    name, split = evaluation.baseline_name, evaluation.request.split
    if name is None:
        return []
    if split == "dev" and (pinned := pin_file(evaluation.suite.folder, name)).path.exists():
        return [Source(name, pinned)]
    tables = whole_runs(evaluation.workspace.store, Partition(name, split))
    positions = {runs.name: position for position, runs in enumerate(tables)}
    found = usable(samplings(tables, any_prompt=name == evaluation.request.version))
    sources = [Source(name, runs, positions[runs.name]) for runs in found]
    ids, scenarios = {case.id for case in evaluation.cases}, {case.scenario for case in evaluation.cases}

    def is_about_today(source: Source) -> bool:
        return any(case_id in ids or scenario in scenarios for case_id, scenario in source.scenarios().items())

    return list(dropwhile(lambda source: not is_about_today(source), sources))


def usable(tables: Iterable[Table]) -> list[Table]:
    """A run that an outage cut into gives way to a whole one of the same agent."""
    shares = [(runs, share_of_errors(runs)) for runs in tables]
    whole = {runs.details["agent_fingerprint"] for runs, share in shares if share <= MOST_UNSCORED}
    return [
        runs
        for runs, share in shares
        if share <= MOST_UNSCORED or (share < 1 and runs.details["agent_fingerprint"] not in whole)
    ]


def share_of_errors(runs: Table) -> float:
    has_none = runs.details.get("retry") == 0  # which spares reading each of a thousand nights
    return 0.0 if has_none else runs.column("ending").count(Ending.ERROR) / runs.row_count


def own_sampling(evaluation: Evaluation) -> tuple[str, str]:
    runs = evaluation.tables.get("agent_runs")
    return sampling_of(runs) if runs else (evaluation.subject.fingerprint, evaluation.sampling_round)


def refused_samplings(evaluation: Evaluation) -> set[tuple[str, ...]]:
    """Those of the baseline version in which its last comparison with its own past found a drop or a gap."""
    name = evaluation.baseline_name or ""
    last = {
        tuple(table.details["sampling"]): table.details["is_refused"]
        for table in evaluation.workspace.store.tables("comparison", Partition(name, evaluation.request.split))
        if table.details.get("baseline_version") == name
    }
    return {sampling for sampling, is_refused in last.items() if is_refused}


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
