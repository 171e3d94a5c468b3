"""Opening a live agent and making one attempt with it, in this process or on a Dask worker."""

import os
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from eval_assets.agents.attempt import Agent, Session, run_attempt
from eval_assets.agents.context import AgentContext
from eval_assets.agents.conversation import Conversation
from eval_assets.agents.python import PythonAgent
from eval_assets.agents.redacted_rows import without_secrets
from eval_assets.agents.rows import attempt_columns
from eval_assets.agents.user import User
from eval_assets.errors import UsageError
from eval_assets.llm.completion import Veto
from eval_assets.llm.redaction import Secrets, secrets_kept_out
from eval_assets.pipeline.workspace import now
from eval_assets.store.tables import Row
from eval_assets.suite import agent_settings as kinds
from eval_assets.suite.case import Case
from eval_assets.suite.model_settings import ModelSettings
from eval_assets.usercode.lane import Lane

if TYPE_CHECKING:
    from eval_assets.llm.client import Model


@dataclass(frozen=True)
class Hosting:
    """All that it takes to run a version's agent, small enough to send to a worker."""

    folder: Path
    version: str
    prompt: str
    agent: kinds.LiveSettings
    place: str
    models: dict[str, ModelSettings]
    called: list[str]
    """The entries of `models` that these attempts will call."""
    concurrency: int

    def secrets(self) -> Secrets:
        return Secrets(self.models.values(), self.agent, self.folder)


class Host:
    def __init__(self, hosting: Hosting, agent: Agent, models: dict[str, "Model"]) -> None:
        self._hosting, self._agent, self._models = hosting, agent, models
        self._secrets, self._variables = hosting.secrets(), len(os.environ)

    async def attempt(self, case: Case, trial: int, lane: Lane, veto: Veto = lambda: None) -> Row:
        """Its record for the journal. `given_up` says why no further attempt can succeed."""
        hosting, settings = self._hosting, self._hosting.agent
        session = Session(case.input, AgentContext(hosting.prompt, hosting.version, case.id, trial), lane, veto=veto)
        user = User(case.dialogue, self._models.get(settings.user_model or "")) if case.dialogue else None
        conversation = Conversation(case.input, user) if user else None
        attempt = await run_attempt(self._agent, session, settings.timeout_s, conversation)
        record: Row = attempt_columns(attempt, case.input) | {"finished_at": now(), "elapsed_s": attempt.elapsed_s}
        record["timed_out_at"] = settings.timeout_s if attempt.timed_out else None
        record["was_rejected"] = attempt.was_rejected
        if len(os.environ) != self._variables:  # the agent has loaded a .env file
            self._secrets, self._variables = hosting.secrets(), len(os.environ)
        record = without_secrets(record, self._secrets)
        if user and case.is_simulated:
            record["user_usage"] = user.usage
        if isinstance(settings, kinds.ChatAgentSettings):
            record["adaptations"] = self._models[settings.model].refused_parameters
        reasons = (model.why_given_up(may_quote=case.split != "test") for model in self._models.values())
        return record | {"given_up": next(filter(None, reasons), None)}


async def open_host(stack: AsyncExitStack, hosting: Hosting, lane: Lane) -> Host:
    models: dict[str, Model] = {}
    if hosting.called:
        from eval_assets.llm.client import open_endpoints

        endpoints = await stack.enter_async_context(open_endpoints(hosting.concurrency))
        models = {name: endpoints.model(hosting.models[name]) for name in hosting.called}
    with secrets_kept_out(hosting.models.values()):
        return Host(hosting, await _open_agent(stack, hosting, models, lane), models)


async def _open_agent(stack: AsyncExitStack, hosting: Hosting, models: dict[str, "Model"], lane: Lane) -> Agent:
    settings, place, redact = hosting.agent, hosting.place, hosting.secrets().redact
    # The user's code is imported on the lane, so that a connection made at import is used on the thread that made it.
    match settings:
        case kinds.PythonAgentSettings():
            agent: Agent = await lane.call(PythonAgent, settings, place)
            return agent
        case kinds.ChatAgentSettings():
            from eval_assets.agents.chat import ChatAgent, ChatTools

            return ChatAgent(
                settings, await lane.call(ChatTools, settings.tools, place), models[settings.model], redact
            )
        case kinds.CommandAgentSettings():
            from eval_assets.agents.command import CommandAgent

            return CommandAgent(settings, hosting.folder, place, redact)
        case kinds.HttpAgentSettings():
            from eval_assets.agents.http import HttpAgent, open_client
            from eval_assets.agents.wire import Wire

            if not settings.url:
                raise UsageError(f"{place}: `url` is empty. Fill it in, or export the variable that it reads.")
            client = await stack.enter_async_context(open_client())
            return HttpAgent(settings, Wire(settings, place), client, redact)
