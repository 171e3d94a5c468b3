"""Writing a file without ever leaving half of one."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def scratch_file(folder: Path) -> Iterator[Path]:
    """A hidden path to write to and then rename. Whatever is left there is removed."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f".{secrets.token_hex(8)}.tmp"
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: Path, content: bytes) -> None:
    with scratch_file(path.parent) as scratch:
        scratch.write_bytes(content)
        with suppress(FileNotFoundError):
            shutil.copymode(path, scratch)
        scratch.replace(path)
