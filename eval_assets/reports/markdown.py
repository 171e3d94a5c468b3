"""A page as Markdown. Text from cases, agents and judges stays text."""

import re

from eval_assets.reports.layout import Grid, Page, literal

_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
# In a pull request, `@name` would notify someone. A word joiner cannot be seen, and prevents it.
_MENTION = re.compile(r"(?<!\w)@(?=\w)")


def render_markdown(page: Page) -> str:
    blocks = [
        f"# {escape(page.title)}",
        *(f"> {escape(note)}" for note in page.notes),
        "\n".join(f"- {escape(line)}" for line in page.opening + page.closing),
        *(markdown_table(grid) for grid in page.grids if grid.rows),
    ]
    return "\n\n".join(blocks) + "\n"


def markdown_table(grid: Grid) -> str:
    rule = ["---:" if column in grid.numeric else "---" for column in range(len(grid.header))]
    rows = [grid.header, rule, *(map(escape, row) for row in grid.rows)]
    return f"## {escape(grid.title)}\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def escape(text: str) -> str:
    return _MENTION.sub("@\u2060", _MARKUP.sub(r"\\\g<0>", literal(" ".join(text.split()))))
