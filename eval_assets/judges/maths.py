"""Whether a reply's answer is the expected number or expression, by Math-Verify."""

import re
import unicodedata
from typing import Any

from eval_assets.judges.judge import JudgeVerdict
from eval_assets.status import Status
from eval_assets.text.matching import alternatives

_BESIDE_CHINESE = re.compile(r"([\u3400-\u9fff]+)")
_MINUS = re.compile(r"(?:−|负\s*|\b(?:minus|negative) )(?=\d)")
_COMMANDS = re.compile(r"\\\w+|sqrt|sin|cos|tan|log|exp|\bpi\b|\bln\b")
_WORD = re.compile(r"[^\x00-\x7f]|[A-Za-z]{3}|[A-Za-z]{2}[,:]?\s+\w")


def same_maths(answer: str, reply: str) -> JudgeVerdict:
    from math_verify import parse, verify
    from math_verify.errors import TimeoutException

    def read(text: str) -> Any:
        return parse(text, fallback_mode="no_fallback", raise_on_error=True)

    def as_formula(text: str) -> Any:
        """Nothing, if it has a word: LaTeX would read "It is 7" as a product of five things."""
        if "$" in text:
            return read(text)
        return parse(f"${text}$", fallback_mode="no_fallback") if not _WORD.search(_COMMANDS.sub("", text)) else []

    try:
        wanted = [as_formula(_narrowed(text)) for text in alternatives(answer)]
        if not all(wanted):
            return JudgeVerdict(Status.ERROR, f"`expect.answer` is not a number or a LaTeX expression: {answer}")
        found = as_formula(_narrowed(reply)) or read(_narrowed(reply))
        same = bool(found) and any(verify(one, found, raise_on_error=True) for one in wanted)
    except (Exception, TimeoutException) as error:
        return JudgeVerdict(Status.ERROR, f"the two could not be compared ({type(error).__name__})")
    given = found[0] if found else "missing"
    return JudgeVerdict(Status.of(same), f"Expected {answer}; the reply's answer is {given}.")


def _narrowed(text: str) -> str:
    """The library finds a number only in ASCII and set off by spaces. NFKC on all of it would turn x² into x2."""
    narrow = "".join(unicodedata.normalize("NFKC", c) if "\uff01" <= c <= "\uff5e" else c for c in text)
    return _BESIDE_CHINESE.sub(r" \1 ", _MINUS.sub(" -", narrow)).strip()
