"""What `agent:` may say."""

from typing import Annotated, Literal

from pydantic import Field

from eval_assets.suite.setting_types import CodeSettings, Count, Seconds, Target
from eval_assets.suite.validation import Strict, Word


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


AgentSettings = Annotated[ChatAgentSettings | PythonAgentSettings | RecordedAgentSettings, Field(discriminator="kind")]
