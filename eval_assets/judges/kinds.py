"""The judges that a version declares, behind one interface."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

from pydantic_core import from_json, to_json

from eval_assets.errors import Problems
from eval_assets.judges.binary import BinaryJudge
from eval_assets.judges.lexical import DEFAULT_THRESHOLD, judge_overlap
from eval_assets.judges.material import Material
from eval_assets.judges.verdict import JudgeVerdict
from eval_assets.llm.models import model_settings
from eval_assets.status import Status
from eval_assets.suite.folder import Suite, Version
from eval_assets.suite.judge_settings import LexicalJudgeSettings

if TYPE_CHECKING:
    from eval_assets.llm.client import Model


class Judge(Protocol):
    model_name: str | None
    """Its entry in `models:`. A judge without one is free, and its verdicts are not journalled."""

    @property
    def identity(self) -> Mapping[str, object]:
        """With what it is shown, all that decides a verdict."""

    @property
    def view(self) -> Mapping[str, object]:
        """The settings that decide what it is shown."""

    def show(self, material: Material) -> tuple[str, bool]:
        """What the judge gets to see, and whether evidence was cut from it."""

    async def decide(self, shown: str, model: "Model | None") -> JudgeVerdict: ...


class LexicalJudge:
    def __init__(self, settings: LexicalJudgeSettings) -> None:
        self._threshold = DEFAULT_THRESHOLD if settings.threshold is None else settings.threshold
        self.model_name: str | None = None
        self.identity = {"kind": "lexical", "threshold": self._threshold, "revision": 1}
        self.view: dict[str, object] = {}

    def show(self, material: Material) -> tuple[str, bool]:
        said = [text for _, text in material.conversation]
        return to_json([material.reply, said + material.documents + material.tool_results]).decode(), False

    async def decide(self, shown: str, model: "Model | None") -> JudgeVerdict:
        reply, sources = from_json(shown)
        passed, critique = judge_overlap(reply, sources, self._threshold)
        return JudgeVerdict(Status.of(passed), critique)


def judges_of(suite: Suite, version: Version) -> dict[str, Judge]:
    judges: dict[str, Judge] = {}
    problems = Problems()
    for name, settings in version.judges.items():
        place = version.place("judges", name)
        with problems.collect():
            if isinstance(settings, LexicalJudgeSettings):
                judges[name] = LexicalJudge(settings)
            else:
                model = model_settings(suite, settings.model, place)
                judges[name] = BinaryJudge(name, settings, model, version.prompt, place)
    problems.raise_any()
    return judges
