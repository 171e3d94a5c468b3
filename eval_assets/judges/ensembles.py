"""`kind: panel` and `kind: cascade`: one judge's question, put to several models."""

import asyncio
from collections import Counter
from dataclasses import replace

from eval_assets.fingerprint import digest
from eval_assets.judges.binary import BinaryJudge
from eval_assets.judges.judge import Ask, JudgeVerdict
from eval_assets.judges.material import Material
from eval_assets.judges.rubric import RubricJudge
from eval_assets.status import Status
from eval_assets.suite.case import Case
from eval_assets.suite.judge_settings import CascadeSettings
from eval_assets.suite.labels import binding_of

Member = BinaryJudge | RubricJudge
SAMPLED = "sample"


class Panel:
    def __init__(self, members: list[Member], labels: dict[str, bool]) -> None:
        """`labels` are people's, by binding. They settle what the panel cannot."""
        self._members, self._labels = members, labels
        self.questions = [question for member in members for question in member.questions]
        self.identity = members[0].identity | {"kind": "panel"}
        self._labels_digest = digest(labels)

    def reads(self, case: Case) -> object:
        return [self._members[0].reads(case), self._labels_digest]

    async def decide(self, case: Case, material: Material, ask: Ask) -> JudgeVerdict | None:
        votes = [vote for vote in await asyncio.gather(*(m.decide(case, material, ask) for m in self._members)) if vote]
        if not votes:
            return None
        counts = Counter(vote.status for vote in votes)
        tally = {"votes": [vote.status for vote in votes]}
        for status in (Status.PASS, Status.FAIL):
            if counts[status] > len(votes) / 2:  # of the whole panel: a member that errored has not agreed
                speaker = next(vote for vote in votes if vote.status is status)
                answers = [answer for vote in votes if vote is not speaker for answer in vote.answers] + speaker.answers
                return replace(speaker, answers=answers, detail=speaker.detail | tally)
        answers = [answer for vote in votes for answer in vote.answers]
        # An outage is no disagreement: the next run asks again, and only a real split goes to a person.
        if max(counts[Status.PASS], counts[Status.FAIL]) + counts[Status.ERROR] > len(votes) / 2:
            error = next(vote.critique for vote in votes if vote.status is Status.ERROR)
            critique = f"Too few members gave a verdict for a majority. {error}"
            return JudgeVerdict(Status.ERROR, critique, answers, evidence_cut=votes[0].evidence_cut, detail=tally)
        if (label := self._labels.get(binding_of(case.input_digest, material.reply))) is not None:
            return JudgeVerdict(Status.of(label), "A person decided.", answers, detail=tally | {"by_person": True})
        said = " ".join(f"[{vote.status}] {vote.critique}" for vote in votes)
        return JudgeVerdict(
            Status.ERROR, f"No majority; queued for a person. {said}", answers, detail=tally | {"queued": True}
        )


class Cascade:
    def __init__(self, cheap: Member, strong: Member, settings: CascadeSettings) -> None:
        self._cheap, self._strong, self._settings = cheap, strong, settings
        self.questions = cheap.questions + strong.questions
        self.identity = cheap.identity | settings.model_dump(include={"kind", "margin", "sample", "seed"})

    def reads(self, case: Case) -> object:
        return self._cheap.reads(case)

    async def decide(self, case: Case, material: Material, ask: Ask) -> JudgeVerdict | None:
        first = await self._cheap.decide(case, material, ask)
        if first is None or not (why := self._why_escalate(case, material, first)):
            return first
        second = await self._strong.decide(case, material, ask)
        assert second
        detail = second.detail | {"escalated": why, "cheap_status": first.status}
        return replace(second, answers=first.answers + second.answers, detail=detail)

    def _why_escalate(self, case: Case, material: Material, verdict: JudgeVerdict) -> str | None:
        if verdict.status is Status.ERROR:
            return "error"
        if isinstance(self._cheap, RubricJudge):
            margin = self._cheap.default_margin if self._settings.margin is None else self._settings.margin
            if doubt := self._cheap.doubt(verdict, margin):
                return doubt
        draw = int(digest([self._settings.seed, case.input_digest, material.reply])[:8], 16) / 16**8
        return SAMPLED if draw < self._settings.sample else None
