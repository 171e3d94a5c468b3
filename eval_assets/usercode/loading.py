"""Importing the user's `module:attr`, the same way from the command line and from Dagster."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from importlib import import_module, invalidate_caches
from inspect import signature
from pathlib import Path
from typing import Any

from eval_assets.errors import UsageError, describe, suggest
from eval_assets.fingerprint import digest
from eval_assets.usercode.sources import is_users

_imported: dict[str, Path] = {}
_imported_state = ""


@contextmanager
def inside_suite(folder: Path, *, reload: bool = False) -> Iterator[None]:
    """The suite folder is importable and is the working directory, wherever the run was started from."""
    global _imported_state
    if reload or _state(folder) != _imported_state:
        # A long-lived process must not run old code under the new code's fingerprint.
        while _imported:
            sys.modules.pop(_imported.popitem()[0], None)
    invalidate_caches()
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        with chdir(folder):
            yield
    finally:
        if str(folder) in sys.path:
            sys.path.remove(str(folder))
        for name in set(sys.modules) - before:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if file and is_users(Path(file)):
                _imported[name] = Path(file)
        _imported_state = _state(folder)


def _state(folder: Path) -> str:
    return digest([str(folder), [path.stat().st_mtime_ns for path in _imported.values() if path.exists()]])


def load(target: str, place: str) -> Any:
    module_name, _, attributes = target.partition(":")
    try:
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
        if not frame.f_code.co_filename.startswith("<") and is_users(Path(frame.f_code.co_filename))
    ]
    return f"{describe(error)} (at {frames[-1]})" if frames else describe(error)
