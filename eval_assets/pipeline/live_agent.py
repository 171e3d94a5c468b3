"""Making the attempts that the journal lacks, and journalling each as it ends."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing

from pydantic_core import from_json, to_json

from eval_assets.agents.attempt import Agent, Session, run_attempt
from eval_assets.agents.context import AgentContext
from eval_assets.agents.python import PythonAgent
from eval_assets.agents.rows import attempt_columns
from eval_assets.errors import Problems
from eval_assets.llm.models import require_callable
from eval_assets.llm.redaction import redactor
from eval_assets.pipeline.attempts import Job
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.workers import in_parallel
from eval_assets.pipeline.workspace import now
from eval_assets.status import Ending
from eval_assets.store.locks import exclusive
from eval_assets.store.tables import Row
from eval_assets.suite.agent_settings import ChatAgentSettings, PythonAgentSettings
from eval_assets.usercode.lane import Lane

LiveSettings = ChatAgentSettings | PythonAgentSettings


def make_attempts(evaluation: Evaluation, jobs: list[Job], label: str = "Agent") -> dict[str, Row]:
    if not jobs:
        return {}
    workspace, code, settings = evaluation.workspace, evaluation.subject.code, evaluation.version.agent
    assert isinstance(settings, LiveSettings)
    _require_models(evaluation, settings)
    records: dict[str, Row] = {}
    with ExitStack() as stack:
        if settings.concurrency == 1:
            waiting = "Waiting for another run: this agent takes one attempt at a time (`agent.concurrency`)."
            stack.enter_context(exclusive(workspace.home, "agent", lambda: workspace.progress.say(waiting)))
        advance = stack.enter_context(workspace.progress.task(label, len(jobs)))
        note_files = stack.enter_context(code.running()) if code else lambda: None
        redact = redactor(workspace.suite.settings.models.values())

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


def _require_models(evaluation: Evaluation, settings: LiveSettings) -> None:
    """The judges' too: better to hear of a missing key before the agent's run than after it."""
    names = [judge.model_name for judge in evaluation.judges.values()]
    problems = Problems()
    for name in filter(None, [getattr(settings, "model", None), *names]):
        with problems.collect():
            require_callable(evaluation.suite, name)
    problems.raise_any()


async def _work_through(
    evaluation: Evaluation, settings: LiveSettings, jobs: list[Job], keep: Callable[[Job, Row], None]
) -> None:
    version, remaining = evaluation.version, iter(jobs)
    width = min(settings.concurrency or evaluation.suite.settings.concurrency, len(jobs))
    with ExitStack() as stack:
        lanes = [stack.enter_context(closing(Lane())) for _ in range(width)]
        async with _open_agent(evaluation, settings, lanes[0]) as agent:
            evaluation.log_test_use()

            async def worker() -> None:
                lane = lanes.pop()
                for job in remaining:
                    context = AgentContext(version.prompt, version.name, job.case.id, job.trial)
                    own_copy = from_json(to_json(job.case.input))
                    attempt = await run_attempt(agent, Session(own_copy, context, lane), settings.timeout_s)
                    keep(
                        job,
                        attempt_columns(attempt, job.case.input)
                        | {"finished_at": now(), "elapsed_s": attempt.elapsed_s},
                    )

            await in_parallel(width, worker)


@asynccontextmanager
async def _open_agent(evaluation: Evaluation, settings: LiveSettings, lane: Lane) -> AsyncIterator[Agent]:
    # Imported on the lane, so that a connection made at import is used on the thread that made it.
    place = evaluation.version.place("agent")
    if isinstance(settings, PythonAgentSettings):
        yield await lane.call(PythonAgent, settings, place)
        return
    from eval_assets.agents.chat import ChatAgent, ChatTools
    from eval_assets.llm.client import open_endpoints

    tools = await lane.call(ChatTools, settings.tools, place)
    async with open_endpoints(evaluation.suite.settings.concurrency) as endpoints:
        yield ChatAgent(settings, tools, endpoints.model(evaluation.suite.settings.models[settings.model]))
