"""`kind: routed`: maths, code and facts have a right answer, and most need no model to check it."""

import asyncio
import json
import os
import re
import signal
import tempfile
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Any

from eval_assets.fingerprint import file_digest
from eval_assets.judges.binary import BinaryJudge
from eval_assets.judges.judge import Ask, JudgeVerdict
from eval_assets.judges.material import Material
from eval_assets.status import Status
from eval_assets.suite.case import Case
from eval_assets.suite.judge_settings import RoutedJudgeSettings
from eval_assets.text.matching import alternatives, normalize

_BESIDE_CHINESE = re.compile(r"([\u3400-\u9fff]+)")
_MINUS = re.compile(r"(?:−|负\s*|\b(?:minus|negative) )(?=\d)")
_COMMANDS = re.compile(r"\\\w+|sqrt|sin|cos|tan|log|exp|\bpi\b|\bln\b")
_WORD = re.compile(r"[^\x00-\x7f]|[A-Za-z]{3}|[A-Za-z]{2}[,:]?\s+\w")
# A model wrote the code under test, so it gets no key.
_KEPT_VARIABLES = ("PATH", "HOME", "LANG", "PYTHONPATH", "VIRTUAL_ENV", "SYSTEMROOT")
_KEPT_OUTPUT = 2_000


class RoutedJudge:
    def __init__(self, settings: RoutedJudgeSettings, reference: BinaryJudge | None, suite_folder: Path) -> None:
        self._settings, self._reference, self._folder = settings, reference, suite_folder
        self._slots: dict[asyncio.AbstractEventLoop, asyncio.Semaphore] = {}
        self.questions = reference.questions if reference else []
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
                return await self._run_tests(case, material.reply)
        if (answer := case.expect.answer) is None:
            return JudgeVerdict(Status.ERROR, f"a case of kind {case.kind} needs `expect.answer`")
        if case.kind == "math":
            return _same_maths(answer, material.reply)
        if _bare(material.reply) in map(_bare, alternatives(answer)):
            return JudgeVerdict(Status.PASS, "The reply is the expected answer.")
        if self._reference is None:
            return JudgeVerdict(
                Status.ERROR, "no exact match, and no model to judge it. Give the routed judge a `model`"
            )
        return await self._reference.decide(case, material, ask)

    async def _run_tests(self, case: Case, reply: str) -> JudgeVerdict:
        from eval_assets.judges.markup import code_blocks

        code = "\n".join(code_blocks(reply)) or reply
        described = {"id": case.id, "input": case.input, "answer": case.expect.answer, "extra": case.expect.extra}
        env = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
            files = {"code": Path(scratch, "solution"), "case": Path(scratch, "case.json")}
            files["code"].write_text(code, encoding="utf-8")
            files["case"].write_text(json.dumps(described), encoding="utf-8")
            argv = [
                word.replace("{code}", str(files["code"])).replace("{case}", str(files["case"]))
                for word in self._settings.test_command
            ]
            try:
                with files["code"].open("rb") as given:
                    process = await asyncio.create_subprocess_exec(
                        *argv,
                        stdin=given,
                        stdout=output,
                        stderr=output,
                        cwd=self._folder,
                        env=env,
                        start_new_session=True,
                    )
            except OSError as error:
                return JudgeVerdict(Status.ERROR, f"`test_command` could not be started: {error}")
            try:
                ending = f"exited with {await asyncio.wait_for(process.wait(), self._settings.timeout_s)}"
            except TimeoutError:
                ending = f"did not end in {self._settings.timeout_s:g} s"
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
            output.seek(max(output.seek(0, os.SEEK_END) - _KEPT_OUTPUT, 0))
            said = output.read().decode(errors="replace").replace(scratch, "")
        # Test runners exit 1 for a failure, and 2 or more when they could not run. A signal is the code's own doing.
        status = Status.ERROR if (process.returncode or 0) > 1 else Status.of(process.returncode == 0)
        return JudgeVerdict(status, f"The tests {ending}. {said}".strip())


def _bare(text: str) -> str:
    return normalize(text.strip().rstrip(".。!！"))


def _same_maths(answer: str, reply: str) -> JudgeVerdict:
    from math_verify import parse, verify
    from math_verify.errors import TimeoutException

    def read(text: str) -> Any:
        return parse(text, fallback_mode="no_fallback", raise_on_error=True)

    def as_formula(text: str) -> Any:
        """Nothing, if it has a word: LaTeX would read "It is 7" as a product of five things."""
        if "$" in text:
            return read(text)
        return parse(f"${text}$", fallback_mode="no_fallback") if not _WORD.search(_COMMANDS.sub("", text)) else []

    try:
        wanted = [as_formula(_narrowed(text)) for text in alternatives(answer)]
        if not all(wanted):
            return JudgeVerdict(Status.ERROR, f"`expect.answer` is not a number or a LaTeX expression: {answer}")
        found = as_formula(_narrowed(reply)) or read(_narrowed(reply))
        same = bool(found) and any(verify(one, found, raise_on_error=True) for one in wanted)
    except (Exception, TimeoutException) as error:
        return JudgeVerdict(Status.ERROR, f"the two could not be compared ({type(error).__name__})")
    return JudgeVerdict(
        Status.of(same), f"Expected {answer}; the reply's answer is {found[0] if found else 'missing'}."
    )


def _narrowed(text: str) -> str:
    """The library finds a number only in ASCII and set off by spaces. NFKC on all of it would turn x² into x2."""
    narrow = "".join(unicodedata.normalize("NFKC", c) if "\uff01" <= c <= "\uff5e" else c for c in text)
    return _BESIDE_CHINESE.sub(r" \1 ", _MINUS.sub(" -", narrow)).strip()
