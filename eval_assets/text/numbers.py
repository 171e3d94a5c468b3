"""Reads the numbers in folded text. Values are canonical strings, so no length or precision is lost."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

_CURRENCY = r"(?:(?:us|hk)?[$¥€£])"
_UNIT = (
    r"(?:[%‰元块角万千亿年月日号天周时点分秒个次人条件岁折度倍]|[美欧港日万亿]元|个月|个?(?:工作日|自然日|小时)|分钟|°[cf]?"
    r"|(?:[ap]m|[kmgt]b|k|ms|yuan|rmb|usd|cny|(?:sec|second|min|minute|hour|day|week|month|year)s?)(?![a-z]))"
)
_NUMBER = re.compile(
    rf"""
    (?=[-.0-9])
    (?: (?<![-a-z0-9]) (?P<minus>-) (?![0-9]{{1,2}}:[0-9]) (?P<currency>{_CURRENCY})? )?
    (?P<digits>
        [0-9]++ (?:\.[0-9]++){{2,}}                                    # 1.2.3
      | (?<![0-9],) [1-9][0-9]{{0,2}} (?:,[0-9]{{3}})+ (?![0-9]) (?:\.[0-9]++)?
      | [0-9]++ (?:\.[0-9]++)?
      | (?<![\w.)\]]) \.[0-9]++                                        # .5
    )
    """,
    re.VERBOSE,
)
# 39元-374元: after a number's unit (a common one, or any that both ends share) a hyphen is a range.
_RANGE_WITH_UNITS = re.compile(
    rf"([0-9] ?(?:(?:元?/|business |working )?{_UNIT}|([\u4e00-\u9fff]{{1,4}})(?=-[0-9.,]{{1,20}} ?\2)))"
    rf"-(?={_CURRENCY}?[0-9])"
)
_HYPHEN_BEFORE_NUMBER = re.compile(rf"-(?<![\s0-9]-){_CURRENCY}?[0-9]")
CITATION = r"[\[【][a-z]++(?:[-_][a-z0-9]++)++(?<=[0-9])[\]】]"
LINK = r"https?://[!-~]++"
# Stretches in which a number names something, and counts nothing.
_NAME = re.compile(rf"(?<![a-z0-9])(?:{LINK}|[a-z]++(?:[-_][a-z0-9]++)++|[a-z][0-9][-_a-z0-9]*+)")
_PLACE = re.compile(
    rf"""
      \[ \^? [0-9]{{1,2}} \] | {CITATION}                              # a footnote
    | (?<=[0-9]{{4}}) [-/][01]?[0-9] [-/][0-3]?[0-9] (?![0-9])         # month and day
    | (?<=[0-9]) :[0-5][0-9] (?![0-9]|\.[0-9]|[ ]?[元天个次%])          # minutes and seconds
    """,
    re.VERBOSE,
)
_VERSION = re.compile(r"(?:(?<![a-z0-9])v|version:? ?|版本[号为是:]{0,2} ?)[0-9]++\.[0-9]")
_LIST_MARKER = re.compile(r"^[ #>]*+\(?([0-9]{1,2})(?:[.)] ++(?=\S)|[.)、](?=[^\s0-9]))", re.MULTILINE)


class Role(Enum):
    AMOUNT = auto()
    NAME = auto()  # Part of an identifier or a link.
    PLACE = auto()  # Part of a citation, a date or a time, or a list's numbering.
    VERSION = auto()  # In which 1.10 is not 1.1.


class Number(NamedTuple):
    """One number, with the text between it and the number before."""

    before: str
    value: str
    written: str
    role: Role


def split_numbers(folded: str) -> tuple[list[Number], str]:
    """Return the numbers of a folded text in order, and the text after the last one."""
    if _HYPHEN_BEFORE_NUMBER.search(folded):
        folded = _RANGE_WITH_UNITS.sub(r"\1 - ", folded)
    matches = list(_NUMBER.finditer(folded))
    if not matches:
        return [], folded
    roles = {position: role for role, span in _role_spans(folded) for position in range(*span)}
    numbers = []
    position = 0
    for match in matches:
        value = _canonical(match["digits"])
        if match["minus"] and value != "0":
            value = "-" + value
        before = folded[position : match.start()] + (match["currency"] or "")  # -¥5 becomes ¥-5.
        numbers.append(Number(before, value, match["digits"], roles.get(match.start("digits"), Role.AMOUNT)))
        position = match.end()
    return numbers, folded[position:]


def strip_list_markers(folded: str) -> str:
    """Remove the numbering from the start of each line of a folded text."""
    return _LIST_MARKER.sub("", folded)


def _role_spans(folded: str) -> Iterator[tuple[Role, tuple[int, int]]]:
    """Where two overlap, the later holds."""
    for role, pattern in ((Role.NAME, _NAME), (Role.VERSION, _VERSION), (Role.PLACE, _PLACE)):
        yield from ((role, match.span()) for match in pattern.finditer(folded))
    markers = list(_LIST_MARKER.finditer(folded))
    if any(marker[1] == "1" for marker in markers):  # Without a first item, "14. That is the limit" is an answer.
        yield from ((Role.PLACE, marker.span(1)) for marker in markers)


def _canonical(digits: str) -> str:
    whole, _, fraction = digits.replace(",", "").partition(".")
    if "." in fraction or (len(whole) > 2 and whole[0] == "0"):
        return digits  # 1.2.3 and 007 are codes; 09 is a padded 9.
    whole, fraction = whole.lstrip("0") or "0", fraction.rstrip("0")
    return f"{whole}.{fraction}" if fraction else whole
