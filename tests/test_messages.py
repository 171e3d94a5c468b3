import json

import pytest
from harness import shared_data

from eval_assets import result_from_messages
from eval_assets.agents.attempt import Attempt
from eval_assets.agents.rows import attempt_columns
from eval_assets.errors import UsageError
from eval_assets.status import Ending

CALLS = [("a", "find", {"n": 1}), ("b", "pay", {})]
THINKING = {"type": "thinking", "thinking": "hidden"}
TOOL_USES = [{"type": "tool_use", "id": id, "name": name, "input": given} for id, name, given in CALLS]


def chat_completions():
    calls = [{"id": id, "function": {"name": name, "arguments": json.dumps(given)}} for id, name, given in CALLS]
    return [
        {"role": "user", "content": "hello"},
        {"role": "assistant", "content": None, "tool_calls": calls},
        {"role": "tool", "tool_call_id": "b", "content": "Error: no"},
        {"role": "tool", "tool_call_id": "a", "content": "found"},
        {"role": "assistant", "content": "done"},
    ]


def responses():
    return [
        {"role": "user", "content": [{"type": "input_text", "text": "hello"}]},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "hidden"}]},
        *({"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(a)} for id, name, a in CALLS),
        {"type": "function_call_output", "call_id": "a", "output": "found"},
        {"type": "function_call_output", "call_id": "b", "output": "Error: no"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]},
    ]


def anthropic():
    results = [
        {"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "found"}]},
        {"type": "tool_result", "tool_use_id": "b", "content": "no", "is_error": True},
    ]
    return [
        {"role": "user", "content": "hello"},
        {"role": "assistant", "content": [THINKING, *TOOL_USES]},
        {"role": "user", "content": results},
        {"role": "assistant", "content": [THINKING, {"type": "text", "text": "done"}]},
    ]


def langchain():
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

    return [
        HumanMessage("hello"),
        AIMessage([THINKING, *TOOL_USES], tool_calls=[{"id": id, "name": name, "args": a} for id, name, a in CALLS]),
        ToolMessage("found", tool_call_id="a"),
        ToolMessage("no", tool_call_id="b", status="error"),
        AIMessage("done"),
    ]


def langchain_dicts():
    from langchain_core.messages import messages_to_dict

    return messages_to_dict(langchain())


def langchain_dumps():
    from langchain_core.load import dumpd

    return dumpd(langchain())


@pytest.mark.parametrize("made", [chat_completions, responses, anthropic, langchain, langchain_dicts, langchain_dumps])
def test_every_format_gives_the_same_result(made):
    result = result_from_messages(made(), category="refund")
    assert (result.reply, result.category) == ("done", "refund")
    assert [(call.name, call.arguments, call.result, call.error) for call in result.tool_calls] == [
        ("find", {"n": 1}, "found", None),
        ("pay", {}, None, "Error: no"),
    ]
    assert [message["role"] for message in result.messages] == ["user", "assistant", "tool", "tool", "assistant"]
    assert "hidden" not in result.model_dump_json()


def test_a_turn_that_waits_for_approval_has_no_reply_and_no_failed_call():
    messages = [*anthropic(), ("user", "again"), {"role": "assistant", "content": TOOL_USES[1:]}]
    result = result_from_messages(messages, outcome="waiting_approval")
    assert (result.reply, result.tool_calls[-1].error) == ("", None)


def test_calls_in_the_cases_own_history_are_not_the_agents():
    history = [*chat_completions(), {"role": "user", "content": "thanks"}]
    result = result_from_messages([*history, ("ai", "welcome")])
    assert attempt_columns(Attempt(Ending.COMPLETED, result), history)["tool_calls"] == []


def test_anthropics_cached_tokens_are_input_tokens():
    usage = {"input_tokens": 5, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 5, "output_tokens": 1}
    result = result_from_messages([{"role": "assistant", "content": "hello", "usage": usage}])
    assert (result.usage.input_tokens, result.usage.cached_tokens) == (100, 90)


def test_an_unknown_message_is_named():
    with pytest.raises(UsageError, match="message 2 is not"):
        result_from_messages(["hello", {"speaker": "bot"}])


@pytest.mark.parametrize(("name", "calls"), [("multiple_parallel_tool_calls", 4), ("tool_with_thinking", 1)])
def test_real_anthropic_exchanges(name, calls):
    last = json.loads(shared_data(f"anthropic_messages/{name}.json").read_text(encoding="utf-8"))[-1]
    result = result_from_messages([*last["request"]["messages"], last["response"]])
    assert result.reply == last["response"]["content"][-1]["text"]
    assert [bool(call.result) for call in result.tool_calls] == [True] * calls
