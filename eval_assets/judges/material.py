"""What a judge is shown: what the agent had and what it said, and never the rule findings."""

from dataclasses import dataclass, replace
from typing import Any

from eval_assets.agents.result import RESULTS_MISSING, AgentResult, Evidence, ToolCall
from eval_assets.agents.transcript import NO_RESULT, spoken_turns, tool_calls_in
from eval_assets.llm.completion import content_text
from eval_assets.suite.case import as_messages, as_text


@dataclass(frozen=True, slots=True)
class Material:
    conversation: list[tuple[str, str]]
    documents: list[str]
    tool_results: list[str]
    actions: list[str]
    reply: str
    cut: bool = False
    gap: str | None = None
    """What the agent had that was not recorded."""

    def unseen(self, max_chars: int | None = None) -> str | None:
        """Why a judge would not see all that the agent had, and what to do about it."""
        if max_chars is not None and (size := sum(map(len, self.documents + self.tool_results))) > max_chars:
            return (
                f"The judge saw only {max_chars} of the evidence's {size} characters, so it cannot call the reply "
                "unsupported. Raise its `max_evidence_chars`."
            )
        return self.gap and f"{self.gap} was not recorded, so the judge cannot call the reply unsupported. Record it."

    def limited_to(self, max_chars: int) -> "Material":
        """Cuts the longest items first, so that one huge tool result does not push out the short ones."""
        lengths = sorted(map(len, self.documents + self.tool_results))
        if sum(lengths) <= max_chars:
            return self
        share = room = max_chars
        for index, length in enumerate(lengths):
            share = room // (len(lengths) - index)
            if length > share:
                break
            room -= length

        def shorten(texts: list[str]) -> list[str]:
            return [t if len(t) <= share else f"{t[:share]}\n[cut: {len(t) - share} more characters]" for t in texts]

        return replace(self, documents=shorten(self.documents), tool_results=shorten(self.tool_results), cut=True)


def material_of(case_input: Any, result: AgentResult) -> Material:
    given = as_messages(case_input)
    # What a case's own history holds, the agent had too.
    briefing = [("context", content_text(m.get("content"))) for m in given if m["role"] in ("system", "developer")]
    calls = [ToolCall(**call) for call in tool_calls_in(given)] + (result.tool_calls or [])
    return Material(
        conversation=briefing + _conversation(given, result),
        documents=[_document(document) for document in result.evidence],
        tool_results=[_tool_result(call) for call in calls],
        actions=[as_text(action) for action in result.actions],
        reply=result.reply,
        gap=_gap(result),
    )


def _gap(result: AgentResult) -> str | None:
    if result.metadata.get(RESULTS_MISSING) or any(_lacks_result(call, result) for call in result.tool_calls or ()):
        return "A tool's result"
    if not all(document.text for document in result.evidence):
        return "A document's text"
    lost = next(filter(result.is_unknown, ("evidence", "tool_calls")), None)
    return lost and f"What `agent.response.{lost}` looks for"


def _lacks_result(call: ToolCall, result: AgentResult) -> bool:
    if call.error is not None or call.result is not None:
        return call.error == NO_RESULT
    # The transcript may show that there was nothing to record: the tool returned None, or it waits for approval.
    is_waiting = result.outcome == "waiting_approval"
    return not any(
        shown.get("result") in ("null", "") or (is_waiting and shown.get("error") == NO_RESULT)
        for shown in tool_calls_in(result.messages)
        if shown["name"] == call.name
    )


def _conversation(messages: list[dict[str, Any]], result: AgentResult) -> list[tuple[str, str]]:
    """The case's own turns, unless the transcript shows that the user said more."""
    given, recorded = spoken_turns(messages), spoken_turns(result.messages)
    if sum(role == "user" for role, _ in recorded) <= sum(role == "user" for role, _ in given):
        return given
    replies = [index for index, turn in enumerate(recorded) if turn == ("assistant", result.reply)]
    return recorded[: replies[-1]] if replies else recorded


def _document(document: Evidence) -> str:
    heading = " ".join(filter(None, [document.id and f"[{document.id}]", document.title, document.url]))
    return f"{heading}\n{document.text or '(its text was not loaded)'}".lstrip()


def _tool_result(call: ToolCall) -> str:
    outcome = f"returned {as_text(call.result)}" if call.error is None else f"failed: {call.error}"
    return f"{call.name}({'' if call.arguments is None else as_text(call.arguments)}) {outcome}"
