"""Where a number came from, read from the tables alone."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from eval_assets.errors import UsageError, suggest
from eval_assets.pipeline.metrics import LATENCY_PERCENTILES, judge_check
from eval_assets.reports.comparison import shown_reference
from eval_assets.reports.layout import Grid, Page, amount, decimal, interval, one_line
from eval_assets.reports.summary import stamp_of
from eval_assets.status import Status
from eval_assets.store.lineage import ancestry
from eval_assets.store.tables import Row, Table

Explanation = dict[str, Any]
COMPARISON_METRICS = ("comparison", "delta", "mcnemar_p")
_EXPECTS_HANDOFF = {"handoff_recall": True, "false_escalation_rate": False}
_CHECK_BEHIND = {
    **dict.fromkeys(_EXPECTS_HANDOFF, "handoff"),
    **dict.fromkeys(("recall_at_k", "mrr"), "retrieval_hit"),
}
_COLUMN_BEHIND = {
    **dict.fromkeys(LATENCY_PERCENTILES, "latency_s"),
    **dict.fromkeys(("agent_cost", "cost_per_attempt"), "agent_cost"),
    "judge_cost": "judge_cost",
    "crashes": "ending",
}
_HELD_OUT = ("reply", "findings", "verdicts", "baseline_reply", "candidate_reply", "example")


def explain_metric(aggregates: Table, metric: str) -> Explanation:
    overall = {row["metric"]: row for row in aggregates.rows() if row["by"] == "overall"}
    if metric not in overall:
        raise UsageError(f"There is no metric `{metric}`. {suggest(metric, [*overall, *COMPARISON_METRICS])}")
    numbers = {key: value for key, value in overall[metric].items() if key not in ("by", "group")}
    return numbers | _origin(aggregates, aggregates) | {"rows": list(_attempts(aggregates, metric))}


def explain_comparison(comparison: Table, metric: str) -> Explanation:
    if not comparison.details["references"]:
        raise UsageError("That comparison had no baseline, so it has no numbers. Set `baseline:` and compare again.")
    name = shown_reference(comparison.details["references"])
    outcome = comparison.details["references"][name]
    change = outcome["metrics"]["all_pass"]
    numbers = {"value": change["delta"], "low": change["low"], "high": change["high"]}
    return {
        "metric": metric,
        **({"value": outcome["mcnemar_p"], "low": None, "high": None} if metric == "mcnemar_p" else numbers),
        "n": outcome["cases"],
        **{key: len(outcome[key]) for key in ("lost", "gained")},
        **_origin(comparison, comparison.parent("aggregates")),
        "baseline": comparison.parent("baseline").details["references"][name],
        "rows": [row | {"status": row["change"]} for row in comparison.rows() if row["reference"] == name],
    }


def without_transcripts(explanation: Explanation) -> Explanation:
    return explanation | {"rows": [{k: v for k, v in row.items() if k not in _HELD_OUT} for row in explanation["rows"]]}


def _origin(table: Table, aggregates: Table) -> Explanation:
    results = aggregates.parent("case_results")
    runs, cases = results.parent("agent_runs"), results.parent("split_cases")
    return {
        "execution": aggregates.number,
        **stamp_of(table),
        "prompt": next(runs.parent("prompt").rows())["prompt"],
        "dataset_hash": cases.provenance.inputs["the cases"],
        "agent": runs.details["agent"] | {"models": runs.details["models"], "code": runs.details.get("code", {})},
        "checks": results.parent("rule_checks").details["settings"],
        "judges": results.parent("judge_verdicts").details["judges"],
        "tables": [
            {"table": source.name, "rows": source.row_count, "fingerprint": source.provenance.fingerprint}
            | {"asset": source.provenance.asset, **stamp_of(source)}
            for source in ancestry([table])
        ],
    }


def _attempts(aggregates: Table, metric: str) -> Iterator[Row]:
    """The attempts that the metric counts."""
    results = aggregates.parent("case_results")
    replies = {
        (r["case_id"], r["trial"]): r["reply"] for r in results.parent("agent_runs").rows("case_id", "trial", "reply")
    }
    check = _CHECK_BEHIND.get(metric, metric if metric in results.details["checks"] else None)
    verdicts: dict[tuple[str, int], list[Row]] = {}
    for verdict in results.parent("judge_verdicts").rows(
        "case_id", "trial", "judge", "status", "model", "shown", "raw_reply", "detail", "calls"
    ):
        if check in (None, judge_check(verdict["judge"])):
            verdicts.setdefault((verdict.pop("case_id"), verdict.pop("trial")), []).append(verdict)
    for result in results.rows():
        status = from_json(result["checks"]).get(check) if check else result["status"]
        if status is None or (metric in _EXPECTS_HANDOFF and result["expects_handoff"] != _EXPECTS_HANDOFF[metric]):
            continue
        key = result["case_id"], result["trial"]
        if metric in _COLUMN_BEHIND:
            value = result[_COLUMN_BEHIND[metric]]
        else:
            value = from_json(result["measures"] or "{}").get(metric)
        yield {
            **{name: result[name] for name in ("case_id", "trial", "scenario")},
            "status": status,
            "value": value,
            "findings": [
                found for found in result["findings"] if check in (None, found["check"]) or found["check"] == "agent"
            ],
            "reply": replies.get(key),
            "verdicts": verdicts.get(key, []),
        }


def explanation_page(explanation: Explanation, subject: str, most_rows: int) -> Page:
    counts = ("n", "passed", "failed", "errors", "not_applicable", "lost", "gained")
    agent = explanation["agent"]
    rows = sorted(explanation["rows"], key=lambda row: row["status"] in (Status.PASS, "same"))
    shown: list[tuple[str, ...]] = [
        (row["case_id"], str(row.get("trial", 0)), row["status"], _detail(row)) for row in rows[:most_rows]
    ]
    tables: list[tuple[str, ...]] = [
        (t["table"], str(t["rows"]), t["dagster_run_id"][:8]) for t in explanation["tables"]
    ]
    texts = {"Prompt": explanation["prompt"]}
    if "baseline" in explanation:
        texts["Baseline's prompt"] = explanation["baseline"]["prompt"]
    for name, judge in explanation["judges"].items():
        if judge["system"] and explanation["metric"] in ("all_pass", judge_check(name)):
            texts[f"Prompt of judge {name}, answered by {', '.join(judge['models']) or 'no model'}"] = judge["system"]
    return Page(
        title=f"{explanation['metric']} of {subject}, execution {explanation['execution']}: {_figure(explanation)}",
        verdict="",
        opening=[
            "Counts: " + ", ".join(f"{key} {explanation[key]}" for key in counts if explanation.get(key) is not None),
            f"Made {explanation['created_at']} by Dagster run {explanation['dagster_run_id']}, "
            f"at commit {explanation['git_commit'] or 'none'}.",
            f"Dataset hash: {explanation['dataset_hash']}",
            f"Agent: {agent['kind']}, answered by {', '.join(agent['models']) or 'no named model'}.",
            *(f"\n{title}:\n{text}" for title, text in texts.items()),
        ],
        grids=[
            Grid(f"Rows, {len(shown)} of {len(rows)}", ("Case", "Trial", "Status", "Detail"), shown, (1,)),
            Grid("Tables, in .eval-assets/store", ("Table", "Rows", "Run"), tables, (1,)),
        ],
        closing=["--json gives every row with its reply, and each judge's input and raw reply."],
        notes=[],
    )


def _figure(explanation: Explanation) -> str:
    value = explanation["value"]
    if explanation["metric"] == "mcnemar_p":
        return f"{value:.3g}"
    if explanation["low"] is None:
        return amount(value)
    return f"{decimal(value)} (95% interval {interval(explanation, decimal)})"


def _detail(row: Row) -> str:
    parts = [] if row.get("value") is None else [str(row["value"])]
    parts += [
        f"{f['check']}: {f['observed']}" for f in row.get("findings") or [] if not f["check"].startswith("judge_")
    ]
    parts += [f"{verdict['judge']}: {verdict['raw_reply'] or verdict['status']}" for verdict in row.get("verdicts", [])]
    return one_line("; ".join(parts), 300)
