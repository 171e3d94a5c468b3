"""Rates and measures over a set of case results."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

from pydantic_core import from_json

from eval_assets.checks.catalogue import BUILT_IN
from eval_assets.pipeline.metrics import LATENCY_PERCENTILES
from eval_assets.stats.intervals import effective_size
from eval_assets.stats.rates import Rate
from eval_assets.stats.summaries import pass_hat_k, percentile, total
from eval_assets.stats.targets import Range
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row

OVERALL = ("overall", None)
Group = tuple[str, str | None]
_VALUE = {Status.PASS: 1.0, Status.FAIL: 0.0, Status.ERROR: None}
_SHARES = ("handoff_recall", "false_escalation_rate", "recall_at_k", "mrr")


class Scoreboard:
    def __init__(self, results: Iterable[Row], checks: list[str]) -> None:
        self.results = list(results)
        self._tallied = ["all_pass", *checks]
        self._rates: dict[Group, dict[str, Rate]] = defaultdict(lambda: defaultdict(Rate))
        self._sizes: dict[Group, int] = defaultdict(int)
        self.overall = self._rates[OVERALL]
        for result in self.results:
            self._add(result)

    def _add(self, result: Row) -> None:
        scenario = result["scenario"]
        statuses = {"all_pass": result["status"], **from_json(result["checks"])}
        values = {name: _VALUE[status] for name, status in statuses.items() if status != Status.NOT_APPLICABLE}
        groups: list[Group] = [OVERALL, ("scenario", scenario), *(("tag", tag) for tag in result["tags"])]
        if result["category"]:
            groups.append(("category", result["category"]))
        for group in groups:
            self._sizes[group] += 1
            # Within one scenario, the things that vary together are the trials of a case.
            cluster, rates = result["case_id"] if group[0] == "scenario" else scenario, self._rates[group]
            for name, value in values.items():
                rates[name].add(cluster, value)

        if result["expects_handoff"]:
            self.overall["handoff_recall"].add(scenario, values["handoff"])
        elif result["expects_handoff"] is not None:
            right = values["handoff"]
            self.overall["false_escalation_rate"].add(scenario, None if right is None else 1 - right)
        if "retrieval_hit" in values:
            measures = from_json(result["measures"] or "{}")
            for name in ("recall_at_k", "mrr"):
                self.overall[name].add(scenario, measures.get(name))

    def rows(self) -> Iterator[Row]:
        for group, rates in self._rates.items():
            for name in self._tallied:
                if group == OVERALL or name == "all_pass" or name in rates:
                    yield self._row(name, group, rates[name], is_tally=True)
        for name in _SHARES:
            yield self._row(name, OVERALL, self.overall[name], is_tally=name == "handoff_recall")
        for k, rate in self._pass_k().items():
            yield {"metric": f"pass^{k}", "by": "overall", **rate.estimate(), "n": rate.scored}
        yield from self._plain_rows()

    def possible(self, name: str, left_out: int) -> Range | None:
        """What a metric could be had every attempt been scored, or None if nothing measured it."""
        if name in LATENCY_PERCENTILES or name == "cost_per_attempt":
            known = self._known("agent_cost" if name == "cost_per_attempt" else "latency_s")
            unknown = len(self.results) - len(known) + left_out
            if not known:
                return None
            if name == "cost_per_attempt":
                return Range.of_mean(math.fsum(known), len(known), unknown, largest=math.inf)
            return Range(*(percentile(known + [end] * unknown, LATENCY_PERCENTILES[name]) for end in (0.0, math.inf)))
        rate = self.overall[name]
        if name in BUILT_IN and BUILT_IN[name].always_runs:  # it could have applied to any reply that never came
            left_out += sum(result["ending"] != Ending.COMPLETED for result in self.results) - rate.unscored
        return Range.of_mean(rate.total, rate.scored, rate.unscored + left_out) if rate.scored else None

    def _row(self, name: str, group: Group, rate: Rate, *, is_tally: bool) -> Row:
        return {
            "metric": name,
            "by": group[0],
            "group": group[1],
            **rate.estimate(),
            "n": rate.scored,
            "effective_n": effective_size(rate.clusters.values()) if rate.scored and group == OVERALL else None,
            "passed": round(rate.total) if is_tally else None,
            "failed": rate.scored - round(rate.total) if is_tally else None,
            "not_applicable": self._sizes[group] - rate.scored - rate.unscored,
            "errors": rate.unscored,
        }

    def _pass_k(self) -> dict[int, Rate]:
        trials: dict[tuple[str, str], list[str]] = defaultdict(list)
        for result in self.results:
            trials[result["scenario"], result["case_id"]].append(result["status"])
        rates = {k: Rate() for k in range(1, max(map(len, trials.values())) + 1)}
        for (scenario, _), statuses in trials.items():
            passed = statuses.count(Status.PASS)
            scored = passed + statuses.count(Status.FAIL)
            for k in range(1, scored + 1):
                rates[k].add(scenario, pass_hat_k(passed, scored, k))
        return rates

    def _plain_rows(self) -> Iterator[Row]:
        count, latencies = len(self.results), self._known("latency_s")
        costs = [result["agent_cost"] for result in self.results if result["ending"] != Ending.ERROR]
        spent = total(costs)
        values: dict[str, tuple[float | None, int]] = {
            "agent_cost": (total(result["agent_cost"] for result in self.results), count),
            "judge_cost": (total(result["judge_cost"] for result in self.results), count),
            "cost_per_attempt": (spent / len(costs) if costs and spent is not None else None, len(costs)),
            "crashes": (sum(result["ending"] == Ending.CRASH for result in self.results), count),
        }
        for name, percent in LATENCY_PERCENTILES.items():
            values[name] = percentile(latencies, percent) if latencies else None, len(latencies)
        for name, (value, n) in values.items():
            yield {"metric": name, "by": "overall", "value": value, "n": n}

    def _known(self, column: str) -> list[float]:
        """An attempt that an outage cut short says nothing of the agent's cost or speed."""
        return [r[column] for r in self.results if r[column] is not None and r["ending"] != Ending.ERROR]
