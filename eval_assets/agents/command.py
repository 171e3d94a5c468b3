"""`kind: command`: a program in any language, started for each turn, with no shell."""

import asyncio
import os
import shutil
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from pydantic_core import to_json

from eval_assets.agents.attempt import AgentFault, Session
from eval_assets.agents.result import AgentResult
from eval_assets.agents.wire import Wire
from eval_assets.errors import UsageError
from eval_assets.files.half_characters import CUT_CHARACTERS
from eval_assets.llm.completion import MOST_REPLY_BYTES, EndpointError
from eval_assets.suite.agent_settings import CommandAgentSettings

_STDERR_KEPT, _STDERR_SHOWN = 20_000, 500


class CommandAgent:
    def __init__(self, settings: CommandAgentSettings, folder: Path, place: str, redact: Callable[[str], str]) -> None:
        self._argv, self._folder, self._redact = settings.argv, folder, redact
        self._wire = Wire(settings, place)
        program = settings.argv[0]
        if not shutil.which(folder / program if os.sep in program else program):
            raise UsageError(
                f"{place}: `{redact(program)}` is neither a program on PATH nor the path of an executable file. "
                "There is no shell: list the words, as in [node, agent.js]. Paths start at the suite folder."
            )

    async def set_up(self, session: Session) -> None:
        session.held = ""  # standard error so far

    async def tear_down(self, session: Session) -> None:
        pass

    async def act(self, session: Session) -> AgentResult:
        # Files and not pipes: a child that outlives the program would hold a pipe open.
        with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
            stdin.write(to_json(self._wire.request(session)) + b"\n")
            stdin.seek(0)
            try:
                code = await self._run(stdin, stdout, stderr)
            finally:
                stderr.seek(max(stderr.seek(0, os.SEEK_END) - 4 * _STDERR_KEPT, 0))
                logged = self._redact(stderr.read().decode(errors="replace"))
                session.held = (session.held + logged)[-_STDERR_KEPT:]
                kept = {"stderr": session.held} if session.held else {}
                session.context.report(metadata=kept)
            stdout.seek(0)
            answer = stdout.read(MOST_REPLY_BYTES + 1)
        if len(answer) > MOST_REPLY_BYTES:
            raise AgentFault(f"the program's output is over the limit of {MOST_REPLY_BYTES // 2**20} MiB")
        last_words = f". Standard error: {logged.strip()[-_STDERR_SHOWN:]}" if logged.strip() else ""
        if code:
            ended = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
            raise (EndpointError if code == os.EX_TEMPFAIL else AgentFault)(f"the program {ended}{last_words}")
        try:
            result = self._wire.result(answer.decode("utf-8-sig", CUT_CHARACTERS))
        except UnicodeDecodeError:
            raise AgentFault("the program's output is not UTF-8") from None
        except AgentFault as fault:
            raise AgentFault(f"{fault}{last_words}") from None
        session.context.report(metadata=result.metadata | kept)
        return result

    async def _run(self, stdin: IO[bytes], stdout: IO[bytes], stderr: IO[bytes]) -> int:
        try:
            process = await asyncio.create_subprocess_exec(
                *self._argv, stdin=stdin, stdout=stdout, stderr=stderr, cwd=self._folder, start_new_session=True
            )
        except OSError as error:
            raise EndpointError(f"the program cannot start ({error}). A script needs a `#!` line") from None
        try:
            return await process.wait()
        finally:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses when only zombies are left
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
