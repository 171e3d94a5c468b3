"""Materializing from the command line: the same assets, in this process, on the suite's instance."""

import gc

import dagster as dg

from eval_assets.defs.instance import open_instance
from eval_assets.defs.interrupts import interrupting_only_steps
from eval_assets.defs.jobs import asset_job, partial_job
from eval_assets.defs.location import graph_definitions
from eval_assets.defs.partitions import partition_key
from eval_assets.defs.resources import runner_resource
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.planner import stages_of

_JOB_NAMES = {"judge_calibration": "calibrate", "pairwise": "head_to_head", "agent_runs": "head_to_head"}


def launch(evaluation: Evaluation) -> None:
    request, folder = evaluation.request, evaluation.suite.folder
    if request.is_partial:
        job = partial_job(stages_of(evaluation), runner_resource(folder, evaluation))
    else:
        name = (
            "compare"
            if request.compare
            else _JOB_NAMES.get(request.goal, "rescore" if evaluation.is_rescore else "evaluate")
        )
        jobs = [asset_job(name, [stage.asset for stage in stages_of(evaluation)])]
        targets = set(evaluation.version.targets)
        job = graph_definitions(evaluation.suite, targets, evaluation.baseline_name, jobs, evaluation).resolve_job_def(
            name
        )
    gc.freeze()  # modules and cases live to the end, so looking through them for garbage is wasted
    with open_instance(evaluation.workspace.home) as instance, interrupting_only_steps():
        gc.freeze()
        try:
            job.execute_in_process(
                instance=instance,
                partition_key=None if request.is_partial else partition_key(request.version, request.split),
                # The reason stays out of the config, so that "re-execute" cannot spend test again under it.
                run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
                tags={"eval-assets/version": request.version, "eval-assets/split": request.split},
            )
        except dg.Failure as failure:
            raise (failure.__cause__ or failure) from None
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
