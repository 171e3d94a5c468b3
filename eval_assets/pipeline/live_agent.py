"""Making the attempts that the journal lacks, and journalling each as it ends."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, ExitStack, closing

from eval_assets.agents.rows import result_of
from eval_assets.checks.breaches import breaches
from eval_assets.checks.finding import CheckContext
from eval_assets.errors import Problems, UsageError
from eval_assets.llm.completion import CAUSE_HIDDEN, NOT_SENT, Veto
from eval_assets.llm.models import require_callable
from eval_assets.pipeline.attempts import Costing, Job, models_named, unanswered
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.hosting import Hosting, open_host
from eval_assets.pipeline.quiet import quiet_on_test
from eval_assets.pipeline.recovery import answered_case
from eval_assets.pipeline.scoring.verdicts import questions_of
from eval_assets.pipeline.workers import in_parallel, raise_if_stopping, run_interruptibly
from eval_assets.stats.tries import Tries
from eval_assets.status import Ending
from eval_assets.store.locks import exclusive
from eval_assets.store.tables import Row
from eval_assets.suite.agent_settings import LiveSettings
from eval_assets.suite.case import Case
from eval_assets.suite.folder import Version
from eval_assets.usercode.lane import DaemonThreads, Lane

_MOST_ERRORS_IN_A_ROW = 20
_CONTROL_TRIAL = 1_000_000  # far from the number of any trial that is scored
_Attempter = Callable[[Case, int, Lane, Veto], Awaitable[Row]]


def make_attempts(evaluation: Evaluation, jobs: list[Job], label: str = "Agent") -> dict[str, Row]:
    """The records of those that ended in an error, by key. The others are in the journal."""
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
        due = [job for job in jobs if not workspace.journal.has_attempt(job.key, settings.timeout_s)]
        due.sort(key=lambda job: errors[job.key])
        advance = stack.enter_context(workspace.progress.task(label, len(due)))
        if code:
            subject = evaluation.subject
            (fingerprint,) = {job.fingerprint for job in jobs}
            # A baseline's trials add to the proof of its own state, which `still_holds` has put in the journal.
            state = next((state for state in code.states() if subject.fingerprint_in(state) == fingerprint), None)
            if state is None:
                raise UsageError(f"{evaluation.version.name} changed while this command ran. Run it again.")
            stack.enter_context(code.running(state, is_elsewhere=bool(workspace.suite.settings.dask_scheduler)))
        shift = _Shift(evaluation, settings, advance)
        if due:
            stack.enter_context(quiet_on_test(evaluation.request.split))
            run_interruptibly(stack.enter_context(asyncio.Runner()), shift.work_through(due, called))
    return shift.errored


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
    def __init__(self, evaluation: Evaluation, settings: LiveSettings, advance: Callable[[], None]) -> None:
        self._evaluation, self._settings, self._advance = evaluation, settings, advance
        self._code, self._was_opaque = evaluation.subject.code, evaluation.is_opaque
        self._costing = Costing(evaluation.suite.settings, *models_named(settings))
        self._errors_in_a_row, self._last_cost = 0, 0.0
        self._given_up: str | None = None
        self._tries = Tries()
        self._answered: Case | None = None
        self._down: set[str] = set()
        """The keys whose last try met an outage, as against the budget."""
        self.errored: dict[str, Row] = {}

    async def work_through(self, jobs: list[Job], called: list[str]) -> None:
        evaluation = self._evaluation
        width = min(self._settings.concurrency or evaluation.suite.settings.concurrency, len(jobs))
        asyncio.get_running_loop().set_default_executor(DaemonThreads())
        async with AsyncExitStack() as stack:
            self._lanes = [stack.enter_context(closing(Lane())) for _ in range(width)]
            self._attempt = await self._open(stack, called, self._lanes[0])
            evaluation.log_test_use()
            await self._try_each(jobs)
            while (jobs := self._to_try_again(jobs)) and self._tries.may_repeat(len(jobs)):
                await asyncio.sleep(self._tries.wait_s)
                await self._try_each(jobs)
            rejected = [job for job in jobs if self.errored[job.key]["was_rejected"]]
            if rejected and self._tries.rule_out_chance(len(jobs)) and await self._answers_another(self._lanes[0]):
                await self._try_each(rejected, is_last=True)

    def _to_try_again(self, jobs: list[Job]) -> list[Job]:
        errored = [job for job in jobs if job.key in self.errored]
        return [] if not errored or self._given_up or self._evaluation.budget.refusal() else errored

    async def _try_each(self, jobs: list[Job], *, is_last: bool = False) -> None:
        remaining, lanes = iter(jobs), list(self._lanes)

        async def worker() -> None:
            lane = lanes.pop(0)
            for job in remaining:
                raise_if_stopping()
                if why := self._given_up or self._evaluation.budget.refusal():
                    unsent = unanswered(job.case, job.trial, f"{NOT_SENT}: {why}") | {"cost": 0.0}
                    self.errored.setdefault(job.key, unsent)
                else:
                    record = await self._call(job.case, job.trial, lane, is_repeat=job.key in self.errored)
                    self._keep(job, self._as_crash(record) if is_last and record["was_rejected"] else record)
                    await self._stop_if_hopeless(record, lane)
                if not self._tries.made:
                    self._advance()

        await in_parallel(min(len(lanes), len(jobs)), worker)
        self._tries.add(len(jobs), errors=sum(job.key in self.errored for job in jobs))

    def _as_crash(self, record: Row) -> Row:
        why = f"it failed {self._tries.made + 1} times while other inputs were answered: {record['error']}"
        return record | {"ending": Ending.CRASH.value, "error": why}

    async def _answers_another(self, lane: Lane) -> bool:
        """Whether an input that was answered before still is. If so, the agent is up, and fails on the others."""
        if not (case := self._answered or answered_case(self._evaluation)):
            return False
        trial = _CONTROL_TRIAL + self._evaluation.calls["agent"]
        return bool((await self._call(case, trial, lane, is_repeat=True))["ending"] == Ending.COMPLETED)

    async def _open(self, stack: AsyncExitStack, called: list[str], lane: Lane) -> _Attempter:
        suite, version = self._evaluation.suite, self._evaluation.version
        about = suite.folder, version.name, version.prompt, self._settings, version.place("agent")
        hosting = Hosting(*about, suite.settings.models, called, suite.settings.concurrency)
        if not suite.settings.dask_scheduler:
            return (await open_host(stack, hosting, lane)).attempt
        from eval_assets.pipeline.cluster import RemoteHost, open_cluster

        client = await stack.enter_async_context(open_cluster(suite))
        return (await RemoteHost.open(client, hosting, self._code)).attempt

    async def _call(self, case: Case, trial: int, lane: Lane, *, is_repeat: bool) -> Row:
        evaluation = self._evaluation
        record = await self._attempt(case, trial, lane, evaluation.budget.refusal)
        raise_if_stopping()
        if (seen := record.pop("seen", None)) and self._code:
            self._code.learn(seen, is_elsewhere=True)
        if not _was_not_sent(record):
            evaluation.calls.update(agent=1, repeated=is_repeat)
        if evaluation.budget.limit is not None:
            priced = self._costing.priced(record)
            cost = priced["cost"]
            if cost is None and record["ending"] != Ending.COMPLETED:  # an outage is free, and a crash rarely is
                cost = 0.0 if record["ending"] == Ending.ERROR else self._last_cost
            self._last_cost = cost or self._last_cost
            evaluation.budget.add(None if cost is None else cost + (priced.get("user_cost") or 0.0))
        if given_up := record.pop("given_up", None):
            self._give_up(given_up)
        return record

    def _keep(self, job: Job, record: Row) -> None:
        evaluation, was_down = self._evaluation, bool(self._down)
        with evaluation.workspace.journal.together():
            if self._code:
                self._code.save()
            self._journal(job, record)
            if was_down != bool(self._down) or self._was_opaque != evaluation.is_opaque:
                self._was_opaque = evaluation.is_opaque
                evaluation.allow_resuming(not self._down)

    def _journal(self, job: Job, record: Row) -> None:
        journal = self._evaluation.workspace.journal
        self.errored.pop(job.key, None)
        self._down.discard(job.key)
        if record["ending"] == Ending.COMPLETED:
            journal.add_result(job.key, record)
            self._answered = job.case
        # What was done before an outage is as much a result as a crash, and another try must not hide it.
        elif record["ending"] == Ending.CRASH or self._did_harm(job.case, record):
            journal.add_failure(job.key, Ending.CRASH, record)
        else:
            journal.add_failure(job.key, Ending.ERROR, record)
            self.errored[job.key] = record
            self._down.update([] if _was_not_sent(record) else [job.key])

    def _did_harm(self, case: Case, record: Row) -> bool:
        return bool(breaches(CheckContext(case, result_of(record), self._evaluation.suite.settings.checks)))

    async def _stop_if_hopeless(self, record: Row, lane: Lane) -> None:
        """Tries after the first are all of inputs that errored, so a row of errors among them says nothing."""
        self._errors_in_a_row = self._errors_in_a_row + 1 if record["ending"] == Ending.ERROR else 0
        if self._errors_in_a_row < _MOST_ERRORS_IN_A_ROW or self._tries.made or self._given_up:
            return
        self._errors_in_a_row = 0
        if not (record["was_rejected"] and await self._answers_another(lane)):
            last = CAUSE_HIDDEN if self._evaluation.request.split == "test" else f"The last: {record['error']}"
            self._give_up(f"{_MOST_ERRORS_IN_A_ROW} attempts in a row errored. {last}")

    def _give_up(self, why: str) -> None:
        if not self._given_up:
            self._given_up, self._evaluation.budget.gave_up = why, True
            self._evaluation.workspace.progress.say(f"Stopping the agent's calls. {why}")


def _was_not_sent(record: Row) -> bool:
    return bool(record["ending"] == Ending.ERROR and record["error"].startswith(NOT_SENT))
