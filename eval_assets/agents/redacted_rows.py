"""A row of `agent_runs` without its secrets, as it is stored, and with them again, as it is checked."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic_core import from_json, to_json

from eval_assets.llm.redaction import MARK, Secrets, with_texts_changed

_Row = dict[str, Any]
_Change = Callable[[str], str]

_REMOVED = "removed_secrets"
"""A key of `metadata`: for each column, the name of the secret behind each of its marks."""
_JSON_COLUMNS = ("effects", "actions", "messages", "metadata")
_COLUMNS = ("reply", "category", "model", "evidence", "tool_calls", *_JSON_COLUMNS)
_MARKS = re.compile(re.escape(MARK))
_NO_WORD = "*****"


def without_secrets(row: _Row, secrets: Secrets) -> _Row:
    """A row that has been through this already comes out as it is."""
    row = row | {key: secrets.redact(row[key]) for key in ("error", "warning") if row[key]}
    if any(call["error"] for call in row["tool_calls"] or ()):
        calls = [call | {"error": call["error"] and secrets.redact(call["error"])} for call in row["tool_calls"]]
        row["tool_calls"] = calls
    if not secrets.may_be_in(to_json([row[column] for column in _COLUMNS]).decode()):
        return row
    row, earlier = _without_names(row)
    removed: dict[str, list[str]] = {column: [] for column in _COLUMNS}
    for column, names in removed.items():
        row[column] = _changed(row, column, partial(secrets.hide, earlier=iter(earlier.get(column, ())), names=names))
    if removed := {column: names for column, names in removed.items() if any(names)}:
        row["metadata"] = to_json(from_json(row["metadata"]) | {_REMOVED: removed}).decode()
    return row


def had_secrets(row: _Row) -> bool:
    return f'"{_REMOVED}":' in row["metadata"]


def with_secrets(row: _Row, secrets: Secrets) -> tuple[_Row, set[str]]:
    """Also the columns that hold one which cannot be put back."""
    row, removed = _without_names(row)
    incomplete = set()
    for column in removed.keys() & _COLUMNS:
        values = [secrets.value_of(name) for name in removed[column]]
        if None in values:
            incomplete.add(column)
        row[column] = _changed(row, column, _filling_in(values))
    return row, incomplete


def _filling_in(values: list[str | None]) -> _Change:
    remaining = iter(values)
    return partial(_MARKS.sub, lambda _: next(remaining, None) or _NO_WORD)


def _without_names(row: _Row) -> tuple[_Row, dict[str, list[str]]]:
    metadata = from_json(row["metadata"])
    removed = metadata.pop(_REMOVED, None)
    return row | {"metadata": to_json(metadata).decode()}, removed if isinstance(removed, dict) else {}


def _changed(row: _Row, column: str, change: _Change) -> Any:
    if column == "tool_calls":
        return row[column] and [
            call | {key: _in_json(call[key], change) for key in ("arguments", "result")} for call in row[column]
        ]
    if column == "evidence":
        return [{key: with_texts_changed(text, change) for key, text in document.items()} for document in row[column]]
    return (_in_json if column in _JSON_COLUMNS else with_texts_changed)(row[column], change)


def _in_json(text: str, change: _Change) -> str:
    return to_json(with_texts_changed(from_json(text), change)).decode()
