"""Whether a phrase is in a text, for the `facts` and `forbid` checks. The rules are in docs/matching.md."""

import re
from functools import lru_cache

from eval_assets.text.folding import LETTERS, fold
from eval_assets.text.numbers import split_numbers

# The marked form wraps each number in control characters, which folding has removed from the text itself.
_AMOUNT, _LABEL, _END = "\x02", "\x03", "\x04"
_MARKS_TO_SPACES = str.maketrans(dict.fromkeys(_AMOUNT + _LABEL + _END, " "))

_BAR = re.compile(r"(?<!\\)[|\uff5c]")
_ESCAPED_BAR = re.compile(r"\\([|\uff5c])")
_SPACE_NOT_BETWEEN_WORDS = re.compile(rf" (?:(?![{LETTERS}])|(?<![{LETTERS}] ))")
_PIECE = re.compile(rf"[{_AMOUNT}{_LABEL}](?P<number>[^{_END}]+){_END}|(?P<words>[{LETTERS} ]+)|.")
# Short enough to turn up in an identifier by chance, unlike 007, 1.2.3 or a phone number.
_SHORT_AMOUNT = re.compile(r"-?(?:0|[1-9][0-9]{0,4})(?:\.[0-9]+)?")


def alternatives(phrase: str) -> list[str]:
    r"""Split `a|b` into stripped alternatives, keeping empty ones. `\|` is a literal bar."""
    return [_ESCAPED_BAR.sub(r"\1", part).strip() for part in _BAR.split(phrase)]


def normalize(text: str) -> str:
    """Return the canonical form, in which spaces only set numbers apart; "" if nothing matchable is left."""
    return " ".join(_marked(text).replace(" ", "").translate(_MARKS_TO_SPACES).split())


def find(text: str, phrase: str) -> str | None:
    """Return the first alternative of the phrase that is in the text, or None."""
    marked = _marked(text)
    for alternative, pattern in _compiled(phrase):
        if pattern.search(marked):
            return alternative
    return None


def contains(text: str, phrase: str) -> bool:
    """Return whether any alternative of the phrase is in the text."""
    return find(text, phrase) is not None


@lru_cache(maxsize=128)
def _marked(text: str) -> str:
    """Fold the text, wrap its numbers, and keep a space only between two words."""
    numbers, rest = split_numbers(fold(text))
    wrapped = "".join([f"{before}{_LABEL if label else _AMOUNT}{value}{_END}" for before, value, label in numbers])
    return _SPACE_NOT_BETWEEN_WORDS.sub("", " ".join((wrapped + rest).split()))


@lru_cache(maxsize=4096)
def _compiled(phrase: str) -> tuple[tuple[str, re.Pattern[str]], ...]:
    forms = [(alternative, _marked(alternative)) for alternative in alternatives(phrase)]
    return tuple((alternative, _pattern(marked)) for alternative, marked in forms if marked)


def _pattern(marked: str) -> re.Pattern[str]:
    parts = []
    for piece in _PIECE.finditer(marked):
        first, last = piece.start() == 0, piece.end() == len(marked)
        if number := piece["number"]:
            amount_only = first and marked.count(_END) == 1 and _SHORT_AMOUNT.fullmatch(number)
            parts.append((_AMOUNT if amount_only else f"[{_AMOUNT}{_LABEL}]") + re.escape(number) + _END)
        elif words := piece["words"]:
            parts.append(_words_pattern(words, first=first, last=last))
        else:
            parts.append(re.escape(piece[0]))
    return re.compile("".join(parts))


def _words_pattern(words: str, *, first: bool, last: bool) -> str:
    """Match the letters however they are spaced, from the start of a word."""
    # Looking behind only after the first letter lets the regex engine skip ahead to that letter.
    head = words[0] + (f"(?<![{LETTERS}].)" if first else "")
    rest = "".join(f" ?{letter}" for letter in words[1:].replace(" ", ""))
    # A match may stop inside a word (refunds) only if the phrase's last word is unbroken (not "no ticket").
    tail = f"(?:(?![{LETTERS}])|(?<={words.split()[-1]}))" if last else ""
    return head + rest + tail
