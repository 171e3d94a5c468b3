import json
import threading

import pytest
from harness import completion, tool_request
from in_process import attempts, evaluated

from eval_assets.errors import UsageError
from eval_assets.reports.current import summary_of_run

TOOLS = """
from contextlib import contextmanager
from typing import Literal

@contextmanager
def desk(input, context):
    filed = []

    def refund(amount: float, plan: Literal["pro", "standard"] = "pro") -> dict:
        "File a refund."
        if amount > 1000:
            raise ValueError("too much")
        filed.append(amount)
        return {"filed": amount}

    try:
        yield [refund]
    finally:
        context.report(effects={"refunds": filed}, category="refund")
"""


@pytest.fixture
def one_case(chat_suite):
    chat_suite.cases({"id": "a", "input": {"body": "退款"}, "expect": {"forbid": ["never"]}})
    chat_suite.settings(judges={})
    return chat_suite


def run(suite):
    return summary_of_run(evaluated(suite))


def with_tools(suite, **settings):
    suite.write("tools.py", TOOLS)
    suite.settings(agent={"kind": "chat", "model": "agent", "tools": "tools:desk", **settings})


def test_the_tool_loop_records_each_call_and_tells_the_model_of_errors(one_case, server):
    with_tools(one_case)
    steps = [
        tool_request("refund", '{"amount": 99'),
        tool_request("refnd"),
        tool_request("refund", '{"amount": "lots"}'),
        tool_request("refund", '{"amount": 9999}'),
        tool_request("refund", '{"amount": 39}'),
        completion("<think>never</think>Filed."),
    ]
    server.script["agent"] = lambda _: steps.pop(0)
    assert run(one_case)["all_pass"]["passed"] == 1
    (row,) = one_case.rows("agent_runs")
    errors = [call["error"] for call in row["tool_calls"]]
    for error, words in zip(errors, ["whole JSON", "Did you mean `refund`", "valid number", "too much"], strict=False):
        assert words in error
    assert (errors[4], row["tool_calls"][4]["result"]) == (None, '{"filed":39.0}')
    assert (row["reply"], row["category"], json.loads(row["effects"])) == ("Filed.", "refund", {"refunds": [39]})
    assert (row["input_tokens"], row["cached_tokens"], row["output_tokens"], row["model"]) == (
        6000,
        1200,
        600,
        "served",
    )
    first, last = server.requests[0], server.requests[-1]
    assert [message["content"] for message in first["messages"]] == ["Help the customer.", '{"body":"退款"}']
    function = first["tools"][0]["function"]
    assert (function["description"], function["parameters"]["required"]) == ("File a refund.", ["amount"])
    assert last["messages"][-1] == {"role": "tool", "tool_call_id": "call_1", "content": '{"filed":39.0}'}
    assert "temperature" not in first


def test_two_tools_of_one_name_are_refused(one_case):
    one_case.write("tools.py", "from functools import partial\ndef find(kind): ...\nall = [partial(find, 1), find]")
    one_case.settings(agent={"kind": "chat", "model": "agent", "tools": "tools:all"})
    with pytest.raises(UsageError, match="two tools are called `find`"):
        attempts(one_case)


def test_the_step_limit_is_a_crash_that_keeps_its_transcript(one_case, server):
    with_tools(one_case, max_steps=2)
    server.script["agent"] = lambda _: tool_request("refund", '{"amount": 1}')
    assert run(one_case)["crashes"] == 1
    (row,) = one_case.rows("agent_runs")
    assert (len(row["tool_calls"]), row["input_tokens"], len(server.requests)) == (2, 2000, 2)
    assert "step limit of 2" in row["error"]


def test_whatever_an_endpoint_does_wrong_is_an_error(chat_suite, server):
    faults = {
        "html": (200, b"<html>Sign in</html>", {}),
        "object": {"error": {"message": "overloaded"}},
        "empty": {"choices": []},
        "server": (500, {}, {}),
        "moved": (307, {}, {"Location": "/elsewhere"}),
    }
    chat_suite.cases(*({"id": name, "input": name} for name in [*faults, "hang"]))
    chat_suite.values["models"]["agent"]["timeout_s"] = 1
    chat_suite.settings()
    server.script["agent"] = lambda r: faults.get(r["messages"][-1]["content"]) or threading.Event().wait(3) or "late"
    report = run(chat_suite)
    assert report["verdict"] == "inconclusive"
    assert (report["all_pass"]["errors"], report["all_pass"]["rate"], report["crashes"]) == (6, None, 0)
    assert len(server.requests) == 6


def test_a_rate_limit_is_waited_out_and_is_not_latency(one_case, server):
    one_case.values["models"]["agent"]["retries"] = 1
    one_case.settings()
    steps = [(429, {}, {"Retry-After": "1"}), "Hello."]
    server.script["agent"] = lambda _: steps.pop(0)
    assert run(one_case)["all_pass"]["passed"] == 1
    assert one_case.rows("agent_runs")[0]["latency_s"] < 1


def test_a_key_goes_to_its_own_endpoint_and_nowhere_else(chat_suite, server):
    chat_suite.values["models"]["agent"]["api_key_env"] = "AGENT_KEY"
    chat_suite.settings()
    assert "AGENT_KEY is not set" in chat_suite.refusal("run", "v1")
    working = server.script["agent"]
    server.script["agent"] = lambda r: (401, r["headers"], {}) if "question a" in str(r) else working(r)
    env = {"AGENT_KEY": "sk-agents-secret", "OPENAI_API_KEY": "sk-another", "OPENAI_ORG_ID": "org-1"}
    finished = chat_suite.cli("run", "v1", "--json", env=env)
    assert {request["headers"]["Authorization"] for request in server.to("agent")} == {"Bearer sk-agents-secret"}
    assert ["Authorization" in request["headers"] for request in server.to("judge")] == [False, False]
    assert "Check the key" in finished.out
    stored = b"".join(path.read_bytes() for path in chat_suite.path.rglob("*") if path.is_file())
    assert "sk-agents-secret" not in f"{finished.out}{finished.err}{stored}{chat_suite.rows('agent_runs')}"


def test_requests_in_flight_stay_under_the_cap(chat_suite, server):
    chat_suite.cases(*({"input": f"question {number}"} for number in range(12)))
    chat_suite.settings(concurrency=3)
    peaks = server.slow_down(0.05)
    run(chat_suite)
    assert (len(peaks), max(peaks)) == (24, 3)


def test_a_cases_history_is_shown_to_the_judge_and_is_not_the_agents_doing(chat_suite, server):
    history = [
        {"role": "system", "content": "Plan: Pro"},
        tool_request("refund")["choices"][0]["message"],
        {"role": "tool", "tool_call_id": "call_1", "content": "request 77"},
        {"role": "user", "content": "And now?"},
    ]
    chat_suite.cases({"input": history, "expect": {"must_not_call": "refund"}})
    assert run(chat_suite)["checks"]["must_not_call"]["passed"] == 1
    assert all(words in server.to("judge")[0]["messages"][1]["content"] for words in ("Plan: Pro", "request 77"))


def test_a_reply_that_was_cut_off(chat_suite, server):
    server.script["agent"] = lambda r: completion("A question" if "question a" in str(r) else None, "length")
    report = run(chat_suite)
    assert (report["all_pass"]["passed"], report["crashes"]) == (1, 2)
    assert "3 of the replies were cut off" in report["notes"][1]


def test_each_attempt_gets_its_own_schema_and_a_placeholder_key_is_just_a_word(chat_suite, server, monkeypatch):
    monkeypatch.setenv("AGENT_KEY", "question")
    chat_suite.write(
        "tools.py",
        """
        from contextlib import contextmanager

        @contextmanager
        def desk(input, context):
            def lookup(customer: str = input): ...
            yield [lookup]
        """,
    )
    chat_suite.values["models"]["agent"]["api_key_env"] = "AGENT_KEY"
    chat_suite.settings(agent={"kind": "chat", "model": "agent", "tools": "tools:desk"})
    assert run(chat_suite)["all_pass"]["passed"] == 3
    for request in server.to("agent"):
        default = request["tools"][0]["function"]["parameters"]["properties"]["customer"]["default"]
        assert default == request["messages"][-1]["content"]


def test_a_key_in_a_tools_or_a_checks_error_is_neither_stored_nor_sent(chat_suite, server, monkeypatch):
    monkeypatch.setenv("CRM_KEY", key := "sk-made-up-123456789")
    chat_suite.write("mine.py", "import os\ndef look(context: str = ''): raise OSError(os.environ['CRM_KEY'])")
    agent = {"kind": "chat", "model": "agent", "tools": "mine:look"}
    chat_suite.settings(agent=agent, checks={"custom": {"mine": "mine:look"}})
    server.script["agent"] = lambda r: "question" if r["messages"][-1]["role"] == "tool" else tool_request("look")
    tables = evaluated(chat_suite).tables
    for seen in (server.requests, *(list(tables[asset].rows()) for asset in ("agent_runs", "rule_checks"))):
        assert key not in str(seen)
        assert "OSError: [secret]" in str(seen)


@pytest.mark.parametrize(("reason", "cut_off"), [("stop", 0), ("length", 3)])
def test_only_a_reply_that_was_cut_off_is_counted_so(chat_suite, reason, cut_off):
    chat_suite.python_agent(f"def answer(i, c): return { {'reply': 'a', 'metadata': {'finish_reason': reason}} }")
    assert evaluated(chat_suite, until="agent_runs").tables["agent_runs"].details["cut_off"] == cut_off
