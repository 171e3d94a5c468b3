"""`comparison`: did this version regress?"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from eval_assets.fingerprint import digest
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.changes import flip, headline, rate_change, spending_change
from eval_assets.pipeline.gate.pairing import Pair, by_case, comparable, count, pair_up
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.stats.exact import mcnemar_p_value
from eval_assets.stats.gate import Finding
from eval_assets.stats.targets import MOST_UNSCORED
from eval_assets.status import Comparison, Ending, Status
from eval_assets.store.tables import Row

_OUTCOME = ("case_id", "trial", "ending", "status", "checks", "findings", "latency_s")


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    baseline, confirmations = parents["baseline"], parents["confirmations"]
    results = parents["aggregates"].parent("case_results")
    ignored = set(confirmations.details["ignored_scores"])
    before = comparable(baseline.rows(*_OUTCOME, "reference", "headline", "reply", "cost"), ignored)
    runs = {
        (r["case_id"], r["trial"]): r for r in results.parent("agent_runs").rows("case_id", "trial", "reply", "cost")
    }
    after = [
        {"reply": "", "cost": None} | runs.get((a["case_id"], a["trial"]), {}) | a
        for a in comparable(results.rows(*_OUTCOME), ignored)
    ]
    fresh = by_case(comparable(confirmations.rows(*_OUTCOME), ignored))

    details["references"] = {}
    for name in baseline.details["references"]:
        pairs = pair_up(evaluation.cases, (attempt for attempt in before if attempt["reference"] == name), after)
        outcome = _measure(pairs, results.details["checks"]) | {
            "suspicions": confirmations.details["suspicions"].get(name, []),
            "zero_tolerance": list(_new_failures(pairs, fresh, evaluation.suite.settings.gate.zero_tolerance or [])),
            "is_itself": name not in confirmations.details["suspicions"],
        }
        details["references"][name] = outcome | _decide(
            outcome, pairs, evaluation.suite.settings.gate.zero_tolerance or []
        )
        if (stopped := evaluation.budget.stopped) and details["references"][name]["verdict"] != Comparison.REGRESSION:
            details["references"][name].update(verdict=Comparison.INCONCLUSIVE, why=stopped)
            details["over_budget"] = True
        yield from (_row(name, pair, fresh[pair.case.id]) for pair in pairs)


def _measure(pairs: list[Pair], checks: list[str]) -> Details:
    left_out: dict[str, list[str]] = defaultdict(list)
    flips: dict[str, list[str]] = defaultdict(list)
    for pair in pairs:
        (left_out[why] if (why := pair.left_out) else flips[flip(pair)]).append(pair.case.id)
    compared = [pair for pair in pairs if not pair.left_out]
    metrics = {name: rate_change(compared, name) for name in ("all_pass", *checks)}
    return {
        "cases": len(compared),
        "left_out": dict(left_out),
        "lost": flips["lost"],
        "gained": flips["gained"],
        "mcnemar_p": mcnemar_p_value(len(flips["lost"]), len(flips["gained"])),
        "metrics": {name: change for name, change in metrics.items() if change["cases"] or name == "all_pass"},
        "spending": spending_change(compared),
    }


def _new_failures(pairs: list[Pair], fresh: dict[str, list[Row]], checks: list[str]) -> Iterator[dict[str, str]]:
    def statuses(attempts: list[Row], check: str) -> set[str]:
        return {attempt["checks"].get(check, Status.NOT_APPLICABLE) for attempt in attempts}

    for pair in pairs:
        for check in checks:
            then, now = statuses(pair.baseline, check), statuses(pair.candidate + fresh[pair.case.id], check)
            if Status.FAIL in now and Status.FAIL not in then:
                yield {"case_id": pair.case.id, "scenario": pair.case.scenario, "check": check}


def _decide(outcome: Details, pairs: list[Pair], zero_tolerance: list[str]) -> Details:
    blocked, unscored = outcome["zero_tolerance"], len(outcome["left_out"].get("unscored", ()))
    proved, open_ = (
        [s for s in outcome["suspicions"] if s["finding"] == f] for f in (Finding.REGRESSED, Finding.UNCONFIRMED)
    )
    unchecked = [
        check
        for check in zero_tolerance
        for pair in pairs
        for attempt in pair.candidate
        if attempt["checks"].get(check) == Status.ERROR and attempt["ending"] != Ending.CRASH
    ]
    verdict: Any
    if proved or blocked:
        reasons = [f"a new failure of {check}" for check in dict.fromkeys(failure["check"] for failure in blocked)]
        verdict = Comparison.REGRESSION, ", and ".join([f"worse {_where(proved)}"] * bool(proved) + reasons)
    elif unscored > MOST_UNSCORED * (unscored + outcome["cases"]):
        verdict = Comparison.INCONCLUSIVE, f"{unscored} of the cases could not be scored on both sides"
    elif not outcome["cases"]:
        verdict = Comparison.INCONCLUSIVE, "no case is comparable"
    elif len(outcome["left_out"].get("not_in_baseline", ())) > outcome["cases"]:
        verdict = Comparison.INCONCLUSIVE, "the baseline never answered most of the cases; run it, and pin it"
    elif open_:
        verdict = Comparison.INCONCLUSIVE, f"it looks worse {_where(open_)}: {open_[0]['why']}"
    elif unchecked:
        verdict = Comparison.INCONCLUSIVE, f"the zero-tolerance check {unchecked[0]} could not be scored everywhere"
    else:
        verdict = (
            Comparison.NO_REGRESSION,
            "these are the baseline's own results" if outcome["is_itself"] else "no drop beyond noise",
        )
    scenarios = sorted({found["scenario"] for found in proved + blocked} - {None})
    return {"verdict": verdict[0], "why": verdict[1], "regressed_scenarios": scenarios}


def _where(suspicions: list[Details]) -> str:
    names = [suspicion["scenario"] for suspicion in suspicions if suspicion["scenario"]]
    listed = f"in {', '.join(names)}" if len(names) <= 3 else f"in {len(names)} scenarios"
    return " and ".join(["overall"] * (len(names) < len(suspicions)) + [listed] * bool(names))


def _row(reference: str, pair: Pair, fresh: list[Row]) -> Row:
    row: Row = {
        "reference": reference,
        "case_id": pair.case.id,
        "scenario": pair.case.scenario,
        "change": pair.left_out or flip(pair),
    }
    for side, attempts in (("baseline", pair.baseline), ("candidate", pair.candidate), ("fresh", fresh)):
        row[f"{side}_passed"], row[f"{side}_scored"] = count(attempts)
    if row["change"] in ("lost", "gained"):
        before, after = headline(pair)[0], pair.candidate[0]
        failed = after if row["change"] == "lost" else before
        row |= {"baseline_reply": before["reply"], "candidate_reply": after["reply"], "findings": failed["findings"]}
    return row


STAGE = Stage(
    "comparison",
    "This version against its baseline. One row is one case: lost, gained, the same or left out, with both replies.",
    inputs=lambda evaluation: {
        "the zero-tolerance checks": digest(evaluation.suite.settings.gate.zero_tolerance or [])
    },
    build=_build,
    follows=("aggregates", "baseline", "confirmations", "judge_drift"),
)
