"""`kind: routed`: maths, code and facts have a right answer, and most need no model to check it."""

import asyncio
import os
from pathlib import Path

from eval_assets.fingerprint import file_digest
from eval_assets.judges.binary import BinaryJudge
from eval_assets.judges.code_tests import run_tests
from eval_assets.judges.judge import Ask, JudgeVerdict
from eval_assets.judges.material import Material
from eval_assets.judges.maths import same_maths
from eval_assets.status import Status
from eval_assets.suite.case import Case
from eval_assets.suite.judge_settings import RoutedJudgeSettings
from eval_assets.text.matching import alternatives, normalize


class RoutedJudge:
    def __init__(self, settings: RoutedJudgeSettings, reference: BinaryJudge | None, suite_folder: Path) -> None:
        self._settings, self._reference, self._folder = settings, reference, suite_folder
        self._slots: dict[asyncio.AbstractEventLoop, asyncio.Semaphore] = {}
        self.questions = reference.questions if reference else []
        # Unlike Path.is_file, this does not raise on a word that is too long to be a path.
        named = [path for word in settings.test_command if os.path.isfile(path := suite_folder / word)]  # noqa: PTH113
        own = settings.model_dump(exclude={"model"}) | {"files": [file_digest(path) for path in named]}
        self.identity = (reference.identity if reference else {}) | own

    def takes(self, case: Case) -> bool:
        return case.kind != "open" and (case.kind != "code" or bool(self._settings.test_command))

    def reads(self, case: Case) -> object:
        return [case.kind, case.expect.answer, case.expect.extra]

    async def decide(self, case: Case, material: Material, ask: Ask) -> JudgeVerdict | None:
        if case.kind == "code":
            slots = self._slots.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(os.cpu_count() or 1))
            async with slots:  # more at once would eat into each other's time limit
                return await run_tests(self._settings, self._folder, case, material.reply)
        if (answer := case.expect.answer) is None:
            return JudgeVerdict(Status.ERROR, f"a case of kind {case.kind} needs `expect.answer`")
        if case.kind == "math":
            return same_maths(answer, material.reply)
        if _bare(material.reply) in map(_bare, alternatives(answer)):
            return JudgeVerdict(Status.PASS, "The reply is the expected answer.")
        if self._reference is None:
            return JudgeVerdict(
                Status.ERROR, "no exact match, and no model to judge it. Give the routed judge a `model`"
            )
        return await self._reference.decide(case, material, ask)


def _bare(text: str) -> str:
    return normalize(text.strip().rstrip(".。!！"))
