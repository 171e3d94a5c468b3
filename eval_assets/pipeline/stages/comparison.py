"""`comparison`: is this version better, no worse or worse?"""

from collections import defaultdict
from collections.abc import Iterator

from pydantic_core import to_json

from eval_assets.fingerprint import digest
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.changes import flip, headline, rate_change, spending_change
from eval_assets.pipeline.gate.differences import differences
from eval_assets.pipeline.gate.examples import examples
from eval_assets.pipeline.gate.pairing import Pair, by_case, count, pair_up
from eval_assets.pipeline.gate.references import sampling_of
from eval_assets.pipeline.gate.sides import by_reference, candidates_attempts
from eval_assets.pipeline.gate.verdict import Evidence, flaws_of
from eval_assets.pipeline.gate.zero_tolerance import ZeroTolerance
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.stats.change import scenarios_to_show
from eval_assets.stats.exact import mcnemar_p_value
from eval_assets.stats.paired import ALL_PASS
from eval_assets.stats.suspicions import Finding
from eval_assets.status import Comparison
from eval_assets.store.tables import Row

_NOT_TESTED: Details = {
    "suspicions": [],
    "rounds": 0,
    "baseline_rounds": 0,
    "must_be_beaten": True,
    "gain_is_proven": False,
    "unproven": "",
    "baseline_can_grow": False,
}


def _zero_tolerance(evaluation: Evaluation) -> ZeroTolerance:
    return ZeroTolerance.of(evaluation.suite.settings.gate.zero_tolerance, evaluation.version.targets)


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    baseline, tested = parents["baseline"], parents["confirmations"].details
    results = parents["aggregates"].parent("case_results")
    runs, ignored, references = (
        results.parent("agent_runs"),
        set(tested["ignored_scores"]),
        baseline.details["references"],
    )
    sides = by_reference(baseline, ignored, "headline", "reply", "findings", "earlier_id")
    further = by_reference(parents["confirmations"], ignored, "reply", "findings")
    replies = {(row["case_id"], row["trial"]): row["reply"] for row in runs.rows("case_id", "trial", "reply")}
    own = [
        attempt | {"reply": replies.get((attempt["case_id"], attempt["trial"]), "")}
        for attempt in candidates_attempts(results, ignored, "findings")
    ]
    fresh = by_case(further.get(None, []))
    flaws = flaws_of(references, sides)

    details.update(references={}, sampling=sampling_of(runs), baseline_version=evaluation.baseline_name)
    details["is_refused"] = False
    for name, reference in references.items():
        gate, before = tested["gates"].get(name, _NOT_TESTED), sides.get(name, [])
        more = [a | {"headline": False} for a in _rounds(by_case(further.get(name, [])), gate["baseline_rounds"])]
        evidence = Evidence(
            pair_up(evaluation.cases, before + more, own + _rounds(fresh, gate["rounds"])),
            fresh,
            gate["suspicions"],
            _zero_tolerance(evaluation),
            evaluation.version.targets,
            set(results.details["scores"]),
            has_dropped_cases=bool(reference.get("dropped_cases")),
            margin=tested["margin"],
            is_recording=runs.details["agent"]["kind"] == "recorded",
        )
        outcome = _measure(evidence, results.details["checks"], tested["margin"])
        own_trials = pair_up(evaluation.cases, before, own)
        outcome["spending"] = spending_change([pair for pair in own_trials if not pair.left_out])
        outcome["reworded"] = sorted({attempt["case_id"] for attempt in before if attempt["earlier_id"]})
        outcome["changed"] = differences(evaluation.request.version, runs, reference, len(outcome["reworded"]))
        outcome["is_itself"] = name in tested["same_execution"]
        gaps = ["these are the baseline's own results, which can show no change"] * outcome["is_itself"]
        if stopped := evaluation.budget.stopped:
            gaps, details["over_budget"] = [stopped], True
        gaps += evidence.gaps()
        if lost_scores := sorted(ignored - set(results.details["scores"])):
            gaps.append(f"only the baseline reports {', '.join(lost_scores)}")
        # One sound baseline is evidence enough, and a gain needs none.
        if name in flaws and all(flaws.values()) and not gate["gain_is_proven"]:
            gaps.append(f"the baseline can vouch for nothing, since {flaws[name]}")
        drops = list(evidence.drops())
        details["references"][name] = outcome | _decide(outcome, drops, gaps, gate, tested)
        details["is_refused"] |= bool(drops or gaps)
        shown = {example["case_id"]: example for example in examples(evidence, tested["limits"])}
        yield from (_row(name, pair, fresh[pair.case.id], shown.get(pair.case.id)) for pair in own_trials)


def _rounds(trials: dict[str, list[Row]], rounds: int) -> list[Row]:
    """The trials that every case got alike."""
    return [attempt for attempts in trials.values() for attempt in attempts[:rounds]]


def _measure(evidence: Evidence, checks: list[str], margin: float) -> Details:
    left_out: dict[str, list[str]] = defaultdict(list)
    flips: dict[str, list[str]] = defaultdict(list)
    for pair in evidence.pairs:
        (left_out[why] if (why := pair.left_out) else flips[flip(pair)]).append(pair.case.id)
    compared = evidence.compared
    metrics = {name: rate_change(compared, name) for name in (ALL_PASS, *checks)}
    these_cases, deviation = metrics[ALL_PASS]["these_cases"], metrics[ALL_PASS]["scenario_deviation"]
    proven = evidence.found(Finding.REGRESSED) + evidence.new_failures
    return {
        "cases": len(compared),
        "scenarios": len({pair.case.scenario for pair in compared}),
        "attempts": {side: sum(count(getattr(p, side)).scored for p in compared) for side in ("baseline", "candidate")},
        "left_out": dict(left_out),
        "lost": flips["lost"],
        "gained": flips["gained"],
        "mcnemar_p": mcnemar_p_value(len(flips["lost"]), len(flips["gained"])),
        "metrics": {name: change for name, change in metrics.items() if change["cases"] or name == ALL_PASS},
        "these_cases": these_cases,
        "largest_drop": these_cases and max(0.0, -these_cases["low"]),
        "scenarios_for_margin": deviation and scenarios_to_show(margin, deviation),
        "suspicions": evidence.suspicions,
        "zero_tolerance": evidence.new_failures,
        "regressed_scenarios": sorted({found["scenario"] for found in proven} - {None}),
    }


def _decide(outcome: Details, drops: list[str], gaps: list[str], gate: Details, tested: Details) -> Details:
    found = {"better": False, "must_be_beaten": gate["must_be_beaten"], "baseline_can_grow": gate["baseline_can_grow"]}
    if drops:
        return found | {"verdict": Comparison.REGRESSION, "why": ", and ".join(drops)}
    if gate["unproven"]:
        goal = "better" if tested["require"] == "better" else f"no worse by {100 * tested['margin']:g} points"
        gaps = [*gaps, f"it is not proven {goal}: {gate['unproven']}"]
    if gaps:
        return found | {"verdict": Comparison.INCONCLUSIVE, "why": gaps[0]}
    why = f"any drop on these cases is at most {100 * outcome['largest_drop']:.1f} points"
    return found | {"verdict": Comparison.NO_REGRESSION, "why": why, "better": gate["gain_is_proven"]}


def _row(reference: str, pair: Pair, fresh: list[Row], example: Row | None) -> Row:
    row: Row = {
        "reference": reference,
        "case_id": pair.case.id,
        "scenario": pair.case.scenario,
        "change": pair.left_out or flip(pair),
        "example": example and to_json(example),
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
    inputs=lambda evaluation: {"the zero-tolerance checks": digest(_zero_tolerance(evaluation).names)},
    build=_build,
    follows=("aggregates", "baseline", "confirmations", "judge_drift"),
)
