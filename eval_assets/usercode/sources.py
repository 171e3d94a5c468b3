"""What the user's source imports and names, found without running it."""

import ast
import glob
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path

from eval_assets.errors import UsageError, suggest
from eval_assets.usercode.places import find_top_module, is_a_librarys, is_the_machines, is_users
from eval_assets.usercode.variables import describes_the_machine, mentioned_in, value_at_start

_BY_PRODUCT = re.compile(r"(\.pyc|\.log(\.\d[\d_-]*)?(\.gz|\.zip)?|-wal|-shm|-journal)$")
_SYSTEM_FOLDERS = re.compile(r"/(etc|usr|var|tmp|home|Users|root|opt|run|mnt|media|srv|private)(/(tmp|log|lib|share))?")
_OPENS = re.compile(r"(open|(read|write)_(text|bytes))$")
_GLOB = re.compile(r"(\*\.|\*\*/\*\.|[^*]*\w[^*]*\*.*\.)\w+")


@dataclass
class Sources:
    modules: set[Path] = field(default_factory=set)
    packages: set[str] = field(default_factory=set)
    """Imported, and not the user's. One that is missing may yet be installed."""
    named: set[Path] = field(default_factory=set)
    """Files and folders."""
    file_names: set[str] = field(default_factory=set)
    """The last part of every text, whether or not there is such a file yet."""
    variables: set[str] = field(default_factory=set)
    """Those that are set and that the source spells. Code that copies the whole environment picks them from it."""


def read_sources(targets: Iterable[str], suite_folder: Path, place: str) -> Sources:
    found, words, settings = Sources(), set[str](), set[str]()
    modules = [target.partition(":")[0] for target in targets]
    for module in modules:
        files, exists = _files_on_the_way(module, suite_folder)
        if not exists:
            hint = suggest(module, [path.stem for path in suite_folder.glob("*.py")])
            raise UsageError(f"{place}: there is no module `{module}` in the suite folder or on Python's path. {hint}")
        # A folder that holds the suite also holds cases, notes and reports, so only what is named is its data.
        found.named |= {files[-1].parent} if is_users(str(files[-1])) else set()
    seen = set(modules)
    while modules:
        parts = modules.pop().split(".")
        files = _files_on_the_way(".".join(parts), suite_folder)[0]
        own = [path for path in files if is_users(str(path))]
        found.packages |= {parts[0]} if not own and is_a_librarys(parts[0]) else set()
        for path in set(own) - found.modules:
            found.modules.add(path)
            statements, texts, names, fields = _parse(path.read_bytes())
            words |= texts | names
            settings |= fields
            above = [folder for folder in path.parents[1:3] if "__file__" in names and not _is_everyones(folder)]
            bases = {suite_folder, path.parent, *above}
            found.named.update(named for text in texts for base in bases for named in paths_called(text, base))
            package = _package_of(path, parts)
            imported = {name for statement in statements for name in _imports(statement, package)} - seen
            seen |= imported
            modules += imported
    found.named = {path for path in found.named if may_hold_data(path, suite_folder)}
    found.file_names = {word.rpartition("/")[2] for word in words}
    found.variables = _variables_among({word.upper() for word in words}, settings)
    return found


def may_hold_data(path: Path, suite_folder: Path) -> bool:
    return not (suite_folder.is_relative_to(path) or _is_everyones(path) or (path.is_dir() and _is_tooling(path)))


def _is_everyones(path: Path) -> bool:
    shared = (Path.home(), Path(tempfile.gettempdir()))
    return any(folder.is_relative_to(path) for folder in shared) or bool(_SYSTEM_FOLDERS.fullmatch(str(path)))


def files_under(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if not _is_tooling(Path(folder, name))]
        yield from (Path(folder, name) for name in names if not name.startswith("."))


def data_under(path: Path) -> Iterator[Path]:
    """Modules count when they are imported."""
    files = (file for file in files_under(path) if file == path or file.suffix != ".py")
    return (file for file in files if not is_by_product(file.name))


def is_by_product(name: str) -> bool:
    return bool(_BY_PRODUCT.search(name))


def _is_tooling(folder: Path) -> bool:
    tools = (".git", ".eval-assets", ".cache", ".mypy", ".pytest", ".ruff", ".ipynb", "__pycache__", "node_modules")
    return folder.name.startswith(tools) or os.path.exists(folder / "pyvenv.cfg")  # noqa: PTH110


def paths_called(text: str, base: Path) -> Iterator[Path]:
    path = os.path.normpath(os.path.join(base, os.path.expanduser(text)))  # noqa: PTH111, PTH118
    if is_users(path) and not is_the_machines(path):
        matches = glob.glob(path, recursive=True) if _GLOB.fullmatch(text) else [path]  # noqa: PTH207
        yield from (Path(match) for match in matches if os.path.exists(match))  # noqa: PTH110


def _variables_among(words: set[str], settings: set[str]) -> set[str]:
    """A settings class reads `DESK_MODEL` for the prefix `DESK_` and the field `model`."""
    prefixes = tuple(word for word in words if re.fullmatch(r"[A-Z]\w+_", word))
    spelt = (name for name in os.environ if name.upper().split("__")[0] in words or name.upper().startswith(prefixes))
    # Most code spells "user" or "path" somewhere, and only a settings class means the variable by it.
    meant = (name for name in spelt if name.upper() in settings or not describes_the_machine(name))
    return {name for name in meant if value_at_start(name) is not None}


def _files_on_the_way(module: str, suite_folder: Path) -> tuple[list[Path], bool]:
    """The files that importing `module` runs, and whether the module itself is among them."""
    top, *rest = module.split(".")
    spec, files = find_top_module(top, suite_folder), []
    while spec:
        if spec.has_location and spec.origin:
            files.append(Path(os.path.abspath(spec.origin)))  # noqa: PTH100
        if not rest:
            return files, spec.has_location
        spec = PathFinder.find_spec(rest.pop(0), list(spec.submodule_search_locations or []))
    return files, False


@lru_cache(maxsize=2_000)
def _parse(source: bytes) -> tuple[list[ast.AST], set[str], set[str], set[str]]:
    """Its imports, its texts that could be paths, its other names, and the names in its settings classes."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # importing it will say so, with the line
        nodes = []
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    # An f-string stands for all that it could spell, unless Python opens it: then the one that is read will be seen.
    calls = (node for node in nodes if isinstance(node, ast.Call))
    opened = {part for call in calls if _OPENS.match(_name_of(call.func)) for part in ast.walk(call)}
    for node in nodes:
        if isinstance(node, ast.JoinedStr) and node not in opened:
            texts.add("".join(str(part.value) if isinstance(part, ast.Constant) else "?*" for part in node.values))
    texts |= {quoted for text in texts for quoted in re.findall(r"'(\S+\.\w+)'", text)}  # as in SQL
    names = _fields(nodes) | {name for text in texts if "$" in text for name in mentioned_in(text)}
    classes = (node for node in nodes if isinstance(node, ast.ClassDef))
    inside = [part for node in classes if "Settings" in str([*map(_name_of, node.bases)]) for part in ast.walk(node)]
    aliases = {str(node.value) for node in inside if isinstance(node, ast.Constant) and str(node.value).isupper()}
    return (
        [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)],
        {text for text in texts if len(text) < 200 and text.isprintable()},
        names | ({"__file__"} if b"__file__" in source else set()),
        {name.upper() for name in _fields(inside)} | aliases,
    )


def _fields(nodes: list[ast.AST]) -> set[str]:
    return {node.target.id for node in nodes if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)}


def _name_of(function: ast.expr) -> str:
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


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
