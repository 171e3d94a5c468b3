"""YAML that remembers its lines, and keeps `007`, `498.70` and `NO` as they were typed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import yaml

from eval_assets.errors import UsageError
from eval_assets.files.strict_json import MOST_DEPTH

KeyPath = tuple[str | int, ...]

# Only what JSON would also read as a number: YAML 1.1 makes 8 of `010` and 750 of `12:30`.
_INTEGER = re.compile(r"-?(0|[1-9]\d{0,999})", re.ASCII)
_FLOAT = re.compile(r"-?(0|[1-9]\d*)?\.\d+([eE][-+]?\d+)?", re.ASCII)
_NULLS = {"", "~", "null", "Null", "NULL"}
_BOOLEANS = {"true": True, "false": False}

# Under these keys stands text in a person's own words, which YAML's `#` and `,` would cut short without a sign.
_PROSE_KEYS = {
    "facts",
    "forbid",
    "exact",
    "regex",
    "answer",
    "notes",
    "phrasings",
    "turns",
    "goal",
    "persona",
    "instructions",
}
_OBJECT_KEYS = {"input", "args", "effects", "extra", "vars"}
_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
_NO_COMMENT = re.compile(r"[ \t]+#+[^\s#]\S*| # [A-Z-]*\d\S*")
_CUT_NUMBER = re.compile(r"\d,\d")

_MOST_REPEATED = 2_000_000
_CHARS_A_VALUE = 100
_TOO_DEEP = f"values are nested over {MOST_DEPTH} deep. Flatten them."


@dataclass(frozen=True)
class Document:
    name: str
    value: Any
    root: yaml.Node | None
    first_line: int
    variables: tuple[str, ...] = ()
    """The names in its `${…}`."""

    def place(self, path: KeyPath) -> str:
        """`file:line` of the value at `path`, or of the nearest one above it."""
        node = self.root
        line = node.start_mark.line if node else 0
        for step in path:
            if isinstance(node, yaml.MappingNode):
                for key, child in node.value:
                    if key.value == step:
                        node, line = child, key.start_mark.line
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
                line = node.start_mark.line
        return f"{self.name}:{line + self.first_line}"


def parse_yaml(text: str, name: str, is_typed: Callable[[KeyPath], bool], first_line: int = 1) -> Document:
    """Scalars stay text, for pydantic to convert, except at the free-form paths where `is_typed` holds."""

    lines = _LINE_BREAK.split(text)

    def refuse(node: yaml.Node | yaml.Event, cause: str) -> UsageError:
        return UsageError(f"{name}:{(node.start_mark.line if node.start_mark else 0) + first_line}: {cause}")

    def build(node: yaml.Node, path: KeyPath) -> Any:
        if len(path) > MOST_DEPTH:
            raise refuse(node, _TOO_DEEP)
        if cause := _cut_text(node, path, lines):
            raise refuse(node, cause)
        if isinstance(node, yaml.SequenceNode):
            return [build(item, (*path, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return build_mapping(node, path)
        if node.tag.startswith("!"):
            raise refuse(node, f"`{node.tag}` would be read as a YAML tag. Put the text in quotes.")
        if getattr(node, "style", None):
            return node.value
        if node.value in _NULLS:
            return None
        return typed(node.value) if is_typed(path) else node.value

    def build_mapping(node: yaml.MappingNode, path: KeyPath) -> dict[str, Any]:
        inherited: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, child in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise refuse(key, "a key must be plain text. Put text that starts with `{` or `[` in quotes.")
            if key.value in own:
                raise refuse(key, f"`{key.value}` is given twice. Keep one.")
            if key.tag != "tag:yaml.org,2002:merge":
                own[key.value] = build(child, (*path, key.value))
                continue
            for source in child.value if isinstance(child, yaml.SequenceNode) else [child]:
                if not isinstance(source, yaml.MappingNode):
                    raise refuse(key, "`<<` merges mappings only. Point it at one.")
                inherited = build_mapping(source, path) | inherited
        return inherited | own

    try:
        _require_bounds(text, refuse)
        root = yaml.compose(text, Loader=yaml.CSafeLoader)
        return Document(name, build(root, ()) if root else None, root, first_line)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = " ".join(filter(None, [getattr(error, key, None) for key in ("context", "problem", "reason")]))
        raise UsageError(
            f"{name}:{(mark.line if mark else 0) + first_line}: not valid YAML ({cause}). "
            "Indent with spaces, and put text that holds `: `, `#`, `*` or brackets in quotes."
        ) from None
    except RecursionError:
        raise UsageError(f"{name}: mappings are merged into one another too deeply. Flatten them.") from None


def _cut_text(node: yaml.Node, path: KeyPath, lines: list[str]) -> str | None:
    """Why valid YAML does not say what its writer meant, if it does not."""
    if isinstance(node, yaml.ScalarNode):
        rest = "" if node.style else _after(node, lines)
        if "#" in rest and (lost := _NO_COMMENT.match(rest)) and _holds_prose(path):
            return (
                f"`{lost[0].strip()}` and the rest of its line would be dropped as a comment. Put the whole text in "
                "quotes. If it is a comment, put two spaces before the `#` and one after it."
            )
        if not (node.value or node.style) and path[-4:-3] == ("phrasings",) and path[-2:] == ("expect", "forbid"):
            return (
                "`forbid` is blank, which on a phrasing would lift every ban. Write the phrases to ban, "
                "remove the key to keep the other bans, or write `forbid: []` to lift them."
            )
    elif isinstance(node, yaml.MappingNode):
        for key, child in node.value if node.flow_style else ():
            if child.value == "" and not _after(key, lines).lstrip().startswith(":") and _holds_prose(path):
                return f"a comma cuts `{key.value}` off the text before it. Put the whole text in quotes."
    elif isinstance(node, yaml.SequenceNode) and node.flow_style and path and path[-1] in _PROSE_KEYS:
        for left, right in pairwise(node.value):
            is_plain = isinstance(left, yaml.ScalarNode) and not left.style
            if is_plain and _CUT_NUMBER.match(left.value[-1:] + _after(left, lines)):
                return (
                    f"`{left.value},{right.value}` would be read as two entries. Put it in quotes, "
                    "or put a space after the comma if two are meant."
                )
    return None


def _after(node: yaml.Node, lines: list[str]) -> str:
    end = node.end_mark
    return lines[end.line][end.column : end.column + 200] if end.line < len(lines) else ""


def _holds_prose(path: KeyPath) -> bool:
    keys = [step for step in path if isinstance(step, str)]
    # The second is a key of an input object that is written as a bare phrasing.
    is_bare = keys[-2:-1] == ["phrasings"] and keys[-1] not in ("id", "tags", "kind")
    return not _PROSE_KEYS.isdisjoint(keys[-1:]) or is_bare or not _OBJECT_KEYS.isdisjoint(keys)


def _require_bounds(text: str, refuse: Callable[[yaml.Event, str], UsageError]) -> None:
    """From the events alone: composing deep nesting overflows the C stack, and building aliases fills the memory."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    total = repeated = 0
    for event in yaml.parse(text, Loader=yaml.CSafeLoader):
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = size = 1 + len(event.value) // _CHARS_A_VALUE
            total += size
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
            if len(opened) > MOST_DEPTH:
                raise refuse(event, _TOO_DEEP)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise refuse(event, "an alias refers to itself. Point it at a value that has ended.")
            total += sizes.get(event.anchor, 0)
            repeated += sizes.get(event.anchor, 0)
            if repeated > _MOST_REPEATED:
                raise refuse(event, f"aliases repeat over {_MOST_REPEATED:,} values. Use fewer, or split the file.")


def typed(text: str) -> object:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return _BOOLEANS.get(text.lower(), text)
