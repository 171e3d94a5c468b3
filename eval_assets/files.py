"""Reading the user's text and JSON within limits, and writing a file without ever leaving half of one."""

import json
import math
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from eval_assets.errors import Problems, UsageError

MOST_BYTES = 256 << 20
MOST_DEPTH = 100

# Each encoding that is tried, and how it is read. The earlier wins a tie: `It’s` in Western Windows' encoding is also
# valid GB18030, but not GB2312, the part of it that everyday Chinese keeps to.
_ENCODINGS = {
    "utf_8": "utf-8-sig",
    "utf_16": "utf-16",
    "gb2312": "gb18030",
    "cp1252": "cp1252",
    "gb18030": "gb18030",
    "cp950": "cp950",
}
_GARBLED = 0.5


def require_size(path: Path, name: str, most_bytes: int = MOST_BYTES) -> None:
    with _reading(name):
        if path.stat().st_size > most_bytes:
            raise UsageError(f"{name}: is larger than the limit of {most_bytes >> 20} MB. Split it, or shorten it.")


def read_text(path: Path, name: str, most_bytes: int = MOST_BYTES) -> str:
    from charset_normalizer import from_bytes

    require_size(path, name, most_bytes)
    with _reading(name):
        data = path.read_bytes()
    # No threshold, so that valid UTF-8 is among the readings however odd its text.
    readings = from_bytes(data, cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False)
    ranked = [
        (encoding != "utf_8", reading.chaos, list(_ENCODINGS).index(encoding), _ENCODINGS[encoding])
        for reading in readings
        for encoding in reading.could_be_from_charset
        if encoding.startswith("utf") or reading.chaos < _GARBLED
    ]
    try:
        return unix_lines(data.decode(min(ranked)[-1] if ranked else "utf-8"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name}:{line}: this is not UTF-8, UTF-16, GB18030 or Big5. Save it as UTF-8.") from None


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"{name}: cannot be read ({error.strerror}). Check the path.") from None


def read_json_lines(
    path: Path, name: str, problems: Problems, *, keep_digits: bool = False
) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. A line that is not JSON is added to `problems`."""
    # Not splitlines(): U+2028 may stand unescaped inside a JSON string.
    for number, line in enumerate(read_text(path, name).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            value = parse_json(line, keep_digits=keep_digits)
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


class _TypedFloat(float):
    """Where text is wanted, `498.70` gives "498.70"."""

    digits: str

    def __str__(self) -> str:
        return self.digits


def _float_with_digits(digits: str) -> float:
    if repr(number := float(digits)) == digits:
        return number
    kept = _TypedFloat(digits)
    kept.digits = digits
    return kept


_decode = json.JSONDecoder(object_pairs_hook=unique_keys).decode
_decode_with_digits = json.JSONDecoder(object_pairs_hook=unique_keys, parse_float=_float_with_digits).decode


def parse_json(text: str, *, keep_digits: bool = False) -> Any:
    """Raises ValueError, also for a repeated key and for nesting that later steps could not follow."""
    with suppress(RecursionError):
        value = _decode_with_digits(text) if keep_digits else _decode(text)
        if text.count("[") + text.count("{") <= MOST_DEPTH or not _is_too_deep(value):
            return value
    raise ValueError(f"values are nested over {MOST_DEPTH} deep")


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MOST_DEPTH):
        groups = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [item for group in groups for item in group]
    return any(isinstance(each, dict | list) for each in level)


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
