"""A reading of a phrase as a regular expression over the same reading of a text."""

import re

from eval_assets.text.folding import LETTERS
from eval_assets.text.quantities import AMOUNT, END, FAINT, NAME, PLACE, SIGN, START, TOKEN, UNIT, VERSION

_PIECE = re.compile(rf"(?P<sign>(?<![a-z]){SIGN}|[$¥€£])? ?{TOKEN.pattern}|(?P<words>[{LETTERS}][{LETTERS}\s]*)|\S")
_WORD_END = f"(?![{LETTERS}])"
# Short enough to turn up in an identifier by chance, unlike 007, 1.2.3 or a phone number.
_SHORT_AMOUNT = re.compile(r"-?(?:0|[1-9][0-9]{0,4})(?:\.[0-9]+)?")
# A date may be either end of a range of days, which names its month and its unit once: 10月1-7日.
_MONTH_AND_DAY = re.compile(rf"月{START}{PLACE}[^{END}]+{END}\Z")
_OTHER_DAY = f"{START}[^{END}]+{END}"
_NUMERALS = "二三四五六七八九"
_ONE_SHORT_SYLLABLE = re.compile("[^aeiou]*[aeiou][^aeiouwxy]")
# With an s, each is another word.
_NO_PLURAL = {"pro", "con", "new", "good", "mean", "custom", "odd", "it", "hi"}
# From these lengths on, a last word may go on in any way: few words start with another that is so long by chance.
_STEM_OF_A_FACT, _STEM_OF_A_BAN = 8, 5


def pattern_of(reading: str, *, is_ban: bool) -> re.Pattern[str]:
    """Spaces may come and go anywhere, but a word is matched from its start."""
    reading = reading.strip()
    pieces = list(_PIECE.finditer(reading))
    parts = []
    for piece in pieces:
        if piece["value"]:
            parts.append(_number(piece, pieces, is_ban))
        elif words := piece["words"]:
            stem = re.split(rf"[^-_{LETTERS}]", reading)[-1] if piece is pieces[-1] else None
            parts.append(_words(words.split(), piece is pieces[0], stem, is_ban))
        elif piece[0] == "月" and reading.startswith(START + PLACE, piece.end()):
            parts.append(f"月(?:{_OTHER_DAY}-)?")
        elif piece[0] == "日" and _MONTH_AND_DAY.search(reading, 0, piece.start()):
            parts.append(f"(?:-{_OTHER_DAY})?[日号]")
        else:
            parts.append(re.escape(piece[0]))
    # 三台 is not in 十三台, nor 方案三 in 方案三十. But 统一 is in 统一百货, and 一定 in 千万一定.
    opening = "(?<![十百千万].)" if reading[0] in _NUMERALS else "(?<!十.)" * (reading[0] == "一")
    closing = "(?![十百千万])" if reading[-1] in _NUMERALS else ""
    return re.compile(r"\s*".join([parts[0] + opening, *parts[1:]]) + closing)


def _number(piece: re.Match[str], pieces: list[re.Match[str]], is_ban: bool) -> str:
    value, written = re.escape(piece["value"]), re.escape(piece["written"])
    kinds = AMOUNT + NAME + PLACE + FAINT
    is_only_number = not any(other["value"] for other in pieces[1:])
    is_date = piece.string[piece.end() :].lstrip().startswith(("月", "号"))
    if piece is pieces[0] and is_only_number and not is_date and _SHORT_AMOUNT.fullmatch(piece["value"]):
        kinds = AMOUNT + NAME * is_ban + FAINT + piece["kind"]
    if len(pieces) == 1 and piece["kind"] != FAINT:
        kinds = kinds.replace(FAINT, "")  # 1 is not in 一下, though 1 个账号 is in 一个账号
    # To a ban, the minus in 专业版-950元 may be a dash.
    by_value = f"[{kinds}]{'-?' * is_ban}{value}/[^{END}]*"
    inside = f".[^/]*/{written}" if piece["kind"] == VERSION else f"{by_value}|{VERSION}[^/]*/{written}"
    token = f"{START}(?:{inside}){END}"
    if not piece["sign"]:
        return token if piece is pieces[0] else rf"(?:{SIGN}\s?)?{token}"
    sign = rf"(?<![a-z]){re.escape(piece['sign'])}\s?"
    if is_ban:  # and an amount with no currency may be in the banned one
        sign = rf"(?:{sign}|(?<![$¥€£])(?={START}[^{END}]*{END}(?! ?{UNIT})))"
    return sign + token


def _words(words: list[str], is_first: bool, stem: str | None, is_ban: bool) -> str:
    """`stem` is the phrase's last word with any hyphens, if these words end the phrase."""
    letters = list("".join(words))
    if stem is not None:
        letters[-1] = _ending(words[-1], stem, is_ban)
    if is_first and len(letters) > 1:
        # Looking behind only after the first letter lets the regex engine skip ahead to that letter.
        letters[0] += f"(?<![{LETTERS}].)"
    elif is_first:
        letters[0] = f"(?<![{LETTERS}]){letters[0]}"
    return r"\s?".join(letters)


def _ending(word: str, stem: str, is_ban: bool) -> str:
    """The last letter, and what may follow it. Only a word that is unbroken may go on: "not" is not in "no tes"."""
    head, final = word[:-1], word[-1]
    endings = [final + ending for ending in _inflections(word) if ending != "s" or word not in _NO_PLURAL]
    if is_ban and word == "pro":  # two MacBook Pros
        endings.append("os(?! (?:and|&) cons)")
    if len(word) > 3 and final == "e":
        endings.append("ing")
    if len(word) > 3 and final == "y" and head[-1] not in "aeiou":
        endings += ["ies", "ied"]
    if len(stem) >= (_STEM_OF_A_BAN if is_ban else _STEM_OF_A_FACT):
        endings.append(f"{final}{'' if is_ban else '(?!less)'}[{LETTERS}]+")
    elif is_ban and len(word) > 2:
        endings.append(f"{final}{final}?(?:ers?|ments?|able|ly|y)")
    if is_ban:  # the start of a key, such as AKIA
        endings.append(f"{final}(?=[a-z0-9]{{12}})(?=[a-z]*[0-9])[a-z]*")
    further = f"|(?<={head})(?:{'|'.join(endings)})" if endings else ""
    return f"(?:{final}{further}){_WORD_END}"


def _inflections(word: str) -> list[str]:
    if len(word) < 3:
        return ["s"] * (len(word) == 2)
    final = word[-1]
    plural = "es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s"
    if final == "e":
        return [plural, "ing", *["d"] * (len(word) > 3 or word[-2] != "e")]  # used, but not feed
    doubled = [f"{final}ed", f"{final}ing"]
    return [plural, *doubled, *(() if _ONE_SHORT_SYLLABLE.fullmatch(word) else ("ed", "ing"))]  # not noted
