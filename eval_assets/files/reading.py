"""The user's text files, up to a size. An encoding is never guessed: a misread ban would pass."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from eval_assets.errors import UsageError

MOST_BYTES = 256 << 20


@dataclass(frozen=True)
class Encoding:
    """What the user said of files that are not Unicode, if anything, and the words with which they can say it."""

    name: str | None
    how: str

    @classmethod
    def of_setting(cls, name: str | None) -> "Encoding":
        return cls(name, "write in suite.yaml `encoding: {}`")

    @classmethod
    def of_option(cls, name: str | None) -> "Encoding":
        try:
            return cls(None if name is None else valid_encoding(name), "pass `--encoding {}`")
        except ValueError as error:
            raise UsageError(f"--encoding {error}.") from None

    @property
    def remedy(self) -> str:
        chinese, taiwanese, western = map(self.how.format, ("gb18030", "cp950", "cp1252"))
        return (
            f"Save it as UTF-8. Or, if it is from Chinese Excel, {chinese}; "
            f"from Taiwanese Excel (Big5), {taiwanese}; from Western Excel, {western}."
        )


def valid_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"must name an encoding, such as gb18030, cp950 or cp1252, not {name!r}") from None
    return name


def require_size(path: Path, name: str, most_bytes: int = MOST_BYTES) -> None:
    with _reading(name):
        if path.stat().st_size > most_bytes:
            raise UsageError(f"{name}: is larger than the limit of {most_bytes >> 20} MB. Split it, or shorten it.")


def read_text(path: Path, name: str, most_bytes: int = MOST_BYTES, encoding: Encoding | None = None) -> str:
    require_size(path, name, most_bytes)
    with _reading(name):
        data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        codec = "UTF-16"
    elif encoding and encoding.name and not _is_utf_8(data):
        codec = encoding.name
    elif encoding and encoding.name and _reads_both_ways(data, encoding.name):
        raise UsageError(
            f"{name}: is valid both as UTF-8 and as {encoding.name}, with different text. "
            "Save it as UTF-8 with a BOM, which Excel calls CSV UTF-8."
        )
    else:
        codec = "UTF-8"
    try:
        return unix_lines(data.decode(codec).removeprefix("\ufeff"))
    except UnicodeDecodeError as error:
        line = unix_lines(data[: error.start].decode(codec, "replace")).count("\n") + 1
        remedy = encoding.remedy if encoding else "Save it as UTF-8."
        raise UsageError(f"{name}:{line}: this is not {codec}. {remedy}") from None


def _is_utf_8(data: bytes) -> bool:
    """One suite may hold a sheet from Excel beside YAML, and `import` always writes UTF-8."""
    return data.startswith(codecs.BOM_UTF8) or data.decode(errors="ignore").encode() == data


def _reads_both_ways(data: bytes, codec: str) -> bool:
    """A few Chinese words are valid UTF-8 by chance: 状态 in GB18030 is also two marks from U+0100 to U+07FF."""
    text = data.decode(errors="replace")
    return "\u0100" <= max(text, default="") <= "\u07ff" and len(data.decode(codec, "ignore")) == len(text)


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"{name}: cannot be read ({error.strerror}). Check the path.") from None
