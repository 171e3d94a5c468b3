"""A judge that saw part of the evidence cannot fail a reply for what the rest may support."""

import json

from harness import verdict
from in_process import evaluated

CUT = {"max_evidence_chars": 1000}
LONG = {"reply": "It is 950.", "evidence": [{"text": "filler " * 200 + "950"}]}


def test_a_failure_stands_only_if_the_rest_could_not_have_changed_it(chat_suite, server):
    def scores(faithfulness, others):
        given = {"faithfulness": faithfulness, "relevancy": others, "clarity": others}
        return lambda _: json.dumps({"critique": "c", "unsupported_claims": [], "scores": given})

    fails = dict.fromkeys(("no", "nay"), lambda _: verdict(False))
    server.script = fails | {"yes": lambda _: verdict(), "unfaithful": scores(1, 5), "off_topic": scores(1, 1)}
    rubric, own = {"kind": "rubric", "rubric": "answer_quality", **CUT}, {"kind": "binary", "instructions": "?", **CUT}
    judges = {
        "grounded": ({"kind": "binary", "model": "no", **CUT}, "error"),
        "relevant": ({"kind": "binary", "model": "no", **CUT}, "fail"),
        "own": (own | {"model": "no"}, "error"),
        "roomy": (own | {"model": "no", "max_evidence_chars": 2000}, "fail"),
        "content": (own | {"model": "yes"}, "pass"),
        "unfaithful": (rubric | {"model": "unfaithful"}, "error"),
        "off_topic": (rubric | {"model": "off_topic"}, "fail"),
        "panel": ({"kind": "panel", "models": ["no", "nay", "yes"], "judge": own}, "error"),
        "cascade": ({"kind": "cascade", "cheap": "no", "strong": "nay", "judge": own}, "error"),
    }
    chat_suite.cases({"id": "a", "input": "?"})
    chat_suite.recorded({"case_id": "a", **LONG})
    chat_suite.settings(
        models={name: {"base_url": server.url, "model": name} for name in server.script},
        judges={name: settings for name, (settings, _) in judges.items()},
    )
    table = evaluated(chat_suite).tables["judge_verdicts"]
    assert {row["judge"]: row["status"] for row in table.rows()} == {name: s for name, (_, s) in judges.items()}
    assert all("`max_evidence_chars`" in row["critique"] for row in table.rows() if row["status"] == "error")
    assert table.details["retry"] == 0


def test_what_was_not_recorded_may_have_supported_the_reply(chat_suite, server):
    call = {"name": "quote"}
    asks = {"role": "assistant", "tool_calls": [{"id": "1", "function": call}]}
    gave = {"role": "tool", "tool_call_id": "1"}
    results = {
        "no_tools": ({}, "fail"),
        "whole": ({"evidence": [{"text": "900"}], "tool_calls": [call | {"result": ""}]}, "fail"),
        "tool_failed": ({"tool_calls": [call | {"error": "no such plan"}]}, "fail"),
        "returned_none": ({"tool_calls": [call], "messages": [asks, gave | {"content": "null"}]}, "fail"),
        "waiting": ({"tool_calls": [call], "messages": [asks], "outcome": "waiting_approval"}, "fail"),
        "no_text": ({"evidence": [{"id": "d", "title": "Refunds"}]}, "error"),
        "no_result": ({"tool_calls": [call]}, "error"),
        "not_shown": ({"tool_calls": [call], "messages": [asks, gave | {"content": "950"}]}, "error"),
        "not_found": ({"metadata": {"evidence_unknown": True}}, "error"),
    }
    server.script["judge"] = lambda _: verdict(False)
    chat_suite.cases(*({"id": name, "input": name} for name in results))
    chat_suite.recorded(*({"case_id": name, "reply": "It is 950.", **given} for name, (given, _) in results.items()))
    chat_suite.settings(judges={"grounded": {"kind": "binary", "model": "judge"}})
    rows = evaluated(chat_suite).tables["judge_verdicts"].rows()
    assert {row["case_id"]: row["status"] for row in rows} == {name: status for name, (_, status) in results.items()}


def test_a_reply_does_not_lose_a_pair_while_its_evidence_is_cut(chat_suite, server):
    def prefers_the_short(request):
        shown = request["messages"][-1]["content"]
        return json.dumps({"critique": "c", "winner": "A" if shown.index("Ask") < shown.index("It is") else "B"})

    server.script["judge"] = prefers_the_short
    chat_suite.cases({"id": "a", "input": "?"})
    chat_suite.recorded({"case_id": "a", **LONG})
    chat_suite.lines("short.jsonl", [{"case_id": "a", "reply": "Ask billing."}])
    chat_suite.write("prompts/v2.md", "---\nagent: {kind: recorded, path: short.jsonl}\n---\n")
    chat_suite.settings(judges={"better": {"kind": "pairwise", "model": "judge", **CUT}})
    evaluated(chat_suite, "v2", until="agent_runs")
    (pair,) = evaluated(chat_suite, baseline="v2", goal="pairwise").tables["pairwise"].rows()
    assert (pair["orders"], pair["outcome"]) == (["B", "B"], "error")
    assert "`max_evidence_chars`" in pair["critique"]
