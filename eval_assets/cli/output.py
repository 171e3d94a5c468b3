"""Where a command's words go, and how it ends."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import TextIO

import typer
from pydantic_core import to_json
from rich.console import Console

from eval_assets.errors import UsageError, problems_of
from eval_assets.reports.terminal import say

_MOST_PROBLEMS = 200
_BAD_INPUT = 2


class Output:
    def __init__(self, as_json: bool, stdout: TextIO) -> None:
        self.as_json, self.stdout = as_json, stdout
        # A copy, which is still heard while the agent is muted on the test split.
        self.stderr = _console(os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding, errors="backslashreplace"))
        self.console = self.stderr if as_json else _console(stdout)

    def line(self, text: str = "", style: str = "") -> None:
        say(self.console, text, style)

    def result(self, value: object) -> None:
        if self.as_json:
            self.stdout.write(json_text(value))

    def save(self, path: Path, text: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        self.say(f"Wrote {path}")

    def say(self, message: str) -> None:
        say(self.stderr, message, "dim")

    @contextmanager
    def task(self, label: str, total: int) -> Iterator[Callable[[], None]]:
        if not self.stderr.is_terminal:
            yield lambda: None
            return
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=self.stderr, transient=True, refresh_per_second=5) as bar:
            yield partial(bar.advance, bar.add_task(label, total=total))


def json_text(value: object) -> str:
    return to_json(value, indent=2).decode() + "\n"


@contextmanager
def command_output(as_json: bool) -> Iterator[Output]:
    with _reserved_stdout() as stdout:
        output = Output(as_json, stdout)
        try:
            yield output
        except BrokenPipeError:
            raise
        except (UsageError, OSError) as error:
            problems = problems_of(error)
            for problem in problems[:_MOST_PROBLEMS]:
                say(output.stderr, f"error: {problem}", "red")
            if len(problems) > _MOST_PROBLEMS:
                say(output.stderr, f"… and {len(problems) - _MOST_PROBLEMS} more. --json lists them all.", "red")
            output.result({"errors": problems})
            raise typer.Exit(_BAD_INPUT) from None


@contextmanager
def _reserved_stdout() -> Iterator[TextIO]:
    """Standard output for the command alone. What an agent or its child process prints goes to standard error."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace") as reserved:
        os.dup2(2, 1)
        with redirect_stdout(sys.stderr):
            yield reserved


def _console(file: TextIO) -> Console:
    # A pipe has no width, and rich would fold tables at 80 columns.
    return Console(file=file, highlight=False, width=None if file.isatty() else 160)
