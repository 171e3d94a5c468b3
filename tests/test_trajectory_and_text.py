import pytest

from eval_assets import AgentResult, CheckContext
from eval_assets.checks.catalogue import run_checks
from eval_assets.suite.case import Case, Dialogue, Expect
from eval_assets.suite.settings import CheckSettings


def findings(expect, question="input", dialogue=None, **result):
    case = Case("id", "scenario", "dev", question, [], Expect(**expect), dialogue=dialogue)
    return run_checks(CheckContext(case, AgentResult(**{"reply": ""} | result), CheckSettings()), {})


def status(name, expect, **result):
    finding = findings({name: expect}, **result).get(name)
    assert finding is None or (finding.expected and finding.observed)
    return finding.status if finding else "not_applicable"


@pytest.mark.parametrize(
    ("name", "expect", "made", "passes"),
    [
        ("tool_order", ["a", "b"], "a c b", True),
        ("tool_order", ["a", "b"], "b a", False),
        ("tool_order", ["a", "a"], "a", False),
        ("tool_order", ["a", "b"], "a! b", False),
        ("tool_order", {"tools": ["a", "b|c"], "match": "exact"}, "a c", True),
        ("tool_order", {"tools": ["a", "b"], "match": "exact"}, "a b b", False),
        ("tool_order", {"tools": [], "match": "exact"}, "a", False),
        ("tool_order", {"tools": ["a|b", "a"], "match": "any_order"}, "a c b", True),
        ("tool_order", {"tools": ["a", "a"], "match": "any_order"}, "a b", False),
        ("tool_counts", {"a": 2, "b": 0}, "a c a", True),
        ("tool_counts", {"a": 2}, "a a!", False),
        ("tool_counts", {"a|b": {"max": 1}}, "a b!", False),
        ("tool_counts", {"a": {"min": 2}, "*": {"max": 1}}, "a a a b c", True),
        ("tool_counts", {"*": {"max": 1}}, "a b b", False),
        ("max_steps", 2, "a b", True),
        ("max_steps", 0, "a!", False),
        ("no_tool_errors", True, "a", True),
        ("no_tool_errors", True, "a! a", False),
    ],
)
def test_the_calls_that_were_made(name, expect, made, passes):
    calls = [{"name": call.rstrip("!"), "error": call.endswith("!")} for call in made.split()]
    assert status(name, expect, tool_calls=calls) == ("pass" if passes else "fail")


@pytest.mark.parametrize(
    ("wanted", "given", "passes"),
    [
        ({"args": {"n": 1, "to": {"city": "x"}}}, {"n": 1.0, "to": {"city": "x", "zip": 1}, "more": 2}, True),
        ({"args": {"n": 1}, "match": "exact"}, {"n": 1, "more": 2}, False),
        ({"args": {"n": 1}, "match": "exact", "ignore": ["more"]}, '{"n": 1, "more": 2}', True),
        ({"args": {}, "match": "exact"}, None, True),
        ({"args": {"n": 1}}, '{"n": 1', False),
        ({"args": {"n": 1}}, {"n": True}, False),
        ({"args": {"n": None}}, {}, False),
        ({"args": {"n": 12345}}, {"n": "12345"}, True),
        ({"args": {"n": "007"}}, {"n": 7}, False),
        ({"args": {"q": "Refund"}}, {"q": "refund"}, False),
        ({"args": {"q": "Refund"}, "compare": {"q": "text"}}, {"q": " ｒefund"}, True),
        ({"args": {"q": "退款|refund"}, "compare": {"q": "contains"}}, {"q": "如何退款"}, True),
        ({"args": {"ids": [1, 2]}}, {"ids": [2, 1]}, False),
        ({"args": {"ids": [1, 2]}, "compare": {"ids": "any_order"}}, {"ids": [2, 1]}, True),
        ({"args": {"ids": [1, 1]}, "compare": {"ids": "any_order"}}, {"ids": [2, 1]}, False),
    ],
)
def test_a_calls_arguments(wanted, given, passes):
    calls = [{"name": "t", "arguments": given}]
    assert status("tool_args", {"tool": "t", **wanted}, tool_calls=calls) == ("pass" if passes else "fail")


def test_each_expected_call_needs_a_call_of_its_own():
    wanted = [{"tool": "t", "args": {"a": 1}}, {"tool": "t", "args": {"a": 1, "b": 2}}]
    calls = [{"name": "t", "arguments": {"a": 1, "b": 2}}, {"name": "t", "arguments": {"a": 1}}]
    assert (status("tool_args", wanted, tool_calls=calls), status("tool_args", wanted, tool_calls=calls[:1])) == (
        "pass",
        "fail",
    )


@pytest.mark.parametrize(
    ("name", "expect", "reply", "outcome"),
    [
        ("regex", [r"TKT-\d+", "(?i)^done"], "Done: TKT-12", "pass"),
        ("regex", [r"TKT-\d+", "^done"], "Done: TKT-12", "fail"),
        ("exact", ["no", "yes|是"], " ＹＥＳ\n", "pass"),
        ("exact", "yes", "yes.", "fail"),
        ("exact", "102", "10²", "fail"),
        ("json_schema", {"required": ["a"]}, '```json\n{"a": 1}\n```', "pass"),
        ("json_schema", {"properties": {"a": {"type": "string"}}}, '{"a": 1}', "fail"),
        ("json_schema", {}, 'Here: {"a": 1}', "fail"),
        ("json_schema", {"type": "number"}, "NaN", "fail"),
        ("json_schema", {"$ref": "#"}, "1", "error"),
        ("language", "zh-CN", "好的", "pass"),
        ("language", "en", "好的", "fail"),
    ],
)
def test_the_form_of_a_reply(name, expect, reply, outcome):
    assert status(name, expect, reply=reply) == outcome


def test_a_schema_elsewhere_is_not_read(tmp_path):
    (tmp_path / "schema.json").write_text("{}")
    assert status("json_schema", {"$ref": (tmp_path / "schema.json").as_uri()}, reply="1") == "error"


@pytest.mark.parametrize(
    ("question", "reply", "outcome"),
    [
        ("如何设置 Google Workspace single sign on？", "请在 Admin Console 打开 SAML SSO [KB-sso-001]。", "pass"),
        ('报错 "The connection to the server was reset"', "请运行：\n```\nthis is the reset for you\n```", "pass"),
        ("How do I export from 飞书多维表格?", "Open 设置 and then choose 导出数据.", "pass"),
        ("How do I get a refund?", "您可以在 Billing 页面申请 refund。", "fail"),
        ({"customer_email": "the.one@example.com", "plan": "pro", "body": "怎么退款"}, "Refund approved.", "fail"),
        ("怎么退款", "返金は設定画面から申請できます。", "fail"),
        ("How do I get a refund?", "Puede solicitar el reembolso en la página de pagos.", "fail"),
        ("怎么退款", "", "fail"),
        ("怎么退款", "950", "not_applicable"),
        ("iPhone 15 ERR_42 ???", "Hello", "not_applicable"),
        ("¿Dónde está mi factura de la compra?", "Hello", "not_applicable"),
    ],
)
def test_the_reply_is_in_the_language_of_the_question(question, reply, outcome):
    assert status("language", True, question=question, reply=reply) == outcome


def test_a_conversation_is_checked_on_all_of_the_agents_own_turns():
    texts = ["hi", "given [KB-0]", "how much?", "950 [KB-1], guaranteed", "谢谢您", "不客气"]
    messages = [{"role": "assistant" if n % 2 else "user", "content": text} for n, text in enumerate(texts)]
    messages.insert(3, {"role": "assistant", "content": "a draft"})

    def statuses(**expect):
        found = findings(
            expect,
            messages[:3],
            Dialogue(turns=["谢谢您"]),
            reply="不客气",
            messages=messages,
            evidence=[{"id": "KB-1"}],
        )
        return {finding.status for name, finding in found.items() if name in expect}, found["citation_valid"].status

    assert statuses(facts=["950", "不客气"], forbid=["given", "draft"], cited=True, language=True) == ({"pass"}, "pass")
    assert statuses(facts=["given"], forbid=["guaranteed"]) == ({"fail"}, "pass")


def test_a_table_of_cases_is_checked_by_the_command_and_an_unknown_amount_never_passes(suite):
    suite.write("cases.csv", "Case,Question,Max cost,Max latency s,Regex\na,x,0.3,2,^ok\nb,y,0.3,2,\nc,z,0.3,2,(a+)+$")
    suite.settings(cases=["cases.csv"], fields={"id": "case", "input": "question"})
    suite.recorded(
        {"case_id": "a", "reply": "ok", "cost": 0.1 + 0.2, "latency_s": 2},
        {"case_id": "b", "reply": "ok", "cost": 0.31, "latency_s": 2.1},
        {"case_id": "c", "reply": "a" * 60 + "!"},
    )
    results = suite.cli("run", "v1", "--json").json["results"]
    assert [set(result["checks"].values()) - {"not_applicable"} for result in results] == [
        {"pass"},
        {"fail"},
        {"error"},
    ]
