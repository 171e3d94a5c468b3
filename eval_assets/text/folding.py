"""Removes differences that a reader does not see as content: case, width and Markdown emphasis."""

import re
import unicodedata

# A character class body: the letters of scripts that put spaces between words (Latin, Greek, Cyrillic).
LETTERS = "a-z\u00df-\u00f6\u00f8-\u02af\u0370-\u052f\u1e00-\u1fff"

_REPLACEMENTS = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
    **dict.fromkeys("\u2014\u2015", " - "),  # An em dash is never a minus sign.
    **dict.fromkeys("\u2018\u2019\u02bc", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\ufe0e\ufe0f", ""),
    **dict.fromkeys("\n\r\u2028\u2029", "\n"),
    # Chinese punctuation carries its own space, which keeps the numbers on either side apart.
    **dict.fromkeys("\uff0c\ufe50", ", "),
    "\uff1a": ": ",
}

_WIDE_COMMA_HINT = re.compile(r"\uff0c(?<=\d\uff0c)\d{3}")
_WIDE_COMMA_GROUPS = re.compile(r"(?<![\d.])(?<!\d\uff0c)\d{1,3}(?:\uff0c\d{3})+(?!\d)")
_ESCAPE = re.compile(r"\\(?=[-_*`~.$#\[\]()|])")
_UNDERSCORED = re.compile(rf"(?<![{LETTERS}0-9_])(_{{1,3}})([^\s_].{{0,300}}?)(?<![\s_])\1(?![{LETTERS}0-9_])")
_MARKS_IN_DIGITS = re.compile(r"(?<=[0-9])[*`]++(?=[0-9])")
_PAIRED_MARKS = re.compile(r"(?<![*`])(\*{2,3}|`)([^*`\n]++)\1(?![*`])")


class _CharacterTable(dict[int, str]):
    """A table for `str.translate`, filled as characters are met."""

    def __missing__(self, code: int) -> str:
        folded = self[code] = _fold_character(chr(code))
        return folded


_TABLE = _CharacterTable()


def fold(text: str) -> str:
    """Return the text in lower case and half width, without emphasis. Spaces and line breaks stay."""
    if _WIDE_COMMA_HINT.search(text):
        text = _WIDE_COMMA_GROUPS.sub(_join_thousands, text)
    return _strip_emphasis(unicodedata.normalize("NFC", text.translate(_TABLE)))


def _fold_character(char: str) -> str:
    if char in _REPLACEMENTS:
        return _REPLACEMENTS[char]
    category = unicodedata.category(char)
    if category == "Cf":
        return ""
    if category == "Cc" or char.isspace():
        return " "
    if category == "Nd":
        return str(unicodedata.decimal(char))
    plain = unicodedata.normalize("NFKC", char).casefold()
    if any(part.isdecimal() for part in plain):
        return char  # NFKC would turn ①950 into 1950 and 10² into 102.
    return "".join(_REPLACEMENTS.get(part, part) for part in plain)


def _join_thousands(match: re.Match[str]) -> str:
    """A Chinese comma groups thousands only among full-width digits, or before a group like 000."""
    groups = match[0].split("\uff0c")
    if not any(group.isascii() for group in groups) or any(group[0] == "0" for group in groups[1:]):
        return ",".join(groups)
    return match[0]


def _strip_emphasis(text: str) -> str:
    if "\\" in text:
        text = _ESCAPE.sub("", text)
    if "*" in text or "`" in text:
        if _MARKS_IN_DIGITS.search(text):
            # 9**50** is one number; 2*3 and 138****1234 are two.
            text = _MARKS_IN_DIGITS.sub(" ", _PAIRED_MARKS.sub(r"\2", text))
        text = text.replace("*", "").replace("`", "")
    if "_" in text:
        text = _UNDERSCORED.sub(r"\2", text)
    return text.replace("~~", " ")  # A space, as ~~99~~79 is an old price and a new one.
