"""`labels`, `calibrate` and `pairwise`."""

from pathlib import Path

import typer

from eval_assets.cli.output import Output
from eval_assets.cli.running import bring_up_to_date
from eval_assets.errors import Problems, UsageError
from eval_assets.files.reading import Encoding
from eval_assets.judges.kinds import pairwise_judges_of
from eval_assets.pipeline import label_sheets
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.labelling import label_for, raters_of
from eval_assets.pipeline.materialize import opponents_replies
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.stages.pairwise import chosen_judge
from eval_assets.pipeline.stored import execution_table, rescoring
from eval_assets.pipeline.test_split import require_reason
from eval_assets.pipeline.workspace import Workspace, open_workspace
from eval_assets.reports.calibration import calibration_page, summarize_calibration
from eval_assets.reports.pairwise import pairwise_page, summarize_pairwise
from eval_assets.reports.terminal import print_page
from eval_assets.store.tables import Partition, Table
from eval_assets.suite import labels


def export_labels(output: Output, folder: Path, file: Path, version: str, execution: int | None, size: int) -> None:
    if file.suffix.lower() != ".csv":
        raise UsageError(f"{file}: the sample is written as CSV, which Excel opens. End the name in .csv.")
    if file.exists():
        raise UsageError(f"{file} exists, and may hold labels. Import it, or choose another name.")
    with open_workspace(folder, output) as workspace:
        results = execution_table(workspace, "aggregates", Partition(version, "dev"), execution).parent("case_results")
        sample = label_sheets.choose_sample(results, size)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(label_sheets.sheet_text(results, sample), encoding="utf-8", newline="")
    names = list(raters_of(results))
    output.line(f"Wrote {len(sample)} replies to {file}. Put 1 or 0 under {', '.join(names)}, from the top down.")
    output.line(f"Then: eval-assets labels import {file} --version {version}")
    output.result({"file": str(file), "rows": len(sample), "judges": names})


def import_labels(
    output: Output,
    folder: Path,
    file: Path,
    version: str,
    execution: int | None,
    against: str | None,
    encoding: str | None,
) -> None:
    problems = Problems()
    new: list[labels.Label] = []
    ignored: list[str] = []
    places: dict[tuple[str, str], str] = {}
    with open_workspace(folder, output) as workspace:
        suite = workspace.suite
        executions = _executions(workspace, "agent_runs" if against else "aggregates", version, execution)
        finders = [label_sheets.reply_finder(executions)]
        names, meanings = list(raters_of(executions[-1])) if not against else [], label_sheets.VERDICTS
        if against:
            finders.append(label_sheets.reply_finder(_executions(workspace, "agent_runs", against, None)))
            names, meanings = list(pairwise_judges_of(suite, suite.version(version))), label_sheets.PREFERENCES
        saved_as = Encoding.of_option(encoding or suite.settings.encoding)
        for place, row, given in label_sheets.read_sheet(file, saved_as, names, meanings, problems, ignored):
            with problems.collect():
                (table, reply), *others = (find(place, row) for find in finders)
                replies = reply, *(other for _, other in others)
                for name, value in given.items():
                    new.append(label := label_for(name, value, row.get("note", ""), version, table, *replies))
                    if (first := places.setdefault((name, label.binding), place)) != place:
                        raise UsageError(f"{place}: the reply to `{row['id']}` is also labelled at {first}. Keep one.")
        if not new and not problems:
            problems.append(f"{file} holds no label. Fill in a column that is named after a judge.")
        problems.raise_any()
        known = labels.read_labels(suite.folder)
        changed = [x for x in new if (old := known.get((x.judge, x.binding))) is None or _gist(old) != _gist(x)]
        labels.add_labels(suite.folder, changed)
    then = f"pairwise {version} {against}" if against else f"calibrate {version}"
    output.line(
        f"Read {len(new)} labels, of which {len(changed)} are new or changed. Commit labels/. Next: eval-assets {then}"
    )
    if ignored:
        output.line(f"No judge has the name of these columns, so they were not read: {', '.join(ignored)}.", "yellow")
    output.result({"labels": len(new), "changed": len(changed)})


def _gist(label: labels.Label) -> object:
    return label.value, label.note, label.replies, label.evidence


def _executions(workspace: Workspace, asset: str, version: str, number: int | None) -> list[Table]:
    """One table for each set of replies that a row could have been given for."""
    partition = Partition(version, "dev")
    if number is not None:
        results = execution_table(workspace, "aggregates", partition, number).parent("case_results")
        return [results if asset == "aggregates" else results.parent("agent_runs")]
    tables = workspace.store.tables(asset, partition) or [execution_table(workspace, asset, partition, None)]
    # A person may have read a partial run's replies. They come first, so that a whole run is preferred as the source.
    tables = list(dict.fromkeys(workspace.store.tables(asset, Partition(version, "dev", partial=True)) + tables))
    if asset == "agent_runs":
        return tables
    return list({(results := table.parent("case_results")).parent("agent_runs"): results for table in tables}.values())


def calibrate_version(output: Output, folder: Path, request: Request) -> None:
    with open_workspace(folder, output) as workspace:
        evaluation = rescoring(workspace, request)
        evaluation.check()
        bring_up_to_date(evaluation)
        tables = evaluation.tables
        summary = summarize_calibration(
            evaluation.partition, tables["judge_calibration"], tables.get("judge_probes"), evaluation.calls
        )
    if not summary["judges"]:
        raise UsageError(f"`{request.version}` has no judge to calibrate. Add one under `judges:`.")
    print_page(output.console, calibration_page(summary))
    output.result(summary)


def judge_pairwise(output: Output, folder: Path, request: Request) -> None:
    require_reason(request)
    if request.baseline == request.version:
        raise UsageError(f"Both sides are `{request.version}`. Name two different versions.")
    with open_workspace(folder, output) as workspace:
        evaluation = Evaluation(workspace, request)
        evaluation.check()
        if not chosen_judge(evaluation):
            raise UsageError(
                "There is no pairwise judge. Add one under `judges:`, as in better: {kind: pairwise, model: grader}"
            )
        if opponent := opponents_replies(evaluation):
            bring_up_to_date(opponent)
        bring_up_to_date(evaluation)
        summary = summarize_pairwise(evaluation.partition, evaluation.tables["pairwise"], evaluation.calls)
    if evaluation.budget.stopped:
        summary["inconclusive"] = True
        output.line(f"Stopped: {evaluation.budget.stopped}.", "yellow")
    print_page(output.console, pairwise_page(summary))
    output.result(summary)
    raise typer.Exit(3 if summary["inconclusive"] else 0)
