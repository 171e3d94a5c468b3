"""Telling what the user's code wrote itself from what someone else edited. Only an edit makes results stale."""

import os
import re
from collections.abc import Container, Iterable

from eval_assets.fingerprint import digest
from eval_assets.store.journal import Journal
from eval_assets.usercode.contents import ABSENT, Contents
from eval_assets.usercode.recorder import Seen

_NEVER_READ = "never read"
_NO_DATA = re.compile(r"^(\.git|\.eval-assets|\.DS_Store|\.\w+_cache|__pycache__)$|(-wal|-shm|-journal|\.swp)$")
_STAMP = re.compile(r"(?=[a-f]*\d)[\da-f][\da-f_:.T-]{6,}[\da-f](?=[^/]*\.(txt|(nd)?jsonl?)$)")
_ROTATION = re.compile(r"(?<=[a-z])\.\d[\d_-]*$")
Lineage = list[str]
"""The hashes that a file has had since someone else last touched it, the newest last. It counts as any of them."""


class OwnWrites:
    """Shared by all the versions of a suite, since they write to the same files."""

    def __init__(self, contents: Contents, journal: Journal) -> None:
        self._contents, self._journal = contents, journal
        self._left = journal.own_writes()
        """The stamp or the hash of each file as the code left it, and its lineage before that."""
        self.writing: dict[str, Lineage] = {}
        """Of each file that this run writes to, up to the first write."""
        self._stamps_before: dict[str, str] = {}
        self._series = {_series(name) for name in self._left if self._is_output(name)}

    def lineage(self, name: str) -> Lineage:
        """Of a file, or of a folder's listing."""
        if not os.path.isdir(path := self._contents.path(name)):  # noqa: PTH112
            return self.writing.get(name) or self.lineage_of(
                name, self._contents.digest(name), self._contents.stamp(name)
            )
        listed = os.listdir(path) if os.access(path, os.R_OK) else []  # noqa: PTH208
        entries = [e for e in listed if not (_NO_DATA.search(e) or self.is_own(self._contents.name(path / e)))]
        return [ABSENT] * (not entries and self._was_written(name)) + [digest(sorted(entries))]

    def lineage_of(self, name: str, actual: str, stamp: str) -> Lineage:
        left, before = self._left.get(name, ("", []))
        earlier = [value for value in before if value != actual] if left in (actual, stamp) else []
        return self.writing.get(name) or [*earlier, actual]

    def is_own(self, name: str) -> bool:
        """A log or a trace, or a file that the code made and nobody has edited."""
        return self._was_written(name) and (self._is_output(name) or ABSENT in self.lineage(name))

    def is_log(self, name: str) -> bool:
        """The code only writes it, or files named like it. The app may have written this one outside any run."""
        return self._is_output(name) if name in self._left else _series(name) in self._series

    def begin(self, seen: Seen) -> None:
        self.writing[seen.name] = self.lineage_of(seen.name, seen.digest, seen.stamp)
        self._stamps_before.setdefault(seen.name, seen.stamp)

    def has_changed(self, name: str) -> bool:
        """In this run. A version may open a file for writing, or inherit it open, and never write."""
        return name in self.writing and self._contents.stamp(name) != self._stamps_before.get(name)

    def save(self, names: Iterable[str], read: Container[str], *, is_over: bool) -> None:
        """A stamp is quick enough for every reply. A hash also holds for a copy of the file."""
        mark, rows = self._contents.digest if is_over else self._contents.stamp, {}
        for name in names:
            is_read = name in read or (name in self._left and not self._is_output(name))  # by any version
            rows[name] = mark(name) if is_read else _NEVER_READ, self.writing[name]
        self._left |= rows
        self._series |= {_series(name) for name in rows if self._is_output(name)}
        self._journal.add_own_writes(rows)

    def left_as(self, proof: dict[str, str]) -> dict[str, str]:
        """For a table: the hash of each of these files that the code itself has changed since."""
        lineages = {name: self.lineage(name) for name in proof.keys() & self._left.keys()}
        return {name: lineage[-1] for name, lineage in lineages.items() if proof[name] in lineage[:-1]}

    def recover(self, proof: dict[str, str], left_as: dict[str, str]) -> None:
        """From a table, for a journal that was lost or is another machine's."""
        rows = {name: (left, [proof[name]]) for name, left in left_as.items() if name not in self._left}
        self._left |= rows
        self._journal.add_own_writes(rows)

    def _was_written(self, name: str) -> bool:
        return name in self._left or name in self.writing

    def _is_output(self, name: str) -> bool:
        return name in self._left and self._left[name][0] == _NEVER_READ


def _series(name: str) -> str:
    """The same for traces that differ in a time or an id, and for a log and its rotated copies."""
    return _STAMP.sub("*", _ROTATION.sub("", name))
