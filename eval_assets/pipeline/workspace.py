"""A suite together with its store and journal, open for one command or one Dagster run."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Protocol

from eval_assets.errors import UsageError
from eval_assets.store.disk import naming_a_full_disk
from eval_assets.store.home import Home
from eval_assets.store.journal import Journal, open_journal
from eval_assets.store.scratch import remove_abandoned
from eval_assets.store.tables import Partition, Store, pin_file
from eval_assets.suite.folder import SUITE_FILE, Suite, read_suite_file, require_suite
from eval_assets.suite.model_settings import ModelSettings
from eval_assets.suite.split import SPLITS
from eval_assets.usercode.contents import Contents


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
    rounds_sampled: set[str] = field(default_factory=set)
    """Those whose `agent_runs` this very command built."""
    case_digests: dict[object, str] = field(default_factory=dict)
    """Versions share their cases, and there may be hundreds of versions."""

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.suite.folder, key_variables(self.suite.settings.models), self.journal.hashes())

    def stored_states(self, version: str, code_input: str, *assets: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """The state of the code behind each table of a version that could be reused, with the table's details."""
        partitions = [Partition(version, split, partial) for split, partial in product(SPLITS, (False, True))]
        tables = [self.store.newest(asset, partition) for asset, partition in product(assets, partitions)]
        if (pinned := pin_file(self.suite.folder, version)).path.exists():  # so that CI knows the agent for the same
            with suppress(UsageError):  # a damaged pin is reported where it is compared with
                tables.append(pinned if pinned.provenance else None)
        for table in tables:
            if table and code_input in table.provenance.inputs:
                yield table.provenance.inputs[code_input], table.details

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
    store = Store(home, suite.settings.store)
    with naming_a_full_disk(home):
        remove_abandoned(home)
        with open_journal(home) as journal:
            yield Workspace(suite, home, store, journal, progress)


def open_store(folder: Path) -> Store:
    """Without the journal or any other setting, so that a local store can be audited whatever else is broken."""
    require_suite(folder)
    home = Home(folder.resolve())
    try:
        written = read_suite_file(folder).value
    except UsageError:
        # Never vouch for the local tables when the suite means others.
        if re.search(rb"(?m)^[^\w\s#]*store\W*:", (folder / SUITE_FILE).read_bytes()):
            raise
        return Store(home)
    url = written.get("store") if isinstance(written, dict) else None
    return Store(home, None if url is None else str(url).strip())


def key_variables(models: dict[str, ModelSettings]) -> set[str]:
    return {model.api_key_env for model in models.values() if model.api_key_env}


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
