import hashlib

import pytest
from harness import SuiteFolder
from hypothesis import given, settings
from hypothesis import strategies as st

from eval_assets.checks.catalogue import asked_of
from eval_assets.errors import UsageError
from eval_assets.suite.folder import Suite
from eval_assets.suite.split import split_of


def load(suite, text, **settings):
    suite.write("cases.yaml", text)
    suite.settings(cases=["cases.yaml"], **settings)
    return Suite(suite.path).cases


def problems(suite, text):
    with pytest.raises(UsageError) as raised:
        load(suite, text)
    return raised.value.problems


def test_at_thirty_percent_the_split_is_the_last_digit_of_the_hash():
    for name in [f"场景{number}" for number in range(300)]:
        in_test = int(hashlib.md5(name.encode()).hexdigest(), 16) % 10 < 3
        assert split_of(name, 30) == ("test" if in_test else "dev")
        assert (split_of(name, 0), split_of(name, 100)) == ("dev", "test")
        assert not in_test or split_of(name, 35) == "test"


seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
percents = st.integers(0, 100)
names = st.text("ab7-退款é", min_size=1, max_size=4)


@seeded
@given(st.text(), percents, percents)
def test_raising_the_percentage_only_moves_scenarios_into_test(name, one, other):
    assert (split_of(name, min(one, other)), split_of(name, max(one, other))) != ("test", "dev")


@seeded
@given(st.lists(names, min_size=1, max_size=12), percents, st.randoms())
def test_a_split_depends_on_the_scenario_alone_and_a_group_stays_whole(tmp_path_factory, scenarios, percent, random):
    rows = [{"id": f"c{number}", "scenario": name, "input": "x"} for number, name in enumerate(scenarios)]
    rows.append({"id": "twin", "input": "y", "split_group": scenarios[0]})
    expected = {row["id"]: split_of(row.get("scenario", scenarios[0]), percent) for row in rows}
    suite = SuiteFolder(tmp_path_factory.mktemp("split"))
    suite.settings(split={"test_percent": percent})
    suite.cases(*random.sample(rows, random.randint(1, len(rows))))
    assert {case.id: case.split for case in Suite(suite.path).cases}.items() <= expected.items()


@pytest.mark.parametrize("percent", [10, 25, 30, 50, 95])
def test_the_share_in_test_is_the_percentage(percent):
    share = sum(split_of(f"scenario {number}", percent) == "test" for number in range(10_000)) / 100
    assert share == pytest.approx(percent, abs=1.5)


def test_bans_add_up_and_other_keys_are_replaced(suite):
    plain, overriding = load(
        suite,
        """
        - scenario: refund
          tags: [money]
          expect: {forbid: [scenario ban], facts: [one], effects: null}
          phrasings:
            - plain
            - {input: other, tags: [zh], expect: {facts: [two], forbid: [own ban]}}
        """,
        expect={"forbid": ["suite ban"], "handoff": False, "effects": {"refund": False}},
    )
    assert (plain.expect.forbid, plain.expect.facts) == (["suite ban", "scenario ban"], ["one"])
    assert (overriding.expect.forbid, overriding.expect.facts) == (["suite ban", "scenario ban", "own ban"], ["two"])
    assert (overriding.expect.handoff, overriding.expect.effects, overriding.tags) == (False, None, ["money", "zh"])


def test_only_an_empty_forbid_on_a_phrasing_lifts_the_bans(suite):
    cases = load(
        suite,
        """
        - scenario: s
          expect: {forbid: [b]}
          phrasings:
            - {input: one, expect: {forbid: []}}
            - {input: two, expect: {forbid: null}}
            - {input: three, expect: {facts: [x]}}
        - {input: a row, expect: {forbid: []}}
        """,
        expect={"forbid": ["a"]},
    )
    assert [case.expect.forbid for case in cases] == [[], [], ["a", "b"], ["a"]]


@pytest.mark.parametrize(
    "expect", ["\n      forbid:", "\n      forbid:  # later\n      facts: [x]", "\n      {forbid: }"]
)
def test_a_blank_forbid_on_a_phrasing_is_an_error(suite, expect):
    (problem,) = problems(suite, f"- scenario: s\n  phrasings:\n  - input: one\n    expect:{expect}\n")
    assert problem.startswith("cases.yaml:5: `forbid` is blank")
    assert "`forbid: []`" in problem


def test_a_hand_off_keeps_its_own_facts_and_not_the_suites(suite):
    cases = load(
        suite,
        """
        - {input: a, expect: {handoff: true, facts: [ticket], cited: true}}
        - {input: b, expect: {handoff: true}}
        - {scenario: s, expect: {facts: [soon]}, phrasings: [{input: c, expect: {handoff: true}}]}
        - {input: d}
        """,
        expect={"facts": ["regards"], "cited": True},
    )
    assert [case.expect.facts for case in cases] == [["ticket"], [], ["soon"], ["regards"]]
    assert [{"facts", "cited"} & set(asked_of(case.expect)) for case in cases[:2]] == [{"facts", "cited"}, set()]


@pytest.mark.parametrize(
    ("text", "lost"),
    [
        ("- {input: a, expect: {facts: [1,200]}}", "`1,200`"),
        ("- {input: a, expect: {forbid: [ok, 共 ¥1,200.50 元]}}", "`共 ¥1,200.50 元`"),
        ("- {scenario: s, phrasings: [Refund 1,200 yuan]}", "`Refund 1,200 yuan`"),
        ("- {input: a, expect: {effects: {amount: 1,200}}}", "`200`"),
        ("- input: {subject: Hi, how are you}", "`how are you`"),
        ("- {scenario: s, phrasings: [{subject: Hi, how are you}]}", "`how are you`"),
        ("- input: 查一下😀 order #1234 please", "`#1234`"),
        ("- input: order # 1234", "`# 1234`"),
        ("- input: a long\n    order #A-7", "`#A-7`"),
        ("- input:\n    body: order #1234", "`#1234`"),
        ("- scenario: s\n  phrasings:\n    - order #1234", "`#1234`"),
        ("- scenario: s\n  phrasings:\n    - body: order #1234", "`#1234`"),
        ("- input: a\n  turns:\n    - it is #1234", "`#1234`"),
        ("- input: a\n  expect:\n    forbid: #1234", "`#1234`"),
        ("- input: a\n  expect:\n    facts:\n      - join #help", "`#help`"),
    ],
)
def test_text_that_yaml_would_cut_is_refused(suite, text, lost):
    (problem,) = problems(suite, text)
    assert problem.startswith(f"cases.yaml:{1 if 'long' in text else text.count(chr(10)) + 1}: ")
    assert lost in problem
    assert "in quotes" in problem


def test_comments_and_lists_that_lose_nothing_are_read(suite):
    (case,) = load(
        suite,
        """
        - id: a #first
          input: order#1234  # 2 customers asked
          expect:
            handoff: false #sure
            facts: [1, 200, "1,200",5, a,b] #note
            forbid: #bans
              - "order #1234" #quoted
            effects: {ids: [100,200], none: }
        """,
    )
    assert (case.input, case.expect.forbid) == ("order#1234", ["order #1234"])
    assert case.expect.facts == ["1", "200", "1,200", "5", "a", "b"]
    assert case.expect.effects == {"ids": [100, 200], "none": None}


def test_ids_stay_put_when_a_phrasing_is_inserted(suite):
    before = {case.input: case.id for case in load(suite, "{scenario: s, phrasings: [a, b]}")}
    after = {case.input: case.id for case in load(suite, "{scenario: s, phrasings: [new, a, b]}")}
    assert before.items() < after.items()


def test_what_was_typed_stays_text(suite):
    (case,) = load(
        suite,
        """
        - id: 007
          input: {order: 010, count: 2, day: 2026-10-01, urgent: true}
          expect: {facts: [498.70, NO, 12:30], handoff: no, effects: {amount: 39.5}}
        """,
    )
    assert (case.id, case.scenario, case.expect.facts) == ("007", "007", ["498.70", "NO", "12:30"])
    assert case.input == {"order": "010", "count": 2, "day": "2026-10-01", "urgent": True}
    assert (case.expect.handoff, case.expect.effects) == (False, {"amount": 39.5})


def test_a_phrasing_may_be_a_bare_object_or_a_conversation(suite):
    cases = load(suite, "{scenario: s, phrasings: [{subject: hi, n: 2}, [{role: user, content: hi}]]}")
    assert [case.input for case in cases] == [{"subject": "hi", "n": 2}, [{"role": "user", "content": "hi"}]]


def test_a_scenario_may_pin_its_split_or_share_one(suite):
    cases = load(
        suite,
        """
        - {id: locked, input: a}
        - {id: follower, input: b, split_group: locked}
        - {id: trial, input: c, split: dev}
        - {id: second, scenario: trial, input: d}
        - {id: third, input: e, split_group: trial}
        """,
        split={"test_percent": 30},
    )
    assert [case.split for case in cases] == ["test", "test", "dev", "dev", "dev"]


def test_every_error_comes_at_once_with_its_line(suite):
    found = problems(
        suite,
        """\
        - scenario: a
          expect:
            fcts: [x]
          phrasings:
            - Error E1001: what now
        - id: b
        - {id: c, input: x, expect: {forbid: ["a|"]}}
        - {id: d, input: x, split: dev}
        - {id: d, input: y}
        - {id: e, scenario: d, input: x, split: test}
        """,
    )
    wanted = {
        3: "Did you mean `facts`?",
        5: "Put it in quotes",
        6: "needs `input`",
        7: "stray `|`",
        9: "also at cases.yaml:8",
        10: "one split",
    }
    assert len(found) == len(wanted)
    for line, words in wanted.items():
        assert any(problem.startswith(f"cases.yaml:{line}:") and words in problem for problem in found), found


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("- input: a\n  input: b", "cases.yaml:2: `input` is given twice"),
        ("- input: a\n\tid: b", "cases.yaml:2: not valid YAML"),
        ("- input: !important thing", "YAML tag"),
        ("- &a {input: [*a]}", "refers to itself"),
        ("- {input: a, expect: {must_not_call: 'a, b'}}", "not one tool's name"),
        ("- {scenario: s, phrasings: [{question: a, facts: [b]}]}", "would send `facts` to the agent"),
        ("", "hold no case"),
        ("- {id: a, input: x, split_group: b}\n- {id: b, input: y, split_group: a}", "circle"),
    ],
)
def test_yaml_that_cannot_be_read_says_why(suite, text, words):
    assert words in problems(suite, text)[0]


def test_jsonl_as_windows_saves_it_gives_the_same_cases(suite):
    suite.cases({"id": "a", "input": "发票\u2028呢"}, {"id": 2, "input": "b"})
    clean = [(case.id, case.input_digest) for case in Suite(suite.path).cases]
    path = suite.path / "cases.jsonl"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert [(case.id, case.input_digest) for case in Suite(suite.path).cases] == clean
    path.write_bytes(b'{"input": "a"}\n{"input": "\x81\xff"}')
    assert "cases.jsonl:2: this is not UTF-8" in suite.refusal("validate")


def test_the_audit_names_each_weakness(suite):
    question = "My invoice from last March shows the wrong company name"
    suite.python_agent("def answer(input, context): return ''")
    suite.cases(
        {"id": "a", "input": question, "tags": ["vip"], "expect": {"category": "invoice", "facts": ["30"]}},
        {"id": "b", "input": f"{question}!!", "split": "test", "expect": {"category": "other", "facts": ["30"]}},
        {"id": "c", "input": "Is it 950.00?", "expect": {"facts": ["950"], "forbid": ["密码、验证码"]}},
        {"id": "d", "input": "Hello there", "expect": {"forbid": ["refunded，已退款"]}},
        {"id": "e", "input": "Nothing checks this"},
    )
    warnings = suite.json("validate")["warnings"]
    said = {(warning["kind"], warning["message"].split(": ")[0]) for warning in warnings}
    assert said == {
        ("near_duplicate", "cases.jsonl:2"),
        ("missing_category", "The dev split has no case of these categories"),
        ("missing_category", "The test split has no case of these categories"),
        ("missing_tag", "The test split has no case of these tags"),
        ("fact_in_input", "cases.jsonl:3"),
        ("list_in_one_ban", "cases.jsonl:4"),
        ("empty_reply_passes", "cases.jsonl:4"),
        ("nothing_checked", "cases.jsonl:5"),
    }
