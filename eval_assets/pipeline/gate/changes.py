"""How each number moved between two sides, over the cases that both scored and their own runs' trials alone."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from eval_assets.pipeline.gate.pairing import Pair, passed
from eval_assets.pipeline.metrics import LATENCY_PERCENTILES
from eval_assets.stats.exact import Count
from eval_assets.stats.intervals import change_interval
from eval_assets.stats.summaries import percentile, total
from eval_assets.status import Ending
from eval_assets.store.tables import Row

_UNKNOWN = dict.fromkeys(("baseline", "candidate", "delta", "low", "high"))


def headline(pair: Pair) -> list[Row]:
    return [attempt for attempt in pair.baseline if attempt["headline"]]


def flip(pair: Pair) -> str:
    """On first trials."""
    before = passed(headline(pair)[0]["status"]) if headline(pair) else None
    after = passed(pair.candidate[0]["status"])
    return {(True, False): "lost", (False, True): "gained"}.get((before, after), "same")  # type: ignore[arg-type]


def rate_change(pairs: list[Pair], metric: str) -> dict[str, Any]:
    def tally(attempts: list[Row]) -> Count:
        return Count.of(passed(a["status"] if metric == "all_pass" else a["checks"].get(metric)) for a in attempts)

    rates: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for pair in pairs:
        before, after = tally(headline(pair)), tally(pair.candidate)
        if before.scored and after.scored:
            rates[pair.case.scenario].append((before.rate, after.rate))
    if not (cases := [both for scenario in rates.values() for both in scenario]):
        return _UNKNOWN | {"cases": 0}
    low, high = change_interval([(math.fsum(b - a for a, b in scenario), len(scenario)) for scenario in rates.values()])
    then, now = (math.fsum(side) for side in zip(*cases, strict=True))
    size = len(cases)
    return {
        "baseline": then / size,
        "candidate": now / size,
        "delta": (now - then) / size,
        "low": low,
        "high": high,
        "cases": size,
    }


def spending_change(pairs: list[Pair]) -> dict[str, dict[str, float | None]]:
    sides = [
        [attempt for pair in pairs for attempt in side(pair) if attempt["ending"] != Ending.ERROR]
        for side in (headline, lambda pair: pair.candidate)
    ]

    def change(measure: Callable[[list[Row]], float | None]) -> dict[str, float | None]:
        before, after = (measure(attempts) if attempts else None for attempts in sides)
        return {
            "baseline": before,
            "candidate": after,
            "delta": None if before is None or after is None else after - before,
        }

    def cost(attempts: list[Row]) -> float | None:
        spent = total(attempt["cost"] for attempt in attempts)
        return None if spent is None else spent / len(attempts)

    def latency(percent: int) -> Callable[[list[Row]], float | None]:
        def measure(attempts: list[Row]) -> float | None:
            known = [attempt["latency_s"] for attempt in attempts if attempt["latency_s"] is not None]
            return percentile(known, percent) if known else None

        return measure

    return {"cost_per_attempt": change(cost)} | {name: change(latency(p)) for name, p in LATENCY_PERCENTILES.items()}
