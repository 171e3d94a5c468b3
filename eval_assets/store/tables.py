"""Immutable Parquet tables. A materialization adds a file, and a partition is its newest file."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from eval_assets.errors import UsageError
from eval_assets.files import scratch_file
from eval_assets.fingerprint import digest, file_digest
from eval_assets.store import ledger
from eval_assets.store.format import FORMAT_VERSION, refuse_newer
from eval_assets.store.home import Home
from eval_assets.store.locks import exclusive
from eval_assets.store.schemas import SCHEMAS

Row = dict[str, Any]
_METADATA_KEY = b"eval_assets"
_BATCH_ROWS = 5_000
_FILE_PATTERN = "[0-9]*-*.parquet"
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
    root: Path
    name: str

    @property
    def path(self) -> Path:
        return self.root / self.name

    @property
    def content_digest(self) -> str:
        """The hash of the file's bytes as written. It is part of the name, so children record it too."""
        return self.path.stem.partition("-")[2]

    @property
    def number(self) -> int:
        return int(self.path.name.partition("-")[0])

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
        return Table(self.root, self.provenance.parents[asset])

    def verify(self) -> None:
        _ = self.provenance  # refuses a newer format
        if not self._is_whole:
            raise UsageError(f"{self.path} was altered after it was written. {_REMEDY}")

    def rows(self, *columns: str) -> Iterator[Row]:
        self.verify()
        with self._open() as file:
            for batch in file.iter_batches(_BATCH_ROWS, columns=list(columns) or None):
                yield from batch.to_pylist(maps_as_pydicts="strict")

    @cached_property
    def _is_whole(self) -> bool:
        return file_digest(self.path) == self.content_digest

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
            with pq.ParquetFile(self.path) as file:
                yield file
        except (OSError, KeyError, TypeError, pa.ArrowException) as error:
            raise UsageError(f"{self.path} is missing or damaged ({error}). {_REMEDY}") from error


@dataclass(frozen=True)
class LooseTable(Table):
    """A table outside the store, whose name is the user's and holds no hash."""

    @cached_property
    def content_digest(self) -> str:
        return file_digest(self.path)


def write_parquet(path: Path, provenance: Provenance, rows: Iterable[Row], level: int | None = None) -> None:
    """`provenance.details` is read after the last row, so the rows' generator may still add to it."""
    schema = SCHEMAS[provenance.asset]
    with pq.ParquetWriter(path, schema, compression="zstd", compression_level=level) as writer:
        remaining = iter(rows)
        while batch := list(islice(remaining, _BATCH_ROWS)):
            writer.write_table(pa.Table.from_pylist(batch, schema=schema))
        stamp = {"format_version": FORMAT_VERSION, "fingerprint": provenance.fingerprint}
        writer.add_key_value_metadata({_METADATA_KEY: json.dumps(stamp | asdict(provenance))})
    with path.open("rb+") as file:
        os.fsync(file.fileno())


class Store:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.root = home.path / "store"

    def tables(self, asset: str, partition: Partition) -> list[Table]:
        """Oldest first."""
        return self._matching(self.root / _folder(asset, partition), _FILE_PATTERN)

    def all_tables(self) -> list[Table]:
        return self._matching(self.root, f"**/{_FILE_PATTERN}")

    def versions(self, split: str, asset: str = "aggregates") -> list[str]:
        """Those that have results, whether or not their prompt file is still there."""
        return sorted(path.name.partition("=")[2] for path in self.root.glob(f"{asset}/split={split}/version=*"))

    def newest(self, asset: str, partition: Partition) -> Table | None:
        tables = self.tables(asset, partition)
        return tables[-1] if tables else None

    def write(self, partition: Partition, provenance: Provenance, rows: Iterable[Row]) -> Table:
        folder = _folder(provenance.asset, partition)
        with scratch_file(self._home.folder("store") / folder) as scratch:
            write_parquet(scratch, provenance, rows)
            content = file_digest(scratch)
            # Files are ordered by a counter: clocks step back, and differ between machines.
            with exclusive(self._home, "store"):
                newest = self.newest(provenance.asset, partition)
                table = Table(self.root, f"{folder}/{newest.number + 1 if newest else 1:06}-{content}.parquet")
                scratch.replace(table.path)
                ledger.record(self.root, "written", [table.name])
        return table

    def _matching(self, folder: Path, pattern: str) -> list[Table]:
        prefix = len(self.root.as_posix()) + 1
        return [Table(self.root, name[prefix:]) for name in sorted(path.as_posix() for path in folder.glob(pattern))]


def _folder(asset: str, partition: Partition) -> str:
    if asset == "dataset":
        return asset
    # Arrow and Spark skip a folder that starts with `_`, so partial runs stay out of their readers too.
    return f"{asset}/split={partition.split}/version={partition.version}{'/_partial' if partition.partial else ''}"
