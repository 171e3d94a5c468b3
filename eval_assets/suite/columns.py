"""A flat row, from a table or from JSON under the user's own names, as a case."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, time
from decimal import Decimal
from functools import lru_cache
from typing import Any

from eval_assets.errors import UsageError, nearest, suggest
from eval_assets.files.strict_json import parse_json
from eval_assets.suite.case import Expect
from eval_assets.suite.table_files import column_key
from eval_assets.suite.yaml_document import typed

_CASE_KEYS = ("id", "scenario", "input", "tags", "split", "split_group", "kind", "turns", "user", "expect")
_EXPECT_KEYS = tuple(Expect.model_fields)
_KNOWN = (*_CASE_KEYS, *_EXPECT_KEYS)
_OBJECTS = {"input", "user", "expect", "effects", "extra", "json_schema", "tool_args", "tool_order", "tool_counts"}
_NEARLY = 0.8

_NAME_GAP = re.compile(r"[\n,;，；、]")
_PHRASE_GAP = re.compile(r"\n|(?<!\\)[;；]")
_ESCAPED_GAP = re.compile(r"\\([;；])")
_LISTS = {
    **dict.fromkeys(("tags", "category", "kb_docs", "must_call", "must_not_call", "tool_order"), _NAME_GAP),
    **dict.fromkeys(("facts", "forbid"), _PHRASE_GAP),
    **dict.fromkeys(("regex", "turns"), re.compile("\n")),
}
_SWITCHES = ("handoff", "cited", "no_tool_errors", "language")
_OPENS_AS_JSON = re.compile(r"""[\[{]\s*["'“]|\[\s*\{|\[\s*\]$|\{\s*\}$""")
_LIST_OF_TEXTS = re.compile(r'\[\s*(".*"\s*)?\]$', re.DOTALL)
_UNQUOTED_LIST = re.compile(r"\[(?=.*[,，、])[^\[\]]*\]", re.DOTALL)
_SPACED_NUMBERS = re.compile(r"\[[-0-9.]+(?:, [-0-9.]+)+\]")
_SPOILT = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!)|\d(?:\.\d+)?E\+[1-9]\d")
_DECIMAL_COMMA = re.compile(r"(?<=^0),|,(?=\d{1,2}$)")  # 1,200 could be either, and is refused
_ABSENT = object()

CasePath = tuple[str, ...]
"""Where a column goes in a case, such as `("expect", "effects", "refund")`."""


@dataclass
class Columns:
    """`fields` maps our names to the user's."""

    fields: dict[str, str]
    found: set[str] = field(default_factory=set)
    ignored: dict[str, dict[str, None]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._sources = {ours: column_key(theirs) for ours, theirs in self.fields.items()}

    def require_known(self, where: str) -> None:
        for ours in self.fields:
            if _path_of(ours) is None:
                raise UsageError(
                    f"{where}: `{ours}` is no part of a case. Our name goes first. {suggest(ours, _KNOWN)}"
                )

    def require_found(self, where: str) -> None:
        if unused := [f"`{theirs}`" for ours, theirs in self.fields.items() if ours not in self.found]:
            raise UsageError(f"{where}: no table or JSON file has {', '.join(unused)}. Mend or remove it in `fields`.")

    def is_header(self, keys: list[str]) -> bool:
        ours = [name for name, source in self._sources.items() if source in keys or source.partition(".")[0] in keys]
        return any(key.partition(".")[0] == "input" for key in (*keys, *ours))

    def renames(self, row: object) -> bool:
        """Whether a JSON row is in the user's shape and not in ours."""
        if not self._sources or not isinstance(row, dict):
            return False
        return any(_look_up(row, source) is not _ABSENT for source in self._sources.values())

    def as_case(self, row: dict[str, Any], place: str) -> dict[str, Any]:
        case: dict[str, Any] = {}
        # Without the row's number, so that a fault of the header is said once.
        cells = self._cells(row, file=place.rpartition(":")[0])
        for path, cell in sorted(cells, key=lambda pair: len(pair[0])):
            try:
                if cell not in ("", None):
                    _put(case, path, _value(path, cell))
            except ValueError as error:
                raise UsageError(f"{place}: `{'.'.join(path).removeprefix('expect.')}` {error}.") from None
        if "input" not in case:
            raise UsageError(f"{place}: this row has no `input`. Fill it in, or remove the row if it is no case.")
        return case

    def _cells(self, row: dict[str, Any], file: str) -> list[tuple[CasePath, Any]]:
        """Those that are read. A mapped column wins over one that has our name."""
        mapped = {ours: v for ours, source in self._sources.items() if (v := _look_up(row, source)) is not _ABSENT}
        self.found |= mapped.keys()
        cells = [(path, value) for ours, value in mapped.items() if (path := _path_of(ours))]
        taken = {path for path, _ in cells}
        others = {_key(header): value for header, value in row.items()}
        for ours in mapped:
            _take(others, self._sources[ours])
        lacking = frozenset(source for ours, source in self._sources.items() if ours not in mapped)
        for key, value in others.items():
            path = _path_of(key)
            if path is None and (problem := _why_not_ignored(key, lacking)):
                raise UsageError(f"{file}: {problem}")
            if path is None or path in taken:
                self.ignored.setdefault(file, {})[key] = None
            else:
                cells.append((path, value))
        return cells


_key = lru_cache(maxsize=1024)(column_key)


@lru_cache(maxsize=1024)
def _path_of(name: str) -> CasePath | None:
    path = tuple(name.split("."))
    if path[0] == "expect" and path[1:]:
        return _path_of(name.partition(".")[2]) if path[1] in _EXPECT_KEYS else None
    if path[0] not in _KNOWN or not all(path) or (path[1:] and path[0] not in _OBJECTS):
        return None
    return ("expect", *path) if path[0] in _EXPECT_KEYS else path


@lru_cache(maxsize=1024)
def _why_not_ignored(key: str, lacking: frozenset[str]) -> str | None:
    """`fact`, `facts 2` and `expected facts` were surely meant to be read, like a near miss of a mapped column."""
    if theirs := nearest(key, lacking, _NEARLY):
        return f"`fields` reads `{theirs}`, and this file has `{key}`. Spell them alike."
    if key in ("expected", "expected_output", "expected_answer"):
        return (
            f"say what the column `{key}` holds: `fields: {{facts: {key}}}` for phrases that the reply must have, "
            f"or `fields: {{answer: {key}}}` for a reference answer."
        )
    stem = re.sub(r"^expect(?:ed)?[._]|[._]?\d+$", "", key).partition(".")[0]
    meant = nearest(stem, _KNOWN, _NEARLY)
    if not meant and key.startswith("expect."):
        meant = nearest(stem, _EXPECT_KEYS, 0)
    return meant and (
        f"unknown column `{key}`. Did you mean `{meant}`? Rename it, "
        f"or keep it aside with `fields: {{extra.{key}: {key}}}`."
    )


def _look_up(row: dict[str, Any], source: str) -> Any:
    """By the column's key, or by a dotted path into an object."""
    keyed = {_key(header): value for header, value in row.items()}
    head, _, rest = source.partition(".")
    if source not in keyed and isinstance(keyed.get(head), dict):
        return _look_up(keyed[head], rest)
    return keyed.get(source, _ABSENT)


def _take(row: dict[str, Any], source: str) -> None:
    """Removes what was mapped. The rest of an object of ours, such as `expect`, is still to be read."""
    head, _, rest = source.partition(".")
    if source not in row and _path_of(head) and isinstance(inner := row.get(head), dict):
        row[head] = {key: value for key, value in inner.items() if _key(key) != rest}
    else:
        row.pop(source if source in row else head, None)


def _put(case: dict[str, Any], path: CasePath, value: Any) -> None:
    parent: Any = case
    for step in path[:-1]:
        parent = parent.setdefault(step, {})
        if not isinstance(parent, dict):
            raise ValueError(f"is filled in, and so is `{step}`. Use one or the other")
    if path[-1] in parent:
        raise ValueError("is given twice. Keep one")
    parent[path[-1]] = value


def _value(path: CasePath, cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    if _SPOILT.fullmatch(cell):
        raise ValueError(f"is {cell}, which a spreadsheet put in place of the value. Format it as text and retype it")
    key, *inner = path[1:] if path[0] == "expect" and path[1:] else path
    if key == "input":
        return cell if inner else _input(cell)
    if (key in _OBJECTS and _OPENS_AS_JSON.match(cell)) or (key in _LISTS and _opens_as_list(key, cell)):
        return _json(cell)
    if inner:
        return typed(cell) if key in ("effects", "extra") and str(typed(cell)).lower() == cell.lower() else cell
    if key in _LISTS:
        return _several(key, cell)
    if key == "exact":
        return _json(cell) if _opens_as_list(key, cell) else cell
    if key in ("max_cost", "max_latency_s", "max_steps"):
        return _DECIMAL_COMMA.sub(".", unicodedata.normalize("NFKC", cell).strip("$¥€£元s秒 "))
    if key in _SWITCHES:
        return {"是": True, "否": False}.get(cell, cell)
    return cell.lower() if key in ("split", "kind") else cell


def _opens_as_list(key: str, cell: str) -> bool:
    # ["'] is a pattern and {"a": 1} an exact reply, and neither is a list.
    return bool((_LIST_OF_TEXTS if key in ("regex", "exact") else _OPENS_AS_JSON).match(cell))


def _several(key: str, cell: str) -> list[Any]:
    if _LISTS[key] is _PHRASE_GAP and _UNQUOTED_LIST.fullmatch(cell) and not _SPACED_NUMBERS.fullmatch(cell):
        raise ValueError(f'is {cell}, which could be one phrase or several. Quote each, as in ["1,200", "a, b"]')
    if key != "regex" and cell.startswith("["):
        with suppress(ValueError):
            return list(parse_json(cell, keep_digits=True))
    parts: Iterable[str] = _LISTS[key].split(cell)
    if _LISTS[key] is _PHRASE_GAP:
        parts = (_ESCAPED_GAP.sub(r"\1", part) for part in parts)
    return [part.strip() for part in parts if part.strip()]


def _input(cell: str) -> Any:
    """A customer may paste broken JSON, or a JSON list: that is the question."""
    if cell[0] in "[{":
        with suppress(ValueError):
            value = parse_json(cell)
            if value and (isinstance(value, dict) or all(isinstance(item, dict) and "role" in item for item in value)):
                return value
    return cell


def _json(cell: str) -> Any:
    try:
        return parse_json(cell, keep_digits=True)
    except ValueError as error:
        raise ValueError(f'opens as JSON but is not ({error}). Use straight double quotes, as in ["a", "b"]') from None


def from_parquet(value: Any) -> Any:
    """Parquet gives a struct every key that any row has, and pandas makes floats of whole numbers beside a blank."""
    if isinstance(value, dict):
        return {key: from_parquet(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [from_parquet(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return str(value) if isinstance(value, Decimal | date | time) else value
