"""A run's summary as plain sentences and tables."""

from collections.abc import Callable, Iterator
from typing import Any

from eval_assets.pipeline.metrics import UNBOUNDED
from eval_assets.reports.calibration import probes_grid, trust_text
from eval_assets.reports.layout import (
    NONE,
    Grid,
    Page,
    amount,
    calls_made,
    decimal,
    interval,
    one_line,
    percent,
    rate_with_interval,
    to_the_minute,
)
from eval_assets.reports.summary import Summary


def run_page(summary: Summary, most_failures: int, *, in_full: bool = False) -> Page:
    return Page(
        title=headline(summary),
        verdict=summary["verdict"],
        opening=overview(summary),
        grids=[
            _tally_grid("Checks", "Check", applied_checks(summary)),
            measures_grid(summary),
            judges_grid(summary),
            _causes_grid(summary),
            probes_grid(summary["judges"]),
            _targets_grid(summary),
            *(_group_grid(summary, by) for by in summary["by"] if in_full),
            _failures_grid(summary, most_failures, width=150 if in_full else 80),
        ],
        closing=[*closing(summary), _origin(summary["execution"])] if in_full else closing(summary),
        notes=summary["notes"],
    )


def _origin(execution: dict[str, Any]) -> str:
    made = f"made {execution['created_at']} by Dagster run {execution['dagster_run_id']}"
    commit = f" at commit {execution['git_commit']}" if execution["git_commit"] else ""
    return f"Execution {execution['number']}, {made}{commit}."


def figure_of(metric: str) -> Callable[[float | None], str]:
    if metric in UNBOUNDED:
        return amount
    return decimal if metric == "mrr" or metric.startswith("pass^") else percent


def target_figures(name: str, target: dict[str, Any]) -> tuple[str, str]:
    show = figure_of(name)
    return f"{'≤' if target['is_ceiling'] else '≥'} {show(target['target'])}", show(target["value"])


def headline(summary: Summary) -> str:
    partial = " (partial)" if summary["partial"] else ""
    return f"{summary['version']} on {summary['split']}{partial}: {summary['verdict'].upper()}, {summary['why']}"


def overview(summary: Summary) -> list[str]:
    agent = summary["agent"]
    source = agent.get("target") or agent.get("path") or agent["model"]["model"]
    served = f", answered by {', '.join(agent['models'])}" if agent["models"] else ""
    judges = [
        f"{name} ({', '.join([j['kind'], *j['models'], trust_text(j['calibration']['status'])])})"
        for name, j in summary["judges"].items()
    ]
    return [
        f"Cases: {summary['cases']} in {summary['scenarios']} scenarios. Attempts: {summary['attempts']}. "
        f"Crashes: {summary['crashes']}.",
        f"Agent: {agent['kind']} {source}{served}. Judges: {', '.join(judges) or 'none'}.",
    ]


def closing(summary: Summary) -> list[str]:
    cost, calls, reused, latency = (summary[key] for key in ("cost", "calls", "reused", "latency_s"))
    spent = ", ".join(
        f"{name} " + ("unknown" if cost[key] is None else f"{amount(cost[key])} {cost['currency']}")
        for key, name in (("agent", "agent"), ("judge", "judges"), ("user", "simulated user"))
        if key in cost
    )
    p50, p95 = ("unknown" if latency[key] is None else f"{amount(latency[key])} s" for key in ("p50", "p95"))
    since = f", since {to_the_minute(reused['since'])} UTC" if reused["since"] else ""
    return [
        *_cascades(summary),
        f"Cost of these results: {spent}. Latency: P50 {p50}, P95 {p95}.",
        f"{calls_made(calls)} Reused: {reused['agent']} replies, {reused['judge']} verdicts{since}.",
    ]


def applied_checks(summary: Summary) -> dict[str, Any]:
    applied = {name: t for name, t in summary["checks"].items() if t["not_applicable"] < summary["attempts"]}
    return {"all_pass": summary["all_pass"], **applied}


def _group_grid(summary: Summary, by: str) -> Grid:
    tallies = {group: metrics["all_pass"] for group, metrics in summary["by"][by].items()}
    worst_first = sorted(tallies.items(), key=lambda item: (item[1]["rate"] is None, item[1]["rate"] or 0, item[0]))
    return _tally_grid(f"All-pass by {by}", by.capitalize(), dict(worst_first))


def measures(summary: Summary) -> dict[str, tuple[str, ...]]:
    """By metric: its label, value, interval and count."""
    recall, retrieval = summary["handoff"]["recall"], summary["retrieval"]
    measured = {
        "handoff_recall": (
            "Hand-off recall",
            recall | {"value": recall["rate"], "n": recall["passed"] + recall["failed"]},
        ),
        "false_escalation_rate": ("False escalations", summary["handoff"]["false_escalation_rate"]),
        "recall_at_k": (f"Recall@{retrieval['k']}", retrieval["recall_at_k"]),
        "mrr": ("MRR", retrieval["mrr"]),
    }
    rows: dict[str, tuple[str, ...]] = {
        name: (label, figure_of(name)(m["value"]), interval(m, figure_of(name)), str(m["n"]))
        for name, (label, m) in measured.items()
        if m["n"]
    }
    if len(summary["pass_k"]) > 1:
        rows |= {f"pass^{k}": (f"pass^{k}", decimal(value), "", "") for k, value in summary["pass_k"].items()}
    return rows


def measures_grid(summary: Summary) -> Grid:
    return Grid("Measures", ("Measure", "Value", "95% interval", "Attempts"), [*measures(summary).values()], (1, 2, 3))


def judges_grid(summary: Summary) -> Grid:
    rows: list[tuple[str, ...]] = [
        (
            name,
            trust_text(judge["calibration"]["status"]),
            rate_with_interval(judge["calibration"]["corrected"]),
            percent(judge["rule_agreement"]["rate"]),
            NONE if judge["length_spearman"] is None else f"{judge['length_spearman']:+.2f}",
        )
        for name, judge in summary["judges"].items()
    ]
    header = ("Judge", "Against people", "Corrected pass rate", "Agrees with rules", "Spearman with length")
    return Grid("Judges", header, rows, (2, 3, 4))


def _causes_grid(summary: Summary) -> Grid:
    rows: list[tuple[str, ...]] = [
        (name, cause, str(count))
        for name, judge in summary["judges"].items()
        for cause, count in judge["causes"].items()
    ]
    return Grid("Failures by cause", ("Judge", "Cause", "Attempts"), rows, (2,))


def _cascades(summary: Summary) -> Iterator[str]:
    for name, judge in summary["judges"].items():
        if cascade := judge["cascade"]:
            saved = (
                "an unknown sum"
                if cascade["saved"] is None
                else f"about {amount(cascade['saved'])} {summary['cost']['currency']}"
            )
            yield (
                f"Cascade {name} escalated {percent(cascade['share_escalated'])} and saved {saved}. Its two judges "
                f"disagreed on {cascade['disagreement']['disagreed']} of {cascade['disagreement']['n']}."
            )


def _targets_grid(summary: Summary) -> Grid:
    rows: list[tuple[str, ...]] = []
    for name, target in summary["targets"].items():
        wanted, measured = target_figures(name, target)
        rows.append((name, wanted, measured, ": ".join(filter(None, [target["outcome"], target["why"]]))))
    return Grid("Targets", ("Target", "Wanted", "Measured", "Outcome"), rows, (1, 2))


def _failures_grid(summary: Summary, most: int, width: int) -> Grid:
    rows = list(_failure_rows(summary, width))
    return Grid("Failures and errors", ("Case", "Check", "Expected", "Observed"), rows).cut_to(most)


def _failure_rows(summary: Summary, width: int) -> Iterator[tuple[str, ...]]:
    for failure in sorted(summary["failures"], key=lambda failure: -len(failure["findings"])):
        case = failure["case_id"] + (f" #{failure['trial']}" if summary["attempts"] > summary["cases"] else "")
        for finding in failure["findings"]:
            yield (
                case,
                failed_check(finding),
                one_line(finding["expected"], width),
                one_line(finding["observed"], 2 * width),
            )


def failed_check(finding: dict[str, str]) -> str:
    return f"{finding['check']} (error)" if finding["status"] == "error" else finding["check"]


def _tally_grid(title: str, label: str, tallies: dict[str, Any]) -> Grid:
    rows = [
        (name, percent(t["rate"]), interval(t), *(str(t[k]) for k in ("passed", "failed", "errors", "not_applicable")))
        for name, t in tallies.items()
    ]
    return Grid(title, (label, "Rate", "95% interval", "Pass", "Fail", "Error", "N/A"), rows, (1, 2, 3, 4, 5, 6))
