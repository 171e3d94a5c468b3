"""The one screen that a run ends with. `report` has the rest."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from eval_assets.reports import run_layout
from eval_assets.reports.calibration import trust_text
from eval_assets.reports.layout import Grid, interval, one_line, percent, rate_with_interval
from eval_assets.reports.summary import Summary
from eval_assets.reports.terminal import print_table, say, say_verdict
from eval_assets.store.tables import Row
from eval_assets.text.literal import literal

_MOST_FAILURES = 4


def print_run(console: Console, summary: Summary, next_steps: dict[str, str]) -> None:
    """`next_steps` are commands, with what each is for."""
    for line in run_layout.overview(summary):
        say(console, line)
    console.print()
    print_table(console, _numbers(summary))
    if failures := summary["failures"]:
        worst = _worst(failures)
        count = len({failure["case_id"] for failure in failures})
        say(console, f"\nWorst failures, {len(worst)} of {count} {'case' if count == 1 else 'cases'}", "bold")
        for failure in worst:
            for text in _failure_lines(failure, has_text=not summary["transcripts_hidden"]):
                text.truncate(console.width, overflow="ellipsis")
                text.rstrip()
                console.print(text, soft_wrap=True)
    console.print()
    for line in (*_trust(summary), *run_layout.closing(summary)):
        say(console, line)
    for note in summary["notes"]:
        say(console, note, "yellow")
    console.print()
    say_verdict(console, run_layout.headline(summary), summary["verdict"])
    for command, purpose in next_steps.items():
        console.print(Text.assemble(f"To {purpose}: ", (literal(command), "cyan")), soft_wrap=True)


def _numbers(summary: Summary) -> Grid:
    """Checks, measures and targets in one table."""
    targets, uncounted = summary["targets"], ("", "", "")
    rows: dict[str, tuple[str, ...]] = {
        name: (name, percent(t["rate"]), interval(t), *(str(t[key]) for key in ("passed", "failed", "errors")))
        for name, t in run_layout.applied_checks(summary).items()
    }
    for name, (label, value, bounds, _) in run_layout.measures(summary).items():
        if not name.startswith("pass^") or name == f"pass^{len(summary['pass_k'])}":
            rows[name] = (label, value, bounds, *uncounted)
    header: tuple[str, ...] = ("Check", "Value", "95% interval", "Pass", "Fail", "Error")
    if targets:
        header += ("Target", "Outcome")
    for name, target in targets.items():
        wanted, measured = run_layout.target_figures(name, target)
        rows[name] = (*rows.get(name, (name, measured, "", *uncounted)), wanted, target["outcome"])
    return Grid("", header, [row + ("",) * (len(header) - len(row)) for row in rows.values()], (1, 2, 3, 4, 5, 6))


def _worst(failures: list[Row]) -> list[Row]:
    """Those that fail the most checks, each case once, and another scenario before another phrasing."""
    by_case: dict[str, Row] = {}
    for failure in sorted(failures, key=lambda failure: (failure["status"] != "fail", -len(failure["findings"]))):
        by_case.setdefault(failure["case_id"], failure)
    first = {failure["scenario"]: failure for failure in reversed(by_case.values())}
    return sorted(by_case.values(), key=lambda failure: first[failure["scenario"]] is not failure)[:_MOST_FAILURES]


def _failure_lines(failure: Row, *, has_text: bool) -> Iterator[Text]:
    findings = sorted(failure["findings"], key=lambda finding: finding["status"] != "fail")
    checks = ", ".join(map(run_layout.failed_check, findings))
    yield Text.assemble((literal(one_line(failure["case_id"], 60)), "bold"), "  ", (literal(checks), "red"))
    if has_text:
        expected, observed = one_line(findings[0]["expected"], 40), one_line(findings[0]["observed"], 400)
        yield Text.assemble(("  expected ", "dim"), literal(expected), ("; observed ", "dim"), literal(observed))


def _trust(summary: Summary) -> Iterator[str]:
    for name, judge in summary["judges"].items():
        if (corrected := judge["calibration"]["corrected"]) and corrected["rate"] is not None:
            status = trust_text(judge["calibration"]["status"])
            yield f"Judge {name} is {status}. Its corrected pass rate is {rate_with_interval(corrected)}."
