"""Another tool's file as records, whatever holds them: JSON, JSON lines, YAML or a table."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eval_assets.errors import UsageError, describe
from eval_assets.files.half_characters import well_formed_json
from eval_assets.files.reading import Encoding, read_text
from eval_assets.suite.table_files import TABLE_SUFFIXES, IsHeader, read_table
from eval_assets.suite.yaml_document import parse_yaml

UNDECLARED = Encoding.of_option(None)
_NEXT_VALUE = re.compile(r"\S")


@dataclass(frozen=True)
class Record:
    place: str
    value: Any

    def has(self, *keys: str) -> bool:
        return isinstance(self.value, dict) and all(key in self.value for key in keys)

    @contextmanager
    def read_as(self, owner: str, shape: str) -> Iterator[Any]:
        """The value. Whatever shows that it has another shape becomes an error that names its place."""
        try:
            yield self.value
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise UsageError(f"{self.place} is not {owner} ({describe(error):.200}). {shape}") from None


@dataclass(frozen=True)
class Source:
    path: Path
    records: list[Record]
    encoding: Encoding = UNDECLARED
    """Also that of the files which it names."""

    @property
    def is_table(self) -> bool:
        return self.path.suffix.lower() in TABLE_SUFFIXES


def read_source(path: Path, encoding: Encoding = UNDECLARED, is_header: IsHeader = any) -> Source:
    if (suffix := path.suffix.lower()) in TABLE_SUFFIXES:
        rows = read_table(path, str(path), is_header, encoding)
        records = [Record(f"{path}:{number}", row) for number, row in rows]
    else:
        text = read_text(path, str(path), encoding=encoding)
        records = _yaml(path, text) if suffix in (".yaml", ".yml") else _json(path, text)
    if not records:
        raise UsageError(f"{path}: the file holds no record, so there is nothing to import.")
    return Source(path, records, encoding)


def _yaml(path: Path, text: str) -> list[Record]:
    document = parse_yaml(text, str(path), lambda _: True)
    if isinstance(document.value, list):
        return [Record(document.place((index,)), item) for index, item in enumerate(document.value)]
    return [] if document.value is None else [Record(str(path), document.value)]


def _json(path: Path, text: str) -> list[Record]:
    """A run of JSON values, since collectors and loggers write one to a line whatever the file is called."""
    text, decode = well_formed_json(text), json.JSONDecoder().raw_decode
    records, end, line, counted = [], 0, 1, 0
    while start := _NEXT_VALUE.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, end = decode(text, start.start())
        except json.JSONDecodeError as error:
            raise UsageError(
                f"{path}:{error.lineno}: not valid JSON ({error.msg}). Mend it, or if it is YAML or a table, "
                f"end its name in .yaml, {', '.join(TABLE_SUFFIXES)}."
            ) from None
        except RecursionError:
            raise UsageError(f"{path}:{line}: values are nested too deeply. Flatten them.") from None
        records.append(Record(f"{path}:{line}", value))
    if len(records) == 1 and isinstance(items := records[0].value, list):
        return [Record(f"{path}: record {number}", item) for number, item in enumerate(items, start=1)]
    return records
