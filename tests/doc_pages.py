"""What the Markdown pages hold: commands, snippets, links and anchors."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import yaml
from harness import REPOSITORY
from markdown_it import MarkdownIt
from typer.main import get_command

from eval_assets.cli.main import app

PAGES = sorted(
    path.relative_to(REPOSITORY).as_posix()
    for pattern in ("*.md", "docs/*.md", "datasets/*/README.md", "examples/*/README.md")
    for path in REPOSITORY.glob(pattern)
)
# In running text, a code span is a command when it starts with one of these, or with a command of eval-assets.
_PROGRAM = re.compile(
    r"(\w+=\S+ )*(\.ci/\w+|\S*eval-assets .|(python3?|pip|uv|pytest|make|dagster|dask|git|gh|tar|curl|docker|export) .)"
)
_OPTIONAL = re.compile(r" \[[^\]]*\]")


def _leaves(command, name=""):
    if not hasattr(command, "commands"):
        return {name: command}
    return {
        full: leaf
        for part, sub in command.commands.items()
        for full, leaf in _leaves(sub, f"{name} {part}".strip()).items()
    }


COMMANDS = _leaves(get_command(app))


def options_of(name):
    return {option: p for p in COMMANDS[name].params if p.param_type_name == "option" for option in p.opts}


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def command_name(text):
    """Of `eval-assets labels export …` or of `labels export …`, it is `labels export`."""
    return next((name for name in COMMANDS if re.match(rf"(\w+=\S+ )*(eval-assets )?{name}( |$)", text)), None)


@dataclass(frozen=True)
class Script:
    """Commands that a reader would type one after another."""

    page: str
    lines: tuple[str, ...]
    is_workflow: bool = False


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse((REPOSITORY / page).read_text(encoding="utf-8"))


def fences(page, *languages):
    return [t.content for t in _tokens(page) if t.type == "fence" and (not languages or t.info in languages)]


def languages(page):
    return {token.info for token in _tokens(page) if token.type == "fence"}


def spans(page):
    """Each code span, and whether it stands in a table's column of commands."""
    column, header = 0, ""
    for before, token in pairwise(_tokens(page)):
        column = 0 if before.type == "tr_open" else column + (before.type in ("th_open", "td_open"))
        if before.type == "th_open" and column == 1:
            header = token.content
        is_listed = before.type == "td_open" and column == 1 and header == "Command"
        yield from ((child.content, is_listed) for child in token.children or () if child.type == "code_inline")


def links(page):
    inline = [child for token in _tokens(page) for child in token.children or ()]
    return [child.attrs.get("href") or child.attrs["src"] for child in inline if child.type in ("link_open", "image")]


def anchors(page):
    """As GitHub makes them."""
    titles = [token.content for before, token in pairwise(_tokens(page)) if before.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def scripts(page):
    for block in fences(page, "sh"):
        yield Script(page, _lines(block))
    for block in fences(page, ""):
        yield from (Script(page, (line,)) for line in _lines(block) if _PROGRAM.match(line))
    for snippet in map(yaml.safe_load, fences(page, "yaml")):
        for job in snippet.get("jobs", {}).values() if isinstance(snippet, dict) else ():
            yield Script(page, _lines("\n".join(step.get("run", "") for step in job["steps"])), is_workflow=True)
    for text, is_listed in spans(page):
        if name := command_name(text):
            # A bare word such as `status` is a name, unless it is listed as a command.
            if (is_listed or " " in text) and _is_whole(name, required := _OPTIONAL.sub("", text)):
                yield Script(page, (required if "eval-assets " in required else f"eval-assets {required}",))
        elif _PROGRAM.match(text):
            yield Script(page, (text,))


def _lines(block):
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in block.replace("\\\n", "").splitlines())
    return tuple(filter(None, lines))


def _is_whole(name, text):
    """`calibrate --probes` only speaks of a command, and `calibrate v1` is one."""
    options, words = options_of(name), text.partition(name)[2].split()
    if name == "prune":  # needs one of two options
        return not {"--keep", "--broken"}.isdisjoint(words)
    with_values = {index + 1 for index, word in enumerate(words) if word in options and not options[word].is_flag}
    arguments = [word for index, word in enumerate(words) if index not in with_values and word[0] != "-"]
    needed = [p for p in COMMANDS[name].params if p.required]
    return len(arguments) >= sum(p.param_type_name == "argument" for p in needed) and all(
        p.opts[0] in words for p in needed if p.param_type_name == "option"
    )
