"""What an entry of `judges:` may say."""

from typing import Annotated, Literal

from pydantic import Field

from eval_assets.suite.setting_types import Count
from eval_assets.suite.validation import Strict, Word


class BinaryJudgeSettings(Strict):
    kind: Literal["binary"]
    model: Word
    instructions: Word | None = None
    max_evidence_chars: Count = 40_000
    show_prompt: bool = False


class LexicalJudgeSettings(Strict):
    kind: Literal["lexical"]
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None


JudgeSettings = Annotated[BinaryJudgeSettings | LexicalJudgeSettings, Field(discriminator="kind")]
