"""A reply without its Markdown, so that formatting cannot sway a judge. Code, maths and addresses stay as they are."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# Escapes, entities, HTML and references are left as text: `C:\_tmp`, `a<b` and `[1]: x` are rarely markup in a reply.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["escape", "entity", "reference"])
# Stars that multiply or mask: one between two operands, or any number between digits. And `> 5` and `+ 5` as lines.
_ARITHMETIC = re.compile(
    r"(?<=[\w)\]%])\*(?=[\w(\[-])|(?<=\d)\*+(?=\d)|\*+(?=(?:kw)?args\b)|^ *[>+](?= ?[=\d])", re.MULTILINE
)
# While the text is parsed, private-use characters stand in for those.
_HIDDEN = str.maketrans("*>+", "\U000f0001\U000f0002\U000f0003")
_SHOWN = {hidden: shown for shown, hidden in _HIDDEN.items()}


def without_markdown(text: str) -> str:
    hidden = _ARITHMETIC.sub(lambda match: match[0].translate(_HIDDEN), text)
    return _blocks(SyntaxTreeNode(_PARSER.parse(hidden)), "\n\n").translate(_SHOWN)


def code_blocks(text: str) -> list[str]:
    return [token.content for token in _PARSER.parse(text) if token.type == "fence"]


def _blocks(parent: SyntaxTreeNode, gap: str) -> str:
    return gap.join(filter(None, map(_block, parent.children)))


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "inline":
            return "".join(_inline(node))
        case "fence" | "code_block":
            return node.content.removesuffix("\n")
        case "list_item":
            marker = f"{node.info}{node.markup} " if node.info else "- "
            return marker + _blocks(node, "\n")
        case "tr":
            return " | ".join(map(_block, node.children))
        case _:
            return _blocks(node, "\n")


def _inline(parent: SyntaxTreeNode) -> Iterator[str]:
    for node in parent.children:
        inner = "".join(_inline(node))
        if node.type in ("em", "strong"):
            is_dunder = node.markup == "__" and inner.isidentifier() and inner.isascii() and inner.islower()
            yield f"{node.markup}{inner}{node.markup}" if is_dunder else inner
        elif node.type == "link":
            yield inner if node.markup == "autolink" else f"{inner} ({node.attrs['href']})"
        else:
            yield "\n" if node.type in ("softbreak", "hardbreak") else node.content
