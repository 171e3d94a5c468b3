"""The protocol against a real server. It asserts on shapes alone, so the smallest model will do."""

import json
import os

import pytest

pytestmark = pytest.mark.slow

PROMPT = """\
You answer questions about orders. First call the tool, then tell the customer what it said.

Customer: Where is order 12?
<tool_call>
{"name": "order_status", "arguments": {"order": 12}}
</tool_call>

Customer: Where is order 345?
<tool_call>
{"name": "order_status", "arguments": {"order": 345}}
</tool_call>
"""


@pytest.fixture
def real_model():
    if not (url := os.environ.get("TEST_MODEL_URL")):
        pytest.skip("set TEST_MODEL_URL and TEST_MODEL to a server of Chat Completions and Responses")
    return {"base_url": url, "model": os.environ["TEST_MODEL"], "temperature": 0, "max_tokens": 300}


def test_a_chat_agent_with_tools_and_a_judge(suite, real_model):
    suite.write("prompts/v1.md", PROMPT)
    suite.write("tools.py", 'def order_status(order: int) -> str:\n    "Where an order is."\n    return "shipped"')
    suite.cases(
        *({"input": f"Customer: Where is order {n}?", "expect": {"must_call": "order_status"}} for n in range(7, 12))
    )
    suite.settings(
        models={"main": real_model},
        agent={"kind": "chat", "model": "main", "tools": "tools:order_status"},
        judges={"resolved": {"kind": "binary", "model": "main"}},
        concurrency=1,
    )
    checks = suite.cli("run", "v1", "--json").json["checks"]
    assert checks["must_call"]["passed"] > 0
    assert checks["judge_resolved"]["passed"] + checks["judge_resolved"]["failed"] > 0
    assert all(row["input_tokens"] > 0 and row["model"] for row in suite.rows("agent_runs"))


@pytest.mark.parametrize("api", ["chat_completions", "responses"])
def test_a_scripted_and_a_simulated_conversation(suite, real_model, api):
    suite.cases(
        {"id": "scripted", "input": "My name is Ada.", "turns": ["What is my name?"]},
        {"id": "simulated", "input": "Hello.", "user": {"goal": "Learn the opening hours.", "max_turns": 1}},
    )
    model = real_model | {"api": api, "max_tokens": 24, "price": {"input": 1, "output": 1}}
    suite.settings(models={"main": model}, agent={"kind": "chat", "model": "main", "user_model": "main"}, concurrency=1)
    suite.cli("run", "v1")
    scripted, simulated = suite.rows("agent_runs")
    assert (scripted["error"], simulated["error"]) == (None, None)
    assert [message["role"] for message in json.loads(scripted["messages"])] == ["user", "assistant"] * 2
    assert scripted["reply"] and scripted["cost"] > 0 and simulated["user_cost"] > 0


def test_a_rubric(suite, real_model):
    suite.cases(*({"input": f"Where is order {n}?"} for n in range(3)))
    rubric = {"criteria": {"warmth": {"weight": 1, "description": "It is kind."}}, "gate": {"min_total": 3}}
    suite.settings(
        models={"main": real_model, "brief": real_model | {"max_tokens": 24}},
        agent={"kind": "chat", "model": "brief"},
        judges={"tone": {"kind": "rubric", "model": "main"} | rubric},
        concurrency=1,
    )
    tone = suite.cli("run", "v1", "--json").json["checks"]["judge_tone"]
    assert tone["passed"] + tone["failed"] > 0
