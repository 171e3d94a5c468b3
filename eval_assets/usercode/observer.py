"""What the user's code consults while it runs. Python's audit events say most of it, and a few wrappers the rest."""

import builtins
import importlib
import os
import re
import socket
import sqlite3
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum, auto
from functools import cache, wraps
from pathlib import PurePath
from traceback import walk_stack
from types import BuiltinFunctionType, CodeType, FrameType
from typing import Any
from urllib.parse import unquote
from weakref import WeakSet

from eval_assets.usercode.places import is_a_librarys, is_the_machines, is_users, package_of
from eval_assets.usercode.reach import Network
from eval_assets.usercode.variables import describes_the_machine, overwritten


class Access(Enum):
    READ = auto()
    LIST = auto()
    LOOK = auto()
    """It asked whether a file is there."""
    NAME = auto()
    """A path was spelt out, perhaps for a C library, whose reading cannot be seen."""
    NAME_ALL = auto()
    """Likewise, and it may be a folder."""
    WRITE = auto()
    VARIABLE = auto()
    PACKAGE = auto()
    REACH = auto()


Event = tuple[Access, str]
listeners: list[tuple[str, Callable[[Access, str], None]]] = []
"""The last one hears. Its key names the code that is running."""
# Code may keep what it read and not read it again for the next version. So each event is remembered under the code
# that could have kept it: the user's, until that is imported afresh, and a library's for good.
kept_by_user: dict[str, set[Event]] = defaultdict(set)
kept_by_library: dict[str, set[Event]] = defaultdict(set)

_SPAWNS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork", "os.forkpty")
_SQL_WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
_GO_BETWEENS = re.compile(rf"({__name__}|os|posixpath|genericpath|pathlib.*|_?collections[._]abc|subprocess)$")
_INTROSPECTION = re.compile(
    r"(platform|uuid|ctypes\.util|distro.*|langsmith\.env.*|importlib[._]metadata.*|pkg_resources|inspect|linecache)$"
)
# One's paths are relative to a descriptor, and the other's are all of PATH.
_SAY_NOTHING = re.compile("rmtree|^_access_check$")
_LOGGERS = re.compile(r"(logging|loguru|concurrent_log_handler)(?!\.config)\b")
_is_theirs: ContextVar[bool | None] = ContextVar("is_theirs", default=None)
_their_threads: WeakSet[threading.Thread] = WeakSet()
_connecting = threading.local()
_temporary: set[str] = set()
_scanned: dict[CodeType, set[str]] = {}


@contextmanager
def observed(is_theirs: bool = True) -> Iterator[None]:
    """What happens in here, and in the tasks and threads that start here, is the user's code at work."""
    _install()
    token = _is_theirs.set(is_theirs)
    try:
        yield
    finally:
        _is_theirs.reset(token)


def _is_observed() -> bool:
    is_theirs = _is_theirs.get()
    return threading.current_thread() in _their_threads if is_theirs is None else is_theirs


def _stack() -> Iterator[FrameType]:
    """From the code that really asked."""
    return (frame for frame, _ in walk_stack(sys._getframe()) if not _GO_BETWEENS.match(_module(frame)))


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_importing() -> bool:
    return "importlib._bootstrap" in next(_stack()).f_code.co_filename


def _note(access: Access, subject: str, *, is_spawn: bool = False) -> None:
    with observed(False):
        stack, files, importing = list(_stack()), list[str](), list[str]()
        for frame in stack:
            if is_users(file := frame.f_code.co_filename):
                files.append(file)
            elif not files and frame.f_code.co_name == "<module>" and package_of(file):
                importing.append(_module(frame).partition(".")[0])
            elif not (files or importing) and _INTROSPECTION.match(_module(frame)):
                return
        if is_spawn and importing:
            return
        for key in importing:
            kept_by_library[key].add((access, subject))
        for key, hear in listeners[-1:]:
            is_a_librarys_read = access is Access.READ and package_of(stack[0].f_code.co_filename)
            (kept_by_library if is_a_librarys_read else kept_by_user)[key].add((access, subject))
            hear(access, subject)
        for key in files:
            kept_by_user[key].add((access, subject))


def _note_path(access: Access, given: object) -> None:
    if not isinstance(given, str | bytes | os.PathLike) or "\0" in (path := os.fsdecode(given)):
        return
    path = os.path.abspath(path)  # noqa: PTH100
    if is_the_machines(path) or "__pycache__" in path or not _temporary.isdisjoint(_with_parents(path)):
        return
    if package := package_of(path):
        if access not in (Access.NAME, Access.LOOK):
            _note(Access.PACKAGE, package)
        return
    asker = next(_stack())
    is_rotating = access in (Access.LOOK, Access.LIST) and _LOGGERS.match(_module(asker))
    if not (is_rotating or _SAY_NOTHING.search(asker.f_code.co_name)):
        _note(access, path)


def _with_parents(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition(os.sep)[0]


def _on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if (handle := _HANDLERS.get(event)) and _is_observed():
        handle(*arguments)


def _on_open(path: object, _: object, flags: int) -> None:
    if isinstance(path, str) and path.endswith(".pyc") and is_users(path) and _is_importing():
        # Python trusts bytecode by the source's size and time. Refused that, it compiles the source.
        raise FileNotFoundError(path)
    if not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        _note_path(Access.READ, path)
    if flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT):
        _note_path(Access.WRITE, path)


def _on_sqlite(database: Any) -> None:
    path, query = os.fsdecode(database), ""
    if path.startswith("file:"):
        path, _, query = unquote(re.sub("^file:(//[^/]*)?", "", path)).partition("?")
    _connecting.path = None if path in ("", ":memory:") or "mode=memory" in query else os.path.abspath(path)  # noqa: PTH100
    _note_path(Access.READ, _connecting.path)
    if _connecting.path and "mode=r" not in query.replace("mode=rwc", "") and not os.path.lexists(path):
        _note_path(Access.WRITE, path)


def _on_connected(connection: sqlite3.Connection) -> None:
    """Most code opens a database for writing and only reads it. An edit meanwhile must not pass for its own."""
    path = _connecting.path

    def authorize(action: int, subject: str | None, value: str | None, *_: object) -> int:
        if action == sqlite3.SQLITE_ATTACH and subject:
            _on_sqlite(subject)
        elif action in _SQL_WRITES or (action == sqlite3.SQLITE_PRAGMA and subject == "journal_mode" and value):
            _note_path(Access.WRITE, path)
        return sqlite3.SQLITE_OK

    connection.set_authorizer(authorize)


def _on_listing(path: object) -> None:
    if not _is_importing():
        _note_path(Access.LIST, path or ".")


def _on_change(*paths: object) -> None:
    for path in paths:
        _note_path(Access.WRITE, path)


def _on_spawn(*_: object) -> None:
    _note(Access.REACH, "a subprocess", is_spawn=True)


def _on_import(name: str, _: object = None, __: object = None, ___: object = None, level: int = 0) -> None:
    """For a package that is imported already. Those that a module imports at its top are found among its globals."""
    if not level and sys._getframe(2).f_code.co_name != "<module>" and is_a_librarys(top := name.partition(".")[0]):
        _note(Access.PACKAGE, top)


def _on_variable(_: object, key: str | bytes) -> None:
    name, reader = os.fsdecode(key), next(_stack()).f_code
    if name in _scanned.get(reader, ()):  # a copy of the whole environment says nothing of what is used
        _scanned[reader].discard(name)
    elif is_users(reader.co_filename) or not describes_the_machine(name):
        _note(Access.VARIABLE, name)
        if is_users(reader.co_filename) and not describes_the_machine(name):
            with observed(False):
                if os.path.exists(value := os.environ.get(name, "")):  # noqa: PTH110
                    _note_path(Access.NAME_ALL, value)


def _on_scan(_: object) -> None:
    with observed(False):
        _scanned[next(_stack()).f_code] = set(os.environ)


def _on_setting(_: object, key: str | bytes, *__: object) -> None:
    with observed(False):
        overwritten.setdefault(name := os.fsdecode(key), os.environ.get(name))


def _on_built_path(path: str | PurePath) -> None:
    if is_users(sys._getframe(2).f_code.co_filename):
        _note_path(Access.NAME, path)


def _on_expanded_path(path: str) -> None:
    """Arrow expands every path before its C++ opens it."""
    if _module(sys._getframe(2)).startswith("pyarrow"):
        _note_path(Access.NAME_ALL, path)
    elif is_users(sys._getframe(2).f_code.co_filename):
        _note_path(Access.NAME, path)


class _Imports:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        """Finds nothing, and sees also the imports that fail."""
        if _is_observed() and is_a_librarys(name):
            _note(Access.PACKAGE, name)


_NETWORK = Network(lambda place: _note(Access.REACH, place))
_HANDLERS: dict[str, Callable[..., None]] = {
    "open": _on_open,
    "sqlite3.connect": _on_sqlite,
    "import": lambda _, extension, *__: _note_path(Access.READ, extension),
    "ctypes.dlopen": lambda path: _note_path(Access.NAME, path),
    "os.rename": lambda source, target, *_: _on_change(source, target),
    "socket.connect": _NETWORK.connecting,
    **dict.fromkeys(("os.mkdir", "os.remove", "os.truncate"), lambda path, *_: _on_change(path)),
    **dict.fromkeys(("os.listdir", "os.scandir"), _on_listing),
    **dict.fromkeys(("tempfile.mkstemp", "tempfile.mkdtemp"), lambda path: _temporary.add(os.fsdecode(path))),
    **dict.fromkeys(_SPAWNS, _on_spawn),
}


def _wrap(owner: Any, name: str, before: Callable[..., None] | None, after: Callable[..., None] | None = None) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        if not _is_observed():
            return original(*arguments, **keywords)
        if before and arguments:
            before(*arguments)
        result = original(*arguments, **keywords)
        if after:
            after(result)
        return result

    # A built-in function does not become a method when a class holds it.
    setattr(owner, name, staticmethod(wrapper) if isinstance(original, BuiltinFunctionType) else wrapper)
    for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        able.update([getattr(owner, name)] if original in able else [])


@cache
def _install() -> None:
    from multiprocessing.process import BaseProcess

    sys.addaudithook(_on_audit)
    sys.meta_path.insert(0, _Imports)
    _wrap(type(os.environ), "__getitem__", _on_variable)
    _wrap(type(os.environ), "__iter__", _on_scan)
    _wrap(builtins, "__import__", _on_import)
    _wrap(importlib, "import_module", None, lambda module: _note_path(Access.READ, vars(module).get("__file__")))
    _wrap(threading.Thread, "start", _their_threads.add)
    _wrap(BaseProcess, "start", _on_spawn)
    _wrap(socket, "getaddrinfo", _NETWORK.looking_up, _NETWORK.looked_up)
    _wrap(os.path, "expanduser", None, _on_expanded_path)
    for name in ("__setitem__", "__delitem__"):
        _wrap(type(os.environ), name, _on_setting)
    for module in (sqlite3, sqlite3.dbapi2):
        _wrap(module, "connect", None, _on_connected)
    for name in ("stat", "access"):
        _wrap(os, name, lambda path, *_: _note_path(Access.LOOK, path))
    for name in ("send", "sendall"):
        _wrap(socket.socket, name, _NETWORK.sending)
    for owner, name in ((os.path, "join"), (PurePath, "__truediv__"), (PurePath, "joinpath"), (PurePath, "with_name")):
        _wrap(owner, name, None, _on_built_path)
