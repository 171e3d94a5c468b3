"""Making a suite of a bundle, or extending one, without overwriting anything."""

from dataclasses import dataclass
from pathlib import Path

from eval_assets.errors import UsageError
from eval_assets.files.reading import read_text, unix_lines
from eval_assets.fingerprint import digest
from eval_assets.importers.bundle import Bundle, Json
from eval_assets.importers.editing import json_lines, listing_case_file, write_checked
from eval_assets.suite.case import Case, Expect, as_text
from eval_assets.suite.folder import SUITE_FILE, Suite, check_version_name, version_names
from eval_assets.suite.settings import SplitSettings
from eval_assets.suite.split import split_of

STAND_IN = "stand_in.py"
_STAND_IN_CODE = '''\
"""A stand-in that needs no key and answers nothing. Replace the body of `answer` with a call to your own agent."""

from typing import Any

from eval_assets import AgentContext, AgentResult


def answer(case_input: Any, context: AgentContext) -> AgentResult:
    return AgentResult(reply="(stand-in)", effects={})
'''
_STAND_IN_AGENT = """\
# A stand-in, whose scores mean nothing. Call your agent from stand_in.py, or replace this line.
agent: {kind: python, target: "stand_in:answer"}
"""
_MODEL_HINT = """\

# To evaluate a prompt on a model, replace `agent:` above with:
#
# models:
#   main:   {base_url: "https://…/v1", model: "…", api_key_env: MAIN_KEY}
#   grader: {base_url: "https://…/v1", model: "…", api_key_env: GRADER_KEY}
# agent: {kind: chat, model: main}
# judges:
#   reference: {kind: binary, model: grader}  # is the reply equivalent to `expect.answer`?
"""
_STAND_IN_PROMPT = "Answer the user.\n"


@dataclass(frozen=True)
class Installed:
    files: list[str]
    cases: list[Case]
    """The bundle's, as the suite now has them."""
    new_cases: int
    version: str
    """The one to run next."""


def add_to_suite(bundle: Bundle, folder: Path, name: str) -> Installed:
    """Importing the same thing again writes nothing."""
    check_version_name(name)
    suite = Suite(folder) if (folder / SUITE_FILE).exists() else None
    if suite and bundle.currency not in (None, suite.settings.currency):
        raise UsageError(
            f"The file's limits on cost are in {bundle.currency}, and the suite's `currency` is "
            f"{suite.settings.currency}, so nothing was imported. Take them out, or import into a new folder."
        )
    cases = _not_yet_in(suite, bundle) if suite else list(bundle.cases.values())
    case_file = f"cases/{name}.jsonl"
    files = {case_file: json_lines(cases)} if cases else {}
    files |= _recorded_version(bundle, name) if bundle.recordings else _stand_in(folder, suite, name)
    for path, text in list(files.items()):
        if (folder / path).exists():
            if read_text(folder / path, path) != unix_lines(text):
                raise UsageError(
                    f"{folder / path} exists and differs, so nothing was imported. Pass another --version."
                )
            del files[path]
    if suite is None:
        files[SUITE_FILE] = _new_settings(bundle)
    elif cases:
        files |= listing_case_file(suite, case_file)
    suite = write_checked(folder, files, lambda changed: bundle.cases.keys() <= {case.id for case in changed.cases})
    versions = version_names(folder)
    version = name if name in versions else suite.settings.baseline or versions[0]
    return Installed(list(files), [case for case in suite.cases if case.id in bundle.cases], len(cases), version)


def _recorded_version(bundle: Bundle, name: str) -> dict[str, str]:
    recording = f"recordings/{name}.jsonl"
    return {
        recording: json_lines(bundle.recordings),
        f"prompts/{name}.md": f"---\nagent: {{kind: recorded, path: {recording}}}\n---\n{bundle.prompt}\n",
    }


def _stand_in(folder: Path, suite: Suite | None, name: str) -> dict[str, str]:
    """What a dataset needs before it can be run."""
    has_agent = suite is not None and suite.settings.agent is not None
    if suite and version_names(folder) and (has_agent or name in version_names(folder)):
        return {}
    front_matter = f"---\n{_STAND_IN_AGENT}---\n" if suite and not has_agent else ""
    files = {f"prompts/{name}.md": front_matter + _STAND_IN_PROMPT} | ({} if has_agent else {STAND_IN: _STAND_IN_CODE})
    return {path: text for path, text in files.items() if not (folder / path).exists()}


def _new_settings(bundle: Bundle) -> str:
    cases = "cases: [cases/*.jsonl]\n"
    if bundle.recordings:
        return cases + "split: {test_percent: 0}  # a recorded run cannot be tuned, so nothing is held out\n"
    percent = SplitSettings().test_percent
    splits = {case.get("split") or split_of(case.get("scenario", key), percent) for key, case in bundle.cases.items()}
    split = f"{{test_percent: {percent}}}" if "dev" in splits else "{test_percent: 0}  # too few cases to hold any out"
    return f"{cases}split: {split}\n\n{_STAND_IN_AGENT}{_MODEL_HINT}"


def _not_yet_in(suite: Suite, bundle: Bundle) -> list[Json]:
    existing = {case.id: case for case in suite.cases}
    for case in bundle.cases.values():
        if (known := existing.get(case["id"])) and digest(known.input) != digest(case["input"]):
            raise UsageError(
                f"{known.source}: the suite has a case `{known.id}` with another input, so nothing was imported. "
                "Import into a new folder."
            )
        if known and (differing := _differences(known.expect, case.get("expect", {}))):
            bundle.note(f"{known.source}: `{known.id}` keeps its own expectations, and not the file's {differing}.")
    pin = {"split": "dev"} if bundle.recordings and suite.settings.split.test_percent else {}
    return [case | pin for case in bundle.cases.values() if case["id"] not in existing]


def _differences(known: Expect, written: Json) -> str | None:
    merged = known.extended_by(Expect.model_validate(written))
    differing = {key: value for key, value in written.items() if getattr(merged, key) != getattr(known, key)}
    return as_text(differing) if differing else None
