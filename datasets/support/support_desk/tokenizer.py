"""Search terms from Chinese and English text, with no dictionary."""

import re
import unicodedata

_RUN = re.compile(r"[a-z0-9]+|[\u4e00-\u9fff]+")
_STOP_WORD = re.compile(
    r"an?|the|and|or|but|if|of|to|in|on|at|by|for|from|with|as|is|are|was|be|it|its|this|that|[ist]|my|me|we|our"
    r"|your?|do|does|can|have|has|not|no|so|how|what|please"
)
_SUFFIX = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|e|(?<!s)s)$")


def tokenize(text: str) -> list[str]:
    tokens: list[str] = []
    for run in _RUN.findall(unicodedata.normalize("NFKC", text).lower()):
        if not run.isascii():
            # Chinese has no spaces, and most of its words are two characters long.
            tokens.extend(run[start : start + 2] for start in range(max(len(run) - 1, 1)))
        elif not _STOP_WORD.fullmatch(run):
            tokens.append(_SUFFIX.sub("", run))
    return tokens
