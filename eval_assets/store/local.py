"""Tables in a folder of this machine."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from eval_assets.fingerprint import file_digest
from eval_assets.store import ledger
from eval_assets.store.home import Home
from eval_assets.store.locks import exclusive
from eval_assets.store.shelf import TABLE_PATTERN, next_number, table_name


@dataclass(frozen=True)
class LocalShelf:
    home: Home
    root: Path

    def path(self, name: str) -> Path:
        return self.root / name

    def names(self, folder: str) -> list[str]:
        return self._matching(self.root / folder, TABLE_PATTERN)

    def all_names(self) -> list[str]:
        return self._matching(self.root, f"**/{TABLE_PATTERN}")

    def subfolders(self, folder: str) -> list[str]:
        return [path.name for path in (self.root / folder).glob("*")]

    def size(self, name: str) -> int:
        return self.path(name).stat().st_size

    def digest(self, name: str) -> str:
        return file_digest(self.path(name))

    def source(self, name: str) -> AbstractContextManager[Path]:
        return nullcontext(self.path(name))

    def add(self, folder: str, file: Path, content_digest: str) -> str:
        with exclusive(self.home, "store"):
            name = table_name(folder, next_number(self.names(folder)), content_digest)
            self.path(folder).mkdir(parents=True, exist_ok=True)
            file.replace(self.path(name))
            ledger.record(self.root, "written", [name])
        return name

    def remove(self, names: Iterable[str]) -> None:
        if names := list(names):
            ledger.record(self.root, "pruned", sorted(names))
        for name in names:
            self.path(name).unlink(missing_ok=True)

    def expected_names(self) -> set[str]:
        return ledger.expected_tables(self.root)

    def _matching(self, folder: Path, pattern: str) -> list[str]:
        prefix = len(self.root.as_posix()) + 1
        return sorted(path.as_posix()[prefix:] for path in folder.glob(pattern))
