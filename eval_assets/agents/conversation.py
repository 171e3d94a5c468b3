"""The turns of one attempt, added up to one result."""

from copy import deepcopy
from typing import Any

from eval_assets.agents.messages import in_chat_form, reports_all_calls, usage_in
from eval_assets.agents.result import AgentResult, ToolCall, Usage
from eval_assets.agents.transcript import spoken_text, tool_calls_in
from eval_assets.agents.user import User
from eval_assets.suite.case import as_messages


class Conversation:
    def __init__(self, case_input: Any, user: User) -> None:
        self._user = user
        self._spoken = deepcopy(as_messages(case_input))
        """What the agent is shown: the case's own messages, and then only what was said."""
        self._transcript = list(self._spoken)
        self._turns: list[AgentResult] = []
        self.has_all_calls = True

    def add_turn(self, result: AgentResult, elapsed_s: float) -> None:
        self.has_all_calls &= reports_all_calls(result)
        turn = _own_part(result.model_copy(update={"messages": in_chat_form(result.messages)}), self._spoken)
        self._turns.append(turn if turn.latency_s is not None else turn.model_copy(update={"latency_s": elapsed_s}))
        self._transcript += _ending_in(turn.reply, turn.messages)
        self._spoken.append({"role": "assistant", "content": turn.reply})

    async def next_input(self) -> list[dict[str, Any]] | None:
        """None when the user has no more to say."""
        if (text := await self._user.next_turn(self._spoken, self._escalated)) is None:
            return None
        for messages in (self._spoken, self._transcript):
            messages.append({"role": "user", "content": text})
        return deepcopy(self._spoken)

    @property
    def _escalated(self) -> bool:
        return any(turn.outcome == "escalated" for turn in self._turns)

    def result(self, *, completed: bool) -> AgentResult:
        if not (turns := self._turns):
            return AgentResult(reply="")
        evidence = [document for turn in turns for document in turn.evidence]
        ended = {"ended_by": self._user.ended_by} if completed else {}
        return AgentResult(
            reply=turns[-1].reply if completed else "",
            category=next((turn.category for turn in reversed(turns) if turn.category), None),
            model=next((turn.model for turn in reversed(turns) if turn.model), None),
            outcome="escalated" if self._escalated else turns[-1].outcome,
            tool_calls=[call for turn in turns for call in turn.tool_calls or ()],
            evidence=[document for index, document in enumerate(evidence) if document not in evidence[:index]],
            effects=_effects(turns),
            actions=[action for turn in turns for action in turn.actions],
            messages=self._transcript,
            usage=_usage([turn.usage or Usage() for turn in turns]),
            cost=_total([turn.cost for turn in turns]),
            latency_s=_total([turn.latency_s for turn in turns]),
            scores={name: all(t.scores.get(name, True) for t in turns) for turn in turns for name in turn.scores},
            metadata={key: value for turn in turns for key, value in turn.metadata.items()}
            | {"turns": len(turns), **ended},
        )


def _total(amounts: list[Any]) -> Any:
    return None if None in amounts else sum(amounts)


def _usage(usages: list[Usage]) -> Usage:
    """A turn that names no cached tokens had none, as when the first request of a conversation fills the cache."""
    cached = [usage.cached_tokens for usage in usages if usage.cached_tokens is not None]
    return Usage(
        input_tokens=_total([usage.input_tokens for usage in usages]),
        output_tokens=_total([usage.output_tokens for usage in usages]),
        cached_tokens=sum(cached) if cached else None,
    )


def _effects(turns: list[AgentResult]) -> dict[str, Any] | None:
    """A turn that did nothing does not undo what an earlier one did."""
    reported = [turn.effects for turn in turns if turn.effects is not None]
    merged: dict[str, Any] = {}
    for effects in reported:
        merged |= {name: value for name, value in effects.items() if value or not merged.get(name)}
    return merged if reported else None


def _own_part(result: AgentResult, shown: list[dict[str, Any]]) -> AgentResult:
    """Many agents return the whole conversation each time. Its earlier calls and tokens must not count twice."""
    start = _end_of_echo(result.messages, shown)
    own, calls, usage = result.messages[start:], result.tool_calls, result.usage
    if not calls:
        calls = [ToolCall(**call) for call in tool_calls_in(own)]
    elif [call.name for call in calls] == [call["name"] for call in tool_calls_in(result.messages)]:
        calls = calls[len(tool_calls_in(result.messages[:start])) :]
    if usage and usage == usage_in(result.messages):
        usage = usage_in(own)
    return result.model_copy(update={"messages": own, "tool_calls": calls, "usage": usage})


def _end_of_echo(returned: list[Any], shown: list[dict[str, Any]]) -> int:
    """The user's last turn is found by its text or, where the agent reworded it, by the reply before it."""
    asked, echoed = _said_by("user", shown), _said_by("user", returned)
    if not asked:
        return 0
    last, replies = max(asked), _said_by("assistant", returned)
    previous = next((text for index, text in reversed(_said_by("assistant", shown).items()) if index < last), None)
    candidates = (
        [index for index, text in echoed.items() if text == asked[last]]
        or [index for index in echoed if previous and replies.get(index - 1) == previous]
        or [index for index in echoed if index < min(replies, default=len(returned))]
    )
    return candidates[-1] + len(shown) - last if candidates else 0


def _said_by(role: str, messages: list[Any]) -> dict[int, str]:
    return {
        index: spoken_text(message)
        for index, message in enumerate(messages)
        if isinstance(message, dict) and message.get("role") == role
    }


def _ending_in(reply: str, messages: list[Any]) -> list[Any]:
    """So that the transcript holds each reply as the user saw it, and once."""
    last = messages[-1] if messages and isinstance(messages[-1], dict) else {}
    if not reply:
        return messages
    if last.get("role") == "assistant" and not last.get("tool_calls"):
        return [*messages[:-1], last | {"content": reply}]
    return [*messages, {"role": "assistant", "content": reply}]
