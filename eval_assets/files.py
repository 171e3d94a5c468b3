"""Reading the user's text files, and writing ours without ever leaving half of one."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from eval_assets.errors import Problems, UsageError


def read_text(path: Path, name: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise UsageError(f"{name}: cannot be read ({error.strerror}). Check the path.") from None


def read_json_lines(path: Path, name: str, problems: Problems) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. A line that is not JSON is added to `problems`."""
    # Not splitlines(): U+2028 may stand unescaped inside a JSON string.
    for number, line in enumerate(read_text(path, name).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            value = _decode(line)
        except ValueError as error:
            cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            problems.append(f"{name}:{number}: not valid JSON ({cause}). Write one whole JSON object on each line.")
        else:
            yield number, value


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object hook that refuses what `json` would settle silently in favour of the last value."""
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"`{next(key for key in keys if keys.count(key) > 1)}` is given twice")
    return mapping


_decode = json.JSONDecoder(object_pairs_hook=unique_keys).decode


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
    with scratch_file(path.parent) as scratch:
        scratch.write_text(text, encoding="utf-8")
        scratch.replace(path)
