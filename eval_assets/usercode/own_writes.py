"""Telling what the user's code wrote itself from what the user edited. Only an edit makes results stale."""

from pathlib import Path

from eval_assets.fingerprint import digest, file_digest
from eval_assets.store.journal import Journal

_KEY = "own writes"


class OwnWrites:
    """Shared by all the versions of a suite, since they write to the same files."""

    def __init__(self, suite_folder: Path, journal: Journal) -> None:
        self._folder, self._journal = suite_folder, journal
        self.outputs: set[str] = set()
        """Written before they were ever read: logs, traces and scratch files."""
        self._left_as: dict[str, tuple[str | None, str]] = {}
        """For a file that is both read and written: its hash as the code left it, and the hash it stands for."""
        self.load()

    def digest(self, name: str) -> str:
        """Of a file, or of a folder's listing, as it was when the user last touched it."""
        actual = self._actual(name)
        left, stands_for = self._left_as.get(name, (actual, actual))
        return stands_for if left in (None, actual) else actual

    def expect_changes(self, name: str, stands_for: str) -> None:
        self._left_as[name] = None, stands_for

    def start_run(self) -> None:
        self.load()
        for name in self._left_as:
            self.expect_changes(name, self.digest(name))

    def end_run(self) -> None:
        self._left_as = {name: (left or self._actual(name), was) for name, (left, was) in self._left_as.items()}

    def save(self) -> None:
        self._journal.save_code_revision(_KEY, "", {"outputs": sorted(self.outputs), "left_as": self._left_as})

    def load(self) -> None:
        for record in self._journal.code_revisions(_KEY):
            self.outputs |= set(record["outputs"])
            self._left_as |= {name: (left, was) for name, (left, was) in record["left_as"].items()}

    def _actual(self, name: str) -> str:
        path = self._folder / name
        if not path.is_dir():
            return file_digest(path) if path.is_file() else "absent"
        names = (entry.name for entry in path.iterdir() if entry.suffix != ".log")
        prefix = "" if name == "." else f"{name}/"
        return digest(
            sorted(n for n in names if not n.startswith((".", "__pycache__")) and prefix + n not in self.outputs)
        )
