"""`aggregates`: the numbers, and whether they meet the targets."""

from collections.abc import Iterator
from typing import Any

from eval_assets.fingerprint import digest
from eval_assets.judges.kinds import pointwise_settings
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.metrics import CEILINGS
from eval_assets.pipeline.scoreboard import Scoreboard
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.pipeline.stages.history import basis_of
from eval_assets.stats.targets import MOST_UNSCORED, Outcome, Range, decide
from eval_assets.status import Ending, Status, Verdict
from eval_assets.store.tables import Row

# Part of the fingerprint. Raise it when a number could come out differently.
_STATISTICS_REVISION = 2
_COLUMNS = (
    *("case_id", "scenario", "category", "tags", "expects_handoff", "ending", "status"),
    *("checks", "measures", "agent_cost", "judge_cost", "latency_s"),
)


def _scope(evaluation: Evaluation) -> dict[str, Any]:
    request = evaluation.request
    in_split = sum(case.split == request.split for case in evaluation.suite.cases)
    return {
        "only": request.only,
        "cases_left_out": in_split - len(evaluation.cases),
        "no_judge": request.no_judge,
        "judges_left_out": list(pointwise_settings(evaluation.suite, evaluation.version)) if request.no_judge else [],
    }


def _inputs(evaluation: Evaluation) -> dict[str, str]:
    return {
        "the statistics": str(_STATISTICS_REVISION),
        "the targets": digest(evaluation.version.targets),
        "the selection": digest(_scope(evaluation)),
    }


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    results, scope = parents["case_results"], _scope(evaluation)
    board = Scoreboard(results.rows(*_COLUMNS), results.details["checks"])
    overall = {}
    for row in board.rows():
        if row["by"] == "overall":
            overall[row["metric"]] = row
        yield row
    measured = {name: row["value"] for name, row in overall.items()}
    left_out = round(scope["cases_left_out"] * len(board.results) / len(evaluation.cases))
    targets = {}
    for name, target in evaluation.version.targets.items():
        possible = board.possible(name, left_out)
        if name == "all_pass" and scope["judges_left_out"]:
            possible = _all_pass_without_judges(board, left_out)
        targets[name] = {"target": target, "value": measured.get(name), **_against_target(name, target, possible)}
    verdict, why = _verdict(targets, board)
    if (stopped := evaluation.budget.stopped) and verdict is not Verdict.MISSED:
        verdict, why, details["over_budget"] = Verdict.INCONCLUSIVE, stopped, True
    details.update(
        scope, cases=len(evaluation.cases), targets=targets, verdict=verdict, why=why, basis=basis_of(results)
    )
    # Repeated here so that the history of a thousand executions reads no rows.
    details["headline"] = {
        "all_pass": measured["all_pass"],
        **{key: overall["all_pass"][key] for key in ("low", "high", "passed", "failed", "errors")},
        **{key: measured[key] for key in ("agent_cost", "judge_cost", "p95_latency_s")},
    }


def _all_pass_without_judges(board: Scoreboard, left_out: int) -> Range | None:
    """Only a failure, or a hand-off, is final: the judges that were skipped could fail any other attempt."""
    final = [r["status"] for r in board.results if r["status"] == Status.FAIL or r["expects_handoff"]]
    passed = final.count(Status.PASS)
    scored = passed + final.count(Status.FAIL)
    return Range.of_mean(passed, scored, len(board.results) - scored + left_out)


def _against_target(name: str, target: float, possible: Range | None) -> dict[str, Any]:
    is_ceiling = name in CEILINGS
    if possible is None:
        return {"is_ceiling": is_ceiling, "outcome": Outcome.INCONCLUSIVE, "why": "nothing measured it"}
    outcome = decide(possible, target, is_ceiling=is_ceiling)
    why = "attempts that were not scored could decide it" if outcome is Outcome.INCONCLUSIVE else None
    return {"is_ceiling": is_ceiling, "outcome": outcome, "why": why}


def _verdict(targets: dict[str, Row], board: Scoreboard) -> tuple[Verdict, str]:
    for outcome, verdict in ((Outcome.MISSED, Verdict.MISSED), (Outcome.INCONCLUSIVE, Verdict.INCONCLUSIVE)):
        if names := [name for name, target in targets.items() if target["outcome"] is outcome]:
            return verdict, f"{'missed' if verdict is Verdict.MISSED else 'cannot decide'} {', '.join(names)}"
    rate, crashes = board.overall["all_pass"], sum(result["ending"] == Ending.CRASH for result in board.results)
    # An `all_pass` target that is met has held with all of these counted against it.
    if "all_pass" not in targets and crashes + rate.unscored > MOST_UNSCORED * (rate.scored + rate.unscored):
        what = " or ".join(["crashed"] * bool(crashes) + ["could not be scored"] * bool(rate.unscored))
        return Verdict.INCONCLUSIVE, f"{crashes + rate.unscored} of {len(board.results)} attempts {what}"
    if targets:
        return Verdict.PASSED, "every target is met"
    if not rate.scored:
        return Verdict.INCONCLUSIVE, "nothing was checked; add expectations or a judge"
    return Verdict.PASSED, "no target is set"


STAGE = Stage(
    "aggregates",
    "The numbers. One row is one metric, overall or for a category, tag or scenario, with counts and a 95% interval.",
    inputs=_inputs,
    build=_build,
    follows=("case_results",),
)
