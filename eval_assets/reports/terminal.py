"""The report for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from eval_assets.reports import layout
from eval_assets.reports.layout import Grid
from eval_assets.reports.summary import Summary

_COLOURS = {"passed": "green", "missed": "red", "inconclusive": "yellow"}
_MOST_FAILURES = 6


def print_summary(console: Console, summary: Summary) -> None:
    for line in layout.overview(summary):
        say(console, line)
    failures = layout.failures_grid(summary, _MOST_FAILURES, width=100)
    for grid in (layout.checks_grid(summary), layout.measures_grid(summary), failures, layout.targets_grid(summary)):
        if grid.rows:
            print_grid(console, grid)
    console.print()
    for line in layout.spending(summary):
        say(console, line)
    for note in summary["notes"]:
        say(console, note, "yellow")
    say(console, layout.headline(summary), f"bold {_COLOURS[summary['verdict']]}")


def print_grid(console: Console, grid: Grid) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, name in enumerate(grid.header):
        table.add_column(name, justify="right" if column in grid.numeric else "left", overflow="fold")
    for row in grid.rows:
        table.add_row(*(Text(layout.literal(cell)) for cell in row))
    say(console, f"\n{grid.title}", "bold")
    console.print(table)


def say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(layout.literal(text), style), soft_wrap=True)
