"""`init`, `import` and `cases add`."""

import re
import shlex
import shutil
from dataclasses import asdict
from pathlib import Path

from eval_assets.checks.catalogue import asked_of
from eval_assets.cli.output import Output
from eval_assets.errors import UsageError, suggest
from eval_assets.files.reading import Encoding
from eval_assets.importers.bundle import Untranslated
from eval_assets.importers.formats import read_file
from eval_assets.importers.installing import STAND_IN, add_to_suite
from eval_assets.importers.phrasing import add_phrasing, chosen_record
from eval_assets.pipeline.test_split import LOG_NAME
from eval_assets.suite.case import as_text
from eval_assets.suite.folder import SUITE_FILE, Suite, version_names
from eval_assets.usercode.sources import files_under

_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package in a wheel, and beside it in a checkout.
_EXAMPLES = _PACKAGE / "datasets" if (_PACKAGE / "datasets").is_dir() else _PACKAGE.parent / "datasets"


def init_suite(output: Output, folder: Path, example: str) -> None:
    examples = sorted(path.parent.name for path in _EXAMPLES.glob(f"*/{SUITE_FILE}"))
    if example not in examples:
        raise UsageError(f"There is no example `{example}`. {suggest(example, examples)}")
    source = _EXAMPLES / example
    names = sorted(path.relative_to(source) for path in files_under(source) if path.name != LOG_NAME)
    if taken := [str(name) for name in names if (folder / name).exists()]:
        raise UsageError(f"{folder} already has {', '.join(taken[:3])}, so nothing was written. Choose another folder.")
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, folder / name)
    first = Suite(folder).settings.baseline or version_names(folder)[0]
    output.line(f"Wrote the {example} suite to {folder}. {_next_step(first, folder)}")
    output.result({"suite": str(folder), "versions": version_names(folder), "files": [n.as_posix() for n in names]})


def import_into(
    output: Output, file: Path, folder: Path, version: str | None, file_format: str | None, encoding: str | None
) -> None:
    name = version or re.sub(r"[^A-Za-z0-9._-]+", "-", file.stem).strip("._-") or "imported"
    file_format, bundle = read_file(file, file_format, Encoding.of_option(encoding))
    installed = add_to_suite(bundle, folder, name)
    cases, attempts = len(bundle.cases), len(bundle.recordings)
    calls = sum(len(recording.get("tool_calls", [])) for recording in bundle.recordings)
    splits = {split: sum(case.split == split for case in installed.cases) for split in ("dev", "test")}
    notes = list(bundle.notes)
    if known := cases - installed.new_cases:
        notes.append(f"The suite has {known} of these cases already, and they stay as they are.")
    if installed.new_cases and set(version_names(folder)) - {name}:
        notes.append(f"Every version of the suite will now run cases/{name}.jsonl too, at its own cost.")
    scored = {recording["case_id"] for recording in bundle.recordings if recording.get("scores")}
    if unchecked := sum(case.id not in scored and not asked_of(case.expect) for case in installed.cases):
        notes.append(f"No rule checks {unchecked} of these cases. Give them expectations, or the suite a judge.")
    if STAND_IN in installed.files:
        notes.append(f"The agent is a stand-in, so its scores mean nothing. Call yours from {STAND_IN}.")

    runs = f", attempts: {attempts}, tool calls: {calls}" if attempts else ""
    output.line(f"Read {file} as {file_format}. Cases: {cases} ({splits['dev']} dev, {splits['test']} test){runs}.")
    output.line(f"Wrote {', '.join(installed.files) or 'nothing new'}.")
    _list_untranslated(output, bundle.untranslated)
    for note in notes:
        output.line(note, "yellow")
    output.line(_next_step(installed.version, folder))
    output.result(
        {
            "format": file_format,
            "version": installed.version,
            "cases": cases,
            "splits": splits,
            "attempts": attempts,
            "tool_calls": calls,
            "untranslated": [asdict(entry) for entry in bundle.untranslated],
            "notes": notes,
            "files": installed.files,
        }
    )


def _list_untranslated(output: Output, entries: list[Untranslated]) -> None:
    if entries:
        advice = "Replace each with a check or a judge, and take it out of its case's `expect.extra.untranslated`."
        output.line(f"Assertions that are not checked: {len(entries)}. {advice}", "yellow")
    alike: dict[tuple[str, str], list[str]] = {}
    for entry in entries:
        alike.setdefault((as_text(entry.assertion), entry.reason), []).append(entry.place)
    for (assertion, reason), (first, *others) in alike.items():
        output.line(f"  {first}{f' and {len(others)} more' if others else ''}: {assertion:.200}: {reason.rstrip('.')}.")


def add_case(
    output: Output,
    suite: Path,
    file: Path,
    scenario: str,
    record: str | None,
    file_format: str | None,
    encoding: str | None,
) -> None:
    loaded = Suite(suite)
    _, bundle = read_file(file, file_format, Encoding.of_option(encoding))
    added = add_phrasing(loaded, scenario, chosen_record(bundle, file, record))
    case = added.case
    output.line(f"Added `{case.id}` at {case.source}. Like the rest of `{scenario}`, it is in the {case.split} split.")
    notes = [*added.notes, "These are a customer's own words: take out personal details before you commit them."]
    if case.split == "test":
        notes.append("Only `run --split test` runs it. Tuning a prompt to pass it would flatter the test score.")
    for note in notes:
        output.line(note, "yellow")
    output.result(
        {
            "id": case.id,
            "scenario": scenario,
            "split": case.split,
            "source": case.source,
            "notes": notes,
            "files": added.files,
        }
    )


def _next_step(version: str, folder: Path) -> str:
    return f"Next: eval-assets run {version} --suite {shlex.quote(str(folder))}"
