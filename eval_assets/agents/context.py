"""What an agent is told about its attempt. It never holds the case's expectations."""

from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from eval_assets.agents.result import AgentResult
from eval_assets.errors import suggest


@dataclass
class AgentContext:
    prompt: str
    version: str
    case_id: str
    trial: int
    state: Any = None
    """What `setup` returned."""
    messages: list[dict[str, Any]] = field(default_factory=list)
    """The conversation so far as chat messages, whatever the shape of the input."""
    turn: int = 0
    conversation_id: str = field(default_factory=lambda: str(uuid4()))
    """New for each attempt, and the same on all its turns."""
    reported: dict[str, Any] = field(default_factory=dict, repr=False)

    def report(self, **fields: Any) -> None:
        """Sets fields of the result, such as `effects`, from a tool or from tear-down. They survive a crash."""
        for name in fields:
            if name not in AgentResult.model_fields:
                raise TypeError(f"a result has no `{name}`. {suggest(name, AgentResult.model_fields)}")
        self.reported.update(fields)
