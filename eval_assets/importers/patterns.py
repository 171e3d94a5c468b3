"""Other tools' text assertions as `regex` entries, since `facts` and `exact` forgive what those tools do not."""

import re

_SPECIAL = re.compile(r"[\\.^$*+?{}\[\]|()]")
_UNSEEN = re.compile(r"[^\S ]|\A | \Z")
_JS_SPACE = r"\t-\r \u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_JS_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]|\(\?.?|\{,|[*+?}]\+|.", re.DOTALL)
_JS_OTHERWISE = {
    "$": r"\Z",
    ".": r"[^\n\r\u2028\u2029]",
    r"\s": f"[{_JS_SPACE}]",
    r"\S": f"[^{_JS_SPACE}]",
    r"[\s\S]": r"[\s\S]",
    "(?<": "(?P<",
    "{,": r"\{,",
}
_JS_UNMATCHED = re.compile(r"\\[aceg-mo-qyzACE-RT-VX-Z]|\[\^?\]|\(\?[^:<=!]?|[*+?}]\+")


class Untranslatable(Exception):
    """Says why an assertion has no equal here."""


def escaped(text: str) -> str:
    # Not re.escape: it makes `a\ b` of `a b`, and a case's entries lose the spaces at their ends.
    return _UNSEEN.sub(lambda match: f"\\u{ord(match[0]):04x}", _SPECIAL.sub(r"\\\g<0>", text))


def any_of(texts: list[str], *, ignore_case: bool = False) -> str:
    if not texts or not all(texts):
        raise Untranslatable("it has no text to look for")
    pattern = "|".join(map(escaped, texts))
    if ignore_case:
        return f"(?i:{pattern})"
    return f"(?:{pattern})" if len(texts) > 1 else pattern


def all_of(patterns: list[str]) -> str:
    return r"\A" + "".join(rf"(?=[\s\S]*?{pattern})" for pattern in patterns)


def absent(pattern: str) -> str:
    return rf"\A(?![\s\S]*?{pattern})"


def from_javascript(pattern: str) -> str:
    r"""There `\d`, `\w` and `\b` are ASCII, `\s` is not, and `$` does not match before a last newline."""
    translated = f"(?a:{''.join(map(_js_token, _JS_TOKEN.findall(pattern)))})"
    try:
        re.compile(translated)
    except re.error as error:
        raise Untranslatable(f"Python cannot read this JavaScript pattern ({error.msg})") from None
    return translated


def _js_token(token: str) -> str:
    if token in _JS_OTHERWISE:
        return _JS_OTHERWISE[token]
    inside = re.findall(r"\\.|.", token[1:-1], re.DOTALL) if token.startswith("[") and token != "[" else []
    if r"\S" in inside or any(_JS_UNMATCHED.fullmatch(part) for part in (token, *inside)):
        raise Untranslatable(f"`{token}` means something else in Python's patterns")
    if not inside:
        return token
    # A bare `[` in a class would warn of a nested set.
    return "[" + "".join({r"\s": _JS_SPACE, "[": r"\["}.get(part, part) for part in inside) + "]"
