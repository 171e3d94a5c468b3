"""What an importer produces, and adding it to a suite without overwriting anything."""

import json
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from eval_assets.errors import UsageError
from eval_assets.files import read_text, write_text
from eval_assets.fingerprint import digest
from eval_assets.suite.folder import SUITE_FILE, Suite, check_version_name

_NEW_SUITE = """\
cases: [cases/*.jsonl]
split: {test_percent: 0}  # a recorded run cannot be tuned, so nothing is held out
"""


@dataclass(frozen=True)
class Bundle:
    prompt: str
    cases: list[dict[str, Any]]
    recordings: list[dict[str, Any]]


def add_to_suite(bundle: Bundle, folder: Path, version: str) -> list[str]:
    """The files that were written. Importing the same thing again writes none."""
    check_version_name(version)
    recording, case_file = f"recordings/{version}.jsonl", f"cases/{version}.jsonl"
    files = {
        recording: _json_lines(bundle.recordings),
        f"prompts/{version}.md": f"---\nagent: {{kind: recorded, path: {recording}}}\n---\n{bundle.prompt}\n",
    }
    suite = Suite(folder) if (folder / SUITE_FILE).exists() else None
    if cases := _not_yet_in(suite, bundle.cases) if suite else bundle.cases:
        files[case_file] = _json_lines(cases)
    for name, text in list(files.items()):
        if (folder / name).exists():
            if read_text(folder / name, name) != text:
                raise UsageError(
                    f"{folder / name} exists and differs, so nothing was imported. Pass another --version."
                )
            del files[name]
    if suite is None:
        files[SUITE_FILE] = _NEW_SUITE
    elif cases and not any(PurePosixPath("/", case_file).match(f"/{pattern}") for pattern in suite.settings.cases):
        files[SUITE_FILE] = _with_case_file(suite, case_file)
    for name, text in files.items():
        write_text(folder / name, text)
    return list(files)


def _not_yet_in(suite: Suite, cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
    existing = {case.id: case for case in suite.cases}
    for case in cases:
        if (known := existing.get(case["id"])) and known.input_digest != digest(case["input"]):
            raise UsageError(
                f"{known.source}: the suite has a case `{known.id}` with another input, so nothing was imported. "
                "Import into a new folder."
            )
    pin = {"split": "dev"} if suite.settings.split.test_percent else {}
    return [case | pin for case in cases if case["id"] not in existing]


def _with_case_file(suite: Suite, name: str) -> str:
    """suite.yaml with one more entry under `cases:`, and its comments and layout as they were."""
    lines = read_text(suite.folder / SUITE_FILE, SUITE_FILE).split("\n")

    def insert(mark: Any, text: str) -> None:
        lines[mark.line] = lines[mark.line][: mark.column] + text + lines[mark.line][mark.column :]

    assert suite.document.root
    node = next(value for key, value in suite.document.root.value if key.value == "cases")
    if not isinstance(node, yaml.SequenceNode):
        insert(node.end_mark, f", {name}]")
        insert(node.start_mark, "[")
    else:
        separator = ", " if node.flow_style else f"\n{' ' * node.start_mark.column}- "
        insert(node.value[0].start_mark, name + separator)
    return "\n".join(lines)


def _json_lines(rows: list[dict[str, Any]]) -> str:
    return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)
