"""JSON and JSON Lines, refusing repeated keys and deep nesting."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from eval_assets.errors import Problems
from eval_assets.files.half_characters import well_formed_json
from eval_assets.files.reading import Encoding, read_text

MOST_DEPTH = 100


def read_json_lines(
    path: Path, name: str, problems: Problems, *, keep_digits: bool = False, encoding: Encoding | None = None
) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. A line that is not JSON is added to `problems`."""
    # Not splitlines(): U+2028 may stand unescaped inside a JSON string.
    for number, line in enumerate(read_text(path, name, encoding=encoding).split("\n"), start=1):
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
    text = well_formed_json(text)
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
