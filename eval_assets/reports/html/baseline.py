"""What an execution is set against on the page: the gate's own baseline, or another version as it was scored."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import unified_diff
from itertools import islice

from pydantic_core import from_json

from eval_assets.pipeline.gate.changes import flip, headline, rate_change
from eval_assets.pipeline.gate.pairing import comparable, pair_up
from eval_assets.pipeline.gate.references import BASELINE, Source
from eval_assets.pipeline.request import Request
from eval_assets.reports.comparison import summarize_comparison
from eval_assets.reports.html.transcripts import Transcripts
from eval_assets.reports.summary import Summary
from eval_assets.store.tables import Partition, Row, Store, Table
from eval_assets.suite.case import Case, Expect

_OUTCOME = ("case_id", "trial", "ending", "status", "checks", "findings")


@dataclass(frozen=True)
class Baseline:
    version: str
    prompt: str
    metrics: dict[str, Row]
    changes: dict[str, str]
    """By case: lost or gained."""
    attempts: dict[str, Row]
    """By case: the outcome of the first trial."""
    runs: Table
    """Where their transcripts are."""
    comparison: Summary | None = None
    """Only the gate gives a verdict."""
    caveat: str = ""
    reference: str = BASELINE


def gate_baseline(store: Store, partition: Partition, aggregates: Table, summary: Summary) -> Baseline | None:
    """From the newest comparison that was made of this very execution."""
    for table in reversed(store.tables("comparison", partition)):
        if table.parent("aggregates").name == aggregates.name and BASELINE in table.details["references"]:
            comparison, scored = summarize_comparison(table, summary, {}), table.parent("baseline")
            name = comparison["reference"]
            reference = scored.details["references"][name]
            outcomes = scored.rows("case_id", "trial", "status", "findings", "reference", "headline")
            rows = (row for row in outcomes if row["reference"] == name and row["headline"])
            return Baseline(
                reference["version"],
                reference["prompt"],
                comparison["metrics"],
                {case: change for change in ("lost", "gained") for case in comparison[change]},
                _first_trials(rows, "case_id"),
                scored,
                comparison,
                reference=name,
            )
    return None


def stored_baseline(version: str, split: str, theirs: Table, ours: Table) -> Baseline:
    """Two `aggregates` tables, over the cases in which both answered the same input."""
    results, their_results = ours.parent("case_results"), theirs.parent("case_results")
    our_runs, their_runs = results.parent("agent_runs"), their_results.parent("agent_runs")
    inputs = {row["case_id"]: row["input_digest"] for row in our_runs.rows("case_id", "input_digest")}
    theirs_answered = their_runs.rows("case_id", "input_digest")
    alike = {row["case_id"] for row in theirs_answered if inputs.get(row["case_id"]) == row["input_digest"]}
    outcomes = comparable(their_results.rows(*_OUTCOME), set())
    before = [attempt | {"headline": True} for attempt in outcomes if attempt["case_id"] in alike]
    nothing = Expect()
    cases = [
        Case(row["case_id"], row["scenario"], "", None, [], nothing)
        for row in results.parent("split_cases").rows("case_id", "scenario")
    ]
    after = comparable(results.rows(*_OUTCOME), set())
    pairs = [pair for pair in pair_up(cases, before, after) if not pair.left_out]
    caveat = (
        f"Execution {theirs.number} of {version} as it was scored then, over the {len(pairs)} cases that both scored."
    )
    if (asked := Request.behind(theirs, version, split)).is_partial:
        caveat += f" That is a partial run, {'without judges' if asked.no_judge else 'of chosen cases'}."
    if differing := yardstick_changes(ours, theirs):
        caveat += f" The two differ in their {' and '.join(differing)}, so a change may not be the agent's."
    return Baseline(
        version,
        Source(version, their_runs).prompt,
        {name: rate_change(pairs, name) for name in ("all_pass", *results.details["checks"])},
        {pair.case.id: change for pair in pairs if (change := flip(pair)) != "same"},
        {pair.case.id: headline(pair)[0] for pair in pairs},
        their_runs,
        caveat=caveat,
    )


def yardstick_changes(one: Table, other: Table) -> list[str]:
    first, second = (aggregates.details["basis"]["breaks"] for aggregates in (one, other))
    return [name for name in ("dataset", "checks", "judge") if first[name] != second[name]]


def mark_changes(attempts: list[Row], baseline: Baseline) -> None:
    for case, attempt in _first_trials(attempts, "id").items():
        attempt["change"] = baseline.changes.get(case)


def add_baselines_replies(attempts: list[Row], baseline: Baseline, results: Table, transcripts: Transcripts) -> None:
    """To each case's first trial. One that changed gets the whole transcript."""
    shown = {case: attempt for case, attempt in _first_trials(attempts, "id").items() if "left_out" not in attempt}
    listed = results.parent("split_cases").rows("case_id", "input")
    inputs = {row["case_id"]: row["input"] for row in listed if row["case_id"] in shown}
    for run in baseline.runs.rows():
        attempt, before = shown.get(case := run["case_id"]), baseline.attempts.get(case)
        if (
            attempt
            and before
            and before["trial"] == run["trial"]
            and run.get("reference", BASELINE) == baseline.reference
        ):
            is_whole = attempt["change"] and not run.get("earlier_id")
            said = transcripts.of(from_json(inputs[case]), run) if is_whole else {"reply": run["reply"]}
            attempt["before"] = said | {"status": before["status"], "findings": before["findings"]}


def _first_trials(attempts: Iterable[Row], case_key: str) -> dict[str, Row]:
    return {attempt[case_key]: attempt for attempt in sorted(attempts, key=lambda attempt: -attempt["trial"])}


def prompt_diff(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Each line with its kind."""
    kinds = {"+": "added", "-": "removed", " ": "same"}
    # The first three lines name the files and the first hunk.
    for line in islice(unified_diff(before.splitlines(), after.splitlines(), n=1, lineterm=""), 3, None):
        yield (kinds[line[0]], line[1:]) if line[0] in kinds else ("gap", "")
