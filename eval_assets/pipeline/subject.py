"""The agent under test as the planner sees it: all that decides its answers, found without running it."""

from dataclasses import dataclass
from typing import Any

from eval_assets.errors import UsageError
from eval_assets.fingerprint import digest, file_digest
from eval_assets.llm.models import model_settings
from eval_assets.pipeline.workspace import Workspace
from eval_assets.suite.agent_settings import ChatAgentSettings, RecordedAgentSettings
from eval_assets.suite.folder import Version
from eval_assets.usercode.revision import UserCode


@dataclass(frozen=True)
class Subject:
    settings: dict[str, Any]
    """Those that can change an answer. Concurrency, time limits, prices and keys cannot."""
    inputs: dict[str, str]
    code: UserCode | None

    @property
    def fingerprint(self) -> str:
        return digest(self.inputs)

    @property
    def definition(self) -> str:
        """The part of the fingerprint that belongs to this version alone."""
        return digest({name: value for name, value in self.inputs.items() if name != "the agent's code"})


def subject_of(workspace: Workspace, version: Version) -> Subject:
    suite, agent, place = workspace.suite, version.agent, version.place("agent")
    settings = agent.model_dump(exclude={"concurrency", "timeout_s", "watch", "ignore", "env"}, exclude_none=True)
    inputs = {"the prompt": digest(version.prompt)}
    code = None
    if isinstance(agent, RecordedAgentSettings):
        if not (path := suite.folder / agent.path).is_file():
            raise UsageError(f"{place}: `{agent.path}` does not exist. Paths start at the suite folder.")
        inputs["the recording"] = file_digest(path)
    else:
        if isinstance(agent, ChatAgentSettings):
            settings["model"] = model_settings(suite, agent.model, place).identity()
        targets = [settings[key] for key in ("tools", "target", "setup", "teardown") if key in settings]
        if targets or agent.watch or agent.env:
            code = UserCode(suite, f"version {version.name}", targets, agent, place, workspace.journal)
            inputs["the agent's code"] = code.revision.id
    return Subject(settings, inputs | {"the agent's settings": digest(settings)}, code)
