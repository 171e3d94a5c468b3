"""`api: responses`, for a chat agent and for a judge."""

import pytest
from harness import verdict
from in_process import attempts, evaluated

REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
CALL = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "find", "arguments": "{}", "extra": "kept"}


def response(*output, **fields):
    usage = {"input_tokens": 50, "input_tokens_details": {"cached_tokens": 20}, "output_tokens": 5}
    return {"model": "served", "status": "completed", "output": list(output), "usage": usage} | fields


def said(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}


@pytest.fixture
def responding(suite, server):
    suite.write("tools.py", "def find(limit: int = 3) -> str:\n    return 'found'")
    model = {"base_url": server.url, "api": "responses", "max_tokens": 99, "retries": 0}
    suite.settings(
        models={name: model | {"model": name} for name in ("agent", "judge")},
        agent={"kind": "chat", "model": "agent", "tools": "tools:find"},
    )
    suite.cases({"id": "a", "input": "hello"})
    return suite


def test_the_tool_loop_and_a_judge_store_nothing_and_send_reasoning_back(responding, server):
    server.script["agent"] = lambda r: response(said("done")) if len(r["input"]) > 2 else response(REASONING, CALL)
    server.script["judge"] = lambda _: response(said(verdict(False)))
    responding.settings(judges={"resolved": {"kind": "binary", "model": "judge"}})
    tables = evaluated(responding).tables
    (row,) = tables["agent_runs"].rows()
    assert (row["reply"], row["input_tokens"], row["cached_tokens"]) == ("done", 100, 40)
    assert "sealed" not in row["messages"]
    assert [row["status"] for row in tables["judge_verdicts"].rows()] == ["fail"]
    _, second, judged = server.requests
    assert second["input"][2:] == [
        REASONING,
        CALL,
        {"type": "function_call_output", "call_id": "c1", "output": "found"},
    ]
    assert second["include"] == ["reasoning.encrypted_content"]
    assert second["tools"][0].items() >= {"type": "function", "name": "find", "strict": False}.items()
    assert judged["text"]["format"].items() >= {"type": "json_schema", "strict": True}.items()
    for request in server.requests:
        assert (request["path"], request["store"], request["max_output_tokens"]) == ("/v1/responses", False, 99)
        assert not request.keys() & {"messages", "max_tokens", "response_format"}


def test_a_model_that_cannot_seal_its_reasoning_is_sent_no_id_to_look_up(responding, server):
    def model(request):
        if "include" in request:
            return 400, {"error": {"message": "Encrypted content is not supported.", "param": "include"}}, {}
        return (
            response(said("done"))
            if len(request["input"]) > 2
            else response(REASONING | {"encrypted_content": None}, CALL)
        )

    server.script["agent"] = model
    assert attempts(responding)["a"]["reply"] == "done"
    assert not any("id" in item for item in server.requests[-1]["input"])


def test_refusals_cut_offs_and_failures(responding, server):
    answers = {
        "refused": response(said("") | {"content": [{"type": "refusal", "refusal": "No."}]}),
        "cut": response(REASONING, status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
        "failed": response(status="failed", error={"message": "overloaded"}),
    }
    server.script["agent"] = lambda request: answers[request["input"][-1]["content"]]
    responding.cases(*({"id": name, "input": name} for name in answers))
    assert [row["reply"] or row["ending"] for row in attempts(responding).values()] == ["No.", "crash", "error"]
