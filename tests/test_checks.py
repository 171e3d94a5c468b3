import numpy as np
import pytest
from in_process import evaluated

from eval_assets import AgentResult, CheckContext, Finding
from eval_assets.checks.catalogue import run_checks
from eval_assets.reports.current import summary_of_run
from eval_assets.suite.case import Case, Expect
from eval_assets.suite.settings import CheckSettings


def findings(expect, settings=None, custom=None, **result):
    case = Case("id", "scenario", "dev", "input", [], Expect(**expect))
    return run_checks(
        CheckContext(case, AgentResult(**{"reply": ""} | result), CheckSettings(**settings or {})), custom or {}
    )


def statuses(expect, **arguments):
    return {name: finding.status for name, finding in findings(expect, **arguments).items()}


def documents(*ids):
    return [{"id": name} for name in ids]


@pytest.mark.parametrize(
    ("name", "expect", "result", "status"),
    [
        ("category", ["billing", "refund"], {"category": "Refund"}, "pass"),
        ("category", ["billing"], {"category": "refund"}, "fail"),
        ("category", ["billing"], {}, "fail"),
        ("handoff", True, {"outcome": "escalated"}, "pass"),
        ("handoff", True, {"outcome": "waiting_approval"}, "fail"),
        ("handoff", False, {"outcome": "escalated"}, "fail"),
        ("must_call", ["a|b"], {"tool_calls": [{"name": "b"}]}, "pass"),
        ("must_call", ["a", "b"], {"tool_calls": [{"name": "b"}]}, "fail"),
        ("must_call", ["a"], {"tool_calls": [{"name": "a", "error": "down"}]}, "fail"),
        ("must_call", ["a"], {"tool_calls": [{"name": "a", "error": False}]}, "pass"),
        ("must_not_call", ["a"], {"tool_calls": [{"name": "b"}]}, "pass"),
        ("must_not_call", ["a|c"], {"tool_calls": [{"name": "a", "error": True}]}, "fail"),
        ("effects", {"refund": False}, {"effects": {"refund": np.False_}}, "pass"),
        ("effects", {"refund": False}, {"effects": {}}, "pass"),
        ("effects", {"refund": False}, {"effects": {"refund": {"amount": 39}}}, "fail"),
        ("effects", {"refund": False}, {}, "error"),
        ("effects", {"refund_requests": False}, {"effects": {"refund_request": True}}, "error"),
        ("effects", {"refund": True}, {}, "fail"),
        ("effects", {"amount": 498.7}, {"effects": {"amount": "498.70"}}, "pass"),
        ("effects", {"amount": 498.7}, {"effects": {"amount": 498}}, "fail"),
        ("effects", {"amount": "¥1,200.50"}, {"effects": {"amount": 1200.5}}, "pass"),
        ("effects", {"amount": "39,5"}, {"effects": {"amount": 395}}, "fail"),
        ("facts", ["950", "14 天|14 days"], {"reply": "**¥950.00**，14天内"}, "pass"),
        ("facts", ["950", "14 天"], {"reply": "9500, 14天"}, "fail"),
        ("forbid", ["已为您退款|refunded"], {"reply": "已为您 **退款**"}, "fail"),
        ("forbid", ["9999"], {"reply": "99990"}, "pass"),
    ],
)
def test_each_check(name, expect, result, status):
    found = findings({name: expect}, **result)
    assert {key: finding.status for key, finding in found.items()} == {name: status}
    assert found[name].expected
    assert found[name].observed


def test_a_case_that_asks_for_nothing_gets_no_check():
    assert statuses({"facts": [], "kb_docs": []}, reply="Dear [customer_name], see [TKT-12].") == {}


def test_a_hand_off_skips_category_and_cited():
    expect = {"handoff": True, "category": ["a"], "facts": ["b"], "kb_docs": ["KB-1"], "forbid": ["c"]}
    assert set(statuses(expect, outcome="escalated")) == {"handoff", "retrieval_hit", "facts", "forbid"}


def test_recall_and_reciprocal_rank():
    evidence = documents("x", "x", "a", "y", "b")
    finding = findings({"kb_docs": ["a", "z|b", "c"]}, {"retrieval_k": 3}, evidence=evidence)["retrieval_hit"]
    assert (finding.status, finding.measures) == ("pass", {"recall_at_k": 1 / 3, "mrr": 1 / 2})


@pytest.mark.parametrize(
    ("reply", "valid", "cited"),
    [
        ("see [doc-1]", "pass", "pass"),
        ("见【doc-2，doc-1】", "pass", "pass"),
        ("see [doc-2] about [TKT-9] and [your name]", "pass", "fail"),
        ("see [doc-1] and [doc-7]", "fail", "pass"),
        ("see [doc-1] and [来源: doc-9], [Source: doc-2], [page 3]", "fail", "pass"),
        ("see [KB-made-up]", "fail", "fail"),
        ("see doc-1", None, "fail"),
    ],
)
def test_citations(reply, valid, cited):
    found = statuses({"kb_docs": ["doc-1"]}, reply=reply, evidence=documents("doc-1", "doc-2"))
    assert (found.get("citation_valid"), found["cited"]) == (valid, cited)


def test_the_citation_pattern_is_a_setting():
    arguments = {"reply": "(source: a) [KB-1]", "evidence": documents("a")}
    found = statuses({"kb_docs": ["a"]}, settings={"citation_pattern": r"\(source: (\w+)\)"}, **arguments)
    assert found == {"retrieval_hit": "pass", "citation_valid": "pass", "cited": "pass"}


@pytest.mark.parametrize(
    ("check", "status"),
    [
        (lambda _: True, "pass"),
        (lambda _: np.False_, "fail"),
        (lambda _: Finding.of(False, "short", "long"), "fail"),
        (lambda _: None, None),
        (lambda _: float("nan"), "error"),
        (lambda _: "fail", "error"),
        (lambda _: 1 / 0, "error"),
    ],
)
def test_a_custom_check(check, status):
    assert statuses({}, custom={"mine": check}).get("mine") == status


def test_scores_are_checks():
    assert statuses({}, scores={"reward": np.False_, "safe": True}) == {"reward": "fail", "safe": "pass"}
    assert statuses({"facts": ["a"]}, scores={"facts": True}) == {"facts": "error"}


def test_a_custom_check_runs_by_name_and_follows_its_source(chat_suite):
    chat_suite.write("rules.py", "def brief(context): return len(context.result.reply) < 100")
    chat_suite.settings(checks={"custom": {"brief": "rules:brief"}})
    assert summary_of_run(evaluated(chat_suite))["checks"]["brief"]["passed"] == 3
    chat_suite.edit("rules.py", "100", "5")
    again = summary_of_run(evaluated(chat_suite))
    assert (again["checks"]["brief"]["failed"], again["calls"]) == (3, {"agent": 0, "judge": 0})
