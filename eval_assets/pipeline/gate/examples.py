"""For each scenario that is worse: its counts before and after, and a failing reply beside a passing one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from eval_assets.pipeline.gate.limits import amount_of
from eval_assets.pipeline.gate.pairing import Pair, as_outcome, count
from eval_assets.pipeline.gate.verdict import Evidence
from eval_assets.stats.exact import Count
from eval_assets.stats.paired import ALL_PASS
from eval_assets.stats.suspicions import Finding
from eval_assets.store.tables import Row

LOOKS_WORSE = "looks worse"
_FOR_AN_OVERALL_DROP = 3


def examples(evidence: Evidence, limits: Mapping[str, float]) -> Iterator[Row]:
    scenarios: dict[str, list[Pair]] = defaultdict(list)
    for pair in evidence.pairs:
        # Every trial counts here, since those of this scenario are what showed its drop.
        own = {attempt["trial"]: attempt for attempt in [*pair.candidate, *evidence.fresh.get(pair.case.id, ())]}
        scenarios[pair.case.scenario].append(Pair(pair.case, pair.baseline, list(own.values())))
    found = [failure | {"finding": Finding.REGRESSED} for failure in evidence.new_failures]
    found += evidence.found(Finding.REGRESSED) + evidence.found(Finding.UNCONFIRMED)
    places: dict[str, Row] = {}
    for place in found:
        if place["scenario"]:
            places.setdefault(place["scenario"], place)
    for scenario, place in places.items():
        yield _example(scenarios[scenario], place["check"], limits, place.get("case_id")) | {
            "finding": place["finding"]
        }
    for check in dict.fromkeys(place["check"] for place in found if not places):
        drops = [(_drop(pairs, check, limits), name) for name, pairs in scenarios.items()]
        worst = [name for drop, name in sorted(drops, reverse=True)[:_FOR_AN_OVERALL_DROP] if drop > 0]
        yield from (_example(scenarios[name], check, limits) | {"finding": LOOKS_WORSE} for name in worst)


def _tally(attempts: list[Row], check: str, limits: Mapping[str, float]) -> Count:
    return count(attempts) if check == ALL_PASS else Count.of(as_outcome(a, limits).passed(check) for a in attempts)


def _drop(pairs: list[Pair], check: str, limits: Mapping[str, float]) -> float:
    counts = [(_tally(pair.baseline, check, limits), _tally(pair.candidate, check, limits)) for pair in pairs]
    return sum(before.rate - after.rate for before, after in counts if before.scored and after.scored)


def _example(pairs: list[Pair], check: str, limits: Mapping[str, float], case_id: str | None = None) -> Row:
    def having(outcome: bool, attempts: list[Row]) -> list[Row]:
        return [attempt for attempt in attempts if as_outcome(attempt, limits).passed(check) is outcome]

    failing_pairs = (pair for pair in pairs if having(False, pair.candidate) and case_id in (None, pair.case.id))
    worst = max(failing_pairs, key=lambda pair: _drop([pair], check, limits))
    before, after = [a for pair in pairs for a in pair.baseline], [a for pair in pairs for a in pair.candidate]
    failing, passing = having(False, worst.candidate)[0], having(True, worst.baseline + before + after)
    findings = [finding for finding in failing["findings"] if finding["check"] == check] or failing["findings"]
    if check in limits:
        spent = {"expected": f"at most {limits[check]:g}", "observed": f"{amount_of(failing, check):g}"}
        findings = [{"check": check, "status": "fail", **spent}]
    return {
        "scenario": worst.case.scenario,
        "check": check,
        "before": _tally(before, check, limits)._asdict(),
        "after": _tally(after, check, limits)._asdict(),
        "case_id": worst.case.id,
        "passing_reply": passing[0]["reply"] if passing else None,
        "failing_reply": failing["reply"],
        "findings": findings,
    }
