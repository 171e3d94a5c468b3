"""A summary as plain sentences and tables, for Markdown and the terminal to draw."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from eval_assets.pipeline.metrics import UNBOUNDED
from eval_assets.reports.summary import Summary

_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NONE = "–"


@dataclass(frozen=True)
class Grid:
    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    numeric: tuple[int, ...] = ()


def literal(text: str) -> str:
    """Escape codes and direction overrides are shown, not obeyed."""
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, width: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else f"{text[: width - 1]}…"


def percent(rate: float | None) -> str:
    if rate is None:
        return _NONE
    # Rounding must not turn "all but one" into 100%, or "one" into 0%.
    return f"{min(max(rate, 0.001), 0.999) if 0 < rate < 1 else rate:.1%}"


def headline(summary: Summary) -> str:
    partial = " (partial)" if summary["partial"] else ""
    return f"{summary['version']} on {summary['split']}{partial}: {summary['verdict'].upper()}, {summary['why']}"


def overview(summary: Summary) -> list[str]:
    agent = summary["agent"]
    source = agent.get("target") or agent.get("path") or agent["model"]["model"]
    served = f", answered by {', '.join(agent['models'])}" if agent["models"] else ""
    judges = [f"{name} ({', '.join([j['kind'], *j['models']])})" for name, j in summary["judges"].items()]
    return [
        f"Cases: {summary['cases']} in {summary['scenarios']} scenarios. Attempts: {summary['attempts']}. "
        f"Crashes: {summary['crashes']}.",
        f"Agent: {agent['kind']} {source}{served}. Judges: {', '.join(judges) or 'none'}.",
    ]


def spending(summary: Summary) -> list[str]:
    cost, calls, reused, latency = (summary[key] for key in ("cost", "calls", "reused", "latency_s"))
    agent, judge = (
        "unknown" if cost[k] is None else f"{_amount(cost[k])} {cost['currency']}" for k in ("agent", "judge")
    )
    p50, p95 = ("unknown" if latency[key] is None else f"{_amount(latency[key])} s" for key in ("p50", "p95"))
    since = f", the oldest from {reused['since']}" if reused["since"] else ""
    return [
        f"Cost of these results: agent {agent}, judges {judge}. Latency: P50 {p50}, P95 {p95}.",
        f"Calls made now: {calls['agent']} agent, {calls['judge']} judge. "
        f"Reused: {reused['agent']} replies, {reused['judge']} verdicts{since}.",
    ]


def checks_grid(summary: Summary) -> Grid:
    applied = {name: t for name, t in summary["checks"].items() if t["not_applicable"] < summary["attempts"]}
    return _tally_grid("Checks", "Check", {"all_pass": summary["all_pass"], **applied})


def group_grid(summary: Summary, by: str) -> Grid:
    tallies = {group: metrics["all_pass"] for group, metrics in summary["by"][by].items()}
    worst_first = sorted(tallies.items(), key=lambda item: (item[1]["rate"] is None, item[1]["rate"] or 0, item[0]))
    return _tally_grid(f"All-pass by {by}", by.capitalize(), dict(worst_first))


def measures_grid(summary: Summary) -> Grid:
    recall, retrieval = summary["handoff"]["recall"], summary["retrieval"]
    measures = {
        "Hand-off recall": recall | {"value": recall["rate"], "n": recall["passed"] + recall["failed"]},
        "False escalations": summary["handoff"]["false_escalation_rate"],
        f"Recall@{retrieval['k']}": retrieval["recall_at_k"],
        "MRR": retrieval["mrr"],
    }
    rows: list[tuple[str, ...]] = [
        (name, percent(m["value"]), _interval(m), str(m["n"])) for name, m in measures.items() if m["n"]
    ]
    if len(summary["pass_k"]) > 1:
        rows += [(f"pass^{k}", _NONE if v is None else f"{v:.3f}", "", "") for k, v in summary["pass_k"].items()]
    return Grid("Measures", ("Measure", "Value", "95% interval", "Attempts"), rows, (1, 2, 3))


def targets_grid(summary: Summary) -> Grid:
    rows: list[tuple[str, ...]] = []
    for name, target in summary["targets"].items():
        wanted, measured = target_figures(name, target)
        rows.append((name, wanted, measured, ": ".join(filter(None, [target["outcome"], target["why"]]))))
    return Grid("Targets", ("Target", "Wanted", "Measured", "Outcome"), rows, (1, 2))


def target_figures(name: str, target: dict[str, Any]) -> tuple[str, str]:
    show = _amount if name in UNBOUNDED else percent
    return f"{'≤' if target['is_ceiling'] else '≥'} {show(target['target'])}", show(target["value"])


def failures_grid(summary: Summary, most: int, width: int) -> Grid:
    rows = list(_failure_rows(summary, width))
    title = "Failures and errors" if len(rows) <= most else f"Failures and errors, {most} of {len(rows)}"
    return Grid(title, ("Case", "Check", "Expected", "Observed"), rows[:most])


def _failure_rows(summary: Summary, width: int) -> Iterator[tuple[str, ...]]:
    for failure in sorted(summary["failures"], key=lambda failure: -len(failure["findings"])):
        case = failure["case_id"] + (f" #{failure['trial']}" if summary["attempts"] > summary["cases"] else "")
        for finding in failure["findings"]:
            check = finding["check"] + (" (error)" if finding["status"] == "error" else "")
            yield case, check, one_line(finding["expected"], width), one_line(finding["observed"], 2 * width)


def _tally_grid(title: str, label: str, tallies: dict[str, Any]) -> Grid:
    rows = [
        (name, percent(t["rate"]), _interval(t), *(str(t[k]) for k in ("passed", "failed", "errors", "not_applicable")))
        for name, t in tallies.items()
    ]
    return Grid(title, (label, "Rate", "95% interval", "Pass", "Fail", "Error", "N/A"), rows, (1, 2, 3, 4, 5, 6))


def _interval(estimate: dict[str, Any]) -> str:
    return _NONE if estimate["low"] is None else f"{percent(estimate['low'])} – {percent(estimate['high'])}"


def _amount(value: float | None) -> str:
    if value is None:
        return _NONE
    return f"{value:,.2f}" if value >= 1 else f"{float(f'{value:.3g}'):.9f}".rstrip("0").rstrip(".")
