"""The commands and their options. Each imports its work when called, to keep start-up short."""

import gc
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="Did this change make your LLM agent better or worse?",
    epilog="Exit codes: 0 passed, 1 a target was missed, 2 bad input or usage, 3 inconclusive.",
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
    json = "json"


VersionName = Annotated[str, typer.Argument(metavar="VERSION", help="A file in prompts/, without .md.")]
SuiteFolder = Annotated[Path, typer.Option("--suite", metavar="DIR", help="The suite's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value, and all else to standard error.")]
Split = Annotated[SplitName, typer.Option()]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why the test split is being spent. It is logged.")]
HERE = Path()


@app.command()
def init(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Where to write it.")] = None,
    example: Annotated[str, typer.Option(metavar="NAME", help="starter or support.")] = "starter",
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Write a suite that runs with no key."""
    from eval_assets.cli.creating import init_suite
    from eval_assets.cli.output import command_output

    with command_output(as_json) as output:
        init_suite(output, folder or suite, example)


@app.command()
def validate(suite: SuiteFolder = HERE, as_json: AsJson = False) -> None:
    """Check the suite and audit its dataset. Calls no model."""
    from eval_assets.cli.inspecting import validate_and_audit
    from eval_assets.cli.output import command_output

    with command_output(as_json) as output:
        validate_and_audit(output, suite)


@app.command()
def run(
    version: VersionName,
    split: Split = SplitName.dev,
    only: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Scenarios, case ids or tags.")] = None,
    trials: Annotated[int | None, typer.Option(min=1, metavar="K", help="Attempts for each case.")] = None,
    no_judge: Annotated[bool, typer.Option("--no-judge", help="Rule checks alone.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Call the agent again for every case.")] = False,
    reason: Reason = "",
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Materialize what is stale, and report."""
    from eval_assets.cli.output import command_output
    from eval_assets.cli.running import run_version, selected_names
    from eval_assets.pipeline.request import Request

    with command_output(as_json) as output:
        run_version(output, suite, Request(version, split.value, selected_names(only), trials, no_judge, fresh, reason))


@app.command()
def rescore(
    version: VersionName,
    split: Split = SplitName.dev,
    reason: Reason = "",
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Check and judge the stored replies again. Never calls the agent."""
    from eval_assets.cli.output import command_output
    from eval_assets.cli.running import run_version
    from eval_assets.pipeline.request import Request

    with command_output(as_json) as output:
        run_version(output, suite, Request(version, split.value, reason=reason), rescore=True)


@app.command()
def status(suite: SuiteFolder = HERE, as_json: AsJson = False) -> None:
    """Say what is stale and why."""
    from eval_assets.cli.inspecting import show_status
    from eval_assets.cli.output import command_output

    with command_output(as_json) as output:
        show_status(output, suite)


@app.command()
def report(
    version: VersionName,
    report_format: Annotated[ReportFormat, typer.Option("--format")] = ReportFormat.md,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here and not to standard output.")] = None,
    split: Split = SplitName.dev,
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Report the newest stored results. Calls nothing."""
    from eval_assets.cli.inspecting import show_report
    from eval_assets.cli.output import command_output

    with command_output(as_json) as output:
        show_report(output, suite, version, split.value, report_format.value, out)


@app.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A tau-bench results file.")],
    into: Annotated[Path | None, typer.Option(metavar="DIR", help="The suite to make or extend.")] = None,
    version: Annotated[str | None, typer.Option(metavar="NAME", help="The file's name by default.")] = None,
    suite: SuiteFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Make or extend a suite from another tool's file."""
    from eval_assets.cli.creating import import_into
    from eval_assets.cli.output import command_output

    with command_output(as_json) as output:
        import_into(output, file, into or suite, version)


@app.command()
def ui(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 3000, suite: SuiteFolder = HERE, as_json: AsJson = False
) -> None:
    """Start the Dagster UI and daemon on this suite."""
    from eval_assets.cli.output import command_output
    from eval_assets.cli.serving import serve_dagster

    with command_output(as_json) as output:
        serve_dagster(output, suite, port)


def main() -> None:
    # A run makes millions of small objects and few cycles. At the default threshold a sixth of it is collection.
    gc.set_threshold(200_000, 20, 100)
    try:
        app(prog_name="eval-assets")
    finally:
        gc.freeze()
