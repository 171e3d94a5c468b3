"""A page for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from eval_assets.reports.layout import Grid, Page
from eval_assets.text.literal import literal

_COLOURS = {
    **dict.fromkeys(("passed", "met", "no_regression"), "green"),
    **dict.fromkeys(("missed", "regression"), "red"),
    "inconclusive": "yellow",
}


def print_page(console: Console, page: Page, *, title_first: bool = False) -> None:
    """A verdict comes last, where the eye is when a long run ends."""
    if title_first:
        say(console, page.title, "bold")
    for line in page.opening:
        say(console, line)
    for grid in page.grids:
        if grid.rows:
            print_grid(console, grid)
    console.print()
    for line in page.closing:
        say(console, line)
    for note in page.notes:
        say(console, note, "yellow")
    if not title_first:
        say_verdict(console, page.title, page.verdict)


def print_grid(console: Console, grid: Grid) -> None:
    say(console, f"\n{grid.title}", "bold")
    print_table(console, grid)


def print_table(console: Console, grid: Grid) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, name in enumerate(grid.header):
        table.add_column(name, justify="right" if column in grid.numeric else "left", overflow="fold")
    for row in grid.rows:
        table.add_row(*(Text(literal(cell), _COLOURS.get(cell, "")) for cell in row))
    for segments in console.render_lines(table, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        console.print(line, soft_wrap=True)


def say_verdict(console: Console, text: str, verdict: str) -> None:
    say(console, text, f"bold {_COLOURS[verdict]}")


def say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(literal(text).rstrip(), style), soft_wrap=True)
