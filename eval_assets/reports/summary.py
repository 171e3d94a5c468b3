"""A stored execution as one JSON value. Every format is drawn from this, and this from the tables alone."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from sys import intern
from typing import Any

from pydantic_core import from_json

from eval_assets.pipeline.metrics import judge_check
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.test_split import logged_uses
from eval_assets.pipeline.workspace import Workspace
from eval_assets.reports.notes import notes_on
from eval_assets.reports.trust import trust_in_judges
from eval_assets.stats.calibration import Share
from eval_assets.status import Status
from eval_assets.store.format import FORMAT_VERSION
from eval_assets.store.tables import Partition, Row, Table

Summary = dict[str, Any]
_OF_A_JUDGE = ("kind", "models", "evidence_cut", "causes", "queue", "cascade", "length_spearman")
_HIDDEN = dict.fromkeys(("expected", "observed"), "(hidden)")


@dataclass(frozen=True)
class Occasion:
    """What a report needs to know that is not in the tables."""

    request: Request
    calls: Mapping[str, int] = field(default_factory=dict)
    stale: list[str] = field(default_factory=list)
    show_test: bool = False


def summarize(workspace: Workspace, aggregates: Table, occasion: Occasion) -> Summary:
    results = aggregates.parent("case_results")
    runs, verdicts = results.parent("agent_runs"), results.parent("judge_verdicts")
    details, checks = aggregates.details, results.details["checks"]
    overall, groups = _metrics(aggregates)
    value = {name: row["value"] for name, row in overall.items()}
    attempts = list(results.rows("case_id", "trial", "scenario", "status", "checks", "findings"))
    unasked = dict.fromkeys(checks, Status.NOT_APPLICABLE.value)
    statuses = cache(lambda stored: unasked | from_json(stored))  # most attempts come out alike
    request, calls = occasion.request, calls_by_kind(occasion.calls)
    rates = {
        name: Share(row["value"], row["effective_n"]) if (row := overall[judge_check(name)])["n"] else None
        for name in verdicts.details["judges"]
    }
    partition = Partition(request.version, request.split)
    trust = trust_in_judges(workspace.suite.folder, workspace.store, partition, results, rates)
    is_hidden = request.split == "test" and not occasion.show_test
    summary = {
        "format_version": FORMAT_VERSION,
        "version": request.version,
        "split": request.split,
        "verdict": details["verdict"],
        "why": details["why"],
        "partial": request.is_partial,
        "stale": occasion.stale,
        "transcripts_hidden": is_hidden,
        "cases": details["cases"],
        "scenarios": results.parent("split_cases").details["scenarios"],
        "attempts": len(attempts),
        "crashes": int(value["crashes"]),
        "crashed_before": runs.details["crashed_before"],
        "all_pass": _tally(overall["all_pass"]),
        "checks": {name: _tally(overall[name]) for name in checks},
        "pass_k": {name.removeprefix("pass^"): value[name] for name in overall if name.startswith("pass^")},
        "handoff": {
            "recall": _tally(overall["handoff_recall"]),
            "false_escalation_rate": _measure(overall["false_escalation_rate"]),
        },
        "retrieval": {
            "k": results.parent("rule_checks").details["settings"]["retrieval_k"],
            **{name: _measure(overall[name]) for name in ("recall_at_k", "mrr")},
        },
        "cost": {
            "currency": runs.details["currency"],
            "agent": value["agent_cost"],
            "judge": value["judge_cost"],
            "per_attempt": value["cost_per_attempt"],
            **({"user": runs.details["user_cost"]} if "user_cost" in runs.details else {}),
        },
        "latency_s": {"p50": value["p50_latency_s"], "p95": value["p95_latency_s"]},
        "targets": details["targets"],
        "calls": calls,
        "reused": _reused(runs, verdicts, Counter(occasion.calls)),
        "test_split_uses": len(logged_uses(workspace.suite.folder)),
        "agent": runs.details["agent"] | {"models": runs.details["models"]},
        "judges": {
            name: {key: judge[key] for key in _OF_A_JUDGE}
            | {"rule_agreement": results.details["rule_agreement"][name], **trust[name]}
            for name, judge in verdicts.details["judges"].items()
        },
        "execution": {
            "number": aggregates.number,
            "table": aggregates.name,
            **stamp_of(aggregates),
        },
        "by": groups,
        "failures": [
            {key: attempt[key] for key in ("case_id", "trial", "scenario", "status")}
            | {"findings": [finding | _HIDDEN if is_hidden else finding for finding in attempt["findings"]]}
            for attempt in attempts
            if attempt["findings"]
        ],
        "results": [
            {key: attempt[key] for key in ("case_id", "trial", "status")} | {"checks": statuses(attempt["checks"])}
            for attempt in attempts
        ],
    }
    return summary | {"notes": notes_on(summary, details, runs.details, verdicts.details)}


def heading_of(partition: Partition, table: Table, calls: Mapping[str, int]) -> Summary:
    return {
        "format_version": FORMAT_VERSION,
        "version": partition.version,
        "split": partition.split,
        "calls": calls_by_kind(calls),
        "table": table.name,
    }


def calls_by_kind(calls: Mapping[str, int]) -> dict[str, int]:
    return {kind: calls.get(kind, 0) for kind in ("agent", "judge")}


def stamp_of(table: Table) -> Row:
    return {key: getattr(table.provenance, key) for key in ("created_at", "dagster_run_id", "git_commit")}


def _tally(row: Row) -> Row:
    counts = {key: row[key] for key in ("passed", "failed", "not_applicable", "errors")}
    return counts | {"rate": row["value"], "low": row["low"], "high": row["high"]}


def _measure(row: Row) -> Row:
    return {key: row[key] for key in ("value", "low", "high", "n", "errors")}


def _metrics(aggregates: Table) -> tuple[dict[str, Row], dict[str, dict[str, dict[str, Row]]]]:
    """The overall rows, and each group's tallies. Equal tallies are one object: small scenarios have few kinds."""
    overall = {}
    alike: dict[object, Row] = {}
    groups: dict[str, dict[str, dict[str, Row]]] = {"category": {}, "tag": {}, "scenario": {}}
    for row in aggregates.rows():
        if row["by"] == "overall":
            overall[row["metric"]] = row
        else:
            tally = _tally(row)
            tally = alike.setdefault(tuple(tally.values()), tally)
            groups[row["by"]].setdefault(row["group"], {})[intern(row["metric"])] = tally
    return overall, groups


def _reused(runs: Table, verdicts: Table, calls: Counter[str]) -> Row:
    counts = {
        "agent": runs.row_count - runs.details.get("not_tried", 0) - calls["agent"] + calls["repeated"],
        "judge": verdicts.details["paid_verdicts"] - calls["judge"],
    }
    times = [
        table.details["oldest_call"] for table, count in zip((runs, verdicts), counts.values(), strict=True) if count
    ]
    return counts | {"since": min(times, default=None)}
