"""Whether a phrase is in a text, for the `facts` and `forbid` checks. The rules are in docs/matching.md."""

import re
from typing import Literal

from eval_assets.text.folding import fold
from eval_assets.text.numbers import split_numbers

Sense = Literal["fact", "ban", "topic"]
"""A fact must be stated beyond doubt. A ban is hit even in doubt. A topic is a fact that may be negated."""

_BAR = re.compile(r"(?<!\\)[|\uff5c]")
_ESCAPED_BAR = re.compile(r"\\([|\uff5c])")
_ENUMERATION_COMMA = re.compile("[、\uff64\ufe51]")


def alternatives(phrase: str) -> list[str]:
    r"""Split `a|b` into stripped alternatives, keeping empty ones. `\|` is a literal bar."""
    return [_ESCAPED_BAR.sub(r"\1", part).strip() for part in _BAR.split(phrase)]


def normalize(text: str) -> str:
    """Return the canonical form, in which spaces only set numbers apart; "" if nothing matchable is left."""
    numbers, rest = split_numbers(fold(text))
    parts = [*(part for number in numbers for part in (number.before, number.value)), rest]
    return " ".join(filter(None, ("".join(part.split()) for part in parts)))


def find(text: str, phrase: str, sense: Sense = "fact") -> str | None:
    """Return the first alternative of the phrase that is in the text, or None. Each item of a ban's `a、b` is one."""
    # Compiling the readers' patterns takes time, which a command that checks nothing should not spend.
    from eval_assets.text.searching import is_in

    is_ban, heeds_negation = sense == "ban", sense != "topic"
    sought = alternatives(phrase)
    if is_ban and _ENUMERATION_COMMA.search(phrase):
        sought += [item.strip() for each in sought for item in _ENUMERATION_COMMA.split(each)]
    found = (each for each in sought if is_in(text, each, is_ban=is_ban, heeds_negation=heeds_negation))
    return next(found, None)


def contains(text: str, phrase: str, sense: Sense = "fact") -> bool:
    """Return whether any alternative of the phrase is in the text."""
    return find(text, phrase, sense) is not None
