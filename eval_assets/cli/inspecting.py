"""`validate`, `status` and `report`: the commands that call nothing."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import typer

from eval_assets.cli.output import Output, json_text
from eval_assets.errors import UsageError
from eval_assets.pipeline.planner import NEVER_BUILT, plan
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.stored import execution_table, repetition
from eval_assets.pipeline.subject import Subject
from eval_assets.pipeline.test_split import log_reading
from eval_assets.pipeline.workspace import Workspace, open_workspace
from eval_assets.reports.current import summary_of_store
from eval_assets.reports.junit import run_junit
from eval_assets.reports.markdown import render_markdown
from eval_assets.reports.run_layout import run_page
from eval_assets.reports.summary import Summary
from eval_assets.status import Verdict
from eval_assets.store.tables import Partition
from eval_assets.suite.folder import version_names
from eval_assets.suite.split import SPLITS

_MOST_OF_A_KIND = 10
_FORMATS: dict[str, Callable[[Summary], str]] = {
    "md": lambda summary: render_markdown(run_page(summary, 500, in_full=True)),
    "json": json_text,
    "junit": run_junit,
}


def validate_and_audit(output: Output, folder: Path) -> None:
    from eval_assets.pipeline.dataset_audit import audit_dataset
    from eval_assets.pipeline.validate import validate_suite

    with open_workspace(folder, output) as workspace:
        validate_suite(workspace)
    suite = workspace.suite
    versions = [suite.version(name) for name in version_names(suite.folder)]
    others = bool(suite.settings.checks.custom) or any(v.judges or v.agent.kind == "recorded" for v in versions)
    weaknesses = audit_dataset(suite, has_other_checks=others)
    seen: Counter[str] = Counter()
    for weakness in weaknesses:
        seen[weakness.kind] += 1
        if seen[weakness.kind] <= _MOST_OF_A_KIND:
            output.line(f"warning: {weakness.message}", "yellow")
    for kind, count in seen.items():
        if count > _MOST_OF_A_KIND:
            output.line(f"… and {count - _MOST_OF_A_KIND} more of the kind {kind}. --json lists them all.", "yellow")
    splits = {split: sum(case.split == split for case in suite.cases) for split in SPLITS}
    scenarios, names = len({case.scenario for case in suite.cases}), [version.name for version in versions]
    output.line(
        f"The suite is valid: {len(suite.cases)} cases in {scenarios} scenarios, "
        f"{splits['dev']} in dev and {splits['test']} in test. Versions: {', '.join(names)}."
    )
    counts = {"cases": len(suite.cases), "scenarios": scenarios, "splits": splits}
    output.result({**counts, "versions": names, "errors": [], "warnings": [asdict(w) for w in weaknesses]})


def show_status(output: Output, folder: Path) -> None:
    with open_workspace(folder, output) as workspace:
        splits = [split for split in SPLITS if any(case.split == split for case in workspace.suite.cases)]
        subjects: dict[str, Subject] = {}
        partitions = [_state(workspace, name, split, subjects) for name in version_names(folder) for split in splits]
    for partition in partitions:
        state = partition["state"]
        output.line(f"{partition['version']} on {partition['split']}: {state.replace('_', ' ')}", "bold")
        for asset, reasons in partition["stale"].items() if state == "stale" else ():
            output.line(f"  {asset}: {'; '.join(reasons)}")
        if state == "fresh" and partition["runs_again"]:
            output.line("  Its agent declares no `revision`, so `run` calls it again all the same.")
        for problem in partition["errors"]:
            output.line(f"  {problem}", "red")
    if not partitions:
        output.line("There is no version. Add a prompt file, such as prompts/v1.md.")
    output.result({"partitions": partitions})


def _state(workspace: Workspace, version: str, split: str, subjects: dict[str, Subject]) -> dict[str, Any]:
    """`subjects` keeps each version's agent for its other split."""
    partition = {"version": version, "split": split, "stale": {}, "errors": [], "runs_again": False}
    try:
        evaluation = repetition(workspace, Request(version, split), subjects.get(version), with_comparison=True)
        subjects[version], stale = evaluation.subject, plan(evaluation)
    except UsageError as error:
        return partition | {"state": "broken", "errors": error.problems}
    # The dataset is shared: an edit to the other split's cases changes nothing here.
    stale.pop("dataset", None)
    never_run = stale.get("agent_runs") == stale.get("aggregates") == [NEVER_BUILT]
    state = "never_run" if never_run else "stale" if stale else "fresh"
    return partition | {"state": state, "stale": stale, "runs_again": evaluation.is_opaque}


def show_report(
    output: Output,
    folder: Path,
    partition: Partition,
    execution: int | None,
    form: str,
    out: Path | None,
    show_test: bool,
) -> None:
    with open_workspace(folder, output) as workspace:
        if show_test and partition.split == "test":
            execution_table(workspace, "aggregates", partition, execution)  # a slip that shows nothing is no use
            log_reading(workspace, partition.version, "report")
        summary = summary_of_store(workspace, partition.version, partition.split, execution, show_test=show_test)
        if form == "html":
            from eval_assets.reports.html.report import render_report

            text = render_report(workspace, summary)
        else:
            text = _FORMATS[form](summary)
    if out:
        output.save(out, text)
    elif not output.as_json:
        output.stdout.write(text)
    output.result(summary)
    raise typer.Exit(Verdict(summary["verdict"]).exit_code)
