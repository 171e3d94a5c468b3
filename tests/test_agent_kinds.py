"""What holds for every kind of live agent, and then what is special to `http` and `command`."""

import json
import sys
from pathlib import Path

import pytest
from harness import completion, free_port, tool_request, wait_until
from in_process import Silent, attempts, evaluated

from eval_assets.errors import UsageError
from eval_assets.pipeline.due import due_on_dev
from eval_assets.pipeline.validate import validate_suite
from eval_assets.pipeline.workspace import open_workspace
from eval_assets.reports.current import summary_of_comparison, summary_of_store

DESK = """
import json, sys

def answer(input, context):
    said = input if isinstance(input, str) else input[-1]["content"]
    if said == "crash":
        raise ValueError("broken")
    if said == "outage":
        raise ConnectionError("down")
    return {"reply": f"{context.prompt} {said}", "tool_calls": [{"name": "look_up", "result": "found"}]}

def serve(request):
    return answer(request["input"], type("Context", (), request))

def look_up() -> str:
    return "found"

if __name__ == "__main__":
    try:
        print(json.dumps(serve(json.loads(sys.stdin.buffer.read()))))
    except ConnectionError:
        sys.exit(75)
"""


def http_agent(suite, server, respond, **settings):
    server.script[None] = respond
    suite.settings(agent={"kind": "http", "url": server.url, **settings})


def command_agent(suite, source, **settings):
    suite.write("agent.py", source)
    suite.settings(agent={"kind": "command", "argv": [sys.executable, "-S", "agent.py"], **settings})


def attach(kind, suite, server):
    def service(request):
        desk = {"__name__": "desk"}
        exec(DESK, desk)
        try:
            return desk["serve"](request)
        except Exception as error:
            return 503 if isinstance(error, ConnectionError) else 422, {"detail": str(error)}, {}

    def model(request):
        messages = request["messages"]
        said = [message["content"] for message in messages if message["role"] == "user"][-1]
        if said == "outage":
            return 503, {}, {}
        if said == "crash" or messages[-1]["role"] == "user":
            return tool_request("look_up")
        return f"{messages[0]['content']} {said}"

    if kind == "http":
        http_agent(suite, server, service)
    elif kind == "command":
        command_agent(suite, DESK)
    else:
        suite.python_agent(DESK)
    if kind == "chat":
        server.script["agent"] = model
        suite.settings(
            models={"main": {"base_url": server.url, "model": "agent", "retries": 0}},
            agent={"kind": "chat", "model": "main", "tools": "agent:look_up", "max_steps": 2},
        )


@pytest.mark.parametrize("kind", ["python", "chat", "http", "command"])
def test_every_kind_answers_converses_crashes_and_errs_alike(kind, suite, server):
    attach(kind, suite, server)
    suite.cases(
        {"id": "one", "input": "退款 $HOME; `ls`", "expect": {"must_call": "look_up", "notes": "never shown"}},
        {"id": "two", "input": "first", "turns": ["second"], "expect": {"facts": ["first", "second"]}},
        {"id": "crash", "input": "fine", "turns": ["crash", "never said"], "expect": {"facts": ["fine"]}},
        {"id": "outage", "input": "outage", "expect": {"facts": ["outage"]}},
    )
    evaluation = evaluated(suite)
    statuses = {row["case_id"]: row["status"] for row in evaluation.tables["case_results"].rows()}
    assert statuses == {"one": "pass", "two": "pass", "crash": "fail", "outage": "error"}
    one, two, crash, _ = evaluation.tables["agent_runs"].rows()
    assert one["reply"] == "Help the customer. 退款 $HOME; `ls`"
    assert two["reply"] == "Help the customer. second"
    assert [call["name"] for call in two["tool_calls"]] == ["look_up"] * 2
    said = [m["content"] for m in json.loads(two["messages"]) if m["role"] != "tool" and m["content"]]
    assert said == ["first", "Help the customer. first", "second", "Help the customer. second"]
    assert crash["error"].startswith("turn 2: ") and crash["tool_calls"] and not crash["reply"]
    assert "never" not in json.dumps(server.requests)


def test_http_needs_only_a_url_and_tells_the_services_faults_from_the_agents(suite, server):
    answers = {
        "text": (200, "已退款".encode("gbk"), {"Content-Type": "text/plain; charset=gbk"}),
        "number": (200, b"\xef\xbb\xbf498.70\n", {}),
        "messages": {"messages": [{"role": "assistant", "content": [{"type": "text", "text": "hello"}]}]},
        "unmapped": {"answer": "hello"},
        "empty": (200, b"", {}),
        "busy": (429, {}, {}),
        "moved": (307, {}, {"Location": f"{server.url}/elsewhere"}),
        "page": (200, b"<!DOCTYPE html><p>Sign in", {}),
    }
    http_agent(suite, server, lambda request: answers[request["input"]])
    suite.cases(*({"id": name, "input": name} for name in answers))
    assert {name: row["reply"] or row["ending"] for name, row in attempts(suite).items()} == {
        "text": "已退款",
        "number": "498.70",
        "messages": "hello",
        "unmapped": "crash",
        "empty": "crash",
        **dict.fromkeys(["busy", "moved", "page"], "error"),
    }
    assert len(server.requests) == len(answers) + 2 * 3  # each error is tried three times
    sent = next(request for request in server.requests if request["input"] == "text")
    assert sent.items() >= {"prompt": "Help the customer.", "version": "v1", "case_id": "text", "trial": 0}.items()
    assert sent["headers"]["Content-Type"] == "application/json"

    suite.settings(agent={"kind": "http", "url": f"http://127.0.0.1:{free_port()}"})
    assert {row["ending"] for row in attempts(suite).values()} == {"error"}


def test_http_maps_both_ways_and_stores_no_header(suite, server, monkeypatch):
    monkeypatch.setenv("DESK", "hunter2-hunter2\n")

    def respond(request):
        if request["ticket"]["text"] == "bad":
            return 401, {"error": "hunter2-hunter2 is not valid"}, {}
        return {"data": {"answer": f"ok {request['headers']['Authorization']}", "sources": [{"doc": "KB-1"}]}}

    http_agent(
        suite,
        server,
        respond,
        headers={"Authorization": "Bearer ${DESK}"},
        request={"ticket": {"text": "input.body", "via": "'mail'"}},
        params={"stream": False},
        response={"reply": "data.answer", "evidence": "data.sources[].{id: doc}"},
    )
    suite.cases(*({"id": body, "input": {"body": body}} for body in ('say "hi"', "bad")))
    good, bad = attempts(suite).values()
    assert (good["reply"], good["evidence"][0]["id"]) == ("ok [secret]", "KB-1")
    assert bad["ending"] == "error" and "[secret] is not valid" in bad["error"]
    assert {"text": 'say "hi"', "via": "mail"} in [request["ticket"] for request in server.requests]
    assert server.requests[0]["stream"] is False
    assert server.requests[0]["headers"]["Authorization"] == "Bearer hunter2-hunter2"
    assert not any(b"hunter2" in path.read_bytes() for path in suite.path.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ({"request": {"q": "mesage"}}, "Did you mean `message`"),
        ({"request": {"params": {"stream": False}}}, "A fixed value goes under `params`"),
        ({"response": {"replay": "a"}}, "Did you mean `reply`"),
        ({"response": {"reply": "$.a"}}, "must be a JMESPath expression"),
        ({"headers": {"Authorization": "a\nb"}}, "line break"),
        ({"kind": "command", "argv": "python agent.py"}, "There is no shell"),
    ],
)
def test_bad_settings_are_refused_before_any_call(suite, server, agent, message):
    suite.cases({"input": "hello"})
    suite.settings(agent=agent if "kind" in agent else {"kind": "http", "url": server.url, **agent})
    with pytest.raises(UsageError, match=message), open_workspace(suite.path, Silent()) as workspace:
        validate_suite(workspace)


def test_a_command_keeps_standard_error_and_leaves_no_child_behind(suite):
    source = """
        import json, subprocess, sys, time
        asked = json.load(sys.stdin)["input"]
        print(subprocess.Popen(["sleep", "600"]).pid, file=sys.stderr, flush=True)
        if asked == "hang":
            time.sleep(600)
        print('starting\\n{"reply": "hello"}' if asked == "noisy" else "hello")
        sys.exit(3 if asked == "fail" else 0)
    """
    command_agent(suite, source, timeout_s=2, concurrency=4)
    suite.cases(*({"id": name, "input": name} for name in ("fine", "hang", "noisy", "fail")))
    rows = attempts(suite)
    assert rows["fine"]["reply"] == "hello"
    for name, cause in {"hang": "time limit", "noisy": "not one JSON value", "fail": "code 3"}.items():
        assert rows[name]["ending"] == "crash" and cause in rows[name]["error"]

    def has_ended(pid):
        try:
            return ") Z " in Path(f"/proc/{pid}/stat").read_text()
        except OSError:
            return True

    wait_until(lambda: all(has_ended(int(row["metadata"]["stderr"])) for row in rows.values()), 5)


@pytest.fixture
def service(suite, server):
    http_agent(suite, server, lambda _: {"reply": "right"})
    suite.cases(*({"id": f"c{n}", "input": f"q{n}", "expect": {"facts": ["right"]}} for n in range(12)))
    suite.settings(baseline="v1")
    return suite


def test_without_a_revision_only_an_unfinished_run_is_reused(service):
    assert evaluated(service, until="agent_runs").calls["agent"] == 12
    assert [evaluated(service).calls["agent"] for _ in range(2)] == [0, 12]
    evaluated(service, until="agent_runs")
    assert [evaluated(service, fresh=fresh).calls["agent"] for fresh in (True, False)] == [12, 12]


def test_looking_at_a_run_without_a_revision_finds_nothing_due(service):
    evaluated(service, compare=True)
    with open_workspace(service.path, Silent()) as workspace:
        assert not list(due_on_dev(workspace))
        assert not summary_of_store(workspace, "v1", "dev")["stale"]
        service.write("prompts/v1.md", "Be brief.")
        assert "agent_runs" in next(due_on_dev(workspace)).assets


def test_a_revision_is_reused_until_it_or_a_header_changes_but_not_a_key(service, server):
    def calls(revision, **headers):
        service.settings(agent={"kind": "http", "url": server.url, "revision": revision, "headers": headers})
        return evaluated(service).calls["agent"]

    assert [calls("a"), calls("a", Authorization="new"), calls("b"), calls("b", Variant="2")] == [12, 0, 12, 12]


@pytest.mark.parametrize("revisions", [("", ""), ("a", "b")])
def test_a_changed_service_is_compared_with_what_it_said_before(service, server, revisions):
    http_agent(service, server, lambda _: {"reply": "right"}, revision=revisions[0])
    evaluated(service)
    http_agent(service, server, lambda _: {"reply": "wrong"}, revision=revisions[1])
    evaluation = evaluated(service, compare=True)
    assert evaluation.calls_by_asset["baseline"]["agent"] == 0
    assert evaluation.calls_by_asset["confirmations"]["agent"] > 0
    assert summary_of_comparison(evaluation)["verdict"] == "regression"


def test_a_baseline_that_this_command_ran_gets_its_further_trials(service, server):
    service.write("prompts/v2.md", "Be brief.")
    server.script[None] = lambda request: {"reply": "right" if request["version"] == "v1" else "wrong"}
    assert service.json("compare", "v2", code=1)["verdict"] == "regression"
    assert max(request["trial"] for request in server.requests if request["version"] == "v1") > 0


@pytest.fixture
def simulated(suite, server):
    price = {"input": 1, "output": 10}
    suite.settings(
        models={n: {"base_url": server.url, "model": n, "retries": 0, "price": price} for n in ("agent", "user")},
        agent={"kind": "chat", "model": "agent", "user_model": "user"},
    )
    return suite


def test_a_simulated_users_cost_and_failures_are_not_the_agents(simulated, server):
    def user(request):
        goal = request["messages"][0]["content"]
        if "goal-down" in goal:
            return 500, {}, {}
        return completion("more" if "goal-talks" in goal or len(request["messages"]) < 5 else "[DONE].")

    server.script["user"] = user
    simulated.cases(
        *(
            {"id": name, "input": "hello", "user": {"goal": f"goal-{name}", "persona": "curt", "max_turns": 3}}
            for name in ("done", "talks", "down")
        )
    )
    done, talks, down = attempts(simulated).values()
    assert (done["metadata"], done["reply"]) == ({"turns": 2, "ended_by": "user"}, "About more")
    assert talks["metadata"] == {"turns": 4, "ended_by": "max_turns"}
    assert (talks["input_tokens"], talks["cost"], talks["user_cost"]) == pytest.approx((4000, 0.008, 0.006))
    assert down["ending"] == "error" and "simulated user" in down["error"]
    assert "goal-" not in json.dumps(server.to("agent"))
    assert server.to("user")[0]["messages"][-1] == {"role": "user", "content": "About hello"}
    assert evaluated(simulated).tables["agent_runs"].details["user_cost"] == pytest.approx(0.01)

    simulated.settings(agent={"kind": "chat", "model": "agent"})
    with pytest.raises(UsageError, match="user_model"):
        attempts(simulated)


def test_a_turn_that_names_no_cached_tokens_does_not_lose_those_of_the_others(suite):
    suite.python_agent("""
        def answer(input, context):
            cached = {"cached_tokens": 80} if context.turn else {}
            return {"reply": "OK", "usage": {"input_tokens": 100, "output_tokens": 1, **cached}}
    """)
    suite.cases({"id": "a", "input": "one", "turns": ["two", "three"]})
    row = attempts(suite)["a"]
    assert (row["input_tokens"], row["cached_tokens"]) == (300, 160)


@pytest.mark.parametrize("wording", ["text", "f'Customer: {text}'"])
def test_an_agent_that_returns_the_whole_history_is_not_counted_twice(suite, wording):
    source = f"""
        from eval_assets import result_from_messages

        def set_up(input, context):
            return []

        def answer(input, context):
            text, call = context.messages[-1]["content"], {{"id": "same", "name": "look_up", "args": {{}}}}
            context.state += [
                ("user", {wording}),
                {{"type": "ai", "tool_calls": [call], "usage_metadata": {{"input_tokens": 10, "output_tokens": 1}}}},
                {{"type": "tool", "tool_call_id": "same", "content": "found"}},
                ("ai", "OK"),
            ]
            context.report(evidence=[{{"id": "KB-1"}}], effects={{"refund": context.turn == 1}})
            return result_from_messages(context.state, cost=0.5)

        def tear_down(input, context):
            context.report(category=str(len(context.state)))
    """
    suite.python_agent(source, setup="agent:set_up", teardown="agent:tear_down")
    suite.cases({"id": "a", "input": "yes", "turns": ["yes", "yes"]})
    row = attempts(suite)["a"]
    assert (len(row["tool_calls"]), len(row["messages"]), len(row["evidence"])) == (3, 12, 1)
    assert (row["input_tokens"], row["cost"], row["effects"], row["category"]) == (30, 1.5, {"refund": True}, "12")
