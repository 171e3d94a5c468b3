"""Which language a support message is in, whatever product names, code and quotations it holds."""

import re
import unicodedata

OTHER = "other"

_NOT_PROSE = re.compile(
    r"""
    ```.*?(?:```|\Z) | `[^`\n]++` | https?://[!-~]++
    | [\[【][^\[\]【】\n]{1,300}[\]】]                                  # a citation
    | (?<![a-zA-Z0-9]) [a-zA-Z0-9]++ (?:[._@/\\=][a-zA-Z0-9]++)++     # an address, a path or an identifier
    """,
    re.DOTALL | re.VERBOSE,
)
_QUOTED = re.compile(r'"[^"\n]{1,300}"|“[^“”\n]{1,300}”|「[^「」\n]{1,300}」|《[^《》\n]{1,300}》|^>.*', re.MULTILINE)
_HAN = re.compile(r"[\u3400-\u9fff]")
_KANA = re.compile(r"[\u3041-\u30fa]")
_HANGUL = re.compile(r"[\uac00-\ud7af]")
_OTHER_SCRIPT = re.compile(r"[\u0370-\u10ff]")
_LATIN_WORD = re.compile(r"[a-zA-Z\u00c0-\u024f\u1e00-\u1eff][a-zA-Z0-9\u00c0-\u024f\u1e00-\u1eff]*")

# Grammar shows the language of a sentence; its nouns are often borrowed.
_CHINESE_GRAMMAR = re.compile("[的了吗呢吧请我你您是在怎么何什为不没有能可要和把被这那已就也還嗎請麼為沒這]")
_ENGLISH_GRAMMAR = re.compile(
    "the|is|are|was|were|be|been|i|my|you|your|we|our|it|this|that|to|of|for|and|or|with|from|not|can|cannot|could"
    "|will|would|does|did|have|has|how|what|when|where|why|which|please|thanks|thank|hello|sorry|yes"
)
_OTHER_GRAMMAR = re.compile(
    "el|la|los|las|que|por|para|una|es|su|mi|de|le|les|des|est|je|vous|une|pas|votre|der|das|und|ist|ich|sie|nicht"
    "|ein|eine|il|che|di|não|uma|você|het|een|niet|yang|saya|anda|của|tôi|không"
)


def languages(text: str) -> list[str]:
    """`zh`, `en`, `ja`, `ko` or `other`: none for a text without words, and several for one that is evenly mixed."""
    prose = _NOT_PROSE.sub(" ", unicodedata.normalize("NFKC", text))
    weights = _weights(_QUOTED.sub(" ", prose)) or _weights(prose)
    return [code for code, weight in weights.items() if weight * 2 > max(weights.values())]


def _weights(prose: str) -> dict[str, float]:
    """Roughly the number of words in each language, with those of its grammar counting for more."""
    han, kana = len(_HAN.findall(prose)), len(_KANA.findall(prose))
    words = _LATIN_WORD.findall(prose)
    english, foreign = (
        sum(bool(grammar.fullmatch(word.lower())) for word in words) for grammar in (_ENGLISH_GRAMMAR, _OTHER_GRAMMAR)
    )
    plain = sum(word.islower() and word.isalpha() and len(word) > 1 for word in words)
    weights = {"zh": 0.0, "en": 0.0, "ja": 0.0, "ko": len(_HANGUL.findall(prose)) / 2}
    weights[OTHER] = len(_OTHER_SCRIPT.findall(prose)) / 4
    if kana * 5 > han:
        weights["ja"] = (han + kana) / 2
    else:
        weights["zh"] = han / 3 + 3 * len(_CHINESE_GRAMMAR.findall(prose))
    weights[OTHER if foreign > english else "en"] += plain / 2 + max(english, foreign)
    return {code: weight for code, weight in weights.items() if weight}
