"""The variables in `.env` files, which an agent may read without ever putting them in the environment."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# A template is committed, and holds placeholders that a reply may well quote.
_FILE_NAME = re.compile(r"(?!.*\.(example|sample|template|dist)\b)(\.env.*|.*\.env)")
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*?)(?:[ \t]#.*)?$)""",
    re.MULTILINE,
)


def dotenv_variables(folder: Path) -> Iterator[tuple[str, str, str]]:
    """The file, name and value of each, from the folder up to the root of its repository."""
    for depth, parent in enumerate([folder, *folder.parents]):
        for name, text in _files_in(parent):
            for variable, escaped, literal, bare in _ASSIGNMENT.findall(text):
                unescaped = re.sub(r'\\(["\\n])', lambda match: match[1].replace("n", "\n"), escaped)
                yield "../" * depth + name, variable, unescaped or literal or bare.strip()
        if os.access(parent / ".git", os.F_OK):
            return


def _files_in(folder: Path) -> Iterator[tuple[str, str]]:
    with suppress(OSError):  # what we cannot read, the agent cannot either
        for path in sorted(path for path in folder.iterdir() if _FILE_NAME.fullmatch(path.name)):
            with suppress(OSError):
                if path.is_file():  # not a virtual environment, nor a pipe that would block
                    yield path.name, path.read_text("utf-8-sig", errors="replace")
