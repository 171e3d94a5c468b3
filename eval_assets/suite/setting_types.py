"""The kinds of value that settings share."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from eval_assets.suite.validation import Strict, Words

NAME_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")


def _target(text: str) -> str:
    module, _, attribute = text.partition(":")
    if module.endswith(".py") or not all(part.isidentifier() for part in f"{module}.{attribute}".split(".")):
        raise ValueError(f"must read `module:attr`, such as `agent:answer` for `answer` in agent.py, not {text!r}")
    return text


def _url(text: str) -> str:
    parts = urlsplit(text)
    if text and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0):
        raise ValueError("must start with http:// or https:// and name a host")
    if parts.username or parts.password:
        raise ValueError("holds a user name or password, which would be stored. Use `api_key_env`")
    return text


def _check_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", text):
        raise ValueError("must be a name of letters, digits, `_`, `.` and `-`")
    return text


def _version_name(text: str) -> str:
    if not NAME_PATTERN.fullmatch(text):
        raise ValueError(f"must be the name of a file in prompts/ without `.md`, not {text!r}")
    return text


VersionName = Annotated[str, AfterValidator(_version_name)]
Target = Annotated[str, AfterValidator(_target)]
CheckName = Annotated[str, AfterValidator(_check_name)]
Count = Annotated[int, Field(ge=1)]
Seconds = Annotated[float, Field(gt=0)]
Url = Annotated[str, AfterValidator(_url)]
Amount = Annotated[float, Field(ge=0)]


class CodeSettings(Strict):
    """What, beyond its source, decides whether the user's code has changed."""

    watch: Words = Field(default_factory=list)
    ignore: Words = Field(default_factory=list)
    env: Words = Field(default_factory=list)
    revision: str | None = None
    """The user's word that what cannot be seen into is unchanged while this text is."""
