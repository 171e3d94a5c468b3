"""Tables as people save them: CSV, TSV, xlsx and Parquet, as numbered rows keyed by their header."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from eval_assets.errors import UsageError
from eval_assets.files.reading import MOST_BYTES, Encoding, read_text, require_size, unix_lines
from eval_assets.suite.workbook import Sheet, read_sheets

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_HEADER_WITHIN = 50
_MOST_PARQUET_VALUES = 50_000_000

IsHeader = Callable[[list[str]], bool]
Rows = Iterator[tuple[int, dict[str, Any]]]


class NoHeaderError(UsageError):
    """A caller may catch this to say which columns it needs."""

    def __init__(self, name: str, first_row: list[str]) -> None:
        self.seen = ", ".join(repr(cell[:40]) for cell in first_row[:12] if cell.strip()) or "nothing"
        super().__init__(
            f"{name}: no row names the columns that are needed. The first holds {self.seen}. Add a header."
        )


def column_key(header: str) -> str:
    """` Must Call ` and `ｍｕｓｔ-ｃａｌｌ` are both `must_call`."""
    text = unicodedata.normalize("NFKC", header).casefold()
    visible = "".join(char for char in text if unicodedata.category(char) != "Cf")
    return ".".join(re.sub(r"[\s-]+", "_", part.strip()) for part in visible.split("."))


def read_table(path: Path, name: str, is_header: IsHeader, encoding: Encoding, *, unnamed: bool = False) -> Rows:
    """Each row that is not blank, with its number as a spreadsheet shows it.

    Every row has every column, and a blank cell is "". Text loses its outer spaces; Parquet's other values keep
    their types. `is_header` is given a row's keys, and the rows above the first that it accepts are passed over.
    With `unnamed`, a filled cell under a blank header has a key too, such as `(column_3)`.
    """
    suffix = path.suffix.lower()
    if suffix not in TABLE_SUFFIXES:
        raise UsageError(f"{name}: tables are read from {', '.join(TABLE_SUFFIXES)} files. Save it as one of them.")
    if suffix == ".parquet":
        return _parquet_rows(path, name, is_header)
    grid = _sheet(path, name, is_header) if suffix == ".xlsx" else _delimited(path, name, is_header, encoding)
    return _under_header(grid, name, is_header, unnamed)


def _keys(cells: Iterable[str]) -> list[str]:
    return [column_key(cell) for cell in cells]


def _header_width(grid: Iterable[list[str]], is_header: IsHeader) -> int:
    with suppress(UsageError):
        return next((len(row) for row in islice(grid, _HEADER_WITHIN) if is_header(_keys(row))), 0)
    return 0


def _delimited(path: Path, name: str, is_header: IsHeader, encoding: Encoding) -> Iterator[list[str]]:
    text = read_text(path, name, encoding=encoding)
    csv.field_size_limit(MOST_BYTES)
    # The header settles the delimiter: the cells below it are prose, full of commas and semicolons.
    delimiters = "\t,;|，" if path.suffix.lower() == ".tsv" else ",;\t|，"
    return _records(text, name, max(delimiters, key=lambda each: _header_width(_records(text, name, each), is_header)))


def _records(text: str, name: str, delimiter: str) -> Iterator[list[str]]:
    number = 0
    try:
        for record in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True):
            number += 1
            yield record
    except csv.Error:
        raise UsageError(
            f"{name}:{number + 1}: a cell opens with a quote and does not end with one. "
            'Put the whole cell in quotes, and write each quote inside it twice ("").'
        ) from None


def _sheet(path: Path, name: str, is_header: IsHeader) -> Iterable[list[str]]:
    sheets = read_sheets(path, name)
    fitting = [title for title, sheet in sheets.items() if _header_width(sheet.rows, is_header)]
    if len(fitting) > 1:
        raise UsageError(
            f"{name}: the sheets {', '.join(map(repr, fitting))} each have such a table. "
            "Hide all but one, or save each as a file of its own."
        )
    sheet = sheets[fitting[0]] if fitting else next(iter(sheets.values()), Sheet([], []))
    if cells := sheet.uncalculated:
        others = f" (and {len(cells) - 1} more)" if cells[1:] else ""
        raise UsageError(
            f"{name}: cell {cells[0]}{others} holds a formula with no saved value. Calculate and save the workbook "
            "in a spreadsheet program, or write the value in its place."
        )
    return sheet.rows


def _under_header(grid: Iterable[list[str]], name: str, is_header: IsHeader, unnamed: bool) -> Rows:
    stripped = ([unix_lines(cell).strip() for cell in row] for row in grid)
    rows = ((number, cells) for number, cells in enumerate(stripped, start=1) if any(cells))
    first: list[str] = []
    for number, header in islice(rows, _HEADER_WITHIN):
        first = first or header
        if is_header(keys := _keys(header)):
            _require_distinct(keys, f"{name}:{number}")
            break
    else:
        raise NoHeaderError(name, first)
    width = max(index for index, key in enumerate(keys, start=1) if key)
    named = {cell.casefold() for cell in header if cell}
    for number, cells in rows:
        if stray := next(filter(None, cells[width:]), None):
            raise UsageError(
                f"{name}:{number}: {stray!r:.60} stands beyond the last column, `{keys[width - 1]}`. "
                "Put a cell that holds the delimiter in quotes, or give the column a name."
            )
        # Files that were joined repeat the header. Only a row that holds one of its names is worth a look.
        repeated = _keys(cells) if not named.isdisjoint(cell.casefold() for cell in cells) else []
        if repeated and is_header(repeated) and len(set(filter(None, repeated))) > 1:
            if list(filter(None, repeated)) != list(filter(None, keys)) or repeated[:width] != keys[:width]:
                raise UsageError(
                    f"{name}:{number}: this is a second header, unlike the first. Keep one, or split the file."
                )
        elif cells != header:
            row = enumerate(zip_longest(keys, cells, fillvalue=""), start=1)
            yield number, {key or f"(column_{at})": cell for at, (key, cell) in row if key or (unnamed and cell)}


def _require_distinct(keys: list[str], place: str) -> None:
    seen = set()
    for key in filter(None, keys):
        if key in seen:
            raise UsageError(f"{place}: two columns are called `{key}`. Rename or remove one.")
        seen.add(key)


def _parquet_rows(path: Path, name: str, is_header: IsHeader) -> Rows:
    import pyarrow as pa
    import pyarrow.parquet as pq

    require_size(path, name)
    try:
        with pq.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            values = sum(group.column(index).num_values for group in groups for index in range(group.num_columns))
            if values > _MOST_PARQUET_VALUES:
                raise UsageError(f"{name}: holds over {_MOST_PARQUET_VALUES:,} values. Split it into several files.")
            if not is_header(keys := _keys(file.schema_arrow.names)):
                raise NoHeaderError(name, file.schema_arrow.names)
            _require_distinct(keys, name)
            records = (row for batch in file.iter_batches(1024) for row in batch.to_pylist(maps_as_pydicts="strict"))
            for number, record in enumerate(records, start=1):
                cells = [_parquet_cell(value) for value in record.values()]
                if any(cell != "" for cell in cells):
                    yield number, dict(zip(keys, cells, strict=True))
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        raise UsageError(f"{name}: cannot be read as Parquet ({error}). Write it again.") from None


def _parquet_cell(value: Any) -> Any:
    if isinstance(value, str):
        return unix_lines(value).strip()
    return "" if value is None or (isinstance(value, float) and math.isnan(value)) else value
