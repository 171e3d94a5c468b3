"""Scored attempts that wait on disk, since all their transcripts may not fit in memory."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from eval_assets.store.home import Home
from eval_assets.store.tables import Row

_KEPT = ("case_id", "trial", "ending", "status", "checks")


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.outcomes: list[Row] = []
        """The little of each row that a decision needs."""

    def add(self, row: Row) -> None:
        self.outcomes.append({key: row[key] for key in _KEPT})
        pickle.dump(row, self._file)

    def rows(self) -> Iterator[Row]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in self.outcomes)


@contextmanager
def open_spool(home: Home) -> Iterator[Spool]:
    # Not the system's temporary folder, which is often in memory.
    with tempfile.TemporaryFile(dir=home.folder()) as file:
        yield Spool(file)
