"""Where a store's files are kept. Names are relative, with `/` between their parts."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

TABLE_PATTERN = "[0-9]*-*.parquet"


class Shelf(Protocol):
    def path(self, name: str) -> Path | str:
        """A local path, or a URL."""

    def names(self, folder: str) -> list[str]:
        """The tables directly in a folder, as they are now, sorted."""

    def all_names(self) -> list[str]: ...

    def subfolders(self, folder: str) -> list[str]: ...

    def size(self, name: str) -> int: ...

    def digest(self, name: str) -> str: ...

    def source(self, name: str) -> AbstractContextManager[Any]:
        """Something that Arrow can read the table from."""

    def add(self, folder: str, file: Path, content_digest: str) -> str:
        """Makes a finished file the folder's next table, whole or not at all, and gives its name.

        Tables are ordered by a counter: clocks step back, and differ between machines.
        """

    def remove(self, names: Iterable[str]) -> None:
        """In the order given."""

    def expected_names(self) -> set[str]:
        """The ledger: the tables that were added and not removed."""


def table_name(folder: str, number: int, content_digest: str) -> str:
    return f"{folder}/{number:06}-{content_digest}.parquet"


def number_of(name: str) -> int:
    return int(name.rpartition("/")[2].partition("-")[0])


def next_number(names: list[str]) -> int:
    return number_of(names[-1]) + 1 if names else 1
