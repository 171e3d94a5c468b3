"""A state of the user's code: a name that holds for as long as nothing that the code consulted changes.

Much of that shows only while the code runs, so a state's proof grows after it is named. What it gains goes into the
journal in the same write as the reply, and the whole into each table. A reverted edit finds its old state again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any

from eval_assets.errors import UsageError
from eval_assets.fingerprint import digest, file_digest
from eval_assets.store.journal import Journal
from eval_assets.suite.dataset import matching_paths
from eval_assets.suite.folder import SUITE_FILE, Suite, prompt_files
from eval_assets.suite.setting_types import CodeSettings
from eval_assets.usercode.contents import ABSENT, PACKAGE, PYTHON, VARIABLE, Contents
from eval_assets.usercode.observer import Access, Event
from eval_assets.usercode.own_writes import Lineage, OwnWrites
from eval_assets.usercode.reach import is_a_model
from eval_assets.usercode.recorder import Recorder, Seen, recording
from eval_assets.usercode.sources import data_under, files_under, is_by_product, read_sources
from eval_assets.usercode.variables import value_at_start

Proof = dict[str, str]
"""The hash of each thing that was consulted, or one of the words below."""
Stored = Callable[[], Iterable[tuple[str, dict[str, Any]]]]
"""Gives the state and the details of each table that could be reused."""
_OUTPUT, _MIXED, _REACHED, _IGNORED = "only written", "changed while it ran", "reached", "ignored"
_FOLDER, _WRITTEN = "each file counts", "written"


class UserCode:
    """The code behind some `module:attr` targets, as one `user` of it, such as a version, depends on it."""

    def __init__(
        self,
        suite: Suite,
        user: str,
        targets: Sequence[str],
        settings: CodeSettings,
        place: str,
        journal: Journal,
        contents: Contents,
        stored: Stored,
    ) -> None:
        self._suite, self._settings, self._journal, self._contents = suite, settings, journal, contents
        self._targets, self._owner, self._stored = sorted(targets), digest([user, sorted(targets)]), stored
        self._sources = read_sources(targets, suite.folder, place)
        self._declared = {VARIABLE + name for name in settings.env}
        for pattern in settings.watch:
            if not (paths := matching_paths(suite.folder, pattern)):
                raise UsageError(f"{place}: no file matches `watch: {pattern}`. Paths start at the suite folder.")
            self._declared |= {contents.name(file) for path in paths for file in files_under(path)}
        self.id, self.proof, self._only_named = "", Proof(), set[str]()
        self._evidence: object = None
        self.refresh()

    def refresh(self) -> None:
        """Finds the state that holds now, or names a new one. Another run may have learnt more of it meanwhile."""
        stored: dict[str, Proof] = {}
        self._writes = OwnWrites(self._contents, self._journal)
        for state, details in self._stored():
            stored[state] = _merged(stored.get(state, {}), _proof_in(details))
            self._writes.recover(details.get("code", {}), details.get("own_writes", {}))
        states = list(dict.fromkeys([*stored, *self._journal.states(self._owner)]))
        if self._evidence == (stored, states, self._journal.consulted(self.id)):
            return
        self._found, now = self._find(), cache(self._now)
        if not self._targets:  # nothing runs, so nothing can be learnt
            self.proof = {name: now(name)[-1] for name in self._declared}
            files = {name: value for name, value in self.proof.items() if not name.startswith(VARIABLE)}
            self.id = digest([files, {name: self.proof[VARIABLE + name] for name in self._settings.env}])
            return
        for state in sorted(states, key=lambda state: state != self.id):
            if proof := self._if_it_holds(state, stored.get(state, {}), now):
                self.id, self.proof, self._only_named = state, proof, set[str]()
                break
        else:
            # Another machine must not come to the same name, since it may go on to read other things.
            last = stored.get(states[0]) or self._journal.consulted(states[0]) if states else {}
            self.proof = {name: now(name)[-1] for name in sorted(self._found)}
            self.id = digest([self._journal.identity, self._owner, states, self.proof, self._changed(last, now)])
            self._only_named = self._found - self._declared
        self._evidence = stored, states, self._journal.consulted(self.id)
        self._journal.remember_hashes(self._contents.remembered)

    def holds(self, state: str, details: dict[str, Any]) -> bool:
        """Whether a past run's code is today's. It may be another machine's, and name what this one never saw read."""
        if not self._targets:
            return state == self.id
        self._writes = OwnWrites(self._contents, self._journal)  # another version may have run since
        return bool(self._if_it_holds(state, _proof_in(details), self._now))

    def states(self) -> list[str]:
        return [self.id, *self._journal.states(self._owner)]

    def changes(self, then: Proof) -> list[str]:
        return sorted({*self._changed(then, self._now), *(self._found - then.keys())})

    @property
    def reached(self) -> list[str]:
        """What it used that cannot be seen into."""
        places = (name for name, value in self.proof.items() if value == _REACHED)
        return sorted(place for place in places if self._is_unseen(place))

    def dependencies(self) -> Proof:
        return {name: value for name, value in sorted(self.proof.items()) if value != _REACHED}

    def details(self) -> dict[str, Any]:
        """For a table, once its rows are made."""
        self._writes = OwnWrites(self._contents, self._journal)
        changed = self._changed(self.proof, self._now)
        details = {"code": self.dependencies(), "changed_while_running": changed, "reached": self.reached}
        runs_again = bool(self.reached) and not self._settings.revision
        return details | {"runs_again": runs_again, "own_writes": self._writes.left_as(self.proof)}

    def source_digests(self) -> dict[str, str]:
        """For another machine to check its copy against."""
        return {str(path): file_digest(path) for path in self._sources.modules}

    @property
    def start(self) -> tuple[str, list[Event]]:
        """What `recording` needs to know."""
        known = [(Access.READ, str(path)) for path in self._sources.modules]
        known += [(Access.PACKAGE, name) for name in self._sources.packages]
        return digest([str(self._suite.folder), self._targets]), known

    @contextmanager
    def running(self, state: str | None = None, *, is_elsewhere: bool = False) -> Iterator[None]:
        """Call `save` in the same write as each result. `state` is a past one that still holds."""
        own, self._writes = self.id, OwnWrites(self._contents, self._journal)
        self.id, self._saved = state or own, self._journal.consulted(state or own)
        proof, self.proof = self.proof, _merged(self._saved, self.proof) if self.id == own else dict(self._saved)
        self.proof |= dict.fromkeys((f"ignore: {pattern}" for pattern in self._settings.ignore), _IGNORED)
        self._unsaved, self._rewritten = set(self.proof), set[str]()
        self._recorder: Recorder | None = None
        with ExitStack() as stack:
            if not is_elsewhere:
                self._recorder = stack.enter_context(recording(self._contents, *self.start))
                self.learn(self._recorder.drain())
            try:
                yield
            finally:
                with self._journal.together():
                    self.save(is_over=True)
                self.id, self.proof = own, self.proof if self.id == own else proof

    def learn(self, events: list[Seen], *, is_elsewhere: bool = False) -> None:
        written = {seen.name for seen in events if seen.access is Access.WRITE} | self._writes.writing.keys()
        # A folder is listed here and now, so the files that the code has made in it must be known first.
        for seen in sorted(events, key=lambda seen: seen.access is Access.LIST):
            name = seen.name
            if is_elsewhere and seen.digest and name in self.proof and name in written:
                self._writes.writing.setdefault(name, [self.proof[name]])  # other workers write to it too
            elif is_elsewhere and seen.digest and name not in written and seen.digest != self._contents.digest(name):
                self._learn_one(Seen(Access.REACH, f"a Dask worker's own {name}" if self._counts(name) else ""))
                seen = seen._replace(digest="")
            self._learn_one(seen)

    def save(self, *, is_over: bool = False) -> None:
        if self._recorder:
            self.learn(self._recorder.drain())
        if is_over:  # a C library may have read either content, and a module is read once
            edited = [name for name in self._changed(self.proof, self._now) if not name.endswith(".py")]
            self._add(dict.fromkeys(edited, _MIXED))
            self._journal.remember_hashes(self._contents.remembered)
        touched = (
            self._writes.writing.keys() if is_over else self._rewritten | (self._unsaved & self._writes.writing.keys())
        )
        read = {name for name in touched if self.proof.get(name, _OUTPUT) != _OUTPUT}
        self._writes.save(touched, read, is_over=is_over)
        self._add({f"writes: {name}": _WRITTEN for name in read if self._writes.has_changed(name)})
        for name in filter(self._writes.is_log, self._only_named if is_over else ()):
            self.proof[name] = _OUTPUT
            self._unsaved.add(name)
        if self._targets:
            news = {name: self.proof[name] for name in self._unsaved if name in self.proof}
            self._journal.add_consulted(self._owner, self.id, news)
        self._unsaved = set()

    def _learn_one(self, seen: Seen) -> None:
        name, access = seen.name, seen.access
        if not name or not self._counts(name):
            return
        if access is Access.REACH:
            self._add({name: _REACHED} if self._is_unseen(name) else {})
        elif access is Access.WRITE:
            self._writes.begin(seen)
            self._unsaved.add(name)
            is_spelt = name.rpartition("/")[2] in self._sources.file_names
            if name in self._only_named or (is_spelt and name not in self.proof):
                self.proof[name] = _OUTPUT
            elif name in self.proof:
                self._rewritten.add(name)
        elif access is Access.NAME_ALL:
            self._add({name: _FOLDER})
        elif access in (Access.NAME, Access.LOOK):
            if name in self._writes.writing or is_by_product(name):
                return
            if name not in self.proof and (access is Access.LOOK or not self._writes.is_log(name)):
                self._add({name: self._value(seen)})
                self._only_named.add(name)
            if access is Access.LOOK and seen.digest == ABSENT:  # what it makes for want of it is no log
                self._only_named.discard(name)
        elif not (access is Access.PACKAGE and self._is_in_the_suite(name)):
            self._only_named.discard(name)
            self._add({name: self._value(seen)})

    def _value(self, seen: Seen) -> str:
        is_hashed = seen.digest and seen.name not in self._declared
        lineage = self._writes.lineage_of(seen.name, seen.digest, seen.stamp) if is_hashed else self._now(seen.name)
        return self.proof[seen.name] if self.proof.get(seen.name) in lineage else lineage[-1]

    def _add(self, news: Proof) -> None:
        self.proof |= _merged({name: self.proof[name] for name in news if name in self.proof}, news)
        self._unsaved |= news.keys()

    def _if_it_holds(self, state: str, stored: Proof, now: Callable[[str], Lineage]) -> Proof | None:
        """The journal then keeps what only a table had, since that table's replies may be copied there too."""
        known = self._journal.consulted(state)
        proof = _merged(stored, known) | {name: value for name, value in known.items() if value == _OUTPUT}
        if not self._found <= proof.keys() or any(self._differs(name, proof, now) for name in proof):
            return None
        self._journal.add_consulted(self._owner, state, dict(proof.items() - known.items()))
        return proof

    def _changed(self, proof: Proof, now: Callable[[str], Lineage]) -> Proof:
        return {name: now(name)[-1] for name in proof if self._differs(name, proof, now)}

    def _differs(self, name: str, proof: Proof, now: Callable[[str], Lineage]) -> bool:
        if (value := proof[name]) == _IGNORED:
            return name.removeprefix("ignore: ") not in self._settings.ignore
        if value in (_REACHED, _WRITTEN) or not self._counts(name) or (value == _OUTPUT and name not in self._declared):
            return False
        if value == _FOLDER:
            return not self._data_in([self._contents.path(name)]) <= proof.keys()
        # To a version that never writes a file, another version that does is someone else.
        is_its_own = f"writes: {name}" in proof or self._writes.has_changed(name)
        return value not in (now(name) if is_its_own else now(name)[-1:])

    def _now(self, name: str) -> Lineage:
        if name.startswith(VARIABLE) and name in self._declared:
            return [digest(value_at_start(name[1:]))]
        is_as_it_is = name.startswith((VARIABLE, PACKAGE)) or name in self._declared
        return [self._contents.digest(name)] if is_as_it_is else self._writes.lineage(name)

    def _find(self) -> set[str]:
        """All that every state must cover."""
        sources, folder, name_of = self._sources, self._suite.folder, self._contents.name
        cases = [path for pattern in self._suite.settings.cases for path in matching_paths(folder, pattern)]
        suites_own = {folder / SUITE_FILE, *prompt_files(folder), *cases}
        named = sources.named - {folder / "labels", folder / "baselines"}
        names = self._data_in(named) - set(map(name_of, suites_own))
        names |= {*map(name_of, sources.modules), *(VARIABLE + name for name in sources.variables)}
        names |= {PYTHON, *(PACKAGE + name for name in sources.packages)} if self._targets else set()
        return set(filter(self._counts, names)) | self._declared

    def _data_in(self, paths: Iterable[Path]) -> set[str]:
        names = {self._contents.name(file) for path in paths for file in data_under(path)}
        return {
            name
            for name in names
            if self._counts(name) and not (self._writes.is_own(name) or self._writes.is_log(name))
        }

    def _counts(self, name: str) -> bool:
        patterns = (pattern.rstrip("/") for pattern in self._settings.ignore)
        return name in self._declared or not any(fnmatch(name, p) or fnmatch(name, f"{p}/*") for p in patterns)

    def _is_unseen(self, place: str) -> bool:
        base_urls = (model.base_url for model in self._suite.settings.models.values())
        return self._counts(place) and not is_a_model(place, base_urls)

    def _is_in_the_suite(self, package: str) -> bool:
        """Its files count, and nothing can come before it."""
        module = self._suite.folder / package.removeprefix(PACKAGE)
        return module.with_suffix(".py").is_file() or (module / "__init__.py").is_file()


def _proof_in(details: dict[str, Any]) -> Proof:
    return dict(details.get("code", {})) | dict.fromkeys(details.get("reached", ()), _REACHED)


def _merged(one: Proof, other: Proof) -> Proof:
    """Replies that were made from two contents of one thing are never reused."""
    both = {name: {one[name], other[name]} - {_OUTPUT} or {_OUTPUT} for name in one.keys() & other.keys()}
    return one | other | {name: values.pop() if len(values) == 1 else _MIXED for name, values in both.items()}
