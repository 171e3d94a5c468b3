"""The names that a suite's own agents, checks and judges import."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eval_assets.agents.context import AgentContext
    from eval_assets.agents.messages import result_from_messages
    from eval_assets.agents.result import AgentResult, Evidence, ToolCall, Usage
    from eval_assets.checks.finding import CheckContext, Finding

__all__ = [
    "AgentContext",
    "AgentResult",
    "CheckContext",
    "Evidence",
    "Finding",
    "ToolCall",
    "Usage",
    "result_from_messages",
]

# Loaded on first use, so that `eval-assets --help` does not pay for pydantic.
_MODULES = {
    "AgentContext": "agents.context",
    "CheckContext": "checks.finding",
    "Finding": "checks.finding",
    "result_from_messages": "agents.messages",
    **dict.fromkeys(["AgentResult", "Evidence", "ToolCall", "Usage"], "agents.result"),
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
