"""`kind: pairwise`: which of two replies is better, asked in both orders."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from eval_assets.judges import instructions
from eval_assets.judges.judge import Ask
from eval_assets.judges.material import Material
from eval_assets.judges.presentation import Block, Presenter, fenced
from eval_assets.judges.question import Answer, Question, Record, strict_object
from eval_assets.judges.verdict import NoVerdict, critique_of
from eval_assets.suite.model_settings import ModelSettings

_WINNERS = ["A", "B", "tie"]
_SCHEMA = strict_object(critique={"type": "string"}, winner={"type": "string", "enum": _WINNERS})
_ANSWER = '{"critique": "<your reasons, briefly>", "winner": "<A, B or tie>"}'
_SWAPPED = {"A": "B", "B": "A", "tie": "tie"}


class Preference(StrEnum):
    A = "A"
    B = "B"
    TIE = "tie"
    POSITION_SPLIT = "position_split"
    UNDECIDED = "undecided"
    ERROR = "error"


@dataclass(frozen=True)
class Duel:
    outcome: Preference
    critique: str
    answers: list[Answer]
    orders: list[str | None]
    """The winner of each single request, as A or B of the versions and not of the positions."""


def read_winner(answer: Record) -> Record:
    if answer.get("winner") not in _WINNERS:
        raise NoVerdict("the judge's reply needs `winner` as A, B or tie")
    return {"critique": critique_of(answer), "winner": answer["winner"]}


class PairwiseJudge:
    """With several models it is a panel, and each of them sees both orders."""

    def __init__(self, task: str, models: list[tuple[str, ModelSettings]], presenter: Presenter) -> None:
        self._presenter = presenter
        system = instructions.system_prompt(instructions.TWO_REPLIES, [task], _ANSWER)
        self.questions = [Question(*model, system, _SCHEMA, read_winner) for model in models]
        self.identity = {"kind": "pairwise", **presenter.identity}

    async def duel(self, a: Material, b: Material, ask: Ask) -> Duel:
        forward, backward = self._message(a, b), self._message(b, a)
        if forward == backward:  # or else the second order would be answered from the journal, and never asked
            backward += "\n"
        answers = await asyncio.gather(*(ask(q, shown) for q in self.questions for shown in (forward, backward)))
        winners = [answer.value and answer.value["winner"] for answer in answers]
        orders = [winner and (_SWAPPED[winner] if index % 2 else winner) for index, winner in enumerate(winners)]
        votes = Counter(map(_outcome, orders[::2], orders[1::2]))
        outcome, count = votes.most_common(1)[0]
        if count <= len(self.questions) / 2:
            outcome = Preference.ERROR if Preference.ERROR in votes else Preference.UNDECIDED
        if outcome in (Preference.A, Preference.B) and (unseen := self._presenter.unseen(b if outcome == "A" else a)):
            return Duel(Preference.ERROR, unseen, answers, orders)
        errors = [answer.record["error"] for answer in answers if answer.value is None]
        return Duel(outcome, errors[0] if outcome is Preference.ERROR else _critique(answers), answers, orders)

    def _message(self, first: Material, second: Material) -> str:
        presenter = self._presenter
        if first.conversation == second.conversation:
            return fenced(presenter.opening(first) + presenter.side(first, "_A")[0] + presenter.side(second, "_B")[0])
        blocks: list[Block] = []
        for material, suffix in ((first, "_A"), (second, "_B")):
            blocks += [(f"{tag}{suffix}", text) for tag, text in presenter.opening(material)]
            blocks += presenter.side(material, suffix)[0]
        return fenced(blocks)


def _outcome(forward: str | None, backward: str | None) -> Preference:
    if forward is None or backward is None:
        return Preference.ERROR
    return Preference(forward) if forward == backward else Preference.POSITION_SPLIT


def _critique(answers: list[Answer]) -> str:
    """From a forward order, where its A and B are the versions' too."""
    return next((str(answer.value["critique"]) for answer in answers[::2] if answer.value), "")
