"""Taking secrets out of text that is stored or shown, and putting them back for a check."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

from eval_assets.errors import UsageError
from eval_assets.llm.known_secrets import SHORTEST, doubtful_secrets, is_everyday, named_secrets
from eval_assets.suite.agent_settings import AgentSettings
from eval_assets.suite.model_settings import ModelSettings

MARK = "[secret]"
NO_SECRET, UNNAMED = "", "a password in a URL"
"""The names of a mark that the agent itself wrote, and of a secret that only its place gave away."""

_SHORTEST_IN_ERRORS, _HEAD = 4, 12
_URL_USER = r"://[A-Za-z0-9._~%+@-]*:"
_PLACEHOLDER = r"(?i:(?:your|my)?[_-]?(?:password|passwd|pass|pwd)|\*+|x+|\.+|\$[a-z_]+)@"
_URL_PASSWORD = rf"(?!{_PLACEHOLDER})([A-Za-z0-9._~%!$&*+=:@^#()-]+)(?=@)"
_CREDENTIAL = r"(?i:(?:api|app|access|auth|refresh|secret|private|subscription)[_-]?(?:key|token)|secret|passw(?:or)?d)"
# `?key=refunds` names a page, so under these names the value must look like a credential.
_PERHAPS_A_CREDENTIAL = r"(?i:key|token|pwd|sig|signature)=(?=[\w%+/.-]{12})(?=[\w%+/.-]{0,99}\d)"
_QUERY_NAME = rf"[?&](?:amp;)?(?:[\w-]{{0,30}}{_CREDENTIAL}=|{_PERHAPS_A_CREDENTIAL})"
_QUERY_PLACEHOLDER = r"(?i:(?:your|my)[a-z_-]*|[a-z_-]*(?:key|token|secret|password)|x+)(?![\w%+/-])"
_QUERY_VALUE = rf"(?!{_QUERY_PLACEHOLDER})([A-Za-z0-9_%+/-](?:[A-Za-z0-9._~%!$*+/=:@|-]*[A-Za-z0-9_%+/=-])?)"
_HAS_URL_SECRET = re.compile(f"{_URL_USER}{_URL_PASSWORD}|{_QUERY_NAME}{_QUERY_VALUE}")
_CREDENTIAL_FIELD = rf"(?:{_CREDENTIAL}|(?i:token|pwd))"
_IS_CREDENTIAL_FIELD = re.compile(rf"{_CREDENTIAL_FIELD}\Z")
_QUOTE = r"""\\*["']"""
_AS_A_CREDENTIAL = r"(?i:(?:key|token|secret|password|pwd)=|bearer )"


class Secrets:
    def __init__(
        self, models: Iterable[ModelSettings] = (), agent: AgentSettings | None = None, folder: Path | None = None
    ) -> None:
        """`folder` is the suite's, which is the working directory while the user's code runs."""
        models = list(models)
        named = [(name, value.strip()) for name, value in named_secrets(models, agent, folder or Path.cwd())]
        named = [(name, value) for name, value in named if len(value) >= _SHORTEST_IN_ERRORS]
        self._values = {name + form: text for name, value in named for form, text in _spellings(value).items()}
        self._names = {text: name for name, text in reversed(self._values.items())}
        self._everyday = {value for _, value in named if is_everyday(value)}
        distinct = {value for _, value in named} - self._everyday
        self._distinct = {text for value in distinct for text in _spellings(value).values()}
        doubtful = {value.strip() for value in doubtful_secrets(models, agent) if len(value.strip()) >= SHORTEST}
        # A short password with a digit in it is no word, so an error can do without it.
        short = {value for value in self._everyday if len(value) >= SHORTEST or re.search(r"\d\D|\D\d", value)}
        self._in_errors = sorted(self._distinct | doubtful | short, key=len, reverse=True)
        # However often a text is escaped, its letters and digits stay as they are.
        self._signs = {max(re.findall("[A-Za-z0-9]*", text), key=len) for text in self._distinct}
        self._signs |= {lead + value for value in self._everyday for lead in ("=", "earer ", '"', "'")}

    def redact(self, text: str) -> str:
        """For an error, which is never scored. It may quote an excerpt, so the start of a secret is removed too."""
        for secret in self._in_errors:
            text = text.replace(secret, MARK)
        for head in sorted({secret[:_HEAD] for secret in self._distinct if len(secret) > _HEAD}):
            while (start := text.find(head)) >= 0:
                starts = (secret[:n] for secret in self._distinct for n in range(_HEAD, len(secret) + 1))
                text = text[:start] + MARK + text[start + max(len(s) for s in starts if text.startswith(s, start)) :]
        return str(self.hidden_in(text))

    def may_be_in(self, text: str) -> bool:
        """Quick, and true for text or JSON that `hide` would change."""
        return any(sign in text for sign in self._signs) or bool(_HAS_URL_SECRET.search(text))

    def hide(self, text: str, earlier: Iterator[str], names: list[str]) -> str:
        """For a result. It adds to `names` what each mark stands for; `earlier` names the marks already there."""

        def mark(match: re.Match[str]) -> str:
            value = match[match.lastindex or 0]
            names.append(next(earlier, NO_SECRET) if value == MARK else self._names.get(value, UNNAMED))
            return match[0].removesuffix(value) + MARK

        return self._pattern.sub(mark, text) if MARK in text or self.may_be_in(text) else text

    def hidden_in(self, value: Any) -> Any:
        """For settings and findings, which are only ever shown."""
        return with_texts_changed(value, lambda text: self.hide(text, iter(()), []))

    def value_of(self, name: str) -> str | None:
        """Today's, since a new key is no change to the agent."""
        return MARK if name == NO_SECRET else self._values.get(name)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        distinct, everyday = _any_of(self._distinct | {MARK}), _any_of(self._everyday)
        places = [
            f"({distinct})",
            f"{_URL_USER}(?!{distinct}){_URL_PASSWORD}",
            f"{_QUERY_NAME}(?!{distinct}){_QUERY_VALUE}",
            rf"{_AS_A_CREDENTIAL}({everyday})(?![\w-])",
            rf"{_CREDENTIAL_FIELD}{_QUOTE}\s*:\s*{_QUOTE}({everyday})(?={_QUOTE})",
        ]
        return re.compile("|".join(places))


@contextmanager
def secrets_kept_out(models: Iterable[ModelSettings]) -> Iterator[None]:
    """Importing the user's code may fail with any message."""
    try:
        yield
    except UsageError as error:
        raise UsageError(*map(Secrets(models).redact, error.problems)) from None


def with_texts_changed(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {with_texts_changed(key, change): _field_changed(key, item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_texts_changed(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _field_changed(key: object, item: Any, change: Callable[[str], str]) -> Any:
    """A plain word is a secret only beside a name such as `password`, so it is changed as JSON would show it."""
    if isinstance(item, str) and _IS_CREDENTIAL_FIELD.search(str(key)):
        return change(f'pwd":"{item}"').removeprefix('pwd":"').removesuffix('"')
    return with_texts_changed(item, change)


def _spellings(value: str) -> dict[str, str]:
    return {
        "": value,
        " in JSON": json.dumps(value)[1:-1],
        " in PHP's JSON": json.dumps(value)[1:-1].replace("/", "\\/"),
        " in Python": repr(value)[1:-1],
        " in a path": quote(value),
        " in a URL": quote(value, safe=""),
        " in a query": quote_plus(value),
    }


def _any_of(texts: set[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"
