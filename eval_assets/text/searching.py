"""Looking for one phrase in a text, as a reader would. In doubt a fact is missing, and a ban is hit."""

import re
from collections.abc import Callable
from functools import lru_cache

from eval_assets.text import quantities
from eval_assets.text.folding import LETTERS, fold
from eval_assets.text.negation import is_denied, is_negated
from eval_assets.text.numbers import CITATION, LINK
from eval_assets.text.numerals import in_digits
from eval_assets.text.patterns import pattern_of
from eval_assets.text.traditional import simplified

Reading = Callable[[str], str]

_GAP = " \x01 "  # No phrase has it, and none matches across it.
_TONE = "哦呢啦哈呀喔噢哟嘛吧亲"  # 好的哦~~ is a tone of voice
_MARKUP = re.compile("~~|[<>\u0336]")
_STRUCK = re.compile(
    rf"(?<![~{_TONE}])(?<![您你]好)(?<!好的)~~(?![\s~])(?:[^~\n]|~(?!~))+?(?<![\s{_TONE}])~~"
    r"|<(?:del|s|strike)>.{0,2000}?</(?:del|s|strike)>|(?:.\u0336)+",
    re.IGNORECASE | re.DOTALL,
)
_REFERENCE = re.compile(f"{CITATION}|{LINK}")
_WORDS_ALONE = re.compile(rf"[{LETTERS}\s]+")
_FORMATTING_TAG = re.compile(r"</?(?:b|i|u|s|em|strong|del|strike|mark|code)>|\u0336", re.IGNORECASE)
_THIN_THOUSANDS = re.compile(r"(?<=\d)[\u2009\u202f](?=\d{3}(?!\d))")
_MONEY = re.compile(quantities.SIGN + quantities.START)
_SPACES = re.compile(r"\s{2,}")
_LONG_NUMBER = re.compile(r"\+?(?:[ ()-]*[0-9]){10,}")
_BETWEEN_DIGITS = re.compile(r"(?<=[0-9])[-\s._/()·\x05\x06]{1,3}(?=[0-9])")


def is_in(text: str, phrase: str, *, is_ban: bool, heeds_negation: bool) -> bool:
    wanted = _plain(phrase)
    if not wanted:
        return False
    if _MARKUP.search(text) and not _MARKUP.search(phrase):  # a phrase with markup is about that markup
        parts = [text] if is_ban else _STRUCK.split(text)
        plain = _GAP.join(_plain(_FORMATTING_TAG.sub("", part)) for part in parts)
    else:
        plain = _plain(text)
    if not is_ban and _WORDS_ALONE.fullmatch(wanted):
        plain = _REFERENCE.sub(_GAP, plain)
    if is_ban and _LONG_NUMBER.fullmatch(wanted) and _run_together(wanted) in _BETWEEN_DIGITS.sub("", in_digits(plain)):
        return True
    takes_back = is_denied if is_ban else is_negated
    for read, pattern in _searches(wanted, is_ban):
        reading, position = read(plain), 0
        while match := pattern.search(reading, position):
            if not (heeds_negation and takes_back(reading, *match.span())):
                return True
            position = match.end()
    return False


@lru_cache(maxsize=1024)
def _plain(text: str) -> str:
    folded = simplified(fold(_THIN_THOUSANDS.sub(",", text)))
    return _SPACES.sub(lambda spaces: "\n" if "\n" in spaces[0] else " ", folded).strip()


@lru_cache(maxsize=4096)
def _searches(wanted: str, is_ban: bool) -> list[tuple[Reading, re.Pattern[str]]]:
    """A phrase with no number is sought in the plain text, so that a text's numbers are read only when they matter."""
    kinds = {token["kind"] for token in quantities.TOKEN.finditer(quantities.as_written(wanted))}
    may_be_words = kinds <= {quantities.FAINT} or (is_ban and not re.search("[0-9]", wanted))
    readings: list[Reading] = [str] if may_be_words else []
    if kinds:
        # As written, 950元 would be in NT$950元. But 块 is known for money only where no word follows it.
        is_money = _MONEY.search(quantities.standardized(wanted)) and "块" not in wanted
        readings += [quantities.standardized] if is_money else [quantities.as_written, quantities.standardized]
    searches = [(read, pattern_of(read(wanted), is_ban=is_ban)) for read in readings]
    return [*searches, (quantities.doubtful, searches[-1][1])] if kinds and is_ban else searches


def _run_together(number: str) -> str:
    return re.sub(r"^\+(?:86|1)|[^0-9]", "", number)
