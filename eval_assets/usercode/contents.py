"""What each thing that code can consult holds now, under a name that means the same on another machine."""

import io
import os
import sqlite3
import sys
from collections.abc import Callable, Container, Iterator
from contextlib import closing, suppress
from pathlib import Path

from eval_assets.fingerprint import digest, file_digest, stream_digest
from eval_assets.usercode.places import find_top_module, is_users
from eval_assets.usercode.variables import dotenv_without_secrets, value_at_start, without_secret

ABSENT, VARIABLE, PACKAGE = "absent", "$", "package "
PYTHON = f"{PACKAGE}python"
_WORTH_REMEMBERING = 1 << 18


class Contents:
    def __init__(self, suite_folder: Path, keys: Container[str], remembered: dict[str, str]) -> None:
        """`keys` are the variables that hold a model's key. `remembered` has the hashes of big things, by stamp."""
        self.folder, self.remembered, self._keys = suite_folder, remembered, keys
        self._packages: dict[str, str] = {}

    def name(self, path: str | Path) -> str:
        shared, home = Path(os.path.commonpath([path, self.folder])), Path.home()
        if shared != self.folder and Path(path).is_relative_to(home) and home.is_relative_to(shared):
            return f"~/{Path(path).relative_to(home).as_posix()}"
        if shared != self.folder and shared == shared.parent:
            return Path(path).as_posix()
        name = Path(os.path.relpath(path, self.folder)).as_posix()
        return f"./{name}" if name.startswith((VARIABLE, PACKAGE, "~")) else name

    def path(self, name: str) -> Path:
        return Path.home() / name[2:] if name.startswith("~/") else Path(os.path.normpath(self.folder / name))

    def digest(self, name: str) -> str:
        """Of anything but a folder."""
        if name.startswith(VARIABLE):
            return digest(without_secret(name[1:], value_at_start(name[1:]), self._keys))
        if name.startswith(PACKAGE):
            return self._packages.get(name) or self._packages.setdefault(name, self._package(name))
        try:
            return self._file(self.path(name))
        except (OSError, sqlite3.Error):
            return "unreadable"

    def stamp(self, name: str) -> str:
        """Changes with every write. Unlike the time of modification, that of the last change cannot be set."""
        return digest([_stamp(path := self.path(name)), _stamp_of_log(path)])

    def _file(self, path: Path) -> str:
        if not path.is_file():
            return ABSENT
        if path.name.startswith(".env") or path.suffix == ".env":
            return digest(dotenv_without_secrets(path.read_text("utf-8", errors="replace"), self._keys))
        if log := _stamp_of_log(path):
            return self._once([_stamp(path), log], lambda: _database_digest(path))
        is_small = path.stat().st_size < _WORTH_REMEMBERING
        return file_digest(path) if is_small else self._once(_stamp(path), lambda: file_digest(path))

    def _package(self, name: str) -> str:
        if name == PYTHON:
            return digest(sys.version_info[:2])
        if not (spec := find_top_module(name.removeprefix(PACKAGE), self.folder)):
            return ABSENT
        tops = [top for top in spec.submodule_search_locations or [spec.origin or ""] if top and not is_users(top)]
        if not tops:  # the user's own, whose files count one by one
            return digest(self.name(spec.origin)) if spec.origin and spec.has_location else ABSENT
        files = sorted((file[len(top) :], file) for top in tops for file in _installed_files(top))
        stamps = [_stamp(file) for _, file in files]
        return self._once([files, stamps], lambda: digest([(short, file_digest(Path(file))) for short, file in files]))

    def _once(self, stamps: object, work_out: Callable[[], str]) -> str:
        return self.remembered.get(key := digest(stamps)) or self.remembered.setdefault(key, work_out())


def _stamp(path: str | Path) -> tuple[int, ...] | None:
    with suppress(OSError):
        found = os.stat(path)  # noqa: PTH116
        return found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns
    return None


def _stamp_of_log(path: Path) -> tuple[int, ...] | None:
    """SQLite's write-ahead log. A reader may make an empty one, or set its owner."""
    found = _stamp(f"{path}-wal")
    return found[:3] if found and found[0] else None


def _installed_files(top: str) -> Iterator[str]:
    if not os.path.isdir(top):  # noqa: PTH112
        yield from [top] if os.path.isfile(top) else []  # noqa: PTH113
        return
    for entry in os.scandir(top):
        if entry.is_file():
            yield entry.path
        elif entry.name != "__pycache__":
            yield from _installed_files(entry.path)


def _database_digest(path: Path) -> str:
    """Of the bytes that a SQLite file will have once its write-ahead log is folded in."""
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        return stream_digest(io.BytesIO(database.serialize()))
