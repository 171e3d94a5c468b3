"""The one hash recipe: SHA-256 of compact JSON with sorted keys, cut to 128 bits."""

import hashlib
import json
from pathlib import Path
from typing import Any

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
_HEX_DIGITS = 32


def digest(value: object) -> str:
    return hashlib.sha256(_encode(value).encode()).hexdigest()[:_HEX_DIGITS]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return stream_digest(file)


def stream_digest(file: Any) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()[:_HEX_DIGITS]
