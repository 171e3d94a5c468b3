"""`kind: binary`: a model writes a critique, then passes or fails the reply."""

from collections.abc import Sequence

from eval_assets.judges import instructions
from eval_assets.judges.judge import Ask, JudgeVerdict
from eval_assets.judges.material import Material
from eval_assets.judges.presentation import Block, Presenter, worked_example
from eval_assets.judges.question import Question, Record, strict_object
from eval_assets.judges.verdict import NoVerdict, critique_of
from eval_assets.status import Status
from eval_assets.suite.case import Case
from eval_assets.suite.judge_settings import BinaryExample
from eval_assets.suite.model_settings import ModelSettings

_SCHEMA = strict_object(critique={"type": "string"}, passed={"type": "boolean"})
_ANSWER = '{"critique": "<your reasons, briefly>", "passed": <true or false>}'


def read_binary(answer: Record) -> Record:
    if not isinstance(answer.get("passed"), bool):
        raise NoVerdict("the judge's reply needs `passed` as true or false")
    return {"critique": critique_of(answer), "passed": answer["passed"]}


class BinaryJudge:
    def __init__(
        self,
        task: str,
        model: tuple[str, ModelSettings],
        presenter: Presenter,
        examples: Sequence[BinaryExample] = (),
        *,
        needs_answer: bool = False,
    ) -> None:
        self._presenter, self._needs_answer = presenter, needs_answer
        self._weighs_evidence = task not in instructions.NOT_ABOUT_EVIDENCE
        shown = [worked_example(example, {"passed": example.passed}) for example in examples]
        system = instructions.system_prompt(instructions.ONE_REPLY, [task, *shown], _ANSWER)
        self.questions = [Question(*model, system, _SCHEMA, read_binary)]
        self.identity = {"kind": "binary", "examples": [example.reply for example in examples], **presenter.identity}

    def reads(self, case: Case) -> object:
        return case.expect.answer if self._needs_answer else None

    async def decide(self, case: Case, material: Material, ask: Ask) -> JudgeVerdict | None:
        guide: list[Block] = []
        if self._needs_answer:
            if case.expect.answer is None:
                return None
            guide = [("reference_answer", case.expect.answer)]
        shown, cut = self._presenter.one(material, guide)
        answer = await ask(self.questions[0], shown)
        if answer.value is None:
            return JudgeVerdict(Status.ERROR, answer.record["error"], [answer], evidence_cut=cut)
        passed = answer.value["passed"]
        verdict = JudgeVerdict(Status.of(passed), answer.value["critique"], [answer], float(passed), cut)
        return verdict.unless_unseen(self._presenter.unseen(material)) if self._weighs_evidence else verdict
