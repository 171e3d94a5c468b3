"""Making the attempts that the journal lacks, and journalling each as it ends."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack, ExitStack, closing
from typing import TYPE_CHECKING

from eval_assets.agents.attempt import Agent, Session, run_attempt
from eval_assets.agents.context import AgentContext
from eval_assets.agents.conversation import Conversation
from eval_assets.agents.python import PythonAgent
from eval_assets.agents.rows import attempt_columns
from eval_assets.agents.user import User
from eval_assets.errors import Problems, UsageError
from eval_assets.llm.models import require_callable
from eval_assets.llm.redaction import redactor
from eval_assets.pipeline.attempts import Job, models_named
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.workers import in_parallel
from eval_assets.pipeline.workspace import now
from eval_assets.status import Ending
from eval_assets.store.locks import exclusive
from eval_assets.store.tables import Row
from eval_assets.suite.agent_settings import (
    ChatAgentSettings,
    CommandAgentSettings,
    HttpAgentSettings,
    LiveSettings,
    PythonAgentSettings,
)
from eval_assets.suite.case import Case
from eval_assets.suite.folder import Suite, Version
from eval_assets.usercode.lane import Lane

if TYPE_CHECKING:
    from eval_assets.llm.client import Model


def make_attempts(evaluation: Evaluation, jobs: list[Job], label: str = "Agent") -> dict[str, Row]:
    if not jobs:
        return {}
    workspace, code, settings = evaluation.workspace, evaluation.subject.code, evaluation.version.agent
    assert isinstance(settings, LiveSettings)
    require_user_model(evaluation.version, (job.case for job in jobs))
    _require_models(evaluation, settings, jobs)
    records: dict[str, Row] = {}
    with ExitStack() as stack:
        if settings.concurrency == 1:
            waiting = "Waiting for another run: this agent takes one attempt at a time (`agent.concurrency`)."
            stack.enter_context(exclusive(workspace.home, "agent", lambda: workspace.progress.say(waiting)))
        advance = stack.enter_context(workspace.progress.task(label, len(jobs)))
        note_files = stack.enter_context(code.running()) if code else lambda: None
        redact = redactor_for(workspace.suite, settings)

        def keep(job: Job, record: Row) -> None:
            note_files()
            for holder in (record, *record["tool_calls"]):
                holder |= {key: redact(holder[key]) for key in ("error", "warning") if holder.get(key)}
            if record["ending"] == Ending.COMPLETED:
                workspace.journal.add_result(job.key, record)
            else:
                workspace.journal.add_failure(job.key, record["ending"], record)
            records[job.key] = record
            evaluation.calls["agent"] += 1
            advance()

        asyncio.run(_work_through(evaluation, settings, jobs, keep))
    return records


def redactor_for(suite: Suite, agent: LiveSettings) -> Callable[[str], str]:
    sent = []
    if isinstance(agent, HttpAgentSettings):
        sent = agent.sent_values(secret=True) + agent.sent_values(secret=False)
    return redactor(suite.settings.models.values(), sent)


def require_user_model(version: Version, cases: Iterable[Case]) -> None:
    is_missing = isinstance(version.agent, LiveSettings) and not version.agent.user_model
    if is_missing and (case := next(filter(_is_simulated, cases), None)):
        raise UsageError(
            f"{version.place('agent')}: case `{case.id}` has a simulated `user`, and no model plays it. "
            "Name an entry of `models:` as the agent's `user_model`."
        )


def _is_simulated(case: Case) -> bool:
    return bool(case.dialogue and case.dialogue.user)


def _models_due(settings: LiveSettings, jobs: list[Job]) -> list[str]:
    own, users = models_named(settings)
    return list(filter(None, [own, users if any(_is_simulated(job.case) for job in jobs) else None]))


def _require_models(evaluation: Evaluation, settings: LiveSettings, jobs: list[Job]) -> None:
    """The judges' too: better to hear of a missing key before the agent's run than after it."""
    names = [question.model_name for judge in evaluation.judges.values() for question in judge.questions]
    problems = Problems()
    for name in filter(None, [*_models_due(settings, jobs), *names]):
        with problems.collect():
            require_callable(evaluation.suite, name)
    problems.raise_any()


async def _work_through(
    evaluation: Evaluation, settings: LiveSettings, jobs: list[Job], keep: Callable[[Job, Row], None]
) -> None:
    version, remaining = evaluation.version, iter(jobs)
    width = min(settings.concurrency or evaluation.suite.settings.concurrency, len(jobs))
    async with AsyncExitStack() as stack:
        lanes = [stack.enter_context(closing(Lane())) for _ in range(width)]
        models = await _open_models(stack, evaluation.suite, _models_due(settings, jobs))
        agent = await _open_agent(stack, evaluation, settings, models, lanes[0])
        evaluation.log_test_use()

        async def worker() -> None:
            lane = lanes.pop()
            for job in remaining:
                case = job.case
                session = Session(case.input, AgentContext(version.prompt, version.name, case.id, job.trial), lane)
                user = User(case.dialogue, models.get(settings.user_model or "")) if case.dialogue else None
                conversation = Conversation(case.input, user) if user else None
                attempt = await run_attempt(agent, session, settings.timeout_s, conversation)
                record = attempt_columns(attempt, case.input) | {"finished_at": now(), "elapsed_s": attempt.elapsed_s}
                keep(job, record | ({"user_usage": user.usage} if user and _is_simulated(case) else {}))

        await in_parallel(width, worker)


async def _open_models(stack: AsyncExitStack, suite: Suite, names: list[str]) -> dict[str, "Model"]:
    if not names:
        return {}
    from eval_assets.llm.client import open_endpoints

    endpoints = await stack.enter_async_context(open_endpoints(suite.settings.concurrency))
    return {name: endpoints.model(suite.settings.models[name]) for name in names}


async def _open_agent(
    stack: AsyncExitStack, evaluation: Evaluation, settings: LiveSettings, models: dict[str, "Model"], lane: Lane
) -> Agent:
    suite, place = evaluation.suite, evaluation.version.place("agent")
    # The user's code is imported on the lane, so that a connection made at import is used on the thread that made it.
    match settings:
        case PythonAgentSettings():
            agent: Agent = await lane.call(PythonAgent, settings, place)
            return agent
        case ChatAgentSettings():
            from eval_assets.agents.chat import ChatAgent, ChatTools

            return ChatAgent(settings, await lane.call(ChatTools, settings.tools, place), models[settings.model])
        case CommandAgentSettings():
            from eval_assets.agents.command import CommandAgent

            return CommandAgent(settings, suite.folder, place, redactor_for(suite, settings))
        case HttpAgentSettings():
            from eval_assets.agents.http import HttpAgent, open_client
            from eval_assets.agents.wire import Wire

            if not settings.url:
                raise UsageError(f"{place}: `url` is empty. Fill it in, or export the variable that it reads.")
            client = await stack.enter_async_context(open_client())
            return HttpAgent(settings, Wire(settings, place), client, redactor_for(suite, settings))
