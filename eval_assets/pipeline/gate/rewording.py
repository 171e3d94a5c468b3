"""A reworded case, which the baseline never answered, is held against what its scenario did in the earlier words."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

from pydantic_core import from_json, to_json

from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.references import Source
from eval_assets.pipeline.metrics import declared_checks
from eval_assets.status import Ending
from eval_assets.store.tables import Partition, Row
from eval_assets.suite.case import Case

_OF_A_RUN = ("case_id", "trial", "input_digest", "ending", "reply", "scores", "cost", "latency_s")
_OUTCOME = ("status", "checks", "findings")


def stand_ins(evaluation: Evaluation, source: Source, answered: set[str]) -> Iterator[Row]:
    """The baseline's attempts on wordings that are gone, each under one of the cases that took their place.

    They keep the outcomes that they had, since a reply is never scored against an input that it did not answer.
    """
    if not (newcomers := [case for case in evaluation.cases if case.id not in answered]):
        return
    today = {(case.id, case.input_digest) for case in evaluation.cases}
    gone: dict[str, list[Row]] = defaultdict(list)
    for row in _as_scored_then(evaluation, source):
        if (row["case_id"], row["input_digest"]) not in today and row["ending"] != Ending.ERROR:
            gone[row["case_id"]].append(row)
    declared = set(declared_checks(evaluation.suite, evaluation.judges))
    for case, rows in _inherited(newcomers, gone, source.scenarios()):
        for trial, row in enumerate(rows):
            known = declared | from_json(row["scores"]).keys()
            checks = to_json({name: status for name, status in from_json(row["checks"]).items() if name in known})
            yield row | {
                "case_id": case.id,
                "earlier_id": row["case_id"],
                "trial": trial,
                "headline": trial == 0,
                "checks": checks,
            }


def _inherited(
    newcomers: list[Case], gone: dict[str, list[Row]], scenarios: dict[str, str]
) -> Iterator[tuple[Case, list[Row]]]:
    """A case that kept its id gets its own. The scenario's others are dealt out, so that none counts twice."""
    heirs: dict[str, list[tuple[Case, list[Row]]]] = defaultdict(list)
    for case in newcomers:
        if case.id in gone:
            yield case, gone.pop(case.id)
        else:
            heirs[case.scenario].append((case, []))
    turns = {scenario: cycle(cases) for scenario, cases in heirs.items()}
    for row in sorted((row for rows in gone.values() for row in rows), key=lambda row: row["trial"]):
        if turn := turns.get(scenarios.get(row["case_id"], "")):
            next(turn)[1].append(row)
    yield from (heir for cases in heirs.values() for heir in cases)


def _as_scored_then(evaluation: Evaluation, source: Source) -> Iterator[Row]:
    if source.is_pinned:
        yield from source.runs.rows(*_OF_A_RUN, *_OUTCOME)
        return
    store, partition = evaluation.workspace.store, Partition(source.version, evaluation.request.split)
    tables = store.tables("case_results", replace(partition, partial=True)) + store.tables("case_results", partition)
    outcomes: dict[tuple[str, int], Row] = {}
    for results in tables:
        if results.provenance.parents["agent_runs"] == source.runs.name:
            # A later `rescore` gives an error for each case that has been reworded since.
            rows = results.rows("case_id", "trial", "ending", *_OUTCOME)
            outcomes |= {(row["case_id"], row["trial"]): row for row in rows if row["ending"] != Ending.ERROR}
    for row in source.runs.rows(*_OF_A_RUN):
        if outcome := outcomes.get((row["case_id"], row["trial"])):
            yield row | outcome
