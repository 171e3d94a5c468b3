"""Changing a suite's files: the user's text stays as it was, and a change that breaks the suite is undone."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from eval_assets.errors import UsageError
from eval_assets.files.half_characters import well_formed
from eval_assets.files.writing import write_bytes
from eval_assets.suite.folder import SUITE_FILE, Suite


def json_lines(rows: Iterable[dict[str, Any]]) -> str:
    return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)


def exact_text(folder: Path, name: str) -> str:
    """With its BOM and line ends, so that it can be written back."""
    try:
        return (folder / name).read_bytes().decode()
    except UnicodeDecodeError:
        raise UsageError(f"{name}: only UTF-8 files are added to, so nothing was changed. Save it as UTF-8.") from None


def nodes_of(text: str) -> Any:
    # The pure-Python loader's marks count characters, a BOM among them, so they index `text`.
    return yaml.compose(text, yaml.SafeLoader)


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def listing_case_file(suite: Suite, name: str) -> dict[str, str]:
    """suite.yaml with one more entry under `cases:`, unless one there matches already."""
    if any(PurePosixPath("/", name).match(f"/{pattern}") for pattern in suite.settings.cases):
        return {}
    text = exact_text(suite.folder, SUITE_FILE)
    node = next(value for key, value in nodes_of(text).value if key.value == "cases")
    if isinstance(node, yaml.SequenceNode):
        start = node.value[0].start_mark.index
        separator = ", " if node.flow_style else f"{line_end(text)}{' ' * node.start_mark.column}- "
        return {SUITE_FILE: text[:start] + name + separator + text[start:]}
    start, end = node.start_mark.index, node.end_mark.index
    return {SUITE_FILE: f"{text[:start]}[{text[start:end]}, {name}]{text[end:]}"}


def write_checked(folder: Path, files: dict[str, str], holds: Callable[[Suite], bool]) -> Suite:
    """The suite with these files written. If it no longer loads, or `holds` is false, all is put back."""
    paths = {(folder / name).resolve(): text for name, text in files.items()}
    before = {path: path.read_bytes() if path.exists() else None for path in paths}
    try:
        for path, text in paths.items():
            write_bytes(path, well_formed(text).encode())
        suite = Suite(folder)
        if not holds(suite):
            raise UsageError(f"{', '.join(files)}: the suite would not read this as it was meant. Add it by hand.")
    except BaseException as error:
        for path, content in before.items():
            if content is None:
                path.unlink(missing_ok=True)
            else:
                write_bytes(path, content)
        if isinstance(error, UsageError):
            raise UsageError(*error.problems, "So nothing was changed.") from None
        raise
    return suite
