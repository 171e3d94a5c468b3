"""A run's summary as plain sentences and tables."""

from collections.abc import Iterator
from typing import Any

from eval_assets.pipeline.metrics import UNBOUNDED
from eval_assets.reports.judging import corrected_text, probes_grid, trust_text
from eval_assets.reports.layout import NONE, Grid, Page, amount, interval, one_line, percent
from eval_assets.reports.summary import Summary


def run_page(summary: Summary, most_failures: int, *, in_full: bool = False) -> Page:
    execution = summary["execution"]
    commit = f" at commit {execution['git_commit']}" if execution["git_commit"] else ""
    origin = (
        f"Execution {execution['number']}, made {execution['created_at']} by Dagster run {execution['dagster_run_id']}"
    )
    return Page(
        title=_headline(summary),
        verdict=summary["verdict"],
        opening=_overview(summary),
        grids=[
            _checks_grid(summary),
            _measures_grid(summary),
            _judges_grid(summary),
            _causes_grid(summary),
            probes_grid(summary["judges"]),
            _targets_grid(summary),
            *(_group_grid(summary, by) for by in summary["by"] if in_full),
            _failures_grid(summary, most_failures, width=150 if in_full else 80),
        ],
        closing=[*_cascades(summary), *_spending(summary)] + [f"{origin}{commit}."] * in_full,
        notes=summary["notes"],
    )


def target_figures(name: str, target: dict[str, Any]) -> tuple[str, str]:
    show = amount if name in UNBOUNDED else percent
    return f"{'≤' if target['is_ceiling'] else '≥'} {show(target['target'])}", show(target["value"])


def _headline(summary: Summary) -> str:
    partial = " (partial)" if summary["partial"] else ""
    return f"{summary['version']} on {summary['split']}{partial}: {summary['verdict'].upper()}, {summary['why']}"


def _overview(summary: Summary) -> list[str]:
    agent = summary["agent"]
    source = agent.get("target") or agent.get("path") or agent["model"]["model"]
    served = f", answered by {', '.join(agent['models'])}" if agent["models"] else ""
    judges = [f"{name} ({', '.join([j['kind'], *j['models']])})" for name, j in summary["judges"].items()]
    return [
        f"Cases: {summary['cases']} in {summary['scenarios']} scenarios. Attempts: {summary['attempts']}. "
        f"Crashes: {summary['crashes']}.",
        f"Agent: {agent['kind']} {source}{served}. Judges: {', '.join(judges) or 'none'}.",
    ]


def _spending(summary: Summary) -> list[str]:
    cost, calls, reused, latency = (summary[key] for key in ("cost", "calls", "reused", "latency_s"))
    agent, judge = (
        "unknown" if cost[k] is None else f"{amount(cost[k])} {cost['currency']}" for k in ("agent", "judge")
    )
    p50, p95 = ("unknown" if latency[key] is None else f"{amount(latency[key])} s" for key in ("p50", "p95"))
    since = f", the oldest from {reused['since']}" if reused["since"] else ""
    return [
        f"Cost of these results: agent {agent}, judges {judge}. Latency: P50 {p50}, P95 {p95}.",
        f"Calls made now: {calls['agent']} agent, {calls['judge']} judge. "
        f"Reused: {reused['agent']} replies, {reused['judge']} verdicts{since}.",
    ]


def _checks_grid(summary: Summary) -> Grid:
    applied = {name: t for name, t in summary["checks"].items() if t["not_applicable"] < summary["attempts"]}
    return _tally_grid("Checks", "Check", {"all_pass": summary["all_pass"], **applied})


def _group_grid(summary: Summary, by: str) -> Grid:
    tallies = {group: metrics["all_pass"] for group, metrics in summary["by"][by].items()}
    worst_first = sorted(tallies.items(), key=lambda item: (item[1]["rate"] is None, item[1]["rate"] or 0, item[0]))
    return _tally_grid(f"All-pass by {by}", by.capitalize(), dict(worst_first))


def _measures_grid(summary: Summary) -> Grid:
    recall, retrieval = summary["handoff"]["recall"], summary["retrieval"]
    measures = {
        "Hand-off recall": recall | {"value": recall["rate"], "n": recall["passed"] + recall["failed"]},
        "False escalations": summary["handoff"]["false_escalation_rate"],
        f"Recall@{retrieval['k']}": retrieval["recall_at_k"],
        "MRR": retrieval["mrr"],
    }
    rows: list[tuple[str, ...]] = [
        (name, percent(m["value"]), interval(m), str(m["n"])) for name, m in measures.items() if m["n"]
    ]
    if len(summary["pass_k"]) > 1:
        rows += [(f"pass^{k}", NONE if v is None else f"{v:.3f}", "", "") for k, v in summary["pass_k"].items()]
    return Grid("Measures", ("Measure", "Value", "95% interval", "Attempts"), rows, (1, 2, 3))


def _judges_grid(summary: Summary) -> Grid:
    rows: list[tuple[str, ...]] = [
        (
            name,
            trust_text(judge["calibration"]["status"]),
            corrected_text(judge["calibration"]["corrected"]),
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
        (name, percent(t["rate"]), interval(t), *(str(t[k]) for k in ("passed", "failed", "errors", "not_applicable")))
        for name, t in tallies.items()
    ]
    return Grid(title, (label, "Rate", "95% interval", "Pass", "Fail", "Error", "N/A"), rows, (1, 2, 3, 4, 5, 6))
