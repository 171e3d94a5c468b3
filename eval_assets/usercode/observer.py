"""Which files the user's code really opens: reading its source misses computed paths and dynamic imports."""

import os
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any


class OpenedFiles:
    def __init__(self) -> None:
        self._seen: set[tuple[str, bool]] = set()
        self._new: deque[tuple[str, bool]] = deque()

    def add(self, path: object, written: bool) -> None:
        if isinstance(path, str | bytes | os.PathLike):
            access = (os.path.abspath(os.fsdecode(path)), written)  # noqa: PTH100
            if access not in self._seen:
                self._seen.add(access)
                self._new.append(access)

    def drain(self) -> Iterator[tuple[Path, bool]]:
        """Each file that is new since the last call, and whether it was opened to be written."""
        while self._new:
            name, written = self._new.popleft()
            path = Path(name)
            if path.parent.name == "__pycache__":
                if written or path.suffix != ".pyc":
                    continue
                path = path.parent.with_name(f"{path.name.partition('.')[0]}.py")
            yield path, written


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
            opened.add(arguments[0], written=bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
        elif event == "os.rename":
            opened.add(arguments[1], written=True)
        elif event == "sqlite3.connect":
            path = os.fsdecode(arguments[0]).removeprefix("file:").partition("?")[0]
            if path not in ("", ":memory:"):
                opened.add(path, written=not Path(path).exists())
