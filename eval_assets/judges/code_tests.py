"""Running the suite's `test_command` on the code in a reply."""

import asyncio
import json
import os
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

from eval_assets.judges.judge import JudgeVerdict
from eval_assets.status import Status
from eval_assets.suite.case import Case
from eval_assets.suite.judge_settings import RoutedJudgeSettings

# A model wrote the code under test, so it gets no key.
_KEPT_VARIABLES = ("PATH", "HOME", "LANG", "PYTHONPATH", "VIRTUAL_ENV", "SYSTEMROOT")
_KEPT_OUTPUT = 2_000


async def run_tests(settings: RoutedJudgeSettings, suite_folder: Path, case: Case, reply: str) -> JudgeVerdict:
    env = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
        code_file, case_file = _write_files(scratch, case, reply)
        argv = [w.replace("{code}", str(code_file)).replace("{case}", str(case_file)) for w in settings.test_command]
        try:
            with code_file.open("rb") as code:
                process = await asyncio.create_subprocess_exec(
                    *argv, stdin=code, stdout=output, stderr=output, cwd=suite_folder, env=env, start_new_session=True
                )
        except OSError as error:
            return JudgeVerdict(Status.ERROR, f"`test_command` could not be started: {error}")
        ending = await _ending(process, settings.timeout_s)
        output.seek(max(output.seek(0, os.SEEK_END) - _KEPT_OUTPUT, 0))
        said = output.read().decode(errors="replace").replace(scratch, "")
    # Test runners exit 1 for a failure, and 2 or more when they could not run. A signal is the code's own doing.
    status = Status.ERROR if (process.returncode or 0) > 1 else Status.of(process.returncode == 0)
    return JudgeVerdict(status, f"The tests {ending}. {said}".strip())


def _write_files(folder: str, case: Case, reply: str) -> tuple[Path, Path]:
    from eval_assets.judges.markup import code_blocks

    code_file, case_file = Path(folder, "solution"), Path(folder, "case.json")
    code_file.write_text("\n".join(code_blocks(reply)) or reply, encoding="utf-8")
    described = {"id": case.id, "input": case.input, "answer": case.expect.answer, "extra": case.expect.extra}
    case_file.write_text(json.dumps(described), encoding="utf-8")
    return code_file, case_file


async def _ending(process: asyncio.subprocess.Process, limit_s: float) -> str:
    """Nothing that the tests started outlives them."""
    try:
        async with asyncio.timeout(limit_s):
            return f"exited with {await process.wait()}"
    except TimeoutError:
        return f"did not end in {limit_s:g} s"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
