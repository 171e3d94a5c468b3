"""How each number moved between two sides, over the cases that both scored."""

from collections import defaultdict
from typing import Any

from eval_assets.pipeline.gate.limits import measure
from eval_assets.pipeline.gate.pairing import Pair, passed
from eval_assets.pipeline.metrics import UNBOUNDED
from eval_assets.stats.change import Change, across_scenarios
from eval_assets.stats.exact import Count, Stratum
from eval_assets.stats.paired import ALL_PASS
from eval_assets.store.tables import Row

_UNKNOWN = dict.fromkeys(("baseline", "candidate", "delta", "low", "high", "these_cases", "scenario_deviation"))


def headline(pair: Pair) -> list[Row]:
    return [attempt for attempt in pair.baseline if attempt["headline"]]


def flip(pair: Pair) -> str:
    """On first trials."""
    before = passed(headline(pair)[0]["status"]) if headline(pair) else None
    after = passed(pair.candidate[0]["status"])
    return {(True, False): "lost", (False, True): "gained"}.get((before, after), "same")  # type: ignore[arg-type]


def rate_change(pairs: list[Pair], metric: str) -> dict[str, Any]:
    """`low` and `high` are for new scenarios like these."""

    def tally(attempts: list[Row]) -> Count:
        return Count.of(passed(a["status"] if metric == ALL_PASS else a["checks"].get(metric)) for a in attempts)

    scenarios: dict[str, list[Stratum]] = defaultdict(list)
    for pair in pairs:
        before, after = tally(pair.baseline), tally(pair.candidate)
        if before.scored and after.scored:
            scenarios[pair.case.scenario].append((before, after))
    if not (strata := [stratum for scenario in scenarios.values() for stratum in scenario]):
        return _UNKNOWN | {"cases": 0}
    change = Change(strata)
    wider = across_scenarios(list(scenarios.values()), change)
    return {
        "baseline": change.baseline,
        "candidate": change.candidate,
        "delta": change.delta,
        "low": wider.low,
        "high": wider.high,
        "these_cases": {"low": change.low(), "high": change.high()},
        "scenario_deviation": wider.deviation,
        "cases": len(strata),
    }


def spending_change(pairs: list[Pair]) -> dict[str, dict[str, float | None]]:
    """Give it the candidate's own run. Later trials find warm caches, and would flatter the side that has more."""
    sides = [a for pair in pairs for a in headline(pair)], [a for pair in pairs for a in pair.candidate]
    changes = {}
    for name in UNBOUNDED:
        before, after = (measure(attempts, name) for attempts in sides)
        delta = None if before is None or after is None else after - before
        changes[name] = {"baseline": before, "candidate": after, "delta": delta}
    return changes
