"""`run` and `rescore`."""

import gc
import re
import shlex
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
from eval_assets.reports.run_screen import print_run
from eval_assets.reports.summary import Summary
from eval_assets.status import Verdict


def selected_names(options: list[str] | None) -> tuple[str, ...]:
    names = {name.strip() for option in options or [] for name in re.split("[,，]", option)} - {""}
    if options and not names:
        raise UsageError("--only names nothing, so the selection is empty. Give scenarios, case ids or tags.")
    return tuple(sorted(names))


def bring_up_to_date(evaluation: Evaluation) -> None:
    if plan(evaluation):
        gc.freeze()  # or else importing Dagster sets off a collection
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
    print_run(output.console, summary, _next_steps(evaluation, summary, folder))
    output.result(summary)
    raise typer.Exit(Verdict(summary["verdict"]).exit_code)


def _next_steps(evaluation: Evaluation, summary: Summary, folder: Path) -> dict[str, str]:
    request = evaluation.request
    steps = {"view": "read the failures" if summary["failures"] and request.split == "dev" else "see the report"}
    if request.split == "dev" and request.is_partial:
        steps[f"run {request.version}"] = "score it in full"
    elif request.split == "dev" and evaluation.baseline_name not in (None, request.version):
        steps[f"compare {request.version}"] = f"test it against {evaluation.baseline_name}"
    suite = "" if folder == Path() else f" --suite {shlex.quote(str(folder))}"
    return {f"eval-assets {command}{suite}": purpose for command, purpose in steps.items()}
