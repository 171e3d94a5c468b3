"""`run --dry-run`."""

from pathlib import Path

from eval_assets.cli.output import Output
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.forecast import Forecast, forecast
from eval_assets.pipeline.planner import plan
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.workspace import open_workspace
from eval_assets.reports.layout import amount

_NOTHING = Forecast({"agent": 0, "judge": 0}, {"agent": 0.0, "judge": 0.0}, from_last_run=False)


def show_forecast(output: Output, folder: Path, request: Request) -> None:
    with open_workspace(folder, output) as workspace:
        evaluation = Evaluation(workspace, request)
        evaluation.check()
        found = forecast(evaluation) if plan(evaluation) else _NOTHING
    currency = workspace.suite.settings.currency
    agent, judge = (
        "an unknown sum" if cost is None else f"about {amount(cost)} {currency}" for cost in found.cost.values()
    )
    output.line(f"It would make {found.calls['agent']} agent calls, for {agent}.")
    output.line(f"It would make at most {found.calls['judge']} judge calls, for {judge}.")
    if found.calls["agent"] and found.cost["agent"] and not found.from_last_run:
        output.line("With no earlier run to go by, that is for one request a case. Tools and later turns add to it.")
    output.result(
        {
            "version": request.version,
            "split": request.split,
            "calls": _NOTHING.calls,
            "planned_calls": found.calls,
            "estimated_cost": found.cost | {"currency": currency},
        }
    )
