"""Adding to a file of lines that people, merges and killed processes also leave their marks on."""

import os
from collections.abc import Iterable
from pathlib import Path


def append_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("ab+") as file:
        file.seek(max(file.tell() - 1, 0))
        gap = "" if file.read(1) in (b"", b"\n") else "\n"
        file.write((gap + "".join(f"{line}\n" for line in lines)).encode())
        file.flush()
        os.fsync(file.fileno())
