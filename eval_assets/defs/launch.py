"""Materializing from the command line: the same assets, in this process, on the suite's instance."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from dagster._core import errors as dagster_errors
from dagster._utils.interrupts import capture_interrupts, raise_interrupts_as

from eval_assets.defs.instance import open_instance
from eval_assets.defs.jobs import asset_job, partial_job
from eval_assets.defs.location import graph_definitions
from eval_assets.defs.partitions import partition_key
from eval_assets.defs.resources import runner_resource
from eval_assets.interrupts import interruptible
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
    with open_instance(evaluation.workspace.home) as instance, _interrupts_in_steps():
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


@contextmanager
def _interrupts_in_steps() -> Iterator[None]:
    """Ctrl-C waits for a step, so the run is recorded as ended. There Dagster sets a handler of its own."""

    @contextmanager
    def raising(interruption: type[BaseException]) -> Iterator[None]:
        with raise_interrupts_as(interruption), interruptible():
            yield

    vars(dagster_errors)["raise_interrupts_as"] = raising
    try:
        with capture_interrupts():
            yield
    finally:
        vars(dagster_errors)["raise_interrupts_as"] = raise_interrupts_as
