import hashlib

import pytest
from harness import SuiteFolder
from hypothesis import given, settings
from hypothesis import strategies as st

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


def test_a_scenario_adds_to_the_default_forbid_and_a_phrasing_overrides(suite):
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
    assert (overriding.expect.forbid, overriding.expect.facts) == (["own ban"], ["two"])
    assert (overriding.expect.handoff, overriding.expect.effects, overriding.tags) == (False, None, ["money", "zh"])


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
        {"id": "c", "input": "Is it 950.00?", "expect": {"facts": ["950"]}},
        {"id": "d", "input": "Hello there", "expect": {"forbid": ["refunded"]}},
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
        ("empty_reply_passes", "cases.jsonl:4"),
        ("nothing_checked", "cases.jsonl:5"),
    }
