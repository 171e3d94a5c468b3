"""Half of a character, such as an emoji that a length limit cut in two, becomes U+FFFD. Nothing can store the half."""

import codecs
import re
from typing import Any

from pydantic_core import from_json

CUT_CHARACTERS = "eval_assets.cut_characters"
"""The `errors` for decoding an answer. Text in another encoding is still refused, since no ban would match in it."""

_START_OF_A_CHARACTER = re.compile(rb"[\xe0-\xf4][\x80-\xbf]{1,2}|\xf0|[\xc2-\xf4]\s*\Z")
# An escaped backslash and a whole pair are matched too, so that their ends are not taken for a half.
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(ud[89a-f][0-9a-f]{2}))", re.IGNORECASE)


def well_formed(value: Any) -> Any:
    """Text, or lists and dicts with text in them."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, dict):
        return {well_formed(key): well_formed(item) for key, item in value.items()}
    return [well_formed(item) for item in value] if isinstance(value, list) else value


def well_formed_json(text: str) -> str:
    """JSON spells a half as an escape. Every column stays where it was."""
    if "\\ud" not in text and "\\uD" not in text:
        return text
    return _ESCAPE.sub(lambda match: "\\ufffd" if match[1] else match[0], text)


def json_value(text: str | bytes) -> Any:
    """Raises ValueError."""
    return from_json(well_formed_json(text if isinstance(text, str) else text.decode(errors=CUT_CHARACTERS)))


def _replace_cut_character(error: UnicodeError) -> tuple[str, int]:
    is_utf8 = isinstance(error, UnicodeDecodeError) and error.encoding == "utf-8"
    if is_utf8 and (match := _START_OF_A_CHARACTER.match(error.object, error.start)):  # type: ignore[attr-defined]
        return "\ufffd", match.end()
    raise error


codecs.register_error(CUT_CHARACTERS, _replace_cut_character)
