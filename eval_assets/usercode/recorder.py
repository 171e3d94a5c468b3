"""Naming and hashing what the observer sees, at that moment and in the process that runs the code."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType, ModuleType
from typing import NamedTuple

from eval_assets.errors import UsageError
from eval_assets.usercode import observer
from eval_assets.usercode.contents import PACKAGE, VARIABLE, Contents
from eval_assets.usercode.loading import forget_unobserved, inside_suite, start_afresh
from eval_assets.usercode.mentions import mentions
from eval_assets.usercode.observer import Access, Event
from eval_assets.usercode.places import is_a_librarys, package_of
from eval_assets.usercode.reach import NATIVE_CLIENTS
from eval_assets.usercode.sources import data_under, may_hold_data

_loaded_as: dict[str, str] = {}
_read_as: dict[str, str] = {}
"""The stamp of each file that the imported code has read and does not write."""


class Seen(NamedTuple):
    access: Access
    name: str
    digest: str = ""
    """From before a write. Empty for a folder."""
    stamp: str = ""


class Recorder:
    def __init__(self, contents: Contents) -> None:
        self._contents, self._lock = contents, threading.RLock()
        self._heard: dict[Event, str] = {}
        self._new: list[Seen] = []
        self._walked: set[str] = set()
        self._modules = 0

    def hear(self, access: Access, subject: str) -> None:
        with self._lock:
            is_path = access not in (Access.VARIABLE, Access.PACKAGE, Access.REACH)
            name = self._contents.name(subject) if is_path else subject
            # A file is hashed again if someone else has edited it since it was last read.
            may_differ = access is Access.READ and (Access.WRITE, subject) not in self._heard
            stamp = self._contents.stamp(name) if may_differ else ""
            if (before := self._heard.get((access, subject))) != stamp:
                self._heard[access, subject] = stamp
                if stamp:
                    _read_as.setdefault(name, stamp)
                elif access is Access.WRITE:
                    _read_as.pop(name, None)
                if is_path:
                    self._path(access, Path(subject), name)
                else:
                    self._other(access, subject)
                if before is None:
                    self.recall(subject)

    def recall(self, key: str) -> None:
        for event in [*observer.kept_by_user.get(key, ()), *observer.kept_by_library.get(key, ())]:
            self.hear(*event)

    def drain(self) -> list[Seen]:
        """What is new since the last call."""
        with self._lock:
            if self._modules != len(sys.modules):
                self._modules = len(sys.modules)
                self._follow_packages()
            new, self._new = self._new, []
        return [self._package(seen.name) if seen.access is Access.PACKAGE else seen for seen in new]

    def _path(self, access: Access, path: Path, name: str) -> None:
        if access is Access.NAME_ALL:
            if may_hold_data(path, self._contents.folder) and path.is_dir():
                for file in data_under(path):
                    self.hear(Access.NAME, str(file))
                self._new.append(Seen(access, f"{name}/"))
            elif not path.is_dir():
                self.hear(Access.NAME, str(path))
        elif not os.path.isdir(path):  # noqa: PTH112
            self._new.append(Seen(access, name, self._contents.digest(name), self._contents.stamp(name)))
            is_input = access is Access.READ and (Access.WRITE, str(path)) not in self._heard
            for event in mentions(path, self._contents.folder) if is_input else ():
                self.hear(*event)
        elif access is Access.LIST:
            self._new.append(Seen(access, name))
        if access is Access.WRITE and not os.path.isdir(path.parent):  # noqa: PTH112
            self.hear(Access.READ, str(path.parent))

    def _other(self, access: Access, subject: str) -> None:
        if access is Access.VARIABLE:
            self._new.append(Seen(access, VARIABLE + subject, self._contents.digest(VARIABLE + subject)))
        elif access is Access.REACH or is_a_librarys(subject):
            self._new.append(Seen(access, subject))

    def _follow_packages(self) -> None:
        """A package that eval-assets had already imported is not looked for again, so its users are searched for it."""
        while used := [
            name
            for name in sys.modules.copy().keys() - self._walked
            if (Access.PACKAGE, top := name.partition(".")[0]) in self._heard and is_a_librarys(top)
        ]:
            self._walked.update(used)
            for package in {found.partition(".")[0] for name in used for found in _modules_used_by(name)}:
                self.hear(Access.PACKAGE, package)
        for name in NATIVE_CLIENTS.keys() & self._walked:
            self.hear(Access.REACH, f"{NATIVE_CLIENTS[name]} (through {name})")

    def _package(self, name: str) -> Seen:
        now = self._contents.digest(PACKAGE + name)
        is_loaded = package_of(getattr(sys.modules.get(name), "__file__", None) or "")
        if is_loaded and _loaded_as.setdefault(name, now) != now:
            raise UsageError(f"`{name}` has changed since this process or Dask worker imported it. Restart that.")
        return Seen(Access.PACKAGE, PACKAGE + name, now)


def _modules_used_by(name: str) -> Iterator[str]:
    module = sys.modules.get(name)
    # Neither `isinstance` nor `vars`, which would wake a lazy proxy.
    values = object.__getattribute__(module, "__dict__").values() if issubclass(type(module), ModuleType) else ()
    for value in list(values):
        if type(value) is ModuleType:
            yield value.__name__
        elif issubclass(type(value), type | FunctionType) and isinstance(value.__module__, str):
            yield value.__module__


@contextmanager
def recording(contents: Contents, key: str, known: list[Event]) -> Iterator[Recorder]:
    """`key` names the code, and `known` is what its source imports. New `contents` mean a new command."""
    recorder = Recorder(contents)
    if any(contents.stamp(name) != stamp for name, stamp in _read_as.items()):  # edited since another version ran
        _read_as.clear()
        start_afresh()
    with inside_suite(contents.folder, contents):
        forget_unobserved({subject for access, subject in known if access is Access.READ})
        for event in known:
            recorder.hear(*event)
        recorder.recall(key)
        observer.listeners.append(listener := (key, recorder.hear))
        try:
            yield recorder
        finally:
            observer.listeners.remove(listener)
