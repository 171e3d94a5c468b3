"""Case files, YAML or JSONL, as entries: a scenario with its phrasings, or a single case."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from eval_assets.errors import Problems, UsageError, nearest
from eval_assets.files import read_json_lines, read_text
from eval_assets.suite.case import Expect, Input, Kind, SimulatedUser
from eval_assets.suite.split import Split
from eval_assets.suite.validation import Locate, MayBeEmpty, Strict, Word, Words, validated
from eval_assets.suite.yaml_document import Document, KeyPath, parse_yaml


class _Labelled(Strict):
    tags: Words = Field(default_factory=list)
    expect: Annotated[Expect, MayBeEmpty] = Field(default_factory=Expect)
    kind: Kind | None = None
    turns: Words = Field(default_factory=list)
    user: SimulatedUser | None = None


class Phrasing(_Labelled):
    id: Word | None = None
    input: Input


def _as_phrasing(value: Any) -> Any:
    """A phrasing may be written as its input alone."""
    if isinstance(value, dict):
        if any(nearest(key, ("input", "id", "expect", "tags"), cutoff=0.8) for key in value):
            return value
        for key in value.keys() & (Expect.model_fields.keys() - {"category", "notes", "extra"}):
            raise ValueError(f"would send `{key}` to the agent. Put it under `expect`, and the rest under `input`")
        if len(value) == 1 and " " in (key := next(iter(value))):
            raise ValueError(f"was read as a key and a value, because of the `: ` after {key!r}. Put it in quotes")
    return {"input": value}


class _Placed(_Labelled):
    split: Split | None = None
    split_group: Word | None = None


class Scenario(_Placed):
    scenario: Word
    phrasings: list[Annotated[Phrasing, BeforeValidator(_as_phrasing)]] = Field(min_length=1)


class Row(_Placed):
    id: Word | None = None
    scenario: Word | None = None
    input: Input


@dataclass(frozen=True)
class Entry:
    written: Scenario | Row
    locate: Locate


def read_entries(path: Path, name: str, problems: Problems) -> Iterator[Entry]:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise UsageError(f"{name}: cases are read from {', '.join(_READERS)} files. Convert it, or narrow `cases:`.")
    for value, locate in reader(path, name, problems):
        with problems.collect():
            is_row = not isinstance(value, dict) or not any(key.startswith("phras") for key in value)
            written: Scenario | Row = validated(Row, value, locate) if is_row else validated(Scenario, value, locate)
            yield Entry(written, locate)


def _read_jsonl(path: Path, name: str, problems: Problems) -> Iterator[tuple[Any, Locate]]:
    for line, value in read_json_lines(path, name, problems):
        yield value, partial(_whole_line, f"{name}:{line}")


def _whole_line(place: str, _: KeyPath) -> str:
    return place


def _read_yaml(path: Path, name: str, _: Problems) -> Iterator[tuple[Any, Locate]]:
    document = parse_yaml(read_text(path, name), name, _is_free_form)
    value = document.value
    prefix: KeyPath = ()
    if isinstance(value, dict) and list(value) in (["scenarios"], ["cases"]):
        prefix, value = tuple(value), next(iter(value.values()))
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield item, partial(_place_under, document, (*prefix, index))
    elif value is not None:
        yield value, document.place


def _place_under(document: Document, prefix: KeyPath, path: KeyPath) -> str:
    return document.place((*prefix, *path))


def _is_free_form(path: KeyPath) -> bool:
    """Inside an input object, `effects` or `extra`, a number is a number."""
    keys = [step for step in path if isinstance(step, str)]
    if not {"input", "effects", "extra"}.isdisjoint(keys[:-1]):
        return True
    in_phrasing = keys[keys.index("phrasings") + 1 :] if "phrasings" in keys else []
    return bool(in_phrasing) and in_phrasing[0] not in Phrasing.model_fields


_READERS = {".yaml": _read_yaml, ".yml": _read_yaml, ".jsonl": _read_jsonl}
