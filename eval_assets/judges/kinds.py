"""Building the judges that a version declares."""

from functools import cached_property
from typing import Any

from eval_assets.errors import Problems, UsageError
from eval_assets.fingerprint import digest
from eval_assets.judges import instructions
from eval_assets.judges.binary import BinaryJudge
from eval_assets.judges.ensembles import Cascade, Member, Panel
from eval_assets.judges.judge import Judge
from eval_assets.judges.lexical import LexicalJudge
from eval_assets.judges.pairwise import PairwiseJudge
from eval_assets.judges.presentation import Presenter
from eval_assets.judges.routed import RoutedJudge
from eval_assets.judges.rubric import RubricJudge
from eval_assets.judges.rubrics import BUILT_IN_RUBRICS
from eval_assets.llm.models import model_settings
from eval_assets.suite import judge_settings as declared
from eval_assets.suite.case import Case
from eval_assets.suite.folder import Suite, Version
from eval_assets.suite.labels import Label, read_labels
from eval_assets.suite.model_settings import ModelSettings


def fingerprint_of(judge: Judge | PairwiseJudge) -> str:
    return digest([judge.identity, [question.fingerprint for question in judge.questions]])


def judges_for(judges: dict[str, Judge], case: Case) -> dict[str, Judge]:
    """None for an expected hand-off, the routed one for an answer that can be checked, and else all the others."""
    if case.expect.handoff:
        return {}
    routed: dict[str, Judge] = {n: j for n, j in judges.items() if isinstance(j, RoutedJudge) and j.takes(case)}
    return routed or {name: judge for name, judge in judges.items() if not isinstance(judge, RoutedJudge)}


def is_pairwise(settings: declared.JudgeSettings) -> bool:
    inner = settings.judge if isinstance(settings, declared.PanelSettings) else settings
    return isinstance(inner, declared.PairwiseJudgeSettings)


def pointwise_settings(suite: Suite, version: Version) -> dict[str, declared.JudgeSettings]:
    chosen = {name: settings for name, settings in version.judges.items() if not is_pairwise(settings)}
    has_routed = any(settings.kind == "routed" for settings in chosen.values())
    if not has_routed and any(case.kind in ("math", "fact") for case in suite.cases):
        name = "correct_answer" if "correct" in chosen else "correct"
        chosen[name] = declared.RoutedJudgeSettings(kind="routed")
    return chosen


def judges_of(suite: Suite, version: Version) -> dict[str, Judge]:
    """Those that judge one reply. The pairwise ones are checked too, so that `validate` covers them."""
    judges: dict[str, Judge] = {}
    problems = Problems()
    with problems.collect():
        pairwise_judges_of(suite, version)
    for name, settings in pointwise_settings(suite, version).items():
        with problems.collect():
            judges[name] = _Builder(suite, version, name).judge(settings)
    problems.raise_any()
    return judges


def pairwise_judges_of(suite: Suite, version: Version) -> dict[str, PairwiseJudge]:
    return {n: _Builder(suite, version, n).pairwise(s) for n, s in version.judges.items() if is_pairwise(s)}


class _Builder:
    def __init__(self, suite: Suite, version: Version, name: str) -> None:
        self._suite, self._version, self._name = suite, version, name
        self._place = version.place("judges", name)

    def judge(self, settings: Any) -> Judge:
        match settings.kind:
            case "lexical":
                return LexicalJudge(settings)
            case "routed":
                model = settings.model or getattr(self._version.judges.get("reference"), "model", None)
                plain = declared.BinaryJudgeSettings(kind="binary")
                reference = self._binary("reference", plain, model) if model else None
                return RoutedJudge(settings, reference, self._suite.folder)
            case "panel":
                members = [self._member(settings.judge, model) for model in self._distinct(settings.models)]
                return Panel(members, {x.binding: x.value for x in self._labels if isinstance(x.value, bool)})
            case "cascade":
                cheap, strong = self._distinct([settings.cheap, settings.strong])
                return Cascade(self._member(settings.judge, cheap), self._member(settings.judge, strong), settings)
            case _:
                return self._member(settings, settings.model)

    def pairwise(self, settings: Any) -> PairwiseJudge:
        if settings.kind == "panel":
            inner, names = settings.judge, self._distinct(settings.models)
        else:
            inner, names = settings, [settings.model]
        presenter = Presenter(inner, prompt="")  # each version has its own, so neither is shown
        return PairwiseJudge(inner.instructions or instructions.BETTER, list(map(self._model, names)), presenter)

    def _member(self, settings: Any, model: str | None) -> Member:
        if settings is None and self._name in BUILT_IN_RUBRICS:
            settings = declared.RubricJudgeSettings(kind="rubric")
        elif settings is None:
            settings = declared.BinaryJudgeSettings(kind="binary")
        if settings.kind == "binary":
            return self._binary(self._name, settings, model)
        presenter = Presenter(settings, self._version.prompt)
        return RubricJudge(self._name, settings, self._model(model), presenter, self._place)

    def _binary(self, name: str, settings: declared.BinaryJudgeSettings, model: str | None) -> BinaryJudge:
        if (task := settings.instructions or instructions.BUILT_IN.get(name)) is None:
            built_in = ", ".join(instructions.BUILT_IN)
            raise UsageError(
                f"{self._place}: judge `{name}` needs `instructions`. These have built-in ones: {built_in}."
            )
        examples = [self._labelled(example) if example.label else example for example in settings.examples]
        presenter = Presenter(settings, self._version.prompt)
        return BinaryJudge(task, self._model(model), presenter, examples, needs_answer=name == "reference")

    def _labelled(self, example: declared.BinaryExample) -> declared.BinaryExample:
        """The first label of that case, so that labelling its later replies does not change the judge."""
        for label in self._labels:
            if label.case_id == example.label and isinstance(label.value, bool):
                filled = {"input": label.input, "reply": label.replies[0], "passed": label.value}
                return example.model_copy(update=filled | {"critique": example.critique or label.note})
        raise UsageError(
            f"{self._place}: `{example.label}` has no label for `{self._name}`. Label it, or write the example out."
        )

    def _model(self, name: str | None) -> tuple[str, ModelSettings]:
        if name is None:
            raise UsageError(f"{self._place}: judge `{self._name}` needs `model`. Name an entry of `models:`.")
        return name, model_settings(self._suite, name, self._place)

    def _distinct(self, names: list[str]) -> list[str]:
        """One model twice would be asked once, and agree with itself."""
        callable_ones = [model for _, model in map(self._model, names) if model.base_url and model.model]
        if len({digest(model.identity()) for model in callable_ones}) < len(callable_ones):
            raise UsageError(f"{self._place}: judge `{self._name}` names the same model twice. Use different ones.")
        return names

    @cached_property
    def _labels(self) -> list[Label]:
        return [label for (judge, _), label in read_labels(self._suite.folder).items() if judge == self._name]
