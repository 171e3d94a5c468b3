"""A suite together with its store and journal, open for one command or one Dagster run."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Protocol

from eval_assets.store.home import Home
from eval_assets.store.journal import Journal, open_journal
from eval_assets.store.tables import Store
from eval_assets.suite.folder import Suite


class Progress(Protocol):
    def task(self, label: str, total: int) -> AbstractContextManager[Callable[[], None]]:
        """Gives the function to call after each unit of work."""

    def say(self, message: str) -> None: ...


@dataclass
class Workspace:
    suite: Suite
    home: Home
    store: Store
    journal: Journal
    progress: Progress

    @cached_property
    def git_commit(self) -> str | None:
        """Ends in `-dirty` when tracked files have been edited since."""
        argv = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        env = os.environ | {"GIT_OPTIONAL_LOCKS": "0"}
        try:
            found = subprocess.run(argv, cwd=self.suite.folder, env=env, capture_output=True, text=True, check=False)
        except OSError:
            return None
        return found.stdout.strip() or None


@contextmanager
def open_workspace(folder: Path, progress: Progress) -> Iterator[Workspace]:
    suite = Suite(folder)
    home = Home(suite.folder)
    with open_journal(home) as journal:
        yield Workspace(suite, home, Store(home), journal, progress)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
