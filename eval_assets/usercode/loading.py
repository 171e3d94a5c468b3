"""Importing the user's `module:attr`, the same way from the command line and from Dagster."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from importlib import import_module, invalidate_caches
from inspect import signature
from pathlib import Path
from types import ModuleType
from typing import Any

from eval_assets.errors import UsageError, describe, suggest
from eval_assets.usercode.observer import kept_by_user, observed
from eval_assets.usercode.places import added_to_path, is_users
from eval_assets.usercode.variables import overwritten

_imported: set[str] = set()
_command: object = None


@contextmanager
def inside_suite(folder: Path, command: object = None) -> Iterator[None]:
    """The suite folder is importable and is the working directory, wherever the run was started from."""
    global _command
    if command is None or command is not _command:
        _command = command
        start_afresh()
    invalidate_caches()
    modules, path = set(sys.modules), set(sys.path)
    sys.path.insert(0, str(folder))
    try:
        with chdir(folder):
            yield
    finally:
        if str(folder) in sys.path:
            sys.path.remove(str(folder))
        added_to_path.update(set(sys.path) - path)
        _imported.update(name for name in set(sys.modules) - modules if is_users(_file_of(name) or "<"))


def start_afresh() -> None:
    """A long-lived process must not run old code, or on old data, under the new fingerprint."""
    while _imported:
        sys.modules.pop(_imported.pop(), None)
    kept_by_user.clear()
    while overwritten:
        name, value = overwritten.popitem()
        os.environ.pop(name, None)
        os.environ.update({} if value is None else {name: value})


def forget_unobserved(files: set[str]) -> None:
    """Modules that the program around eval-assets imported are imported again, so that what they read is seen."""
    for name in sys.modules.keys() - _imported - {"__main__"}:
        if _file_of(name) in files:
            del sys.modules[name]


def _file_of(name: str) -> str | None:
    module = sys.modules.get(name)
    return vars(module).get("__file__") if type(module) is ModuleType else None


def load(target: str, place: str) -> Any:
    module_name, _, attributes = target.partition(":")
    try:
        with observed():
            value = import_module(module_name)
    except (Exception, SystemExit) as error:
        raise UsageError(f"{place}: importing `{module_name}` failed with {explain(error)}. Mend that first.") from None
    for attribute in attributes.split("."):
        if not hasattr(value, attribute):
            known = [name for name in dir(value) if not name.startswith("_")]
            raise UsageError(f"{place}: `{module_name}` has no `{attribute}`. {suggest(attribute, known)}")
        value = getattr(value, attribute)
    return value


def load_callable(target: str, place: str, *parameters: str) -> Any:
    value = load(target, place)
    try:
        signature(value).bind(*parameters)
    except (TypeError, ValueError):
        raise UsageError(f"{place}: `{target}` must be a function of ({', '.join(parameters)}).") from None
    return value


def explain(error: BaseException) -> str:
    """The error, and the last line of the user's own code that it passed through."""
    frames = [
        f"{Path(frame.f_code.co_filename).name}:{line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_users(frame.f_code.co_filename)
    ]
    return f"{describe(error)} (at {frames[-1]})" if frames else describe(error)
