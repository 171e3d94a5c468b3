"""The user's text files, in the encodings that people save them in, up to a size."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eval_assets.errors import UsageError

MOST_BYTES = 256 << 20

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
