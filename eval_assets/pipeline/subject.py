"""The agent under test as the planner sees it: all that decides its answers, found without running it."""

import os
import shlex
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic_core import from_json

from eval_assets.agents.user import INSTRUCTIONS
from eval_assets.errors import UsageError
from eval_assets.fingerprint import digest, file_digest
from eval_assets.llm.known_secrets import without_keys
from eval_assets.llm.models import model_settings
from eval_assets.llm.redaction import Secrets
from eval_assets.pipeline.input_names import AgentInput
from eval_assets.pipeline.workspace import Workspace
from eval_assets.suite.agent_settings import (
    ChatAgentSettings,
    CommandAgentSettings,
    HttpAgentSettings,
    RecordedAgentSettings,
)
from eval_assets.suite.case import as_text
from eval_assets.suite.folder import Version
from eval_assets.usercode.revision import UserCode

_NO_PART_OF_AN_ANSWER = {"concurrency", "timeout_s"}
_FINGERPRINTED_APART = {"watch", "ignore", "env", "revision", "headers", "url", "argv"}
_SHORTEST_NAMED = 6  # a port or a flag is no secret, and could match by chance


@dataclass(frozen=True)
class Subject:
    settings: dict[str, Any]
    """Those that can change an answer. Concurrency, time limits, prices and keys cannot."""
    declared: dict[str, str]
    """The inputs but for the state of Python code."""
    code: UserCode | None

    @property
    def inputs(self) -> dict[str, str]:
        return self.declared | ({AgentInput.CODE.value: self.code.id} if self.code else {})

    @property
    def fingerprint(self) -> str:
        return digest(self.inputs)

    def fingerprint_in(self, state: str) -> str:
        return digest(self.declared | {AgentInput.CODE: state})

    @property
    def definition(self) -> str:
        """The part of the fingerprint that belongs to this version alone."""
        shared = AgentInput.CODE, AgentInput.REVISION
        return digest({name: value for name, value in self.inputs.items() if name not in shared})


def subject_of(workspace: Workspace, version: Version) -> Subject:
    suite, agent, place = workspace.suite, version.agent, version.place("agent")
    settings = agent.model_dump(exclude=_NO_PART_OF_AN_ANSWER | _FINGERPRINTED_APART, exclude_none=True)
    inputs: dict[str, str] = {AgentInput.PROMPT: digest(version.prompt)}
    code = None
    if not isinstance(agent, RecordedAgentSettings) and agent.user_model:
        settings["user_model"] = model_settings(suite, agent.user_model, place).identity()
        inputs[AgentInput.SIMULATED_USER] = digest(INSTRUCTIONS)
    if isinstance(agent, RecordedAgentSettings):
        if not (path := suite.folder / agent.path).is_file():
            raise UsageError(f"{place}: `{agent.path}` does not exist. Paths start at the suite folder.")
        inputs[AgentInput.RECORDING] = file_digest(path)
    elif isinstance(agent, HttpAgentSettings | CommandAgentSettings):
        sent = as_text({key: value for key, value in settings.items() if value} | _address(agent))
        # The hash sees what the variables hold, bar known secrets, and the stored settings only their names.
        inputs[AgentInput.REQUEST] = digest(without_keys(sent))
        settings = from_json(_with_variables_named(sent, version))
        if isinstance(agent, CommandAgentSettings):
            named = [path for word in agent.argv if os.path.isfile(path := suite.folder / word)]  # noqa: PTH113
            inputs[AgentInput.CODE] = digest([file_digest(path) for path in named if path.is_relative_to(suite.folder)])
    else:
        if isinstance(agent, ChatAgentSettings):
            settings["model"] = model_settings(suite, agent.model, place).identity()
        targets = [settings[key] for key in ("tools", "target", "setup", "teardown") if key in settings]
        if targets or agent.watch or agent.env:
            stored = partial(workspace.stored_states, version.name, AgentInput.CODE, "agent_runs")
            user = f"version {version.name}"
            code = UserCode(suite, user, targets, agent, place, workspace.journal, workspace.contents, stored)
    if not isinstance(agent, RecordedAgentSettings) and agent.revision:
        inputs[AgentInput.REVISION] = digest(agent.revision)
    return Subject(
        Secrets(suite.settings.models.values(), folder=suite.folder).hidden_in(settings),
        inputs | {AgentInput.SETTINGS: digest(settings)},
        code,
    )


def _with_variables_named(text: str, version: Version) -> str:
    for name in version.sources["agent"].variables:
        if len(value := os.environ.get(name, "")) >= _SHORTEST_NAMED:
            text = text.replace(as_text([value])[2:-2], f"${{{name}}}")
    return without_keys(text)


def _address(agent: HttpAgentSettings | CommandAgentSettings) -> dict[str, Any]:
    """Fit to be stored. A header or a query may choose a variant of the service, but a new key is no change."""
    if isinstance(agent, CommandAgentSettings):
        return {"target": shlex.join(agent.argv)}
    others = sorted(agent.sent(secret=False))
    return {"target": agent.url.partition("?")[0], **({"headers_and_query": digest(others)} if others else {})}
