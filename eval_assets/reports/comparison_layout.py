"""A comparison as plain sentences and tables."""

from collections.abc import Iterator

from eval_assets.reports.layout import NONE, Grid, Page, amount, calls_made, one_line, percent, points
from eval_assets.reports.summary import Summary
from eval_assets.store.tables import Row


def comparison_page(summary: Summary, most_flips: int) -> Page:
    against = summary["baseline"]["version"] if summary["baseline"] else "nothing"
    verdict = summary["verdict"].replace("_", " ").upper()
    return Page(
        title=f"{summary['version']} against {against} on {summary['split']}: {verdict}, {summary['why']}",
        verdict=summary["verdict"],
        opening=list(opening_lines(summary)),
        grids=[
            _changes(summary),
            findings_grid(summary),
            *(_flips(summary, c, most_flips) for c in ("lost", "gained")),
        ],
        closing=[
            f"{calls_made(summary['calls'])} "
            f"Confirming trials, which are in no rate above: {summary['confirming_trials']}."
        ],
        notes=summary["notes"],
    )


def opening_lines(summary: Summary) -> Iterator[str]:
    if not (baseline := summary["baseline"]):
        return
    origin = f"pinned in {baseline['source']}" if baseline["pinned"] else "from the store"
    yield f"Baseline: {baseline['version']} as it ran on {baseline['oldest_call']}, {origin}."
    yield (
        f"Cases compared: {summary['cases']}. Lost: {len(summary['lost'])}. Gained: {len(summary['gained'])}. "
        f"Exact McNemar p = {summary['mcnemar_p']:.3g}."
    )
    if nights := summary["nights"]:
        yield f"Against its earlier nights ({nights['baseline']['nights']}): {nights['why']}."


def _changes(summary: Summary) -> Grid:
    rows: list[tuple[str, ...]] = [
        (
            name,
            percent(m["baseline"]),
            percent(m["candidate"]),
            points(m["delta"]),
            f"{points(m['low'])} to {points(m['high'])}",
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
        )
        for name, m in summary["spending"].items()
        if m["delta"] is not None
    ]
    return Grid("Changes", ("Metric", "Baseline", "Candidate", "Change", "95% interval"), rows, (1, 2, 3, 4))


def findings_grid(summary: Summary) -> Grid:
    sides = [("", summary)]
    if summary["nights"] and summary["nights"]["baseline"] != summary["baseline"]:
        sides.append((" (nights)", summary["nights"]))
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
    return f"{found['scenario'] or 'overall'}{label}", finding, str(found["fresh_trials"]), p_value


def _flips(summary: Summary, change: str, most: int) -> Grid:
    flips = [flip for flip in summary["flips"] if flip["change"] == change]
    flips.sort(key=lambda flip: flip["scenario"] not in summary["regressed_scenarios"])
    rows: list[tuple[str, ...]] = [
        (
            flip["case_id"],
            ", ".join(finding["check"] for finding in flip["findings"]),
            *(one_line(flip[side] or "", 240) for side in ("baseline_reply", "candidate_reply")),
        )
        for flip in flips
    ]
    header = ("Case", "Fails" if change == "lost" else "Failed", "Baseline's reply", "Candidate's reply")
    return Grid(change.capitalize(), header, rows).cut_to(most)
