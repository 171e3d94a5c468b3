"""Which files the user's code really opens: reading its source misses computed paths and dynamic imports."""

import os
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import Any


class Access(Enum):
    READ = auto()
    LIST = auto()
    WRITE = auto()
    UPDATE = auto()


class OpenedFiles:
    def __init__(self) -> None:
        self._seen: set[tuple[str, Access]] = set()
        self._new: deque[tuple[str, Access]] = deque()

    def add(self, path: object, access: Access) -> None:
        if isinstance(path, str | bytes | os.PathLike):
            entry = (os.path.abspath(os.fsdecode(path)), access)  # noqa: PTH100
            if entry not in self._seen:
                self._seen.add(entry)
                self._new.append(entry)

    def drain(self) -> Iterator[tuple[Path, Access]]:
        """Each access that is new since the last call."""
        while self._new:
            name, access = self._new.popleft()
            path = Path(name)
            if path.parent.name == "__pycache__":
                if access is not Access.READ or path.suffix != ".pyc":
                    continue
                path = path.parent.with_name(f"{path.name.partition('.')[0]}.py")
            yield path, access


_watching: list[OpenedFiles] = []


@contextmanager
def watching_files() -> Iterator[OpenedFiles]:
    _install_hook()
    _watching.append(opened := OpenedFiles())
    try:
        yield opened
    finally:
        _watching.remove(opened)


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    for opened in _watching:
        if event == "open":
            opened.add(arguments[0], _access_of(arguments[2]))
        elif event == "os.rename":
            opened.add(arguments[1], Access.WRITE)
        elif event == "sqlite3.connect":
            path = os.fsdecode(arguments[0]).removeprefix("file:").partition("?")[0]
            if path not in ("", ":memory:"):
                opened.add(path, Access.UPDATE)
        # Looking for modules and for plugins lists folders too, and says nothing of the agent's data.
        elif event in ("os.listdir", "os.scandir") and "importlib" not in sys._getframe(1).f_code.co_filename:
            opened.add(arguments[0] or ".", Access.LIST)


def _access_of(flags: int) -> Access:
    if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        return Access.WRITE
    return Access.UPDATE if flags & os.O_RDWR else Access.READ
