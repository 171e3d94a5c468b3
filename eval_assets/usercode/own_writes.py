"""Telling what the user's code wrote itself from what someone else edited. Only an edit makes results stale."""

import os
from collections.abc import Container, Iterable

from eval_assets.fingerprint import digest
from eval_assets.store.journal import Journal
from eval_assets.usercode.contents import ABSENT, Contents
from eval_assets.usercode.recorder import Seen
from eval_assets.usercode.sources import BY_PRODUCTS

_NEVER_READ = "never read"


class OwnWrites:
    """Shared by all the versions of a suite, since they write to the same files."""

    def __init__(self, contents: Contents, journal: Journal) -> None:
        self._contents, self._journal = contents, journal
        self._left = journal.own_writes()
        """The stamp or the hash of each file as the code left it, and the hash that this stands for."""
        self.writing: dict[str, str] = {}
        """What each file that this run writes to stands for."""

    def digest(self, name: str) -> str:
        """Of a file, or of a folder's listing, as it was when someone else last touched it."""
        if not os.path.isdir(path := self._contents.path(name)):  # noqa: PTH112
            return self.stands_for(name, self._contents.digest(name), self._contents.stamp(name))
        listed = os.listdir(path) if os.access(path, os.R_OK) else []  # noqa: PTH208
        entries = [entry for entry in listed if not entry.startswith((".", "__pycache__"))]
        entries = [e for e in entries if not (e.endswith(BY_PRODUCTS) or self.is_own(self._contents.name(path / e)))]
        return ABSENT if not entries and (name in self._left or name in self.writing) else digest(sorted(entries))

    def stands_for(self, name: str, actual: str, stamp: str) -> str:
        left, before = self._left.get(name, (actual, actual))
        return self.writing.get(name) or (before if left in (actual, stamp) else actual)

    def is_own(self, name: str) -> bool:
        """A log or a trace, or a file that the code made and nobody has edited."""
        if name not in self._left and name not in self.writing:
            return False
        return self._left.get(name, [""])[0] == _NEVER_READ or self.digest(name) == ABSENT

    def begin(self, seen: Seen) -> None:
        self.writing[seen.name] = self.stands_for(seen.name, seen.digest, seen.stamp)

    def save(self, names: Iterable[str], read: Container[str], *, is_over: bool) -> None:
        """A stamp is quick enough for every reply. A hash also holds for a copy of the file."""
        mark, rows = self._contents.digest if is_over else self._contents.stamp, {}
        for name in names:
            is_read = name in read or self._left.get(name, [_NEVER_READ])[0] != _NEVER_READ  # by any version
            rows[name] = mark(name) if is_read else _NEVER_READ, self.writing[name]
        self._left |= rows
        self._journal.add_own_writes(rows)
