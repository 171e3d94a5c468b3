"""`run` and `rescore`."""

import re
from pathlib import Path

import typer

from eval_assets.cli.output import Output
from eval_assets.errors import UsageError
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.planner import plan
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.stored import rescoring
from eval_assets.pipeline.test_split import require_reason
from eval_assets.pipeline.workspace import open_workspace
from eval_assets.reports.current import summary_of_run
from eval_assets.reports.run_layout import run_page
from eval_assets.reports.terminal import print_page
from eval_assets.status import Verdict

_FAILURES_SHOWN = 6


def selected_names(options: list[str] | None) -> tuple[str, ...]:
    names = {name.strip() for option in options or [] for name in re.split("[,，]", option)} - {""}
    if options and not names:
        raise UsageError("--only names nothing, so the selection is empty. Give scenarios, case ids or tags.")
    return tuple(sorted(names))


def bring_up_to_date(evaluation: Evaluation) -> None:
    if plan(evaluation):
        from eval_assets.defs.launch import launch

        launch(evaluation)
    evaluation.log_test_use()
    evaluation.close_round()


def run_version(output: Output, folder: Path, request: Request, *, rescore: bool = False) -> None:
    require_reason(request)
    with open_workspace(folder, output) as workspace:
        evaluation = rescoring(workspace, request) if rescore else Evaluation(workspace, request)
        evaluation.check()
        bring_up_to_date(evaluation)
        summary = summary_of_run(evaluation)
    print_page(output.console, run_page(summary, _FAILURES_SHOWN))
    output.result(summary)
    raise typer.Exit(Verdict(summary["verdict"]).exit_code)
