"""Whose a file is: the user's, an installed package's, or the machine's."""

import os
import re
import sys
import sysconfig
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

added_to_path: set[str] = set()
"""By the user's code as it ran. What is looked up without running it must not depend on those."""


def _prefixes(*folders: str | Path) -> tuple[str, ...]:
    return tuple(f"{form}{os.sep}" for folder in folders for form in (Path(folder), Path(folder).resolve()))


_INSTALLED = _prefixes(*(folder for folder in sys.path if Path(folder).name in ("site-packages", "dist-packages")))
_RUNTIME = _prefixes(sysconfig.get_path("stdlib"), sysconfig.get_path("scripts"), Path(__file__).parents[1])
_SYSTEM = re.compile(
    r"/(proc|sys|dev(?!/shm)|System|(var/)?run/secrets|(usr/)?(s?bin|lib(32|64)?))(/|$)"
    r"|/usr/(local/)?etc/(httpd|mime)|/usr/share/(zoneinfo|locale|ca-cert)|.*/(\.netrc|_netrc|\.aws/credentials)$"
    r"|/etc/(ssl|pki|mime\.types|httpd|apache|localtime|timezone|zoneinfo|hosts|resolv\.conf|\w+[-_](release|version))"
)


def is_users(path: str) -> bool:
    return not f"{path}{os.sep}".startswith(("<", *_RUNTIME, *_INSTALLED))


def is_the_machines(path: str) -> bool:
    """Python itself, eval-assets, the records of installed packages, and what the system says of itself."""
    return bool(_SYSTEM.match(path)) if is_users(path) else not package_of(path)


def is_a_librarys(module: str) -> bool:
    return module.isidentifier() and module not in {"eval_assets", "__main__"} and module not in sys.stdlib_module_names


def package_of(path: str) -> str | None:
    """The installed package or module that holds a file."""
    below = next((path.removeprefix(folder) for folder in _INSTALLED if path.startswith(folder)), "")
    name = below.partition(os.sep)[0].partition(".")[0]
    return name if name.isidentifier() and name not in ("eval_assets", "__pycache__") else None


def find_top_module(name: str, suite_folder: Path) -> ModuleSpec | None:
    """Where a new process would find it, whatever this one has imported."""
    folders = [str(suite_folder), *(folder for folder in sys.path if folder not in added_to_path)]
    spec = PathFinder.find_spec(name, folders)
    if spec and spec.has_location:
        return spec
    others = (finder.find_spec(name, None) for finder in sys.meta_path if finder is not PathFinder)
    return next(filter(None, others), spec)  # such as an editable install's
