"""What the parts of an agent's fingerprint are stored as, and what people are shown for them."""

from enum import StrEnum


class AgentInput(StrEnum):
    """The values are hashed into the key of every paid attempt, so they never change. To reword one, edit its label."""

    PROMPT = "the prompt"
    SETTINGS = "the agent's settings"
    CODE = "the agent's code"
    REVISION = "the agent's revision"
    RECORDING = "the recording"
    REQUEST = "what the agent is sent"
    SIMULATED_USER = "the simulated user"


CHECKS_CODE = "the checks' code"

_LABELS: dict[str, str] = {
    AgentInput.PROMPT: "the prompt",
    AgentInput.SETTINGS: "the agent's settings",
    AgentInput.CODE: "the agent's code",
    AgentInput.REVISION: "the agent's revision",
    AgentInput.RECORDING: "the recording",
    AgentInput.REQUEST: "what the agent is sent",
    AgentInput.SIMULATED_USER: "the simulated user",
}


def label_of(name: str) -> str:
    """Any other input of a table is in no paid call's key, and is shown as it is stored."""
    return _LABELS.get(name, name)
