"""Traditional Chinese characters as simplified ones."""

from collections.abc import Callable
from functools import cache

# Variants that OpenCC converts only within some words, or not at all: 回覆, 接著, 帳號, 妳.
_VARIANTS = str.maketrans("覆著帐妳", "复着账你")
# GB2312 holds the simplified characters, and these traditional ones.
_TRADITIONAL_IN_GB2312 = "乾夥後徵摺於菸麽"


class _CharacterTable(dict[int, str]):
    """Character by character, so that a phrase is converted just as it is within any text."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        is_han = "\u3400" <= char <= "\u9fff" or "\U00020000" <= char <= "\U0003ffff"
        if is_han and (char in _TRADITIONAL_IN_GB2312 or not char.encode("gb2312", "ignore")):
            char = _converter()(char)
        self[code] = char.translate(_VARIANTS)
        return self[code]


_TABLE = _CharacterTable()


def simplified(text: str) -> str:
    return text if text.isascii() else text.translate(_TABLE)


@cache
def _converter() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert
