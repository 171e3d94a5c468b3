"""What suite.yaml and a prompt's front matter may say."""

import re
from datetime import UTC, datetime
from typing import Annotated, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, JsonValue

from eval_assets.suite.case import Expect
from eval_assets.suite.validation import MayBeEmpty, OneOrMore, Strict, Word, Words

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


def _variable(text: str) -> str:
    if text and not re.fullmatch(r"[A-Za-z_]\w*", text):
        raise ValueError("must be the name of an environment variable, such as MAIN_KEY, and not the key itself")
    return text


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"is not a regular expression ({error}). Put it in single quotes and mend it") from None
    return text


def _check_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", text):
        raise ValueError("must be a name of letters, digits, `_`, `.` and `-`")
    return text


def _version_name(text: str) -> str:
    if not NAME_PATTERN.fullmatch(text):
        raise ValueError(f"must be the name of a file in prompts/ without `.md`, not {text!r}")
    return text


def _cron(text: str) -> str:
    from cronsim import CronSim, CronSimError

    try:
        CronSim(text, datetime.now(UTC))
    except CronSimError as error:
        raise ValueError(f'is not a cron expression ({error}). "0 2 * * *" is 02:00 each night') from None
    return text


def _timezone(text: str) -> str:
    try:
        ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"must be a time zone such as Asia/Shanghai, not {text!r}") from None
    return text


VersionName = Annotated[str, AfterValidator(_version_name)]
Target = Annotated[str, AfterValidator(_target)]
CheckName = Annotated[str, AfterValidator(_check_name)]
Count = Annotated[int, Field(ge=1)]
Seconds = Annotated[float, Field(gt=0)]
Amount = Annotated[float, Field(ge=0)]


class Price(Strict):
    """For a million tokens, in the suite's currency."""

    input: Amount
    output: Amount
    cached_input: Amount | None = None


class ModelSettings(Strict):
    # May be blank until called, so that a suite with an unset `${NAME:-}` still runs its other versions.
    base_url: Annotated[str, AfterValidator(_url)]
    model: str
    api_key_env: Annotated[str, AfterValidator(_variable)] | None = None
    temperature: Amount | None = None
    max_tokens: Count | None = None
    params: Annotated[dict[str, JsonValue], MayBeEmpty] = Field(default_factory=dict)
    response_format: Literal["json_schema", "json_object", "text"] = "json_schema"
    price: Price | None = None
    timeout_s: Seconds = 120
    retries: Annotated[int, Field(ge=0)] = 3

    def identity(self) -> dict[str, JsonValue]:
        """What can change an answer, fit to be stored: a URL's query may hold a key, so it is left out."""
        chosen = self.model_dump(include={"model", "temperature", "max_tokens", "params"}, exclude_defaults=True)
        return {"base_url": self.base_url.partition("?")[0].rstrip("/"), **chosen}


class CodeSettings(Strict):
    """What, beyond its source, decides whether the user's code has changed."""

    watch: Words = Field(default_factory=list)
    ignore: Words = Field(default_factory=list)
    env: Words = Field(default_factory=list)


class ChatAgentSettings(CodeSettings):
    kind: Literal["chat"]
    model: Word
    tools: Target | None = None
    max_steps: Count = 10
    concurrency: Count | None = None
    timeout_s: Seconds = 300


class PythonAgentSettings(CodeSettings):
    kind: Literal["python"]
    target: Target
    setup: Target | None = None
    teardown: Target | None = None
    concurrency: Count = 1
    timeout_s: Seconds = 300


class RecordedAgentSettings(Strict):
    kind: Literal["recorded"]
    path: Word


class BinaryJudgeSettings(Strict):
    kind: Literal["binary"]
    model: Word
    instructions: Word | None = None
    max_evidence_chars: Count = 40_000
    show_prompt: bool = False


class LexicalJudgeSettings(Strict):
    kind: Literal["lexical"]
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None


AgentSettings = Annotated[ChatAgentSettings | PythonAgentSettings | RecordedAgentSettings, Field(discriminator="kind")]
JudgeSettings = Annotated[BinaryJudgeSettings | LexicalJudgeSettings, Field(discriminator="kind")]


class CheckSettings(CodeSettings):
    citation_pattern: Annotated[Word, AfterValidator(_pattern)] | None = None
    retrieval_k: Count = 5
    custom: Annotated[dict[CheckName, Target], MayBeEmpty] = Field(default_factory=dict)


class SplitSettings(Strict):
    test_percent: Annotated[int, Field(ge=0, le=100)] = 30


class GateSettings(Strict):
    baseline_trials: Count = 6
    max_extra_calls: Annotated[int, Field(ge=0)] | None = None
    zero_tolerance: Words = Field(default_factory=list)

    def cap(self, cases: int) -> int:
        return max(200, 20 * cases) if self.max_extra_calls is None else self.max_extra_calls


class NightlySettings(Strict):
    versions: Annotated[list[VersionName], OneOrMore] = Field(default_factory=list)
    cron: Annotated[str, AfterValidator(_cron)] = "0 2 * * *"
    timezone: Annotated[str, AfterValidator(_timezone)] = "UTC"
    webhook: Annotated[str, AfterValidator(_url)] = ""


class VersionSettings(Strict):
    """The keys that a prompt's front matter may replace."""

    agent: AgentSettings | None = None
    judges: Annotated[dict[CheckName, JudgeSettings], MayBeEmpty] = Field(default_factory=dict)
    targets: Annotated[dict[str, Amount], MayBeEmpty] = Field(default_factory=dict)


class SuiteSettings(VersionSettings):
    cases: Annotated[Words, Field(min_length=1)]
    split: Annotated[SplitSettings, MayBeEmpty] = Field(default_factory=SplitSettings)
    expect: Annotated[Expect, MayBeEmpty] = Field(default_factory=Expect)
    baseline: VersionName | None = None
    gate: Annotated[GateSettings, MayBeEmpty] = Field(default_factory=GateSettings)
    nightly: Annotated[NightlySettings, MayBeEmpty] = Field(default_factory=NightlySettings)
    trials: Count = 1
    concurrency: Count = 16
    currency: Word = "USD"
    models: Annotated[dict[str, ModelSettings], MayBeEmpty] = Field(default_factory=dict)
    checks: Annotated[CheckSettings, MayBeEmpty] = Field(default_factory=CheckSettings)
