"""What `run`, `calibrate` and `pairwise` give with --json, worked out in process."""

from in_process import evaluated

from eval_assets.reports.calibration import summarize_calibration
from eval_assets.reports.current import summary_of_run
from eval_assets.reports.pairwise import summarize_pairwise


def run_summary(suite, version="v1", **request):
    return summary_of_run(evaluated(suite, version, **request))


def calibration_of(suite, judge):
    evaluation = evaluated(suite, goal="judge_calibration")
    table = evaluation.tables["judge_calibration"]
    return summarize_calibration(evaluation.partition, table, None, evaluation.calls)["judges"][judge]


def pairwise_summary(suite, a, b):
    evaluated(suite, b, goal="agent_runs")
    evaluation = evaluated(suite, a, goal="pairwise", baseline=b)
    return summarize_pairwise(evaluation.partition, evaluation.tables["pairwise"], evaluation.calls)
