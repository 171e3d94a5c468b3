"""What `agent:` may say."""

import re
from typing import Annotated, Literal
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, Field, JsonValue

from eval_assets.suite.setting_types import CodeSettings, Count, Seconds, Target, Url
from eval_assets.suite.validation import MayBeEmpty, OneOrMore, Strict, Word

_CREDENTIAL = re.compile(
    r"(api|access|auth|secret|subscription|functions|private)[-_]?key$|token$|secret$|password$|^(key|code|sig)$"
    r"|(^|[-_])(auth|authorization|authentication|cookie|signature|credential|jwt)$",
    re.IGNORECASE,
)


def _sendable(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            raise ValueError("has a name that no header can have. Write each as `Name: value`")
        if not (value.isascii() and value.strip().isprintable()):
            raise ValueError(f"has a line break or a character that is not ASCII in `{name}`. Paste it again")
    return {name: value.strip() for name, value in headers.items()}


class LiveAgentSettings(Strict):
    timeout_s: Seconds = 300
    user_model: Word | None = None


class ChatAgentSettings(LiveAgentSettings, CodeSettings):
    kind: Literal["chat"]
    model: Word
    tools: Target | None = None
    max_steps: Count = 10
    concurrency: Count | None = None


class PythonAgentSettings(LiveAgentSettings, CodeSettings):
    kind: Literal["python"]
    target: Target
    setup: Target | None = None
    teardown: Target | None = None
    concurrency: Count = 1


class OutsideAgentSettings(LiveAgentSettings):
    """An agent that cannot be seen into: only its `revision` can say that it has not changed."""

    revision: str | None = None
    request: Annotated[dict[str, JsonValue], MayBeEmpty] = Field(default_factory=dict)
    params: Annotated[dict[str, JsonValue], MayBeEmpty] = Field(default_factory=dict)
    response: Annotated[dict[str, Word], MayBeEmpty] = Field(default_factory=dict)


class HttpAgentSettings(OutsideAgentSettings):
    kind: Literal["http"]
    url: Url
    headers: Annotated[dict[str, str], MayBeEmpty, AfterValidator(_sendable)] = Field(default_factory=dict)
    concurrency: Count | None = None

    def sent(self, *, secret: bool) -> list[tuple[str, str]]:
        """The headers and query parameters that are named like credentials, or the others."""
        pairs = [*self.headers.items(), *parse_qsl(urlsplit(self.url).query, keep_blank_values=True)]
        return [(name, value) for name, value in pairs if bool(_CREDENTIAL.search(name)) == secret]

    def sent_values(self, *, secret: bool) -> list[str]:
        """Each also without its scheme, such as `Bearer`."""
        return [part for _, value in self.sent(secret=secret) for part in (value, value.rpartition(" ")[2])]


class CommandAgentSettings(OutsideAgentSettings):
    kind: Literal["command"]
    argv: Annotated[list[str], Field(min_length=1), OneOrMore]
    concurrency: Count = 1


class RecordedAgentSettings(Strict):
    kind: Literal["recorded"]
    path: Word


LiveSettings = ChatAgentSettings | PythonAgentSettings | HttpAgentSettings | CommandAgentSettings
AgentSettings = Annotated[LiveSettings | RecordedAgentSettings, Field(discriminator="kind")]
