"""A comparison as plain sentences and tables."""

from collections.abc import Iterator

from eval_assets.pipeline.gate.references import NEWEST
from eval_assets.reports.layout import NONE, Grid, Page, amount, calls_made, one_line, percent, points
from eval_assets.reports.summary import Summary
from eval_assets.stats.paired import ALL_PASS
from eval_assets.store.tables import Row
from eval_assets.text.listing import listed

_REPLY_WIDTH, _MAX_EXAMPLES = 240, 50
_SIDES = {
    "oldest": "the baseline's oldest results",
    "newest": "the baseline's newest results",
    "nights": "its earlier nights",
}


def comparison_page(summary: Summary, most_flips: int) -> Page:
    return Page(
        title=title_of(summary),
        verdict=summary["verdict"],
        opening=list(opening_lines(summary)),
        grids=[
            _changes(summary),
            findings_grid(summary),
            examples_grid(summary).cut_to(_MAX_EXAMPLES),
            *(_flips(summary, c, most_flips) for c in ("lost", "gained")),
        ],
        closing=[f"{calls_made(summary['calls'])} Further trials of the candidate: {summary['confirming_trials']}."],
        notes=summary["notes"],
    )


def title_of(summary: Summary) -> str:
    against = summary["baseline"]["version"] if summary["baseline"] else "nothing"
    return f"{summary['version']} against {against} on {summary['split']}: {summary['headline']}"


def opening_lines(summary: Summary) -> Iterator[str]:
    if not (baseline := summary["baseline"]):
        return
    origin = f"pinned in {baseline['source']}" if baseline["pinned"] else "from the store"
    origin += ", its newest results" * (summary["reference"] == NEWEST)
    yield f"Baseline: {baseline['version']} as it ran on {baseline['oldest_call']}, {origin}."
    if summary["changed"] is not None:
        yield f"What changed: {listed(summary['changed']) or 'no file or setting that eval-assets can see'}."
    if summary["these_cases"]:
        yield from _on_the_change(summary)
    yield (
        f"Cases compared: {summary['cases']}. On first trials, lost: {len(summary['lost'])}, "
        f"gained: {len(summary['gained'])}, exact McNemar p = {summary['mcnemar_p']:.3g}."
    )
    if summary["regressed_scenarios"]:
        yield f"Scenarios that regressed: {listed(summary['regressed_scenarios'], _MAX_EXAMPLES)}."
    for key, side in _other_sides(summary):
        yield f"Against {_SIDES[key]}: {side['why']}."


def _other_sides(summary: Summary) -> list[tuple[str, Row]]:
    return [(key, side) for key in _SIDES if (side := summary[key]) and side["reference"] != summary["reference"]]


def _on_the_change(summary: Summary) -> Iterator[str]:
    rates, attempts = summary["metrics"][ALL_PASS], summary["attempts"]
    yield (
        f"All-pass went from {percent(rates['baseline'])} ({attempts['baseline']} attempts) to "
        f"{percent(rates['candidate'])} ({attempts['candidate']} attempts), or {points(summary['delta'])} points."
    )
    yield f"For these cases, the 95% interval is {_span(summary['these_cases'])} points. More trials narrow it."
    yield (
        f"For new scenarios like them, it is {_span(summary)} points. Only more scenarios narrow it: about "
        f"{summary['scenarios_for_margin']} would show a change of {100 * summary['margin']:g} points, "
        f"and there are {summary['scenarios']}."
    )


def _span(interval: Row | None) -> str:
    return f"{points(interval['low'])} to {points(interval['high'])}" if interval else NONE


def _changes(summary: Summary) -> Grid:
    rows: list[tuple[str, ...]] = [
        (
            name,
            percent(m["baseline"]),
            percent(m["candidate"]),
            points(m["delta"]),
            _span(m.get("these_cases")),
            _span(m),
        )
        for name, m in summary["metrics"].items()
        if m["cases"]
    ]
    rows += [
        (
            name,
            amount(m["baseline"]),
            amount(m["candidate"]),
            f"{'-' if m['delta'] < 0 else '+'}{amount(abs(m['delta']))}",
            "",
            "",
        )
        for name, m in summary["spending"].items()
        if m["delta"] is not None
    ]
    header = ("Metric", "Baseline", "Candidate", "Change", "These cases", "New scenarios")
    return Grid("Changes, with 95% intervals", header, rows, (1, 2, 3, 4, 5))


def examples_grid(summary: Summary) -> Grid:
    rows: list[tuple[str, ...]] = [(e["scenario"], *_counts(e), *_replies(e)) for e in summary["worse_scenarios"]]
    return Grid(
        "What it looks like", ("Scenario", "Before", "After", "A passing reply", "A failing reply"), rows, (1, 2)
    )


def example_sentences(example: Row) -> str:
    (before, after), (passing, failing) = _counts(example), _replies(example)
    return (
        f"In {example['scenario']}, {before} passed before and {after} after. Passing: {passing} | Failing: {failing}"
    )


def _counts(example: Row) -> list[str]:
    check = "" if example["check"] == ALL_PASS else f" ({example['check']})"
    return [f"{example[side]['passed']} of {example[side]['scored']}{check}" for side in ("before", "after")]


def _replies(example: Row) -> tuple[str, str]:
    # What a reply's own words do not show, such as a crash or a banned call, is in what was observed.
    why = "; ".join(f"{found['check']}: {found['observed']}" for found in example["findings"])
    failing = f"{one_line(example['failing_reply'] or '', _REPLY_WIDTH)} {f'[{one_line(why, 160)}]' if why else ''}"
    return one_line(example["passing_reply"] or NONE, _REPLY_WIDTH), failing.strip() or NONE


def findings_grid(summary: Summary) -> Grid:
    sides = [("", summary), *((f" ({key})", side) for key, side in _other_sides(summary))]
    rows: list[tuple[str, ...]] = []
    for label, side in sides:
        rows += [
            (f"{failure['case_id']}{label}", f"new failure of {failure['check']}", NONE, NONE)
            for failure in side["zero_tolerance"]
        ]
        rows += [_suspicion(found, label) for found in side["suspicions"] if found["finding"] != "cleared"]
    return Grid("Where it is worse", ("Where", "Finding", "Fresh trials a case", "p"), rows, (2, 3)).cut_to(50)


def _suspicion(found: Row, label: str) -> tuple[str, ...]:
    p_value = NONE if found["p_value"] is None else f"{found['p_value']:.2g}"
    finding = ": ".join(filter(None, [found["finding"], found["why"]]))
    check = "" if found.get("check", ALL_PASS) == ALL_PASS else f", {found['check']}"
    return f"{found['scenario'] or 'overall'}{check}{label}", finding, str(found["fresh_trials"]), p_value


def _flips(summary: Summary, change: str, most: int) -> Grid:
    flips = [flip for flip in summary["flips"] if flip["change"] == change]
    flips.sort(key=lambda flip: flip["scenario"] not in summary["regressed_scenarios"])
    rows: list[tuple[str, ...]] = [
        (
            flip["case_id"],
            ", ".join(finding["check"] for finding in flip["findings"]),
            *(one_line(flip[side] or "", _REPLY_WIDTH) for side in ("baseline_reply", "candidate_reply")),
        )
        for flip in flips
    ]
    header = ("Case", "Fails" if change == "lost" else "Failed", "Baseline's reply", "Candidate's reply")
    return Grid(change.capitalize(), header, rows).cut_to(most)
