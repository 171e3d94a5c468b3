"""A revision of the user's code: a name that holds for as long as none of the files it depends on changes.

Some of those files show up only while the code runs, so a revision's list grows after it is named, and
the journal keeps each list. That is also what lets a reverted edit find its old results.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatch
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path

from eval_assets.errors import UsageError
from eval_assets.fingerprint import digest, file_digest
from eval_assets.store.journal import Journal
from eval_assets.suite.dataset import matching_paths
from eval_assets.suite.folder import SUITE_FILE, Suite, prompt_files
from eval_assets.suite.setting_types import CodeSettings
from eval_assets.usercode.loading import inside_suite
from eval_assets.usercode.observer import Access, watching_files
from eval_assets.usercode.own_writes import OwnWrites
from eval_assets.usercode.sources import code_files, files_under, is_users

NoteFiles = Callable[..., None]
"""Takes any accesses that were seen in another process."""


@dataclass
class Revision:
    id: str
    files: dict[str, str]
    env: dict[str, str]
    observed: list[str] = field(default_factory=list)


class UserCode:
    """The code behind some `module:attr` targets, as one `user` of it, such as a version, depends on it."""

    def __init__(
        self, suite: Suite, user: str, targets: Sequence[str], settings: CodeSettings, place: str, journal: Journal
    ) -> None:
        self._suite, self._settings, self._journal = suite, settings, journal
        self._key = digest([user, sorted(targets)])
        self._writes = OwnWrites(suite.folder, journal)
        self._watched = self._watched_files(place)
        self._find_sources = partial(code_files, targets, suite.folder, place)
        self._sources = self._find_sources()
        self._found = self._inputs({self._name(path) for path in self._sources - self._suites_own}) | self._watched
        self._env = {name: digest(os.environ.get(name)) for name in settings.env}
        self.revision = self._current_revision()

    def dependencies(self) -> dict[str, str]:
        """The hash of each file and variable."""
        return self.revision.files | {f"${name}": value for name, value in self._env.items()}

    def source_digests(self) -> dict[str, str]:
        """For another machine to check its copy against."""
        return {
            self._name(path): file_digest(path) for path in self._sources if path.suffix == ".py" and is_users(path)
        }

    def is_unchanged(self, dependencies: dict[str, str]) -> bool:
        """Against a stored list, which may come from another machine and name files that this one never saw opened."""
        env = {name[1:]: value for name, value in dependencies.items() if name.startswith("$")}
        files = {name: value for name, value in dependencies.items() if not name.startswith("$")}
        self._writes.load()  # another version may have run since
        return self._matches(Revision("", files, env), self._writes.digest)

    def changed_since(self) -> dict[str, str]:
        """Files that differ from this revision by now: after a run, what a child process wrote or the user edited."""
        sources = {self._name(path) for path in self._find_sources() - self._suites_own}
        now = {name: self._writes.digest(name) for name in sorted(self._inputs(sources | set(self.revision.files)))}
        return {name: value for name, value in now.items() if value != self.revision.files.get(name)}

    @contextmanager
    def running(self) -> Iterator[NoteFiles]:
        """Gives a function that notes what the code has opened. Call it before journalling a result."""
        self._writes.start_run()
        self._save()
        with inside_suite(self._suite.folder), watching_files() as opened:
            try:
                yield lambda *elsewhere: self._learn(chain(opened.drain(), elsewhere))
            finally:
                self._learn(opened.drain())
                self._writes.end_run()
                self._save()

    def _learn(self, accesses: Iterable[tuple[Path, Access]]) -> None:
        revision, writes, changed = self.revision, self._writes, False
        for path, access in accesses:
            name = self._name(path)
            if name in self._watched or name in writes.outputs or not self._could_matter(path, access):
                continue
            changed = True
            if access is Access.WRITE and name not in revision.observed:
                writes.outputs.add(name)
                revision.files.pop(name, None)
                continue
            if name not in revision.observed:
                revision.observed.append(name)
                revision.files.setdefault(name, writes.digest(name))
            if access is not Access.READ:  # a listing changes with the code's own outputs
                writes.expect_changes(name, revision.files[name])
        if changed:
            self._save()

    def _save(self) -> None:
        self._writes.save()
        self._journal.save_code_revision(self._key, self.revision.id, asdict(self.revision))

    def _current_revision(self) -> Revision:
        earlier = [Revision(**record) for record in self._journal.code_revisions(self._key)]
        digest_now = cache(self._writes.digest)
        for revision in earlier:
            if self._matches(revision, digest_now):
                return revision
        observed = self._inputs({name for revision in earlier for name in revision.observed})
        files = {name: digest_now(name) for name in sorted(self._found | observed)}
        return Revision(digest([files, self._env]), files, self._env, sorted(observed))

    def _matches(self, revision: Revision, digest_now: Callable[[str], str]) -> bool:
        names = self._inputs(set(revision.files))
        same_list = revision.env == self._env and self._found <= names
        return same_list and all(digest_now(name) == revision.files[name] for name in names)

    def _inputs(self, names: set[str]) -> set[str]:
        return {name for name in names - self._writes.outputs if not self._is_ignored(name)} | (names & self._watched)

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

    def _could_matter(self, path: Path, access: Access) -> bool:
        if not is_users(path) or path.suffix == ".log" or (path.is_dir() and access is not Access.LIST):
            return False
        if (dagster_home := os.environ.get("DAGSTER_HOME")) and path.is_relative_to(dagster_home):
            return False
        folder = path if access is Access.LIST else path.parent
        below_roots = [folder.relative_to(root) for root in self._roots if folder.is_relative_to(root)]
        return path.suffix == ".py" or not all(map(_is_hidden, below_roots))

    def _is_ignored(self, name: str) -> bool:
        patterns = [pattern.rstrip("/") for pattern in self._settings.ignore]
        return any(fnmatch(name, pattern) or fnmatch(name, f"{pattern}/*") for pattern in patterns)

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._suite.folder)).as_posix()


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)
