"""OpenAI and Anthropic transcripts: lists of messages, or logged request and response bodies."""

from dataclasses import dataclass
from itertools import dropwhile
from typing import Any

from eval_assets.agents.messages import as_chat_messages, result_from_messages
from eval_assets.errors import UsageError
from eval_assets.fingerprint import digest
from eval_assets.importers.bundle import Bundle, Json
from eval_assets.importers.conversation import split_prompt, summed_usage, user_side
from eval_assets.importers.source import Record, Source

_OWNER = "a transcript"
_SHAPE = "A transcript is a list of messages, an object with `messages`, or one with a `request` and its `response`."


@dataclass
class _Conversation:
    record: Record
    id: Any
    messages: list[Json]


def is_transcript(first: Record) -> bool:
    if isinstance(first.value, list) and first.value:
        return Record(first.place, first.value[0]).has("role")
    return first.has("role") or first.has("messages") or first.has("request", "response")


def read_transcripts(source: Source) -> Bundle:
    records = source.records
    if records[0].has("role"):
        records = [Record(str(source.path), [record.value for record in records])]
    log = _Log()
    for record in records:
        with record.read_as(_OWNER, _SHAPE):
            try:
                log.add(record)
            except UsageError as error:
                raise UsageError(f"{record.place}: {error}") from None
    bundle = Bundle()
    for conversation in log.conversations:
        with conversation.record.read_as(_OWNER, _SHAPE):
            prompt, messages = split_prompt(conversation.messages)
            bundle.keep_prompt(prompt)
            # A log may end with the user's thanks, which needs no reply.
            answered = list(dropwhile(lambda message: message["role"] == "user", reversed(as_chat_messages(messages))))
            reply = result_from_messages(reversed(answered)).reply
            result = result_from_messages(messages, reply=reply).model_dump(exclude_defaults=True)
            if conversation.id is not None:
                result["metadata"] = {"record": str(conversation.id)}
            bundle.add_run(conversation.record.place, user_side(messages), result)
    for place in log.failed:
        bundle.note(f"{place} is the provider's error and not the agent's reply, so it is left out.")
    return bundle


class _Log:
    """Each request of a tool loop repeats the ones before it. Together they are one conversation."""

    def __init__(self) -> None:
        self.conversations: list[_Conversation] = []
        self.failed: list[str] = []
        self._by_ending: dict[str, list[_Conversation]] = {}
        self._by_response: dict[str, _Conversation] = {}

    def add(self, record: Record) -> None:
        entry: Json = {"messages": record.value} if isinstance(record.value, list) else record.value
        if "request" not in entry:
            messages = _sent(entry)
            _bill(messages, entry)
            self.conversations.append(_Conversation(record, entry.get("id"), messages))
            return
        request, response = (entry[key].get("body", entry[key]) for key in ("request", "response"))
        if response.get("error"):
            self.failed.append(record.place)
            return
        sent = _sent(request)
        conversation, known = self._continued(request, sent)
        if conversation is None:
            conversation = _Conversation(record, entry.get("id") or response.get("id"), [])
            self.conversations.append(conversation)
        conversation.messages += sent[known:] + _received(response)
        self._by_ending.setdefault(_outline(conversation.messages), []).append(conversation)
        if response.get("id"):
            self._by_response[response["id"]] = conversation

    def _continued(self, request: Json, sent: list[Json]) -> tuple[_Conversation | None, int]:
        """The conversation that a request carries on, and how many of its messages are known already."""
        if earlier := self._by_response.get(request.get("previous_response_id") or ""):
            return earlier, 0
        for length in range(len(sent), 0, -1):
            if sent[length - 1]["role"] != "user" and (waiting := self._by_ending.get(_outline(sent[:length]))):
                return waiting.pop(0), length
        return None, 0


def _outline(messages: list[Json]) -> str:
    return digest(
        [
            [message["role"], message["content"] or "", [call["id"] for call in message.get("tool_calls", [])]]
            for message in split_prompt(messages)[1]
        ]
    )


def _sent(request: Json) -> list[Json]:
    system = request.get("system") or request.get("instructions")
    given = request["messages"] if "messages" in request else request["input"]
    opening = [{"role": "system", "content": system}] if system else []
    return as_chat_messages(opening) + as_chat_messages([given] if isinstance(given, str) else given)


def _received(response: Json) -> list[Json]:
    items = [response["choices"][0]["message"]] if "choices" in response else response.get("output", [response])
    messages = as_chat_messages(items)
    _bill(messages, response)
    return messages


def _bill(messages: list[Json], body: Json) -> None:
    """A body's model and usage stand beside its messages, and belong to the last reply."""
    replies = [message for message in messages if message["role"] == "assistant"]
    [stated] = as_chat_messages([{"role": "assistant", "model": body.get("model"), "usage": body.get("usage")}])
    if replies and "model" in stated:
        replies[-1].setdefault("model", stated["model"])
    if replies and "usage" in stated and not summed_usage(reply.get("usage") for reply in replies):
        replies[-1]["usage"] = stated["usage"]
