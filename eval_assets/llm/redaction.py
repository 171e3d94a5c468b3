"""Keeping secrets out of error messages, which are stored and reported."""

import os
import re
from collections.abc import Callable, Iterable
from urllib.parse import parse_qsl, urlsplit

from eval_assets.suite.model_settings import ModelSettings

_SECRET_NAME = re.compile("KEY$|TOKEN$|SECRET|PASS(WORD|WD)?$")
_SHORTEST = 8  # a shorter one is a placeholder


def redactor(models: Iterable[ModelSettings], others: Iterable[str] = ()) -> Callable[[str], str]:
    """For errors alone: in a reply, a placeholder key such as `anything` is just a word."""
    secrets = {value for name, value in os.environ.items() if _SECRET_NAME.search(name)} | set(others)
    for model in models:
        secrets |= {
            os.environ.get(model.api_key_env or "", ""),
            *dict(parse_qsl(urlsplit(model.base_url).query)).values(),
        }
    return replacer(secrets)


def replacer(secrets: Iterable[str]) -> Callable[[str], str]:
    longest_first = sorted((s.strip() for s in secrets if len(s.strip()) >= _SHORTEST), key=len, reverse=True)

    def redact(text: str) -> str:
        for secret in longest_first:
            text = text.replace(secret, "[secret]")
        return text

    return redact
