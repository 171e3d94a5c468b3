"""A suite folder, read once: its settings, its prompt versions and its cases."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from eval_assets.errors import Problems, UsageError, nearest, suggest
from eval_assets.files.reading import Encoding, read_text
from eval_assets.suite.agent_settings import AgentSettings
from eval_assets.suite.case import FREE_FORM_KEYS, Case, Expect
from eval_assets.suite.columns import Columns
from eval_assets.suite.dataset import load_cases
from eval_assets.suite.judge_settings import JudgeSettings
from eval_assets.suite.setting_types import NAME_PATTERN
from eval_assets.suite.settings import SuiteSettings, VersionSettings
from eval_assets.suite.validation import validated
from eval_assets.suite.yaml_document import Document, KeyPath, parse_yaml

SUITE_FILE = "suite.yaml"
_MOST_SETTINGS_BYTES = 8 << 20
_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")
_FRONT_MATTER = re.compile(r"\A(\s*)---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Version:
    name: str
    prompt: str
    agent: AgentSettings
    judges: dict[str, JudgeSettings]
    targets: dict[str, float]
    sources: dict[str, Document]

    def place(self, section: str, *path: str) -> str:
        """Where a setting was written: in the front matter or in suite.yaml."""
        return self.sources[section].place((section, *path))


class Suite:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.document = read_suite_file(folder)
        try:
            self.settings = validated(SuiteSettings, self.document.value, self.document.place)
        except UsageError as error:
            raise UsageError(*error.problems, *self._problems_of_cases()) from None
        self.encoding = Encoding.of_setting(self.settings.encoding)
        self._columns = Columns(self.settings.fields)

    def _problems_of_cases(self) -> list[str]:
        """So that a typo in the settings does not hide them."""
        written = self.document.value if isinstance(self.document.value, dict) else {}
        patterns, fields = written.get("cases"), written.get("fields") or {}
        problems = Problems()
        patterns = [patterns] if isinstance(patterns, str) else patterns
        if patterns and isinstance(patterns, list) and isinstance(fields, dict):
            with problems.collect():
                place, columns = self.document.place, Columns({ours: str(theirs) for ours, theirs in fields.items()})
                needed = validated(SuiteSettings, {"cases": patterns, "encoding": written.get("encoding")}, place)
                load_cases(self.folder, needed.cases, columns, Encoding.of_setting(needed.encoding), Expect(), 0, place)
        return problems

    @cached_property
    def cases(self) -> list[Case]:
        settings = self.settings
        return load_cases(
            self.folder,
            settings.cases,
            self._columns,
            self.encoding,
            settings.expect,
            settings.split.test_percent,
            self.document.place,
        )

    @property
    def ignored_columns(self) -> dict[str, dict[str, None]]:
        """For each case file that has any."""
        _ = self.cases
        return self._columns.ignored

    def version(self, name: str) -> Version:
        source = f"prompts/{name}.md"
        if name not in (names := version_names(self.folder)):
            check_version_name(name)
            cure = suggest(name, names) if names else "Create it. It may be empty."
            raise UsageError(f"There is no version `{name}`: {source} does not exist. {cure}")
        front_matter, prompt = _split_front_matter(
            read_text(self.folder / source, source, _MOST_SETTINGS_BYTES), source
        )
        own = validated(VersionSettings, front_matter.value, front_matter.place)
        chosen = self.settings.model_copy(update={key: getattr(own, key) for key in own.model_fields_set})
        if chosen.agent is None:
            raise UsageError(
                f"{SUITE_FILE}: `{name}` has no agent. Add `agent:` here or in the front matter of {source}."
            )
        sources = {
            key: front_matter if key in own.model_fields_set else self.document for key in VersionSettings.model_fields
        }
        return Version(name, prompt, chosen.agent, chosen.judges, chosen.targets, sources)


def require_suite(folder: Path) -> None:
    if not (folder / SUITE_FILE).is_file():
        raise UsageError(
            f"{folder / SUITE_FILE} does not exist. Name a suite with --suite DIR, or make one: eval-assets init DIR"
        )


def read_suite_file(folder: Path) -> Document:
    require_suite(folder)
    return _read_settings(read_text(folder / SUITE_FILE, SUITE_FILE, _MOST_SETTINGS_BYTES), SUITE_FILE)


def prompt_files(folder: Path) -> list[Path]:
    return sorted(path for path in (folder / "prompts").glob("*.md") if not path.name.startswith("."))


def version_names(folder: Path) -> list[str]:
    return [path.stem for path in prompt_files(folder) if NAME_PATTERN.fullmatch(path.stem)]


def check_version_name(name: str) -> None:
    if not NAME_PATTERN.fullmatch(name):
        raise UsageError(
            f"`{name}` cannot name a version. Use the name of a file in prompts/ without `.md`: "
            "a letter or digit, then letters, digits, `.`, `_` and `-`."
        )


def _split_front_matter(text: str, source: str) -> tuple[Document, str]:
    if match := _FRONT_MATTER.match(text):
        return _read_settings(match[2], source, first_line=2 + match[1].count("\n")), text[match.end() :].strip()
    opening = re.match(r"\s*---\s+(\w+):", text)
    if opening and nearest(opening[1], VersionSettings.model_fields):
        raise UsageError(f"{source}:1: the front matter never ends. Close it with a line of `---`.")
    return _read_settings("", source), text.strip()


def _read_settings(text: str, source: str, first_line: int = 1) -> Document:
    document = parse_yaml(text, source, _is_free_form, first_line)
    problems = Problems()

    def expand(value: Any, path: KeyPath) -> Any:
        if isinstance(value, dict):
            return {key: expand(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [expand(item, (*path, index)) for index, item in enumerate(value)]
        return _VARIABLE.sub(lambda match: lookup(match[1], match[2], path), value) if isinstance(value, str) else value

    def lookup(name: str, default: str | None, path: KeyPath) -> str:
        if default is not None:
            return os.environ.get(name) or default
        if name not in os.environ:
            problems.append(f"{document.place(path)}: {name} is not set. Export it, or write ${{{name}:-default}}.")
        return os.environ.get(name, "")

    expanded = expand(document.value or {}, ())
    problems.raise_any()
    return Document(source, expanded, document.root, first_line, tuple(match[1] for match in _VARIABLE.finditer(text)))


def _is_free_form(path: KeyPath) -> bool:
    return not {"params", *FREE_FORM_KEYS}.isdisjoint(path[:-1])
