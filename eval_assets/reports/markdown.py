"""The report as Markdown. Text from cases, agents and judges stays text."""

import re

from eval_assets.reports import layout
from eval_assets.reports.layout import Grid
from eval_assets.reports.summary import Summary

_MOST_FAILURES = 500
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")


def render_markdown(summary: Summary, *, brief: bool = False) -> str:
    grids = [layout.targets_grid(summary), layout.checks_grid(summary), layout.measures_grid(summary)]
    if not brief:
        grids += [layout.group_grid(summary, by) for by in summary["by"]]
    grids.append(layout.failures_grid(summary, 20 if brief else _MOST_FAILURES, width=150))
    execution = summary["execution"]
    origin = f"Materialized {execution['created_at']} by Dagster run {execution['dagster_run_id']}"
    commit = f" at commit {execution['git_commit']}" if execution["git_commit"] else ""
    lines = [*layout.overview(summary), *layout.spending(summary), f"{origin}{commit}."]
    blocks = [
        f"# {escape(layout.headline(summary))}",
        *(f"> {escape(note)}" for note in summary["notes"]),
        "\n".join(f"- {escape(line)}" for line in lines),
        *(table(grid) for grid in grids if grid.rows),
    ]
    return "\n\n".join(blocks) + "\n"


def table(grid: Grid) -> str:
    rule = ["---:" if column in grid.numeric else "---" for column in range(len(grid.header))]
    rows = [grid.header, rule, *(map(escape, row) for row in grid.rows)]
    return f"## {grid.title}\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", layout.literal(" ".join(text.split())))
