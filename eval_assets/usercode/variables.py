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
_LIKE_A_KEY = re.compile(r"""["']?(sk-|\S*(key|secret|token)|(?=\S*\d)[\w+=.-]{20})""", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"(://[^/:@\s]*:)[^/\s]*(?=@)|\b((?:password|api[-_]?key)=)[^\s&;]+", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"^((?:export +)?(\w+) *= *)(.*?)\s*$", re.MULTILINE)


def describes_the_machine(name: str) -> bool:
    return bool(_OF_THE_MACHINE.fullmatch(name))


def value_at_start(name: str) -> str | None:
    return overwritten[name] if name in overwritten else os.environ.get(name)


def without_secret(name: str, value: str | None, keys: Container[str]) -> str | None:
    """Of a credential only its presence counts, so that rotating it is no change."""
    if not value:
        return value
    if name in keys or _A_CREDENTIAL.search(name) or (_PERHAPS_A_CREDENTIAL.search(name) and _LIKE_A_KEY.match(value)):
        return "set"
    return _PASSWORD_IN_URL.sub(r"\1\2", value)


def dotenv_without_secrets(text: str, keys: Container[str]) -> str:
    return _ASSIGNMENT.sub(lambda line: f"{line[1]}{without_secret(line[2], line[3], keys)}", text)
