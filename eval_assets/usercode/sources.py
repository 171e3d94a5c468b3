"""The files that the user's code is made of, found without running it."""

import ast
import os
import sysconfig
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from eval_assets.errors import UsageError, suggest

_NOT_THE_USERS = (Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1])
_NOT_DATA = (".py", ".pyc", ".log")


def is_users(path: Path) -> bool:
    installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return not installed and not any(path.is_relative_to(folder) for folder in _NOT_THE_USERS)


def module_file(target: str, suite_folder: Path, place: str) -> Path:
    module = target.partition(":")[0]
    files, found = _files_on_the_way(module, suite_folder)
    if not found or not files:
        known = [path.stem for path in suite_folder.glob("*.py")]
        raise UsageError(
            f"{place}: there is no module `{module}` in the suite folder or on Python's path. {suggest(module, known)}"
        )
    return files[-1]


def code_files(targets: Iterable[str], suite_folder: Path, place: str) -> set[Path]:
    """Each target's module, all that it imports from the user's repository, and the data files in its folder."""
    modules = [target.partition(":")[0] for target in targets]
    folders = {module_file(target, suite_folder, place).parent for target in targets}
    own_packages = {module.partition(".")[0] for module in modules}
    sources: set[Path] = set()
    literals: set[str] = set()
    seen = set(modules)

    @cache
    def is_installed(package: str) -> bool:
        """A namespace package has no file of its own, and may have a part that is the user's."""
        files = _files_on_the_way(package, suite_folder)[0]
        return bool(files) and not is_users(files[0])

    while modules:
        module = modules.pop()
        parts = module.split(".")
        if parts[0] not in own_packages and is_installed(parts[0]):
            continue
        for path in _files_on_the_way(module, suite_folder)[0]:
            if path in sources or not (parts[0] in own_packages or is_users(path)):
                continue
            sources.add(path)
            statements, texts = _imports_and_literals(path.read_bytes())
            literals |= texts
            package = _package_of(path, parts)
            imported = {name for statement in statements for name in _imports(statement, package)} - seen
            seen |= imported
            modules += imported
    return sources.union(*(_data_files(folder, suite_folder, literals) for folder in folders))


def files_under(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if not _is_tooling(Path(folder, name))]
        yield from (Path(folder, name) for name in names if not name.startswith("."))


def _is_tooling(folder: Path) -> bool:
    return folder.name.startswith((".", "__pycache__", "node_modules")) or (folder / "pyvenv.cfg").exists()


def _data_files(folder: Path, suite_folder: Path, literals: set[str]) -> set[Path]:
    tops = [folder]
    if suite_folder.is_relative_to(folder):
        # This folder also holds cases, notes and saved reports, so only what the code names is its data.
        named = {Path(text).parts[0] for text in literals if Path(text).parts}
        globs = [name for name in named if name.startswith("*.")]
        tops = [
            path
            for path in folder.iterdir()
            if (path.name in named or any(fnmatch(path.name, pattern) for pattern in globs))
            and not suite_folder.is_relative_to(path)
            and not (path.is_dir() and _is_tooling(path))
        ]
    return {path for top in tops for path in files_under(top) if path.suffix not in _NOT_DATA}


def _files_on_the_way(module: str, suite_folder: Path) -> tuple[list[Path], bool]:
    """The files that importing `module` runs, and whether the module itself is among them."""
    top, *rest = module.split(".")
    spec = PathFinder.find_spec(top, [str(suite_folder)])
    if spec is None or not spec.has_location:
        try:
            installed = find_spec(top)
        except (ImportError, ValueError):
            installed = None
        spec = installed if installed and (installed.has_location or spec is None) else spec
    files = []
    while spec:
        if spec.has_location and spec.origin:
            files.append(Path(spec.origin).resolve())
        if not rest:
            return files, spec.has_location
        spec = PathFinder.find_spec(rest.pop(0), list(spec.submodule_search_locations or []))
    return files, False


@lru_cache(maxsize=2_000)
def _imports_and_literals(source: bytes) -> tuple[list[ast.AST], set[str]]:
    """Remembered, since versions share their code."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # importing it will say so, with the line
        nodes = []
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    statements: list[ast.AST] = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    return statements, {value for value in constants if isinstance(value, str) and len(value) < 200}


def _package_of(path: Path, module_parts: list[str]) -> list[str]:
    """The package that `path`, one of the files on the way to a module, imports relative to."""
    for length in range(len(module_parts), 0, -1):
        if list(path.parent.parts[-length:]) == module_parts[:length]:
            return module_parts[:length]
    return []


def _imports(node: ast.AST, package: list[str]) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        base = package[: len(package) - node.level + 1] if node.level else []
        base = [*base, node.module] if node.module else base
        yield from (".".join([*base, alias.name]) for alias in node.names)
