"""A page as Markdown. Text from cases, agents and judges stays text."""

import re
from base64 import b64encode

from eval_assets.reports.layout import Grid, Page
from eval_assets.text.literal import literal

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


def markdown_image(svg: str, name: str) -> str:
    return f"![{escape(name)}](data:image/svg+xml;base64,{b64encode(svg.encode()).decode()})"


def escape(text: str) -> str:
    return _MENTION.sub("@\u2060", _MARKUP.sub(r"\\\g<0>", literal(" ".join(text.split()))))
