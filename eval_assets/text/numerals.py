"""Numbers that are written with words, as digits: 5万, 十四, $950k and fourteen. The text is folded and simplified."""

import re
from decimal import Decimal
from functools import lru_cache

from eval_assets.text.folding import LETTERS

# One stands before each number that was a word. A faint one may be no number at all: 一下, 五金, no one, two-factor.
SPELT, FAINT = "\x05", "\x06"
_MARK = f"[{SPELT}{FAINT}]"

_DIGITS = "零〇一幺二两三四五六七八九壹贰叁肆伍陆柒捌玖"
_LONE = dict(zip(_DIGITS + "十拾廿", (0, 0, 1, 1, 2, 2, *range(3, 10), *range(1, 10), 10, 10, 20), strict=True))
_POWERS = {"百": 2, "千": 3, "万": 4, "亿": 8, "十": 1, "k": 3, "m": 6, "b": 9, "bn": 9}
_ENGLISH_POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9}

_FIGURE = r"(?<![0-9.])(?:[0-9]{1,3}(?:,[0-9]{3}){1,4}|[0-9]{1,15})(?:\.[0-9]{1,9})?"
# 5千克 is five kilograms.
_PLACE = r"(?:十(?=[万亿])|百(?![分度])|千(?![克米瓦卡焦赫伏帕分兆]|字节)|万(?![一能分])|亿)"
_SCALE = "|".join(_ENGLISH_POWERS)
_SCALED = re.compile(
    rf"""
    (?=[0-9]) (?P<figure>{_FIGURE})
    (?: [ ]? (?P<places>{_PLACE}{{1,3}})
        (?P<rest>(?:零?[0-9]{{1,4}}{_PLACE}{{0,2}}|[一二两三四五六七八九][千百]){{0,4}})
      | (?: (?P<letter>k|m|bn?) | [ -]? (?P<word>{_SCALE}) ) (?![a-z0-9])
    )
    """,
    re.VERBOSE,
)
_SCALED_RANGE = re.compile(
    rf"(?=[0-9])({_FIGURE})( ?(?:[-~至到]|to) ?[$¥€£]?)({_FIGURE})( ?{_PLACE}+|k\b| (?:{_SCALE}))"
)

_CHINESE = re.compile(
    rf"""
    万一 | 千万 | 零下 | [登大内]陆 | 陆续 | 队伍 | 收拾
    | [统唯同逐]一 | [几数]十 | 十几 | (?:周|星期|礼拜)[一二三四五六](?!次|天(?!气))
    | (?<![0-9两二三四五六七八九十][点时]) 十分 (?=[\u4e00-\u9fff]) (?!钟|之|以[上下内]|左右)  # "very"
    | (?P<whole>[{_DIGITS}十拾廿][{_DIGITS}十拾佰仟]*+(?:{_PLACE}[{_DIGITS}十拾佰仟]*+)*+)
      (?: 点 (?P<fraction>[零〇一二三四五六七八九]++) (?![十分刻点]) (?P<places>{_PLACE}{{0,2}}) )?
    """,
    re.VERBOSE,
)
_TIME_OR_MONEY = re.compile(
    r" ?(?:[天日号周年月元折岁倍度]|块钱|分钟|秒|次(?!性)|[美欧港]元|个?(?:月|小时|星期|工作日|自然日))"
)
_MEASURE = re.compile(r" ?[个位名人台件张笔份条项种块期家层封套]")
_STANDS_ALONE = re.compile(r"(?<![^是为共 ]).(?:[。,!]|\Z)")
_DISCOUNT = re.compile("(?![五六]一)[一二三四五六七八九]{2}折")  # 八五折, but not the holiday's 五一折扣
_HOLIDAY = re.compile("假期|长假|黄金周|期间|国庆")

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_UNDER_100 = rf"(?:(?:{'|'.join(_TENS.split())})(?:[- ](?:{'|'.join(_SMALL.split()[1:10])})\b)?|{'|'.join(_WORDS)})\b"
_WORDS |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), start=2)}
_UNDER_1000 = rf"(?:{_UNDER_100}|a(?= (?:{_SCALE})\b))(?: hundred\b(?: (?:and )?{_UNDER_100})?)?"
_LARGE = r" (?:thousand|million|billion)\b"
_ENGLISH = re.compile(
    rf"(?<![{LETTERS}0-9_])(?=[aefnostz]){_UNDER_1000}"
    rf"(?:{_LARGE} (?:and )?{_UNDER_1000}){{0,3}}(?:{_LARGE})?(?![{LETTERS}])",
    re.ASCII,
)
_ENGLISH_UNIT = re.compile(
    r"[- ](?:(?:business|working|calendar)[- ])?(?:second|minute|hour|day|week|month|year|dollar|yuan)"
)

_YUAN_AND_JIAO = re.compile(
    rf"{FAINT}?(?<![.0-9])([0-9]++)(?:元(?={_MARK}?[0-9][角毛])|块){_MARK}?([0-9])"
    rf"(?:[角毛](?:{_MARK}?([0-9])分)?|(?!\w|\.[0-9])|(?=[哦呢啦哈呀吧的了就即每起]|左右|包邮))"  # not 三块五号电池
)
_SAID_TWICE = re.compile(rf"{_MARK}([0-9]++) ?\(\1\)")  # fourteen (14)
_NEGATIVE = re.compile(rf"(?:(?<![胜欺辜担肩])负|零下)(?={SPELT}?[0-9]){SPELT}?")
_PERCENT = re.compile(rf"百分之 ?{_MARK}?([0-9.]+)|百分之?百")


def scaled(folded: str) -> str:
    """Multiply out what follows a figure: 5万 is 50000."""
    if not _SCALED.search(folded):
        return folded
    return _SCALED.sub(_scaled, _SCALED_RANGE.sub(_share_scale, folded))


@lru_cache(maxsize=256)
def in_digits(folded: str) -> str:
    text = _ENGLISH.sub(_english, scaled(folded))
    if not text.isascii():
        text = _NEGATIVE.sub(" -", _CHINESE.sub(_chinese, text))
        text = _YUAN_AND_JIAO.sub(r"\1.\2\3元", _PERCENT.sub(lambda match: f" {match[1] or 100}%", text))
    return _SAID_TWICE.sub(rf"{SPELT}\1", text)


def sure_digits(folded: str) -> str:
    """Without the numbers that may be none."""
    return re.sub(f"{FAINT}[0-9]+", " ", in_digits(folded))


def _share_scale(match: re.Match[str]) -> str:
    """3-5万 starts at 3万, and 5000-1万 at 5000."""
    low, joint, high, scale = match.groups()
    return f"{low}{scale}{joint}{high}{scale}" if _decimal(low) < _decimal(high) else match[0]


def _scaled(match: re.Match[str]) -> str:
    before = match.string[max(match.start() - 5, 0) : match.start()]
    is_money = before.rstrip().endswith(("$", "¥", "€", "£", "usd", "rmb", "cny"))
    if match["letter"] and not is_money and (match["letter"] != "k" or re.search(r"[a-z]\Z", before)):
        return match[0]  # 5m may be metres, and x5k is a name
    if match["rest"]:
        value = _chinese_value(match[0].replace(" ", "").replace(",", ""))
        return FAINT + match[0] if value is None else value
    if match["word"]:
        return _shifted(match["figure"], _ENGLISH_POWERS[match["word"]])
    return _shifted(match["figure"], sum(_POWERS[place] for place in match["places"] or [match["letter"]]))


def _chinese(match: re.Match[str]) -> str:
    whole, text, end = match["whole"], match.string, match.end()
    if whole and _DISCOUNT.match(text, match.start()):
        return _marked(SPELT, "".join(str(_LONE[char]) for char in whole), match)
    if not whole or (value := _chinese_value(whole)) is None:
        return match[0]
    if match["fraction"]:
        figure = f"{value}.{''.join(str(_LONE[char]) for char in match['fraction'])}"
        return _marked(SPELT, _shifted(figure, sum(_POWERS[place] for place in match["places"])), match)
    if len(whole) > 1:
        counts = not _HOLIDAY.match(text, end)
    else:
        is_measured = _TIME_OR_MONEY.match(text, end) or (value != "1" and _MEASURE.match(text, end))
        counts = bool(is_measured or _STANDS_ALONE.match(text, match.start()))
    return _marked(SPELT if counts else FAINT, value, match)


@lru_cache(maxsize=4096)
def _chinese_value(numeral: str) -> str | None:
    if numeral in _LONE:  # 一 is in most Chinese replies, and is not worth loading a library for
        return str(_LONE[numeral])
    if all(char in _DIGITS for char in numeral):
        # Read out digit by digit, as a year or a phone number is. Two digits are a guess or a day: 两三天, 五一.
        return "".join(str(_LONE[char]) for char in numeral) if len(numeral) > 2 else None
    from cn2an import cn2an

    try:
        return str(int(cn2an(numeral, "smart")))
    except (ValueError, KeyError):  # KeyError for 一亿五
        return None


def _english(match: re.Match[str]) -> str:
    total = group = 0
    for word in re.split("[- ]", match[0]):
        if word == "hundred":
            group *= 100
        elif word in _ENGLISH_POWERS:
            total, group = total + group * 10 ** _ENGLISH_POWERS[word], 0
        elif word != "and":
            group += _WORDS.get(word, 1)
    is_alone = match[0] != "one" and not match.string.startswith("-", match.end())
    counts = is_alone or _ENGLISH_UNIT.match(match.string, match.end())
    return _marked(SPELT if counts else FAINT, str(total + group), match)


def _marked(mark: str, value: str, match: re.Match[str]) -> str:
    # The space keeps a figure that follows from joining it.
    return mark + value + (" " if re.match(r"[.,]?[0-9]", match.string[match.end() : match.end() + 2]) else "")


def _decimal(figure: str) -> Decimal:
    return Decimal(figure.replace(",", ""))


def _shifted(figure: str, power: int) -> str:
    return f"{Decimal(figure.replace(',', '') + f'e{power}'):f}"
