"""Tool calls that nobody reported are unknown, and unknown is neither a pass nor a failure."""

import json

import pytest
from in_process import evaluated

from eval_assets.agents.wire import Wire
from eval_assets.importers.formats import read_file
from eval_assets.importers.installing import add_to_suite
from eval_assets.suite.agent_settings import HttpAgentSettings

EXPECT = {
    "must_call": ["look_up"],
    "must_not_call": ["pay"],
    "tool_args": [{"tool": "look_up", "args": {"id": 1}}],
    "tool_order": ["look_up"],
    "tool_counts": {"look_up": 1},
    "max_steps": 1,
    "no_tool_errors": True,
}
LOOK_UP, PAY = {"name": "look_up", "arguments": {"id": 1}}, {"name": "pay"}
SAID = {"role": "assistant", "content": "ok"}
ASKS = {"role": "assistant", "tool_calls": [{"id": "1", "function": LOOK_UP}]}


def statuses(suite, version="v1"):
    """By case, a letter for each check of EXPECT."""
    rows = evaluated(suite, version).tables["case_results"].rows()
    return {row["case_id"]: "".join(json.loads(row["checks"])[name][0] for name in EXPECT) for row in rows}


def test_only_reported_calls_are_scored(suite):
    results = {
        "silent": ({}, "eeeeeee"),
        "null": ({"tool_calls": None}, "eeeeeee"),
        "empty": ({"tool_calls": []}, "fpfffpp"),
        "right": ({"tool_calls": [LOOK_UP]}, "ppppppp"),
        "no_arguments": ({"tool_calls": [{"name": "look_up"}]}, "ppepppp"),
        "transcript": ({"messages": [SAID]}, "fpfffpp"),
        "question_alone": ({"messages": [{"role": "user", "content": "?"}]}, "eeeeeee"),
        "no_result": ({"messages": [ASKS, SAID]}, "epeeepe"),
        "legacy": ({"messages": [{"role": "assistant", "function_call": PAY}]}, "fffffpe"),
        "foreign": ({"messages": [{"role": "assistant", "content": [{"toolUse": PAY}]}]}, "eeeeeee"),
    }
    suite.cases(*({"id": name, "input": name, "expect": EXPECT} for name in results))
    suite.recorded(*({"case_id": name, "reply": "ok", **result} for name, (result, _) in results.items()))
    assert statuses(suite) == {name: letters for name, (_, letters) in results.items()}
    assert suite.rows("agent_runs")[0]["tool_calls"] is None


def test_a_mapping_that_finds_nothing_is_not_an_empty_list(suite, server):
    answers = {"renamed": {"trace": [PAY]}, "none": {"steps": []}, "banned": {"steps": [PAY]}}
    server.script[None] = lambda request: {"log": [SAID], **answers[request["input"]]}
    suite.cases(*({"id": name, "input": name, "expect": EXPECT} for name in answers))
    suite.settings(agent={"kind": "http", "url": server.url, "response": {"messages": "log", "tool_calls": "steps"}})
    assert statuses(suite) == {"renamed": "eeeeeee", "none": "fpfffpp", "banned": "fffffpp"}


@pytest.mark.parametrize(
    ("expression", "steps", "is_known"),
    [
        ("steps[?type=='tool'].{name: tool}", [{"kind": "tool", "tool": "pay"}], False),
        ("steps[?type=='tool'].{name: tool}", [{"type": "text"}, {}], True),
        ("steps[?type=='tool'].call", [{"type": "tool", "function": PAY}], False),
        ("steps[?type=='tool' || kind=='tool']", [{"kind": "text"}], True),
        ("steps[].function", [{"tool": "pay"}], False),
        ("steps[].function", [{"function": None}], True),
        ("steps[].function", [], True),
        ("steps[].calls[] || `[]`", [{"tools": [PAY]}], False),
        ("steps[].calls[]", [{"calls": []}, {}], True),
        ("steps[?function].function", [{"text": "ok"}], True),
        ("left_out[].function || `[]`", [], True),
    ],
)
def test_a_list_that_is_empty_for_want_of_a_key_is_unknown(expression, steps, is_known):
    settings = HttpAgentSettings(kind="http", url="http://127.0.0.1", response={"reply": "a", "tool_calls": expression})
    result = Wire(settings, "agent").result(json.dumps({"a": "ok", "steps": steps}))
    assert result.tool_calls == ([] if is_known else None)


def test_checks_on_a_renamed_field_are_errors(suite, server):
    answers = {
        "renamed": {"state": "escalated", "docs": [{"id": "KB-1"}], "topic": "billing"},
        "right": {"status": "answered", "sources": [{"id": "KB-1"}], "kind": "billing"},
        "wrong": {"status": "escalated", "sources": [], "kind": ""},
    }
    expect = {"handoff": False, "kb_docs": ["KB-1"], "category": "billing"}
    response = {"reply": "a", "outcome": "status", "evidence": "sources", "category": "kind"}
    server.script[None] = lambda request: {"a": "See [KB-1].", **answers[request["input"]]}
    suite.cases(*({"id": name, "input": name, "expect": expect} for name in answers))
    suite.settings(agent={"kind": "http", "url": server.url, "response": response})
    checks = {row["case_id"]: json.loads(row["checks"]) for row in evaluated(suite).tables["case_results"].rows()}
    names = ("handoff", "category", "retrieval_hit", "citation_valid", "cited")
    found = {case: "".join(checks[case][name][0] for name in names) for case in answers}
    assert found == {"renamed": "eeeep", "right": "ppppp", "wrong": "ffffp"}


def test_a_silent_turn_leaves_open_only_what_it_could_have_changed(suite):
    turns = {
        "silent": (["text", "text"], "eeeeeee"),
        "none_then_silent": (["none", "text"], "eeeeeee"),
        "looked_up": (["look_up", "text"], "peppeee"),
        "too_much": (["text", "pay", "look_up", "look_up"], "pfppffe"),
        "all_told": (["look_up", "none"], "ppppppp"),
        "told_at_the_end": (["text", "text"], "fpfffpp"),
    }
    suite.cases(*({"id": n, "input": said[0], "turns": said[1:], "expect": EXPECT} for n, (said, _) in turns.items()))
    source = f"""
        from eval_assets import AgentResult

        def answer(input, context):
            calls = {{"none": [], "look_up": [{LOOK_UP}], "pay": [{PAY}]}}.get(context.messages[-1]["content"])
            return AgentResult(reply="ok", tool_calls=calls)

        def tear_down(input, context):
            context.report(metadata={{}}, **({{"tool_calls": []}} if context.case_id == "told_at_the_end" else {{}}))
        """
    suite.python_agent(source, teardown="agent:tear_down")
    assert statuses(suite) == {name: letters for name, (_, letters) in turns.items()}


def span(trace, number, **attributes):
    tags = [{"key": key.replace("__", "."), "value": value} for key, value in attributes.items()]
    return {"traceID": trace, "spanID": str(number), "startTime": number, "duration": 9 - number, "tags": tags}


def chain(trace, **output):
    return span(trace, 0, openinference__span__kind="CHAIN", input__value=trace, **output)


@pytest.mark.parametrize(("traces_tools", "plain"), [(False, "eeeeeee"), (True, "fpfffpp")])
def test_a_trace_shows_that_no_tool_was_called_only_where_tools_are_traced(suite, tmp_path, traces_tools, plain):
    spans = [chain("plain", output__value="Maybe.</think>No."), chain("mute")]
    if traces_tools:
        tool = span("tool", 1, openinference__span__kind="TOOL", tool__name="look_up")
        spans += [chain("tool", output__value="It is 950."), tool]
    (file := tmp_path / "traces.json").write_text(json.dumps({"data": [{"spans": spans}]}))
    _, bundle = read_file(file, None)
    assert bundle.recordings[0]["reply"] == "No."
    ids = {case["input"]: case["id"] for case in bundle.cases.values()}
    suite.cases(*(case | {"expect": EXPECT} for case in bundle.cases.values()))
    suite.settings(judges={"overlap": {"kind": "lexical"}})
    add_to_suite(bundle, suite.path, "may")
    found = statuses(suite, "may")
    assert (found[ids["plain"]], found[ids["mute"]]) == (plain, "eeeeeee")
    if traces_tools:
        assert found[ids["tool"]] == "ppepppp"
        verdict = suite.rows("judge_verdicts", version="may")[-1]
        assert verdict["status"] == "error" and "result was not recorded" in verdict["critique"]
