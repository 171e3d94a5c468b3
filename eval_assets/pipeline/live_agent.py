"""Making the attempts that the journal lacks, and journalling each as it ends."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, ExitStack, closing

from eval_assets.errors import Problems, UsageError
from eval_assets.llm.completion import NOT_SENT, Veto
from eval_assets.llm.models import require_callable
from eval_assets.pipeline.attempts import Costing, Job, models_named, unanswered
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.hosting import Hosting, open_host
from eval_assets.pipeline.scoring.verdicts import questions_of
from eval_assets.pipeline.workers import in_parallel, raise_if_stopping, run_interruptibly
from eval_assets.status import Ending
from eval_assets.store.locks import exclusive
from eval_assets.store.tables import Row
from eval_assets.suite.agent_settings import LiveSettings
from eval_assets.suite.case import Case
from eval_assets.suite.folder import Version
from eval_assets.usercode.lane import DaemonThreads, Lane
from eval_assets.usercode.revision import NoteFiles

_MOST_ERRORS_IN_A_ROW = 20
_Attempter = Callable[[Case, int, Lane, Veto], Awaitable[Row]]


def make_attempts(evaluation: Evaluation, jobs: list[Job], label: str = "Agent") -> dict[str, Row]:
    """The records of those that did not complete, by key. The others are in the journal."""
    if not jobs:
        return {}
    workspace, code, settings = evaluation.workspace, evaluation.subject.code, evaluation.version.agent
    assert isinstance(settings, LiveSettings)
    require_user_model(evaluation.version, (job.case for job in jobs))
    own, users = models_named(settings)
    called = list(filter(None, [own, users if any(job.case.is_simulated for job in jobs) else None]))
    _require_models(evaluation, called)
    with ExitStack() as stack:
        # Two runs of one version may want the same trials. An agent that shares state waits for any version.
        name = "agent" if settings.concurrency == 1 else f"agent.{evaluation.version.name}"
        waiting = "Waiting for another run of this agent."
        stack.enter_context(exclusive(workspace.home, name, lambda: workspace.progress.say(waiting)))
        # Those that errored before go last, so that a few bad cases cannot stop every run at its start.
        errors = workspace.journal.failure_counts(Ending.ERROR)
        due = [job for job in jobs if not workspace.journal.has_result(job.key, settings.timeout_s)]
        due.sort(key=lambda job: errors[job.key])
        advance = stack.enter_context(workspace.progress.task(label, len(due)))
        note_files = stack.enter_context(code.running()) if code else lambda *_: None
        shift = _Shift(evaluation, settings, note_files, advance)
        if due:
            run_interruptibly(stack.enter_context(asyncio.Runner()), shift.work_through(due, called))
    return shift.unfinished


def require_user_model(version: Version, cases: Iterable[Case]) -> None:
    is_missing = isinstance(version.agent, LiveSettings) and not version.agent.user_model
    if is_missing and (case := next((case for case in cases if case.is_simulated), None)):
        raise UsageError(
            f"{version.place('agent')}: case `{case.id}` has a simulated `user`, and no model plays it. "
            "Name an entry of `models:` as the agent's `user_model`."
        )


def _require_models(evaluation: Evaluation, called: list[str]) -> None:
    """The judges' too: better to hear of a missing key before the agent's run than after it."""
    problems = Problems()
    for name in called + [question.model_name for question in questions_of(evaluation.judges)]:
        with problems.collect():
            require_callable(evaluation.suite, name)
            evaluation.budget.require_price(evaluation.suite, name)
    problems.raise_any()


class _Shift:
    def __init__(
        self, evaluation: Evaluation, settings: LiveSettings, note_files: NoteFiles, advance: Callable[[], None]
    ) -> None:
        self._evaluation, self._settings, self._note_files, self._advance = evaluation, settings, note_files, advance
        self._costing = Costing(evaluation.suite.settings, *models_named(settings))
        self._errors_in_a_row, self._last_cost = 0, 0.0
        self._given_up: str | None = None
        self.unfinished: dict[str, Row] = {}

    async def work_through(self, jobs: list[Job], called: list[str]) -> None:
        evaluation, remaining = self._evaluation, iter(jobs)
        width = min(self._settings.concurrency or evaluation.suite.settings.concurrency, len(jobs))
        asyncio.get_running_loop().set_default_executor(DaemonThreads())
        async with AsyncExitStack() as stack:
            lanes = [stack.enter_context(closing(Lane())) for _ in range(width)]
            attempt = await self._open(stack, called, lanes[0], width)
            evaluation.log_test_use()

            async def worker() -> None:
                lane = lanes.pop()
                for job in remaining:
                    raise_if_stopping()
                    if why := self._given_up or evaluation.budget.refusal():
                        self.unfinished[job.key] = unanswered(job.case, job.trial, f"{NOT_SENT}: {why}") | {"cost": 0.0}
                    else:
                        record = await attempt(job.case, job.trial, lane, evaluation.budget.refusal)
                        raise_if_stopping()
                        self._keep(job, record)
                    self._advance()

            await in_parallel(width, worker)

    async def _open(self, stack: AsyncExitStack, called: list[str], lane: Lane, width: int) -> _Attempter:
        suite, version, code = self._evaluation.suite, self._evaluation.version, self._evaluation.subject.code
        about = suite.folder, version.name, version.prompt, self._settings, version.place("agent")
        hosting = Hosting(*about, suite.settings.models, called, suite.settings.concurrency)
        if not suite.settings.dask_scheduler:
            return (await open_host(stack, hosting, lane)).attempt
        from eval_assets.pipeline.cluster import RemoteHost, open_cluster

        client = await stack.enter_async_context(open_cluster(suite))
        return (await RemoteHost.open(client, hosting, code.source_digests() if code else {})).attempt

    def _keep(self, job: Job, record: Row) -> None:
        evaluation, journal = self._evaluation, self._evaluation.workspace.journal
        self._note_files(*record.pop("opened", ()))
        given_up, is_error = record.pop("given_up", None), record["ending"] == Ending.ERROR
        if record["ending"] == Ending.COMPLETED:
            journal.add_result(job.key, record)
        else:
            journal.add_failure(job.key, record["ending"], record)
            self.unfinished[job.key] = record
        evaluation.calls["agent"] += not (is_error and record["error"].startswith(NOT_SENT))
        if evaluation.budget.limit is not None:
            priced = self._costing.priced(record)
            cost = priced["cost"]
            if cost is None and record["ending"] != Ending.COMPLETED:  # an outage is free, and a crash rarely is
                cost = 0.0 if is_error else self._last_cost
            self._last_cost = cost or self._last_cost
            evaluation.budget.add(None if cost is None else cost + (priced.get("user_cost") or 0.0))

        self._errors_in_a_row = self._errors_in_a_row + 1 if is_error else 0
        if self._errors_in_a_row >= _MOST_ERRORS_IN_A_ROW:
            given_up = given_up or f"{self._errors_in_a_row} attempts in a row errored. The last: {record['error']}"
        if given_up and not self._given_up:
            self._given_up, evaluation.budget.gave_up = given_up, True
            evaluation.workspace.progress.say(f"Stopping the agent's calls. {given_up}")
