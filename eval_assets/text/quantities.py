"""Readings of a text in which each number is a token, so that it is compared whole and by value.

A token is `START + kind + value + "/" + its digits as written + END`.
Folding has removed those control characters from the text itself.
"""

import re
from functools import lru_cache

from eval_assets.text import numerals
from eval_assets.text.folding import LETTERS
from eval_assets.text.numbers import Role, split_numbers

START, END = "\x02", "\x03"
AMOUNT, FAINT, NAME, PLACE, VERSION = "a", "f", "n", "p", "v"
TOKEN = re.compile(rf"{START}(?P<kind>.)(?P<value>[^/{END}]+)/(?P<written>[^{END}]*){END}")
_KINDS = {Role.AMOUNT: AMOUNT, Role.NAME: NAME, Role.PLACE: PLACE, Role.VERSION: VERSION}
_T = rf"{START}[^{END}]+{END}"
_WORD_START, _WORD_END = rf"(?<![{LETTERS}])", rf"(?![{LETTERS}])"

# Each currency's sign, with what may stand before an amount and after it.
_CURRENCIES = {
    "hk$": (r"hk\$|hkd|港[币元]", "hkd|港[币元]"),
    "nt$": (r"nt\$|twd|ntd|新?台币", "twd|ntd|元?新?台币"),
    "a$": (r"au?\$|aud", "aud|澳[币元]"),
    "c$": (r"ca?\$|cad", "cad|加[币元]"),
    "s$": (r"sg?\$|sgd", "sgd|新加坡元"),
    "jp¥": ("jp¥|jpy|日[元币]", "jpy|yen|日[元币圆]"),
    "€": ("€|eur|欧元", "€|euros?|eur|欧元"),
    "£": ("£|gbp|英镑", "£|gbp|pounds?|英镑"),
    "$": (r"us\$|usd ?\$?|\$|美[元金]", r"\$|usd|(?:us )?dollars?|美[元金]"),
    "¥": (
        "(?:rmb|cny|cn|人民币) ?¥|¥|rmb|cny|人民币",
        r"元?人民币|元整?|圆整?|块钱|块(?![\u4e00-\u9fff])|yuan|rmb|cny",
    ),
}
SIGN = "(?:{})".format("|".join(map(re.escape, _CURRENCIES)))
_BEFORE, _AFTER = ("|".join(names) for names in zip(*_CURRENCIES.values(), strict=True))
_MONEY = re.compile(
    rf"(?=[a-z$¥€£港新台澳加日欧英美人{START}])"  # lets the engine skip most Chinese text
    rf"(?:(?:{_WORD_START}|(?![a-z]))(?P<before>{_BEFORE}) ?)?(?P<token>{_T})"
    rf"(?: ?(?!(?:{_BEFORE}) ?{START})(?P<after>{_AFTER})(?:(?<![a-z])|{_WORD_END}))?"
)
_JOINT = rf" ?(?:-(?: ?-| to)?|[~〜至到]|to{_WORD_END}) ?"
_RANGE = re.compile(
    rf"(?P<low>(?: (?P<low_sign>{SIGN}))?{_T})(?:(?P<measure> ?个)|(?P<unit>[^{START}\n]{{0,16}}?))"
    rf"{_JOINT}(?P<high_sign>{SIGN})?(?={START})"
    # A unit's one form has no 个, so that of 3个至5个工作日 is left without its twin.
    rf"(?P<high>{_T})(?(measure)(?=工作日|小时|周|天)|(?=(?P=unit)))"
)
_BETWEEN = re.compile(rf"(between +{SIGN}?{_T}) and +(?={SIGN}?{START})")
_UNITS = {
    " business day": "(?:business|working)[- ]days?|workdays?",
    " day": "(?:calendar[- ])?days?",
    " second": "sec(?:ond)?s?",
    " minute": "min(?:ute)?s?",
    " hour": "hours?|hrs?|h",
    " week": "weeks?",
    " month": "months?",
    " year": "years?|yrs?",
    "%": "per ?cent",
    "工作日": "个?工作[日天]",
    "小时": "个?(?:小时|钟头)",
    "周": "个?(?:星期|礼拜)",
    "天": "个?自然日|日(?=[之以]?内)",
}
UNIT = "(?:{}|[年月日个次人件台条分秒])".format("|".join(unit.strip() for unit in _UNITS))
_ANY_UNIT = re.compile(
    rf"(?<={END})[- ]?(?:{'|'.join(f'({unit})' for unit in _UNITS.values())})(?:(?<![a-z])|{_WORD_END})"
)

_MONTHS = (
    *("jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?", "july?", "aug(?:ust)?"),
    *("sep(?:t|tember)?", "oct(?:ober)?", "nov(?:ember)?", "dec(?:ember)?"),
)
_MONTH = rf"{_WORD_START}(?P<month>{'|'.join(_MONTHS)}){_WORD_END}"
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?(?![0-9a-z]|[:.][0-9])"
_YEAR = r"(?:\.?,? (?P<year>[0-9]{4})(?![0-9]))?"
_DATES = [
    re.compile(r"(?<![0-9.])(?P<year>[12][0-9]{3})([-/.])(?P<month>[01]?[0-9])\2(?P<day>[0-3]?[0-9])(?!\.?[0-9])"),
    re.compile(rf"(?<![0-9.:]){_DAY}(?: of)? (?!may [a-z]){_MONTH}{_YEAR}"),
    re.compile(rf"{_MONTH}\.? {_DAY}{_YEAR}"),
]
_HAS_MONTH = re.compile(rf"[0-9]{{4}}[-/.]|{'|'.join(month[:3] for month in _MONTHS)}")
_MONTH_AND_DAY = re.compile(rf"{START}.([^{END}]+{END}) ?月 ?{START}.([^{END}]+{END}) ?([日号])")

# 138 1234 5678, 010-12345678, (415) 555-0100, and 1 000 000.
_GROUPS = re.compile(
    r"(?<![0-9.,])(?:1[3-9][0-9](?:[ -]?[0-9]{4}){2}|\(?[0-9]{1,4}(?:\) ?|[ .-])[0-9]{3,4}(?:[ .-][0-9]{3,4}){1,4}"
    r"|\(?0[0-9]{2,3}(?:\) ?|[ -])[0-9]{7,8})(?![0-9])"
)
_COUNTRY = re.compile(
    r"(?<![0-9])(?:\(?(?:\+|00)?86\)?[ -]?(?=1[3-9][0-9](?:[ -]?[0-9]{4}){2}(?![0-9]))"
    r"|\+1[ -]?(?=\(?[0-9]{3}\)?[ .-]?[0-9]{3}[ .-]?[0-9]{4}(?![0-9])))"
)
_OTHER_THOUSANDS = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}(?:(?:[ .']|, )[0-9]{3}){1,5}(?![0-9])")
_YEAR_LAST = re.compile(r"(?<![0-9.])([0-3]?[0-9])([-/.])([0-3]?[0-9])\2([12][0-9]{3})(?![0-9])")
_LETTER_SCALE = re.compile("[wmk](?<=[0-9].)(?![a-z0-9])")
_TEN_POINTS = re.compile(
    "十(?<![零一二三四五六七八九百千万几数]十)"
    "(?=分(?!抱歉|感[谢激]|理解|遗憾|重[要视]|高兴|荣幸|乐意|满意|方便|简单|安全|清楚))"
)
_DECIMAL_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9]{1,2}(?![0-9]))")


@lru_cache(maxsize=256)
def as_written(folded: str) -> str:
    """Each number by its value, and all around it as it stands."""
    return _MONTH_AND_DAY.sub(rf"{START}{NAME}\1月{START}{NAME}\2\3", _tokens(numerals.in_digits(folded)))


@lru_cache(maxsize=256)
def standardized(folded: str) -> str:
    """With one notation for each date, phone number, currency, unit and range."""
    text = _GROUPS.sub(_digits_only, _COUNTRY.sub(" ", folded))
    for date in _DATES if _HAS_MONTH.search(text) else ():
        text = date.sub(_date, text)
    text = _MONTH_AND_DAY.sub(rf"{START}{PLACE}\1月{START}{PLACE}\2日", _tokens(numerals.in_digits(text)))
    text = _ANY_UNIT.sub(lambda match: list(_UNITS)[(match.lastindex or 1) - 1], _MONEY.sub(_money, text))
    return _RANGE.sub(_range, _BETWEEN.sub(r"\1-", text.replace("  ", " "))).replace("  ", " ")


@lru_cache(maxsize=256)
def doubtful(folded: str) -> str:
    """What the numbers would be to a reader with other habits: 1.000, 39,5, 5w, 1.2m, 4k, 十分 or 01/10/2026."""
    text = _YEAR_LAST.sub(r"\4年\1月\3日 \4年\3月\1日", _TEN_POINTS.sub(f"{numerals.FAINT}10", folded))
    text = _DECIMAL_COMMA.sub(".", _OTHER_THOUSANDS.sub(_digits_only, text))
    return standardized(_LETTER_SCALE.sub(lambda letter: {"w": "万", "m": " million", "k": " k"}[letter[0]], text))


@lru_cache(maxsize=256)
def _tokens(text: str) -> str:
    numbers, rest = split_numbers(text)
    parts = []
    for before, value, written, role in numbers:
        kind = FAINT if before.endswith(numerals.FAINT) else _KINDS[role]
        parts.append(f"{before}{START}{kind}{value}/{written}{END}")
    return "".join([*parts, rest]).replace(numerals.SPELT, "").replace(numerals.FAINT, "")


def _digits_only(match: re.Match[str]) -> str:
    return re.sub("[^0-9]", "", match[0])


def _date(match: re.Match[str]) -> str:
    month = match["month"]
    if not month.isdecimal():
        month = str([name[:3] for name in _MONTHS].index(month[:3]) + 1)
    return f" {match['year'] + '年' if match['year'] else ''}{month}月{match['day']}日"


def _money(match: re.Match[str]) -> str:
    sign = _sign(match["before"] or "", match["after"] or "")
    return f" {sign}{match['token']}" if sign else match[0]


@lru_cache(maxsize=256)
def _sign(before: str, after: str) -> str | None:
    """Where two are named, as in NT$950元 and $950 HKD, the earlier in the table is the more exact."""
    named = (sign for sign, (a, b) in _CURRENCIES.items() if re.fullmatch(a, before) or re.fullmatch(b, after))
    return next(named, None)


def _range(match: re.Match[str]) -> str:
    """39-374元 has one currency for both ends, and 3天至5天 needs its unit once."""
    low_sign, high_sign = match["low_sign"], match["high_sign"]
    low = f" {high_sign}{match['low']}" if high_sign and not low_sign else match["low"]
    return f"{low}-{high_sign or low_sign or ''}{match['high']}"
