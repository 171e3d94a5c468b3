"""Environment variables: which can change an answer, and what of their values is compared."""

import os
import re
from collections.abc import Container

overwritten: dict[str, str | None] = {}
"""What each held before the user's code set it, as dotenv does. The next process starts from that again."""

_OF_THE_MACHINE = re.compile(
    r"(_|PATH|PATHEXT|HOME|USER|USERNAME|LOGNAME|HOSTNAME|SHELL|SHLVL|(OLD)?PWD|TE?MP(DIR)?|LANG|LANGUAGE|DISPLAY|CI"
    r"|(COLOR)?TERM|COLUMNS|LINES|PAGER|EDITOR|\w*COLOR|\w+_PROXY|\w+_CA_BUNDLE|NETRC|VIRTUAL_ENV|\w+_NUM_THREADS"
    r"|(PYTHON|SSL)\w*|(LC|XDG|TERM|TTY|SSH|CONDA|PYTEST|JUPYTER|VSCODE|CI|GITHUB|GITLAB|RUNNER|DAGSTER|DASK|LD)_\w+)",
    re.IGNORECASE,
)
_A_CREDENTIAL = re.compile(r"((API|ACCESS|PRIVATE|SECRET)_?KEY(_ID)?|SECRET|PASSW(OR)?D)$", re.IGNORECASE)
# These also end the names of settings, such as PROMPT_KEY=refund-v2 and MAX_TOKEN=500, so the value decides.
_PERHAPS_A_CREDENTIAL = re.compile(r"(KEYS?|TOKEN|COOKIE|_(PASS|PWD|PAT|AUTH|AUTHORIZATION))(_?\d+)?$", re.IGNORECASE)
_LIKE_A_KEY = re.compile(r"(sk|pk)-|\S*((?=[a-z\d]*\d[a-z]+\d)[a-z\d]{16}|-[\da-f]{4}-[\da-f]{12})", re.IGNORECASE)
# A switch, a small number, a link or a sentence, as in ASK_FOR_PASSWORD=false.
_LIKE_A_SETTING = re.compile(
    r"(true|false|yes|no|on|off|[yn]|always|never|auto|none|required|optional|(en|dis)abled|\d{1,3})$"
    r"|https?://|(?!-----BEGIN).*[^!-~]",
    re.IGNORECASE,
)
_PASSWORD_IN_URL = re.compile(r"(://[^/:@\s]*:)[^/\s]*(?=@)|\b((?:password|api[-_]?key)=)[^\s&;]+", re.IGNORECASE)
# A quoted value may span lines, and none of those is a comment.
_DOTENV_ENTRY = re.compile(
    r"""^[ \t]*(?:export +)?([^#\s][^=\n]*?)(?: *= *("(?:\\.|[^"\\])*"|'[^']*'|.*?))?(?:[ \t]+# .*|[ \t]*)$""",
    re.MULTILINE,
)
_MENTION = re.compile(r"\$\{?([A-Za-z]\w*)", re.ASCII)


def describes_the_machine(name: str) -> bool:
    return bool(_OF_THE_MACHINE.fullmatch(name))


def mentioned_in(text: str) -> set[str]:
    """As `$NAME` or `${NAME}`. Whatever fills these in may take them from a copy of the whole environment."""
    return set(_MENTION.findall(text))


def value_at_start(name: str) -> str | None:
    return overwritten[name] if name in overwritten else os.environ.get(name)


def without_secret(name: str, value: str | None, keys: Container[str]) -> str | None:
    """Of a credential only its presence counts, so that rotating it is no change."""
    if not value:
        return value
    bare = value.strip().strip("\"'")
    is_credential = _A_CREDENTIAL.search(name) or (_PERHAPS_A_CREDENTIAL.search(name) and _LIKE_A_KEY.match(bare))
    if name in keys or (is_credential and not _LIKE_A_SETTING.match(bare)):
        return "set"
    return _PASSWORD_IN_URL.sub(r"\1\2", value)


def dotenv_without_secrets(text: str, keys: Container[str]) -> list[tuple[str, str | None]]:
    return [(name, without_secret(name, value, keys)) for name, value in _DOTENV_ENTRY.findall(text)]
