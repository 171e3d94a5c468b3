"""Case files, in any format, as entries: a scenario with its phrasings, or a single case."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from json import JSONDecodeError
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from eval_assets.errors import Problems, UsageError, nearest
from eval_assets.files.reading import Encoding, read_text
from eval_assets.files.strict_json import parse_json, read_json_lines
from eval_assets.suite.case import FREE_FORM_KEYS, Expect, Input, Kind, SimulatedUser
from eval_assets.suite.columns import Columns, from_parquet
from eval_assets.suite.split import Split
from eval_assets.suite.table_files import TABLE_SUFFIXES, NoHeaderError, read_table
from eval_assets.suite.validation import Locate, MayBeEmpty, Strict, Word, Words, validated
from eval_assets.suite.yaml_document import Document, KeyPath, parse_yaml

# A YAML document takes about a hundred times its size in memory.
_MOST_YAML_BYTES = 32 << 20
# A ticket may well have the other keys of `expect`.
_ONLY_EXPECTED = Expect.model_fields.keys() - {"category", "language", "notes", "extra"}
# An accent that one system stores apart from its letter must not move a scenario to the other split.
Name = Annotated[Word, AfterValidator(lambda text: unicodedata.normalize("NFC", text))]


class _Labelled(Strict):
    tags: Words = Field(default_factory=list)
    expect: Annotated[Expect, MayBeEmpty] = Field(default_factory=Expect)
    kind: Kind | None = None
    turns: Words = Field(default_factory=list)
    user: SimulatedUser | None = None


class Phrasing(_Labelled):
    id: Name | None = None
    input: Input


def _as_phrasing(value: Any) -> Any:
    """A phrasing may be written as its input alone."""
    if isinstance(value, dict):
        if any(nearest(key, ("input", "id", "expect", "tags"), cutoff=0.8) for key in value):
            return value
        if leaked := sorted(value.keys() & _ONLY_EXPECTED):
            raise ValueError(
                f"would send `{leaked[0]}` to the agent. Put it under `expect`, and the rest under `input`"
            )
        if len(value) == 1 and " " in (key := next(iter(value))):
            raise ValueError(f"was read as a key and a value, because of the `: ` after {key!r}. Put it in quotes")
    return {"input": value}


class _Placed(_Labelled):
    split: Split | None = None
    split_group: Name | None = None


class Scenario(_Placed):
    scenario: Name
    phrasings: list[Annotated[Phrasing, BeforeValidator(_as_phrasing)]] = Field(min_length=1)


class Row(_Placed):
    id: Name | None = None
    scenario: Name | None = None
    input: Input


@dataclass(frozen=True, slots=True)
class Entry:
    written: Scenario | Row
    locate: Locate


_Located = Iterator[tuple[Any, Locate]]


def read_entries(path: Path, name: str, columns: Columns, encoding: Encoding, problems: Problems) -> Iterator[Entry]:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise UsageError(f"{name}: cases are read from {', '.join(_READERS)} files. Convert it, or narrow `cases:`.")
    for value, locate in reader(path, name, encoding, problems, columns):
        try:
            if reader is _read_table or (reader is not _read_yaml and columns.renames(value)):
                value = columns.as_case(value, locate(()))
            is_row = not isinstance(value, dict) or not any(key.startswith("phras") for key in value)
            written: Scenario | Row = validated(Row, value, locate) if is_row else validated(Scenario, value, locate)
        except UsageError as error:
            problems.extend(error.problems)
        else:
            yield Entry(written, locate)


def _read_jsonl(path: Path, name: str, encoding: Encoding, problems: Problems, _: Columns) -> _Located:
    for line, value in read_json_lines(path, name, problems, keep_digits=True, encoding=encoding):
        yield value, partial(_whole_line, f"{name}:{line}")


def _read_json(path: Path, name: str, encoding: Encoding, *_: object) -> _Located:
    try:
        _prefix, value = _unwrapped(parse_json(read_text(path, name, encoding=encoding), keep_digits=True))
    except JSONDecodeError as error:
        advice = "Name a file with one case a line .jsonl" if error.msg == "Extra data" else "Mend it"
        raise UsageError(
            f"{name}:{error.lineno}: not valid JSON ({error.msg} at column {error.colno}). {advice}."
        ) from None
    except ValueError as error:
        raise UsageError(f"{name}: {error}. Mend it.") from None
    for number, item in enumerate(value if isinstance(value, list) else [value], start=1):
        yield item, partial(_whole_line, f"{name}:item {number}")


def _read_table(path: Path, name: str, encoding: Encoding, _: Problems, columns: Columns) -> _Located:
    is_parquet = path.suffix.lower() == ".parquet"
    try:
        for number, row in read_table(path, name, columns.is_header, encoding, unnamed=True):
            yield from_parquet(row) if is_parquet else row, partial(_whole_line, f"{name}:{number}")
    except NoHeaderError as error:
        raise UsageError(
            f"{name}: no column is called `{columns.fields.get('input', 'input')}`. The first row holds {error.seen}. "
            "Add a header, or name the column in suite.yaml, as in `fields: {input: question}`."
        ) from None


def _whole_line(place: str, _: KeyPath) -> str:
    return place


def _read_yaml(path: Path, name: str, encoding: Encoding, *_: object) -> _Located:
    document = parse_yaml(read_text(path, name, _MOST_YAML_BYTES, encoding), name, _is_free_form)
    prefix, value = _unwrapped(document.value)
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield item, partial(_place_under, document, (*prefix, index))
    elif value is not None:
        yield value, document.place


def _unwrapped(value: Any) -> tuple[KeyPath, Any]:
    if isinstance(value, dict) and list(value) in (["scenarios"], ["cases"]):
        return tuple(value), next(iter(value.values()))
    return (), value


def _place_under(document: Document, prefix: KeyPath, path: KeyPath) -> str:
    return document.place((*prefix, *path))


def _is_free_form(path: KeyPath) -> bool:
    """Inside an input object, `effects`, a schema and the like, a number is a number."""
    keys = [step for step in path if isinstance(step, str)]
    if not {"input", *FREE_FORM_KEYS}.isdisjoint(keys[:-1]):
        return True
    in_phrasing = keys[keys.index("phrasings") + 1 :] if "phrasings" in keys else []
    return bool(in_phrasing) and in_phrasing[0] not in Phrasing.model_fields


_READERS: dict[str, Callable[[Path, str, Encoding, Problems, Columns], _Located]] = {
    ".yaml": _read_yaml,
    ".yml": _read_yaml,
    ".jsonl": _read_jsonl,
    ".json": _read_json,
    **dict.fromkeys(TABLE_SUFFIXES, _read_table),
}
