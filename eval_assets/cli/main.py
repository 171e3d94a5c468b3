"""The commands and their options. Each imports its work when called, to keep start-up short."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from eval_assets.cli.output import command_output
from eval_assets.reports import REVIEW_PORT
from eval_assets.status import Requirement

app = typer.Typer(
    help="Did this change make your LLM agent better or worse?",
    epilog="Exit codes: 0 passed, 1 missed, regressed or damaged, 2 bad input or usage, 3 inconclusive.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class SplitName(StrEnum):
    dev = "dev"
    test = "test"


class ReportFormat(StrEnum):
    md = "md"
    html = "html"
    json = "json"
    junit = "junit"


VersionName = Annotated[str, typer.Argument(metavar="VERSION", help="A file in prompts/, without .md.")]
SuiteFolder = Annotated[Path, typer.Option("--suite", metavar="DIR", help="The suite's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value, and all else to standard error.")]
Split = Annotated[SplitName, typer.Option()]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why the test split is being spent. It is logged.")]
Execution = Annotated[int | None, typer.Option(metavar="N", help="A number from `history`. The newest by default.")]
Trials = Annotated[int | None, typer.Option(min=1, metavar="K", help="Attempts for each case.")]
ShowTest = Annotated[bool, typer.Option("--show-test", help="Show the test split's transcripts. It is logged.")]
Budget = Annotated[float | None, typer.Option(min=0, metavar="SUM", help="Stop once this much is spent.")]
FileEncoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of a file that is not Unicode, such as gb18030.")
]
HERE = Path()


@app.command()
def init(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Where to write it.")] = None,
    example: Annotated[str, typer.Option(metavar="NAME", help="starter, support or it_helpdesk.")] = "starter",
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Write a suite that runs with no key."""
    from eval_assets.cli.creating import init_suite

    with command_output(as_json) as output:
        init_suite(output, folder or suite, example)


@app.command()
def validate(suite: SuiteFolder = HERE, as_json: AsJson = False) -> None:
    """Check the suite and audit its dataset. Calls no model."""
    from eval_assets.cli.inspecting import validate_and_audit

    with command_output(as_json) as output:
        validate_and_audit(output, suite)


@app.command()
def run(
    version: VersionName,
    split: Split = SplitName.dev,
    only: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Scenarios, case ids or tags.")] = None,
    trials: Trials = None,
    no_judge: Annotated[bool, typer.Option("--no-judge", help="Rule checks alone.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Call the agent again for every case.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count the calls, and estimate their cost.")] = False,
    budget: Budget = None,
    reason: Reason = "",
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Materialize what is stale, and report."""
    from eval_assets.cli.running import run_version, selected_names
    from eval_assets.pipeline.request import Request

    with command_output(as_json) as output:
        request = Request(
            version,
            split.value,
            only=selected_names(only),
            trials=trials,
            no_judge=no_judge,
            fresh=fresh,
            reason=reason,
            budget=budget,
            dry_run=dry_run,
        )
        if dry_run:
            from eval_assets.cli.forecasting import show_forecast

            show_forecast(output, suite, request)
        else:
            run_version(output, suite, request)


@app.command()
def rescore(
    version: VersionName,
    split: Split = SplitName.dev,
    reason: Reason = "",
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Check and judge the stored replies again. Never calls the agent."""
    from eval_assets.cli.running import run_version
    from eval_assets.pipeline.request import Request

    with command_output(as_json) as output:
        run_version(output, suite, Request(version, split.value, reason=reason), rescore=True)


@app.command()
def compare(
    version: VersionName,
    baseline: Annotated[str | None, typer.Option(metavar="V", help="The suite's `baseline` by default.")] = None,
    require: Annotated[Requirement | None, typer.Option(help="Make the trials to prove it, or fail.")] = None,
    margin: Annotated[float | None, typer.Option(metavar="M", help="What `no worse` allows, such as 0.05.")] = None,
    markdown: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a summary for a PR comment.")] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    trials: Trials = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Do as a nightly run does, without its alert.")] = False,
    budget: Budget = None,
    split: Split = SplitName.dev,
    reason: Reason = "",
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Run what is missing, and say whether VERSION is better, no worse or worse."""
    from eval_assets.cli.comparing import compare_version
    from eval_assets.pipeline.request import Request

    with command_output(as_json) as output:
        request = Request(
            version,
            split.value,
            trials=trials,
            fresh=fresh,
            reason=reason,
            compare=True,
            baseline=baseline,
            require=require,
            margin=margin,
            nights=fresh,
            budget=budget,
        )
        compare_version(output, suite, request, markdown, junit)


baseline_app = typer.Typer(help="Keep a baseline in the repository.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(baseline_app, name="baseline")


@baseline_app.command()
def pin(
    version: Annotated[
        str | None, typer.Argument(metavar="[VERSION]", help="The suite's `baseline` by default.")
    ] = None,
    execution: Execution = None,
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Write a version's newest results to baselines/, for `compare` to use from now on."""
    from eval_assets.cli.comparing import pin_version

    with command_output(as_json) as output:
        pin_version(output, suite, version, execution)


@app.command()
def pairwise(
    a: Annotated[str, typer.Argument(metavar="A", help="A version.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another version.")],
    judge: Annotated[str | None, typer.Option(metavar="NAME", help="The first pairwise judge by default.")] = None,
    split: Split = SplitName.dev,
    reason: Reason = "",
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Run what is missing, then judge two versions head to head, in both orders."""
    from eval_assets.cli.judging import judge_pairwise
    from eval_assets.pipeline.request import Request

    with command_output(as_json) as output:
        judge_pairwise(output, suite, Request(a, split.value, reason=reason, goal="pairwise", baseline=b, judge=judge))


labels_app = typer.Typer(
    help="People's labels, to and from a spreadsheet.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(labels_app, name="labels")
LabelFile = Annotated[Path, typer.Argument(metavar="FILE", help="A column `id`, then one for each judge.")]
LabelledVersion = Annotated[str, typer.Option("--version", metavar="V", help="Whose replies are labelled.")]


@labels_app.command("export")
def labels_export(
    file: LabelFile,
    version: LabelledVersion,
    size: Annotated[int, typer.Option(min=1, metavar="N", help="How many replies.")] = 100,
    execution: Execution = None,
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Write a blind sample of replies to label."""
    from eval_assets.cli.judging import export_labels

    with command_output(as_json) as output:
        export_labels(output, suite, file, version, execution, size)


@labels_app.command("import")
def labels_import(
    file: LabelFile,
    version: LabelledVersion,
    against: Annotated[str | None, typer.Option(metavar="B", help="For pairwise labels: A, B or tie.")] = None,
    encoding: FileEncoding = None,
    execution: Execution = None,
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Save a file's labels in labels/."""
    from eval_assets.cli.judging import import_labels

    with command_output(as_json) as output:
        import_labels(output, suite, file, version, execution, against, encoding)


@app.command()
def calibrate(
    version: VersionName,
    probes: Annotated[bool, typer.Option("--probes", help="Also judge padded and reformatted replies.")] = False,
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Measure the judges against people's labels. Never calls the agent."""
    from eval_assets.cli.judging import calibrate_version
    from eval_assets.pipeline.request import Request

    with command_output(as_json) as output:
        calibrate_version(output, suite, Request(version, goal="judge_calibration", probes=probes))


@app.command()
def history(
    version: Annotated[str | None, typer.Argument(metavar="[VERSION]", help="All by default.")] = None,
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """List every past execution."""
    from eval_assets.cli.auditing import show_history

    with command_output(as_json) as output:
        show_history(output, suite, version)


@app.command()
def explain(
    version: VersionName,
    metric: Annotated[str, typer.Argument(metavar="[METRIC]", help="A check, a measure or `delta`.")] = "all_pass",
    execution: Execution = None,
    split: Split = SplitName.dev,
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Say where a number came from."""
    from eval_assets.cli.auditing import explain_number
    from eval_assets.store.tables import Partition

    with command_output(as_json) as output:
        explain_number(output, suite, Partition(version, split.value), metric, execution)


@app.command()
def audit(suite: SuiteFolder = HERE, as_json: AsJson = False) -> None:
    """Verify every stored table and its links, and list each use of the test split."""
    from eval_assets.cli.auditing import audit_store

    with command_output(as_json) as output:
        audit_store(output, suite)


@app.command()
def prune(
    keep: Annotated[int | None, typer.Option(min=1, metavar="N", help="Executions to keep for each version.")] = None,
    broken: Annotated[bool, typer.Option("--broken", help="Drop damaged tables and those made from them.")] = False,
    with_replies: Annotated[bool, typer.Option("--with-replies", help="Let --broken drop agent runs.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Drop old executions from the store."""
    from eval_assets.cli.auditing import prune_store

    with command_output(as_json) as output:
        prune_store(output, suite, keep, broken, with_replies, dry_run)


@app.command()
def status(suite: SuiteFolder = HERE, as_json: AsJson = False) -> None:
    """Say what is stale and why."""
    from eval_assets.cli.inspecting import show_status

    with command_output(as_json) as output:
        show_status(output, suite)


@app.command()
def report(
    version: VersionName,
    report_format: Annotated[ReportFormat, typer.Option("--format")] = ReportFormat.md,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here and not to standard output.")] = None,
    split: Split = SplitName.dev,
    execution: Execution = None,
    show_test: ShowTest = False,
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Report stored results. Calls nothing."""
    from eval_assets.cli.inspecting import show_report
    from eval_assets.store.tables import Partition

    with command_output(as_json) as output:
        show_report(output, suite, Partition(version, split.value), execution, report_format.value, out, show_test)


@app.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A dataset, or recorded runs.")],
    into: Annotated[Path | None, typer.Option(metavar="DIR", help="The suite to make or extend.")] = None,
    version: Annotated[str | None, typer.Option(metavar="NAME", help="The file's name by default.")] = None,
    file_format: Annotated[str | None, typer.Option("--format", metavar="NAME", help="Recognized by default.")] = None,
    encoding: FileEncoding = None,
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Make or extend a suite from another tool's file."""
    from eval_assets.cli.creating import import_into

    with command_output(as_json) as output:
        import_into(output, file, into or suite, version, file_format, encoding)


cases_app = typer.Typer(help="Add to the dataset.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(cases_app, name="cases")


@cases_app.command()
def add(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recorded transcript or trace.")],
    scenario: Annotated[str, typer.Option(metavar="NAME", help="The scenario that it is a phrasing of.")],
    record: Annotated[str | None, typer.Option(metavar="ID", help="Which one, if the file holds several.")] = None,
    file_format: Annotated[str | None, typer.Option("--format", metavar="NAME", help="Recognized by default.")] = None,
    encoding: FileEncoding = None,
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Turn a recorded production failure into a new case."""
    from eval_assets.cli.creating import add_case

    with command_output(as_json) as output:
        add_case(output, suite, file, scenario, record, file_format, encoding)


@app.command()
def view(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = REVIEW_PORT,
    show_test: ShowTest = False,
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Serve the review page, with labelling, on loopback."""
    from eval_assets.cli.viewing import serve_review

    with command_output(as_json) as output:
        serve_review(output, suite, port, show_test)


@app.command()
def ui(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 3000, suite: SuiteFolder = HERE, as_json: AsJson = False
) -> None:
    """Start the Dagster UI and daemon on this suite."""
    from eval_assets.cli.serving import serve_dagster

    with command_output(as_json) as output:
        serve_dagster(output, suite, port)
