"""OpenTelemetry traces: one attempt for each."""

from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any

from eval_assets.agents.result import CALLS_INCOMPLETE, RESULTS_MISSING
from eval_assets.agents.transcript import json_or_text, spoken_turns, tool_calls_in
from eval_assets.errors import UsageError
from eval_assets.importers import span_attributes as genai
from eval_assets.importers.bundle import Bundle, Json
from eval_assets.importers.conversation import as_input, split_prompt, summed_usage
from eval_assets.importers.source import Record, Source
from eval_assets.importers.spans import Span, read_traces

_CONTENT = "Turn on the capture of message content in your instrumentation, and export again."
_NO_TOOLS = (
    "No span is a tool's, so where a trace shows no tool call, its calls are unknown and checks on them are errors."
)


def read_otel(source: Source) -> Bundle:
    bundle, traces, asked = Bundle(), read_traces(source), 0
    traces_tools = any(genai.is_tool(span) for spans in traces.values() for span in spans.values())
    for trace_id, spans in traces.items():
        record = Record(f"{source.path}: trace {trace_id}", spans)
        with record.read_as("an agent's trace", _CONTENT):
            trace = _Trace(spans)
            prompt, question = trace.question()
            if question:
                bundle.keep_prompt(prompt)
                asked += 1
                _add_trace(bundle, record.place, {"input": question}, trace, traces_tools)
    if not bundle.recordings:
        lacking = "the agent replied" if asked else "the user asked"
        raise UsageError(f"{source.path}: no GenAI or OpenInference attribute says what {lacking}. {_CONTENT}")
    if skipped := len(traces) - asked:
        bundle.note(f"{skipped} of {len(traces)} traces do not say what a user asked, and are left out.")
    return bundle


def _add_trace(bundle: Bundle, place: str, case: Json, trace: "_Trace", traces_tools: bool) -> None:
    result, metadata = trace.result(), dict[str, Any](record=trace.spans[0].trace_id)
    if not (result["reply"] or result["messages"] or any(span.error for span in trace.spans)):
        bundle.note(f"{place} does not say what the agent replied, so it is unscored. {_CONTENT}")
        bundle.add_unanswered(place, case)
        return
    if not (traces_tools or result["tool_calls"]):
        result["tool_calls"], metadata[CALLS_INCOMPLETE] = None, True
        bundle.note(_NO_TOOLS)
    if any(call.get("result") is None and not call.get("error") for call in result["tool_calls"] or ()):
        metadata[RESULTS_MISSING] = True
    bundle.add_run(place, case, result | {"metadata": metadata})


class _Trace:
    def __init__(self, spans: dict[str, Span]) -> None:
        self._by_id = spans
        self.spans = sorted(filter(genai.operation, spans.values()), key=lambda span: (span.start_s, -span.end_s))
        self.exchanges = self._innermost(lambda span: genai.input_messages(span) or genai.output_messages(span))
        # What a model says inside a tool is that tool's business, and not the reply.
        self.own = [span for span in self.exchanges if not any(map(genai.is_tool, self._ancestors(span)))]
        outermost = self.spans[0] if self.spans else None
        self.root = outermost if outermost and genai.operation(outermost) in ("agent", "chain") else None

    def question(self) -> tuple[str, Any]:
        """The system prompt, and the input. A chain's own input comes first: a model sees it wrapped in a template."""
        prompt, history = split_prompt(genai.input_messages(self.own[0]) if self.own else [])
        if asked := self._at_root("input.value", "input", "question", "query"):
            return prompt, asked
        return prompt, as_input(history[0]["content"]) if len(history) == 1 else history

    def result(self) -> Json:
        outputs = [message for span in self.own for message in genai.output_messages(span)]
        last_words = spoken_turns(genai.output_messages(self.own[-1])) if self.own else []
        reply = self._at_root("output.value", "output", "answer") or (last_words[0][1] if last_words else "")
        metered = self._innermost(genai.usage)
        models = list(dict.fromkeys(filter(None, map(genai.model, metered or self.exchanges))))
        documents = [document for span in self._innermost(genai.documents) for document in genai.documents(span)]
        return {
            "reply": reply,
            "tool_calls": self._tool_calls(),
            "evidence": documents,
            "messages": outputs,
            "usage": summed_usage(map(genai.usage, metered)),
            # One name for the tokens of several models would give them the wrong price.
            "model": " + ".join(models) or None,
            "latency_s": round(max(span.end_s for span in self.spans) - self.spans[0].start_s, 6),
        }

    def _at_root(self, attribute: str, *keys: str) -> str | None:
        value = json_or_text(self.root.first(attribute)) if self.root else None
        candidates = [value.get(key) for key in keys] if isinstance(value, dict) else [value]
        return next((text for text in candidates if isinstance(text, str) and text), None)

    def _tool_calls(self) -> list[Json]:
        """A call shows in the model's reply, in its own span and in each later prompt. It counts once."""
        timed = list(self._executed())
        unclaimed = list(timed)
        for index, span in enumerate(self.exchanges):
            answers = (
                _last_tool_results(later) for later in self.exchanges[index + 1 :] if self._same_tool(span, later)
            )
            for request in tool_calls_in([*genai.output_messages(span), *next(answers, [])]):
                named = [entry for entry in unclaimed if entry[1]["name"] == request["name"]]
                for key in ("id", "arguments"):
                    named = [entry for entry in named if entry[1][key] == request[key]] or named
                if not named:
                    timed.append((span.end_s, request))
                    continue
                unclaimed = [entry for entry in unclaimed if entry is not named[0]]
                call = named[0][1]
                call["arguments"] = request["arguments"]
                call["result"] = request.get("result") if call["result"] is None else call["result"]
        return [call for _, call in sorted(timed, key=lambda entry: entry[0])]

    def _executed(self) -> Iterator[tuple[float, Json]]:
        """Two instrumentations may each give one call a span."""
        seen: list[tuple[Span, Json]] = []
        for span in filter(genai.is_tool, self.spans):
            if not (call := genai.tool_call(span)):
                continue
            for earlier, known in seen:
                overlaps = call["id"] and call["id"] == known["id"] and span.start_s < earlier.end_s
                if call["name"] == known["name"] and (overlaps or earlier in self._ancestors(span)):
                    known |= {key: value for key, value in call.items() if known[key] is None}
                    break
            else:
                seen.append((span, call))
                yield span.start_s, call

    def _innermost(self, has: Callable[[Span], object]) -> list[Span]:
        """A framework's span repeats what the client library's span inside it says, unless a tool lies between."""
        holders = [span for span in self.spans if has(span)]
        outer: set[Span] = set()
        for span in holders:
            outer.update(takewhile(lambda above: not genai.is_tool(above), self._ancestors(span)))
        return [span for span in holders if span not in outer]

    def _same_tool(self, one: Span, other: Span) -> bool:
        first, second = (next(filter(genai.is_tool, self._ancestors(span)), None) for span in (one, other))
        return first is second

    def _ancestors(self, span: Span) -> list[Span]:
        found: list[Span] = []
        while (parent := self._by_id.get(span.parent_id or "")) and parent not in found:
            found.append(span := parent)
        return found


def _last_tool_results(span: Span) -> list[Json]:
    newest_first = takewhile(lambda message: message["role"] != "assistant", reversed(genai.input_messages(span)))
    return [message for message in newest_first if message["role"] == "tool"][::-1]
