"""A revision of the user's code: a name that holds for as long as none of the files it depends on changes.

Some of those files show up only while the code runs, so a revision's list grows after it is named, and
the journal keeps each list. That is also what lets a reverted edit find its old results.
"""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatch
from functools import cache, cached_property
from pathlib import Path

from eval_assets.errors import UsageError
from eval_assets.fingerprint import digest, file_digest
from eval_assets.store.journal import Journal
from eval_assets.suite.dataset import matching_paths
from eval_assets.suite.folder import SUITE_FILE, Suite, prompt_files
from eval_assets.suite.settings import CodeSettings
from eval_assets.usercode.observer import OpenedFiles
from eval_assets.usercode.sources import code_files, files_under, is_users


@dataclass
class Revision:
    id: str
    files: dict[str, str]
    env: dict[str, str]
    observed: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)


class UserCode:
    """The code behind some `module:attr` targets."""

    def __init__(
        self, suite: Suite, targets: Sequence[str], settings: CodeSettings, place: str, journal: Journal
    ) -> None:
        self._suite, self._settings, self._journal = suite, settings, journal
        self._key = digest(sorted(targets))
        self._watched = self._watched_files(place)
        self._sources = code_files(targets, suite.folder, place)
        self.revision = self._current_revision()

    def dependencies(self) -> dict[str, str]:
        """The hash of each file and variable."""
        return self.revision.files | {f"${name}": value for name, value in self.revision.env.items()}

    def learn(self, opened: OpenedFiles) -> None:
        """Adds what the code has opened. Call it before journalling a result that may depend on that."""
        revision, changed = self.revision, False
        for path, written in opened.drain():
            name = self._name(path)
            if name in self._watched or name in revision.outputs or not self._could_matter(path):
                continue
            if written:
                revision.outputs.append(name)
                revision.files.pop(name, None)
            elif name not in revision.observed:
                revision.observed.append(name)
                revision.files.setdefault(name, self._digest(name))
            changed = True
        if changed:
            self.save()

    def save(self) -> None:
        self._journal.save_code_revision(self._key, self.revision.id, asdict(self.revision))

    def _current_revision(self) -> Revision:
        earlier = [Revision(**record) for record in self._journal.code_revisions(self._key)]
        outputs = {name for revision in earlier for name in revision.outputs}
        env = {name: digest(os.environ.get(name)) for name in self._settings.env}
        digest_now = cache(self._digest)

        def inputs(names: set[str]) -> set[str]:
            return {name for name in names - outputs if not self._is_ignored(name)} | (names & self._watched)

        found = inputs({self._name(path) for path in self._sources - self._suites_own}) | self._watched
        for revision in earlier:
            names = inputs(set(revision.files))
            if revision.env == env and found <= names and all(digest_now(n) == revision.files[n] for n in names):
                return revision
        observed = inputs({name for revision in earlier for name in revision.observed})
        files = {name: digest_now(name) for name in sorted(found | observed)}
        return Revision(digest([files, env]), files, env, sorted(observed), sorted(outputs))

    def _watched_files(self, place: str) -> set[str]:
        names: set[str] = set()
        for pattern in self._settings.watch:
            if not (paths := matching_paths(self._suite.folder, pattern)):
                raise UsageError(f"{place}: no file matches `watch: {pattern}`. Paths start at the suite folder.")
            names |= {self._name(file) for path in paths for file in files_under(path)}
        return names

    @cached_property
    def _suites_own(self) -> set[Path]:
        folder = self._suite.folder
        cases = [path for pattern in self._suite.settings.cases for path in matching_paths(folder, pattern)]
        return {folder / SUITE_FILE, *prompt_files(folder), *cases}

    @cached_property
    def _roots(self) -> set[Path]:
        folder = self._suite.folder
        repository = next((above for above in [folder, *folder.parents] if (above / ".git").exists()), folder)
        return {repository, *(path.parent for path in self._sources if not path.is_relative_to(repository))}

    def _could_matter(self, path: Path) -> bool:
        if not is_users(path) or path.suffix == ".log" or path.is_dir():
            return False
        if (dagster_home := os.environ.get("DAGSTER_HOME")) and path.is_relative_to(dagster_home):
            return False
        below = [path.parent.relative_to(root).parts for root in self._roots if path.is_relative_to(root)]
        return path.suffix == ".py" or any(not any(part.startswith(".") for part in parts) for parts in below)

    def _is_ignored(self, name: str) -> bool:
        patterns = [pattern.rstrip("/") for pattern in self._settings.ignore]
        return any(fnmatch(name, pattern) or fnmatch(name, f"{pattern}/*") for pattern in patterns)

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._suite.folder)).as_posix()

    def _digest(self, name: str) -> str:
        path = self._suite.folder / name
        return file_digest(path) if path.is_file() else "absent"
