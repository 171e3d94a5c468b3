"""Immutable Parquet tables. A materialization adds a file, and a partition is its newest file."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from eval_assets.errors import UsageError
from eval_assets.fingerprint import digest, file_digest
from eval_assets.store.format import FORMAT_VERSION, refuse_newer
from eval_assets.store.home import Home
from eval_assets.store.local import LocalShelf
from eval_assets.store.s3 import S3Shelf
from eval_assets.store.schemas import SCHEMAS
from eval_assets.store.scratch import scratch_table
from eval_assets.store.shelf import Shelf, number_of

Row = dict[str, Any]
_METADATA_KEY = b"eval_assets"
_BATCH_ROWS, _ROW_GROUP_BYTES = 200, 16 * 2**20
_REMEDY = "Restore it from a backup or from git. Or run `eval-assets prune --broken`: the journal keeps the paid calls."


@dataclass(frozen=True)
class Partition:
    version: str
    split: str
    partial: bool = False


@dataclass(frozen=True)
class Provenance:
    """Where a table came from. It is stored in the table's own Parquet metadata."""

    asset: str
    inputs: dict[str, str]
    parents: dict[str, str]
    created_at: str
    dagster_run_id: str
    git_commit: str | None
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def fingerprint(self) -> str:
        return digest([self.asset, self.inputs])


@dataclass(frozen=True)
class Table:
    shelf: Shelf
    name: str
    opened: dict[str, "Table"] = field(default_factory=dict, compare=False, repr=False)
    """By name, for a whole store. A table never changes, so its footer is read and its hash is checked once."""

    @classmethod
    def named(cls, shelf: Shelf, name: str, opened: dict[str, "Table"]) -> "Table":
        return opened.get(name) or opened.setdefault(name, cls(shelf, name, opened))

    @property
    def path(self) -> Path | str:
        """A local path, or a URL."""
        return self.shelf.path(self.name)

    @property
    def content_digest(self) -> str:
        """The hash of the file's bytes as written. It is part of the name, so children record it too."""
        return self.name.rpartition("-")[2].removesuffix(".parquet")

    @property
    def number(self) -> int:
        return number_of(self.name)

    @property
    def size(self) -> int:
        return self.shelf.size(self.name)

    @property
    def provenance(self) -> Provenance:
        return self._footer[0]

    @property
    def details(self) -> dict[str, Any]:
        return self.provenance.details

    @property
    def row_count(self) -> int:
        return self._footer[1]

    def parent(self, asset: str) -> "Table":
        return Table.named(self.shelf, self.provenance.parents[asset], self.opened)

    def verify(self) -> None:
        _ = self.provenance  # refuses a newer format
        if not self.is_whole:
            raise UsageError(f"{self.path} was altered after it was written. {_REMEDY}")

    def rows(self, *columns: str) -> Iterator[Row]:
        self.verify()
        with self._open() as file:
            for batch in file.iter_batches(_BATCH_ROWS, columns=list(columns) or None):
                yield from batch.to_pylist(maps_as_pydicts="strict")

    def column(self, name: str) -> list[Any]:
        self.verify()
        with self._open() as file:
            values: list[Any] = file.read([name], use_threads=False)[name].to_pylist()
            return values

    @cached_property
    def is_whole(self) -> bool:
        return self.shelf.digest(self.name) == self.content_digest

    @cached_property
    def _footer(self) -> tuple[Provenance, int]:
        with self._open() as file:
            stored = json.loads(file.metadata.metadata[_METADATA_KEY])
            refuse_newer(stored.pop("format_version"), self.path)
            del stored["fingerprint"]
            return Provenance(**stored), file.metadata.num_rows

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with self.shelf.source(self.name) as source, pq.ParquetFile(source) as file:
                yield file
        except (OSError, KeyError, TypeError, ValueError, pa.ArrowException) as error:
            raise UsageError(f"{self.path} is missing or damaged ({error}). {_REMEDY}") from error


class LooseTable(Table):
    """A table outside the store, whose name is the user's and holds no hash."""

    def __init__(self, suite_folder: Path, name: str) -> None:
        super().__init__(LocalShelf(Home(suite_folder), suite_folder), name)

    @property
    def path(self) -> Path:
        return Path(super().path)

    @cached_property
    def content_digest(self) -> str:
        return file_digest(self.path)


def pin_file(suite_folder: Path, version: str) -> LooseTable:
    return LooseTable(suite_folder, f"baselines/{version}.parquet")


def write_parquet(path: Path, provenance: Provenance, rows: Iterable[Row], level: int | None = None) -> None:
    """`provenance.details` is read after the last row, so the rows' generator may still add to it."""
    schema = SCHEMAS[provenance.asset]
    with pq.ParquetWriter(path, schema, compression="zstd", compression_level=level) as writer:
        for group in _row_groups(iter(rows), schema):
            writer.write_table(pa.Table.from_batches(group))
        stamp = {"format_version": FORMAT_VERSION, "fingerprint": provenance.fingerprint}
        writer.add_key_value_metadata({_METADATA_KEY: json.dumps(stamp | asdict(provenance))})
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _row_groups(rows: Iterator[Row], schema: pa.Schema) -> Iterator[list[pa.RecordBatch]]:
    """By size and not by count, since a row may hold a few words or a long transcript."""
    group, size = [], 0
    while batch := list(islice(rows, _BATCH_ROWS)):
        group.append(pa.RecordBatch.from_pylist(batch, schema=schema))
        size += group[-1].get_total_buffer_size()
        if size > _ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


class Store:
    def __init__(self, home: Home, url: str | None = None) -> None:
        self._home = home
        self.shelf: Shelf = LocalShelf(home, home.path / "store") if url is None else S3Shelf(url)
        self._table = partial(Table.named, self.shelf, opened={})

    def tables(self, asset: str, partition: Partition) -> list[Table]:
        """Oldest first."""
        return [self._table(name) for name in self.shelf.names(_folder(asset, partition))]

    def all_tables(self) -> list[Table]:
        return [self._table(name) for name in self.shelf.all_names()]

    def versions(self, split: str, asset: str = "aggregates") -> list[str]:
        """Those that have results, whether or not their prompt file is still there."""
        folders = self.shelf.subfolders(f"{asset}/split={split}")
        return sorted(name.removeprefix("version=") for name in folders if name.startswith("version="))

    def newest(self, asset: str, partition: Partition) -> Table | None:
        names = self.shelf.names(_folder(asset, partition))
        return self._table(names[-1]) if names else None

    def write(self, partition: Partition, provenance: Provenance, rows: Iterable[Row]) -> Table:
        with scratch_table(self._home) as scratch:
            write_parquet(scratch, provenance, rows)
            name = self.shelf.add(_folder(provenance.asset, partition), scratch, file_digest(scratch))
        return self._table(name)


def _folder(asset: str, partition: Partition) -> str:
    if asset == "dataset":
        return asset
    # Arrow and Spark skip a folder that starts with `_`, so partial runs stay out of their readers too.
    return f"{asset}/split={partition.split}/version={partition.version}{'/_partial' if partition.partial else ''}"
