"""The variables and paths that a text file names. A library may go on to use them unseen."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from eval_assets.suite.folder import SUITE_FILE
from eval_assets.usercode.observer import Access, Event
from eval_assets.usercode.sources import paths_called
from eval_assets.usercode.variables import mentioned_in

_LARGEST_TEXT, _LARGEST_CONFIGURATION = 1 << 22, 1 << 16
_CONFIGURATION = re.compile(r"\.(json[c5]?|ya?ml|toml|ini|cfg|conf|properties|xml|txt|env)$|^\.env")
# Each format's values, in quotes or bare. A key such as "docs" is no path.
_VALUE = re.compile(
    r"""(["'])(.*?)\1(\s*:)?|(?:^[ \t]*-?|[:=,\[>])[ \t]*([^\s"'#,:=<>\[\]{][^\n"'#,:=<>\[\]]*+)(?![:=])""",
    re.MULTILINE,
)
_A_FILE_NAME = re.compile(r"[\w./-]*\w\.[a-z]\w{1,7}")


def mentions(path: Path, suite_folder: Path) -> Iterator[Event]:
    text = _text(path)
    yield from ((Access.VARIABLE, name) for name in mentioned_in(text))
    if len(text) > _LARGEST_CONFIGURATION or not _CONFIGURATION.search(path.name) or path.name == SUITE_FILE:
        return
    values = {(quoted or bare).strip() for _, quoted, is_key, bare in _VALUE.findall(text) if not is_key}
    suites_own = {suite_folder / name for name in ("prompts", "labels", "baselines", SUITE_FILE)}
    for value in (os.path.expandvars(value) for value in values if 0 < len(value) < 200):
        bases = {suite_folder, path.parent}
        found = {named for base in bases for named in paths_called(value, base)}
        yield from ((Access.NAME_ALL, str(named)) for named in found - suites_own)
        if not found and _A_FILE_NAME.fullmatch(value):  # a crash for want of it must not outlast its arrival
            yield from ((Access.NAME, os.path.normpath(base / value)) for base in bases)


def _text(path: Path) -> str:
    """Empty for a binary file, and for a module, whose source is parsed instead."""
    with suppress(OSError):
        if path.suffix != ".py" and path.is_file() and path.stat().st_size <= _LARGEST_TEXT:
            return "" if b"\0" in (data := path.read_bytes()) else data.decode("utf-8-sig", errors="replace")
    return ""
