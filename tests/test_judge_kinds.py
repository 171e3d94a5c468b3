import itertools
import json
import re
import sys

import pytest
from harness import SuiteFolder, cli, shared_data, verdict
from summaries import pairwise_summary, run_summary

from eval_assets.errors import UsageError
from eval_assets.judges.kinds import judges_of
from eval_assets.judges.markup import without_markdown
from eval_assets.judges.maths import same_maths
from eval_assets.suite.folder import Suite

QUALITY = ("faithfulness", "relevancy", "clarity")


def declare(suite, server, *models, **judges):
    price = {"cheap": {"price": {"input": 1, "output": 1}}, "strong": {"price": {"input": 10, "output": 10}}}
    settings = {name: {"base_url": server.url, "model": name, "retries": 0, **price.get(name, {})} for name in models}
    suite.settings(models=settings, judges=judges)


def replying(suite, *replies, **expect):
    suite.cases(*({"id": n, "input": "question", "expect": expect} for n in range(len(replies))))
    suite.recorded(*({"case_id": n, "reply": reply} for n, reply in enumerate(replies)))


def reply_in(request, tag="reply"):
    return re.search(rf"<({tag}_\w{{12}})>\n(.*)\n</\1>", request["messages"][1]["content"], re.DOTALL)[2]


def scoring(request):
    """The reply under judgement is the JSON of its own scores."""
    scores = dict(zip(QUALITY, json.loads(reply_in(request)), strict=False))
    return json.dumps({"critique": "why", "unsupported_claims": [], "scores": scores, "passed": True})


def statuses(report):
    return [result["status"] for result in report["results"]]


def test_the_gate_is_applied_in_code_and_changing_it_calls_no_model(suite, server):
    malformed = ("[6, 5, 5]", '["5", 5, 5]', "[true, 5, 5]", "[5, 5]", "[NaN, 5, 5]")
    replying(suite, "[4, 4, 4]", "[3, 5, 5]", "[5, 3, 2]", *malformed)
    declare(suite, server, "judge", answer_quality={"kind": "rubric", "model": "judge"})
    server.script["judge"] = scoring
    assert statuses(run_summary(suite)) == ["pass", "fail", "fail", *["error"] * 5]
    assert [row["score"] for row in suite.rows("judge_verdicts")[:4]] == [4, 4, 3.8, None]
    fields = server.requests[0]["response_format"]["json_schema"]["schema"]["properties"]
    assert list(fields) == ["critique", "unsupported_claims", "scores"]

    replying(suite, "[4, 4, 4]", "[3, 5, 5]", "[5, 3, 2]")
    declare(suite, server, "judge", answer_quality={"kind": "rubric", "model": "judge", "gate": {"min_total": 3.5}})
    report = run_summary(suite)
    assert (statuses(report), report["calls"]["judge"]) == (["pass", "fail", "pass"], 0)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"criteria": {"a": {"weight": 0.6, "description": "x"}}}, "weights add up to 0.6"),
        ({"gate": {"min_total": 4, "floors": {"brevty": 3}}}, "Did you mean `brevity`"),
        ({"gate": {"min_total": 8}}, "8 is off the scale of 1 to 5"),
        ({"gate": {}}, "`gate.min_total` is missing"),
        ({"examples": [{"reply": "x", "scores": {"other": 1}}]}, "must score exactly brevity"),
        ({"criteria": {}}, "needs `criteria`"),
        ({"model": None}, "needs `model`"),
    ],
)
def test_a_rubric_is_validated_on_load(suite, server, change, words):
    replying(suite, "a")
    rubric = {"kind": "rubric", "model": "judge", "criteria": {"brevity": {"weight": 1, "description": "Short."}}}
    declare(suite, server, "judge", mine=rubric | {"gate": {"min_total": 4}} | change)
    loaded = Suite(suite.path)
    with pytest.raises(UsageError, match=re.escape(words)):
        judges_of(loaded, loaded.version("v1"))


def test_the_helpdesk_rubric_on_its_example(tmp_path, server):
    assert cli("init", tmp_path / "d", "--example", "it_helpdesk").code == 0

    def judge(request):
        scores = dict.fromkeys(
            request["response_format"]["json_schema"]["schema"]["properties"]["scores"]["required"], 5
        )
        claims = ["invented"] * ("had no evidence" in str(request) or "No document was retrieved" in str(request))
        return json.dumps(
            {"critique": "c", "unsupported_claims": claims, "defect": "d", "cause": "kb_doc", "scores": scores}
        )

    server.script["judge"] = judge
    env = {"JUDGE_BASE_URL": server.url, "JUDGE_MODEL": "judge"}
    report = SuiteFolder(tmp_path / "d").cli("run", "offline-judged", "--json", env=env).json
    tally = report["checks"]["judge_helpdesk"]
    assert (tally["errors"], report["judges"]["helpdesk"]["causes"]) == (0, {"kb_doc": tally["failed"]})
    assert 0 < tally["failed"] < tally["passed"]
    assert all(
        f"<{tag}_" in str(server.requests) for tag in ("reference_answer", "notes", "offered_action", "assistant_turn")
    )


def test_a_cascade_keeps_clear_cases_cheap(suite, server):
    triples = list(itertools.product(range(1, 6), repeat=3))
    replying(suite, *map(json.dumps, triples), "[]")
    declare(suite, server, "cheap", "strong", answer_quality={"kind": "cascade", "cheap": "cheap", "strong": "strong"})
    server.script["cheap"] = scoring
    server.script["strong"] = lambda _: json.dumps(
        {"critique": "", "unsupported_claims": [], "scores": dict.fromkeys(QUALITY, 5)}
    )
    report = run_summary(suite)
    escalated = {reply_in(request) for request in server.to("strong")}
    assert len(escalated - {"[]"}) <= 125 / 3
    assert {"[]", "[4, 4, 4]", "[3, 5, 5]", "[4, 5, 5]", "[5, 3, 3]"} <= escalated
    cascade = report["judges"]["answer_quality"]["cascade"]
    assert (cascade["escalated"], cascade["reasons"]["error"]) == (len(escalated), 1)
    assert 0 < cascade["reasons"]["sample"] == cascade["disagreement_in_sample"]["n"]
    assert cascade["saved"] == pytest.approx(1100 * (126 * 10 - 126 - 10 * len(escalated)) / 1e6)
    assert report["all_pass"]["errors"] == 0


def test_a_panel_needs_a_majority_or_a_person(suite, server):
    replying(suite, "1110", "0001", "111?", "1100", "11??")
    declare(suite, server, *"0123", resolved={"kind": "panel", "models": list("0123")})
    answers = {"1": verdict(), "0": verdict(False), "?": "no idea"}
    server.script = {n: lambda request, n=n: answers[reply_in(request)[int(n)]] for n in "0123"}
    report = run_summary(suite)
    assert statuses(report) == ["pass", "fail", "pass", "error", "error"]
    assert [entry["case_id"] for entry in report["judges"]["resolved"]["queue"]] == ["3"]
    suite.write("../labels.csv", "id,resolved\n3,no\n4,yes\n")
    suite.json("labels", "import", "labels.csv", "--version", "v1")
    assert statuses(run_summary(suite))[3:] == ["fail", "error"]


def test_each_kind_of_case_goes_its_own_way(suite, server, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "secret")
    kinds, answers, replies, wanted = zip(
        ("math", "1/2", "The answer is 0.5", "pass"),
        ("fact", "Paris|巴黎", "**巴黎**。", "pass"),
        ("fact", "Paris", "It is Paris, on the Seine.", "pass"),
        ("code", None, "```python\nprint(6 * 7)\n```", "pass"),
        ("code", None, "import os; raise SystemExit('JUDGE_KEY' not in os.environ)", "fail"),
        ("code", None, "raise SystemExit(2)", "error"),
        ("open", None, "Hello.", "not_applicable"),
        strict=True,
    )
    suite.cases(*({"id": n, "input": "?", "kind": k, "expect": {"answer": answers[n]}} for n, k in enumerate(kinds)))
    suite.recorded(*({"case_id": n, "reply": reply} for n, reply in enumerate(replies)))
    routed = {"kind": "routed", "model": "judge", "test_command": [sys.executable, "-S", "{code}"]}
    declare(suite, server, "judge", correct=routed, relevant={"kind": "binary", "model": "judge"})
    assert tuple(result["checks"]["judge_correct"] for result in run_summary(suite)["results"]) == wanted
    assert sorted(map(reply_in, server.requests)) == ["Hello.", "It is Paris, on the Seine."]


def test_code_that_never_ends_fails(suite):
    suite.cases({"id": "a", "input": "?", "kind": "code"})
    suite.recorded({"case_id": "a", "reply": "while True: pass"})
    suite.settings(judges={"correct": {"kind": "routed", "test_command": [sys.executable, "{code}"], "timeout_s": 0.1}})
    (failure,) = run_summary(suite)["failures"]
    assert (failure["status"], failure["findings"][0]["observed"]) == ("fail", "The tests did not end in 0.1 s.")


@pytest.mark.parametrize(
    ("answer", "reply", "status"),
    [
        ("950", "答案是９５０元", "pass"),
        ("950", "It is 9500", "fail"),
        ("x^2+2x+1", "(x+1)^2", "pass"),
        ("2\\sqrt{2}", "So \\boxed{\\sqrt{8}}", "pass"),
        ("1,000", "3 + 997 = 1000", "pass"),
        ("3", "No idea.", "fail"),
        ("7", "It is 7", "pass"),
        ("12", "OK, 12", "pass"),
        ("14|15", "15", "pass"),
        ("-5", "It fell to −5 degrees", "pass"),
        ("5", "答案是负5", "fail"),
        ("Paris", "Paris", "error"),
    ],
)
def test_maths_is_compared_as_maths(answer, reply, status):
    assert same_maths(answer, reply).status == status


@pytest.mark.parametrize(
    "text",
    [
        "a>=3",
        ">=3",
        "2*3",
        "2*3*4",
        "2**3 and 4**5",
        "li_na@example.com",
        "__init__",
        "a<b>c &amp; C:\\_tmp",
        "1. a\n2. b",
        "(1+2)*-3*4 and 5%*2*3",
        "单价*数量*折扣",
        "138****1234 or 139****5678",
        "> 5 days",
        "def f(*args, **kwargs): a*b*c",
    ],
)
def test_what_only_looks_like_markdown_is_left_alone(text):
    assert without_markdown(text) == text


def test_markdown_is_removed_and_code_is_kept():
    text = "# Title\n这是**重点**, see [it](http://a.example/b) and `x_*y*`.\n\n```py\nif a*b*c: # __no__\n```"
    assert without_markdown(text) == "Title\n\n这是重点, see it (http://a.example/b) and x_*y*.\n\nif a*b*c: # __no__"


def test_examples_a_reference_and_stripped_markdown_reach_the_judge(suite, server):
    replying(suite, "**Paris**", answer="The capital is Paris")
    example = {"input": "Capital of Peru?", "reply": "Maybe Lima or Cusco", "passed": False}
    declare(
        suite,
        server,
        "judge",
        reference={"kind": "binary", "model": "judge", "strip_markdown": True, "examples": [example]},
    )
    run_summary(suite)
    system, shown = (message["content"] for message in server.requests[0]["messages"])
    assert "Maybe Lima or Cusco" in system and "The capital is Paris" in shown
    assert reply_in(server.requests[0]) == "Paris"
    suite.edit("cases.jsonl", "The capital is Paris", "Lyon")
    assert run_summary(suite)["calls"]["judge"] == 1


def two_versions(suite, pairs):
    suite.cases(*({"id": n, "input": question} for n, (question, _, _) in enumerate(pairs)))
    for side, version in enumerate("ab", start=1):
        suite.lines(f"{version}.jsonl", ({"case_id": n, "reply": pair[side]} for n, pair in enumerate(pairs)))
        suite.write(f"prompts/{version}.md", f"---\nagent: {{kind: recorded, path: {version}.jsonl}}\n---\n")


def choosing(request):
    first, second = reply_in(request, "reply_A"), reply_in(request, "reply_B")
    winner = "A" if first in ("good", "same") else "B" if second == "good" else "tie" if first != "odd" else "C"
    return json.dumps({"critique": "", "winner": winner})


def test_pairwise_asks_both_orders_and_keeps_splits_apart(suite, server):
    two_versions(
        suite,
        [
            ("1", "good", "bad"),
            ("2", "good", "no"),
            ("3", "bad", "good"),
            ("4", "x", "y"),
            ("5", "same", "same"),
            ("6", "odd", "x"),
        ],
    )
    assert "no pairwise judge" in suite.refusal("pairwise", "a", "b")
    declare(suite, server, "judge", better={"kind": "pairwise", "model": "judge"})
    server.script["judge"] = choosing
    report = suite.json("pairwise", "a", "b", code=3)
    assert [report[key] for key in ("a_wins", "b_wins", "ties", "position_splits", "errors")] == [2, 1, 1, 1, 1]
    assert (report["position_consistency"], report["win_rate"]["rate"], len(server.requests)) == (4 / 5, 2 / 3, 12)
    assert report["longer_wins"] == 1


def test_a_pairwise_panel_swaps_the_order_for_each_member(suite, server):
    two_versions(suite, [("1", "bad", "good")])
    declare(suite, server, *"xyz", better={"kind": "panel", "models": list("xyz"), "judge": {"kind": "pairwise"}})
    server.script = {"x": choosing, "y": choosing, "z": lambda _: json.dumps({"critique": "", "winner": "A"})}
    report = pairwise_summary(suite, "a", "b")
    assert (report["b_wins"], report["position_consistency"], len(server.requests)) == (1, 2 / 3, 6)


@pytest.mark.parametrize(
    ("name", "accuracy", "consistency"),
    [
        ("Natural/GPT-4", 95.5, 95.0),
        pytest.param("Natural/ChatGPT", 81.5, 71.0, marks=pytest.mark.slow),
        pytest.param("GPTInst/GPT-4", 86.4, 94.6, marks=pytest.mark.slow),
        pytest.param("GPTInst/ChatGPT", 26.6, 62.0, marks=pytest.mark.slow),
    ],
)
def test_the_published_llmbar_figures(suite, server, name, accuracy, consistency):
    items = json.loads(shared_data(f"llmbar/{name}_Vanilla.result.json").read_text(encoding="utf-8"))
    two_versions(suite, [(item["input"], item["output_1"], item["output_2"]) for item in items])
    declare(suite, server, "judge", better={"kind": "pairwise", "model": "judge"})
    by_input = {item["input"]: item for item in items}

    def replay(request):
        item = by_input[reply_in(request, "user_turn")]
        swapped = reply_in(request, "reply_A") != item["output_1"]
        first_wins = item["results"][-1][f"swap = {swapped}"]["winner"] == "1"
        return json.dumps({"critique": "", "winner": "A" if first_wins != swapped else "B"})

    server.script["judge"] = replay
    assert round(100 * pairwise_summary(suite, "a", "b")["position_consistency"], 1) == consistency
    suite.write(
        "../people.csv", "id,better\n" + "".join(f"{n},{' AB'[item['label']]}\n" for n, item in enumerate(items))
    )
    suite.json("labels", "import", "people.csv", "--version", "a", "--against", "b")
    report = pairwise_summary(suite, "a", "b")
    assert (round(100 * report["people"]["accuracy"], 1), report["calls"]["judge"]) == (accuracy, 0)
    if name == "GPTInst/ChatGPT":
        assert (round(report["longer_wins"], 2), round(report["people"]["longer_wins"], 2)) == (0.72, 0.13)
