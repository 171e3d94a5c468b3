"""`init` and `import`."""

import re
import shlex
import shutil
from pathlib import Path

from eval_assets.cli.output import Output
from eval_assets.errors import UsageError, suggest
from eval_assets.importers.bundle import add_to_suite
from eval_assets.importers.tau_bench import read_tau_bench
from eval_assets.pipeline.test_split import LOG_NAME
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


def import_into(output: Output, file: Path, folder: Path, version: str | None) -> None:
    version = version or re.sub(r"[^A-Za-z0-9._-]+", "-", file.stem).strip("._-") or "imported"
    bundle = read_tau_bench(file)
    written = add_to_suite(bundle, folder, version)
    cases, attempts = len(bundle.cases), len(bundle.recordings)
    calls = sum(len(recording["tool_calls"]) for recording in bundle.recordings)
    output.line(
        f"Read {cases} cases, {attempts} attempts and {calls} tool calls. Wrote {', '.join(written) or 'nothing new'}."
    )
    if f"cases/{version}.jsonl" in written and len(version_names(folder)) > 1:
        output.line(f"The suite's other versions will now run cases/{version}.jsonl too, at their own cost.", "yellow")
    output.line(_next_step(version, folder))
    output.result({"version": version, "cases": cases, "attempts": attempts, "tool_calls": calls, "files": written})


def _next_step(version: str, folder: Path) -> str:
    return f"Next: eval-assets run {version} --suite {shlex.quote(str(folder))}"
