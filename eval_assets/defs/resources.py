"""The one resource: it gives every step of a run the same view of the suite."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from eval_assets.errors import UsageError
from eval_assets.interrupts import interruptible
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.independence import independent_of_baseline
from eval_assets.pipeline.materialize import materialize
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.stage import Stage
from eval_assets.pipeline.stored import close_reported_round
from eval_assets.pipeline.test_split import require_reason
from eval_assets.pipeline.workspace import open_workspace
from eval_assets.status import Requirement
from eval_assets.store.tables import Table
from eval_assets.suite.folder import check_version_name

NIGHTLY_JOB = "nightly"
_LOG_EVERY_S = 10


class RunSettings(dg.Config):
    test_reason: str = Field("", description="Why the test split is being spent. Required there, and logged.")
    trials: int = Field(0, description="Attempts for each case. 0 takes the suite's `trials`.")
    fresh: bool = Field(False, description="Call the agent again even where a stored reply could be reused.")
    baseline: str = Field("", description="The version to compare with. Empty takes the suite's `baseline`.")
    nights: bool = Field(False, description="Also compare with earlier fresh runs. `fresh` implies it.")
    require: str = Field("", description="`better` or `no-worse`: make the trials to prove it.")
    margin: float = Field(0.0, description="What `no worse` allows. 0 takes the suite's `gate.margin`.")
    probes: bool = Field(False, description="Let `judge_probes` make its extra judge calls.")


class Runner:
    def __init__(self, start: Callable[[dg.OpExecutionContext], Evaluation], *, with_others: bool) -> None:
        self._start, self._with_others = start, with_others
        self._evaluation: Evaluation | None = None

    def materialize(self, step: dg.OpExecutionContext, stage: Stage) -> tuple[Evaluation, Table]:
        try:
            evaluation = self._evaluation = self._evaluation or self._start(step)
            evaluation.dagster_run_id = step.run.run_id
            with interruptible():  # as when the run is terminated in the UI
                return evaluation, materialize(evaluation, stage, with_others=self._with_others)
        except UsageError as error:
            raise dg.Failure(str(error), allow_retries=False) from error


def runner_resource(suite_folder: Path, prepared: Evaluation | None) -> dg.ResourceDefinition:
    """The command line has already read the suite, and hands its evaluation over as `prepared`."""

    @dg.resource(config_schema=RunSettings.to_config_schema(), description="Reads the suite and opens its store.")
    def runner(context: dg.InitResourceContext) -> Iterator[Runner]:
        with ExitStack() as stack:

            def start(step: dg.OpExecutionContext) -> Evaluation:
                compares = "comparison" in step.job_def.graph.node_dict
                request = _request(step.run, RunSettings(**context.resource_config), compares)
                workspace = stack.enter_context(open_workspace(suite_folder, LoggedProgress(context.log)))
                if step.run.job_name == NIGHTLY_JOB and not step.run.parent_run_id:
                    close_reported_round(workspace, request)
                evaluation = Evaluation(workspace, request)
                if request.version:
                    evaluation.check()
                # A sensor redoes only what is stale, and a run that leaves the agent out may not call it.
                may_call = "agent_runs" in step.job_def.graph.node_dict and "dagster/sensor_name" not in step.run.tags
                return independent_of_baseline(evaluation) if compares and may_call else evaluation

            yield Runner((lambda _: prepared) if prepared else start, with_others=not prepared)

    return runner


def _request(run: dg.DagsterRun, settings: RunSettings, compares: bool) -> Request:
    # A run of the unpartitioned dataset alone has no key, and needs no version.
    split, _, version = run.tags.get("dagster/partition", "dev|").partition("|")
    if split == "test" and "dagster/backfill" in run.tags:
        raise UsageError("A backfill never runs the test split. Launch that one partition alone, with `test_reason`.")
    if settings.trials < 0:
        raise UsageError(f"`trials` cannot be {settings.trials}. Give 1 or more, or 0 for the suite's.")
    if settings.baseline:
        check_version_name(settings.baseline)
    if settings.require not in ("", *Requirement):
        raise UsageError(f"`require` cannot be `{settings.require}`. Give `better` or `no-worse`, or leave it empty.")
    fresh = settings.fresh or run.job_name == NIGHTLY_JOB
    request = Request(
        version,
        split,
        trials=settings.trials or None,
        fresh=fresh,
        reason=settings.test_reason,
        probes=settings.probes,
        compare=compares,
        baseline=settings.baseline or None,
        require=Requirement(settings.require) if settings.require else None,
        margin=settings.margin or None,
        nights=settings.nights or (fresh and compares),
    )
    require_reason(request)
    return request


class LoggedProgress:
    def __init__(self, log: Any) -> None:
        self._log = log

    def say(self, message: str) -> None:
        self._log.info(message)

    @contextmanager
    def task(self, label: str, total: int) -> Iterator[Callable[[], None]]:
        done, logged_at = 0, time.monotonic()

        def advance() -> None:
            nonlocal done, logged_at
            done += 1
            if time.monotonic() - logged_at > _LOG_EVERY_S:
                self.say(f"{label}: {done} of {total}")
                logged_at = time.monotonic()

        yield advance
