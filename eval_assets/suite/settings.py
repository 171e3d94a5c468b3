"""What suite.yaml and a prompt's front matter may say."""

from datetime import UTC, datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from eval_assets.files.reading import valid_encoding
from eval_assets.suite.agent_settings import AgentSettings
from eval_assets.suite.case import Expect
from eval_assets.suite.expectation_types import valid_pattern
from eval_assets.suite.judge_settings import JudgeSettings
from eval_assets.suite.model_settings import ModelSettings
from eval_assets.suite.setting_types import Amount, CheckName, CodeSettings, Count, Target, Url, VersionName
from eval_assets.suite.validation import MayBeEmpty, OneOrMore, Strict, Word, Words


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


def valid_margin(margin: float) -> float:
    if not 0 < margin < 1:
        raise ValueError(f"must be a share above 0 and below 1, not {margin:g}. Write 5 points as 0.05")
    return margin


class CheckSettings(CodeSettings):
    citation_pattern: Annotated[Word, AfterValidator(valid_pattern)] | None = None
    retrieval_k: Count = 5
    custom: Annotated[dict[CheckName, Target], MayBeEmpty] = Field(default_factory=dict)


class SplitSettings(Strict):
    test_percent: Annotated[int, Field(ge=0, le=100)] = 30


class GateSettings(Strict):
    baseline_trials: Count = 6
    max_extra_calls: Annotated[int, Field(ge=0)] | None = None
    margin: Annotated[float, AfterValidator(valid_margin)] = 0.1
    zero_tolerance: Words | None = None
    """Beside the checks whose target is 100%. An empty list leaves those out too."""

    def cap(self, cases: int, *, for_a_proof: bool = False) -> int:
        return (
            max(200, 20 * cases) * (2 if for_a_proof else 1) if self.max_extra_calls is None else self.max_extra_calls
        )


class NightlySettings(Strict):
    versions: Annotated[list[VersionName], OneOrMore] = Field(default_factory=list)
    cron: Annotated[str, AfterValidator(_cron)] = "0 2 * * *"
    timezone: Annotated[str, AfterValidator(_timezone)] = "UTC"
    webhook: Url = ""


class VersionSettings(Strict):
    """The keys that a prompt's front matter may replace."""

    agent: AgentSettings | None = None
    judges: Annotated[dict[CheckName, JudgeSettings], MayBeEmpty] = Field(default_factory=dict)
    targets: Annotated[dict[str, Amount], MayBeEmpty] = Field(default_factory=dict)


class SuiteSettings(VersionSettings):
    cases: Annotated[Words, Field(min_length=1)]
    fields: Annotated[dict[str, Word], MayBeEmpty] = Field(default_factory=dict)
    encoding: Annotated[Word, AfterValidator(valid_encoding)] | None = None
    split: Annotated[SplitSettings, MayBeEmpty] = Field(default_factory=SplitSettings)
    expect: Annotated[Expect, MayBeEmpty] = Field(default_factory=Expect)
    baseline: VersionName | None = None
    gate: Annotated[GateSettings, MayBeEmpty] = Field(default_factory=GateSettings)
    nightly: Annotated[NightlySettings, MayBeEmpty] = Field(default_factory=NightlySettings)
    trials: Count = 1
    concurrency: Count = 16
    budget: Amount | None = None
    dask_scheduler: str | None = None
    store: Word | None = None
    dagster_postgres_env: Word | None = None
    currency: Word = "USD"
    models: Annotated[dict[str, ModelSettings], MayBeEmpty] = Field(default_factory=dict)
    checks: Annotated[CheckSettings, MayBeEmpty] = Field(default_factory=CheckSettings)
