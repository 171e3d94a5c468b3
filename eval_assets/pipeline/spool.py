"""Attempts that wait on disk, since all their transcripts may not fit in memory."""

import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from eval_assets.store.home import Home
from eval_assets.store.tables import Row

_OUTCOME = ("case_id", "trial", "ending", "status", "checks", "cost", "latency_s", "model")


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.offsets: dict[tuple[str, int], int] = {}
        """By case and trial, in the order of adding."""
        self.outcomes: list[Row] = []
        """The little of each row that a decision needs."""

    def extend(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self.outcomes.append({key: row.get(key) for key in _OUTCOME})
            self.offsets[row["case_id"], row["trial"]] = self._file.seek(0, os.SEEK_END)
            pickle.dump(row, self._file)

    def row(self, case_id: str, trial: int) -> Row:
        self._file.seek(self.offsets[case_id, trial])
        return dict(pickle.load(self._file))

    def rows(self) -> Iterator[Row]:
        return (self.row(*attempt) for attempt in self.offsets)


@contextmanager
def open_spool(home: Home) -> Iterator[Spool]:
    # Not the system's temporary folder, which is often in memory.
    with tempfile.TemporaryFile(dir=home.folder()) as file:
        yield Spool(file)
