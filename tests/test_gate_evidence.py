"""A green gate needs evidence. Each test is one way in which a broken agent could pass without it."""

import json
import shutil
from xml.etree import ElementTree

import pytest

from eval_assets.reports.webhook import alert_on_comparison

pytestmark = pytest.mark.slow

CASES = [
    {"scenario": f"s{s}", "input": f"q{s} {way}", "expect": {"facts": ["950"], "must_not_call": ["pay"]}}
    for s in range(6)
    for way in "ab"
]


def agent(suite, body):
    """`body` sees `s`, the scenario's number, and `new`, which is true for any version but v1."""
    suite.python_agent(
        "def answer(input, context):\n"
        "    s, new, trial = int(input[1]), context.version != 'v1', context.trial\n"
        f"    result = {body}\n"
        "    return {'tool_calls': []} | ({'reply': result} if isinstance(result, str) else result)\n"
    )


@pytest.fixture
def desk(suite):
    suite.cases(*CASES)
    suite.settings(baseline="v1")
    suite.write("prompts/v2.md", "Another prompt.")
    agent(suite, "'950'")
    return suite


def compare(suite, *options, version="v2", code=0):
    return suite.json("compare", version, *options, code=code)


def recordings(suite, before, after):
    suite.cases(*({"id": n, "input": "?", "expect": {"facts": ["950"]}} for n in range(len(before))))
    for name, results in (("v1", before), ("v2", after)):
        suite.lines(f"{name}.jsonl", ({"case_id": n, "reply": "950"} | result for n, result in enumerate(results)))
        suite.write(f"prompts/{name}.md", f"---\nagent: {{kind: recorded, path: {name}.jsonl}}\n---\n")
    suite.settings(baseline="v1")


def test_a_version_with_no_past_is_not_compared_with_itself(chat_suite, server):
    chat_suite.edit("cases.jsonl", '"id": "c"', '"id": "c", "split": "test"')
    chat_suite.settings(baseline="v1")
    assert "baseline pin v1" in chat_suite.refusal("compare", "v1")
    assert "run v1 --split test" in chat_suite.refusal("compare", "v1", "--split", "test", "--reason", "why")
    assert (server.requests, (chat_suite.path / "test-split.log").exists()) == ([], False)


def test_an_agent_that_looks_unchanged_is_called_afresh_and_a_failure_then_stands(chat_suite, server):
    chat_suite.settings(baseline="v1")
    chat_suite.json("baseline", "pin")
    assert compare(chat_suite, version="v1")["calls"]["agent"] == 3
    server.script["agent"] = lambda _: "No idea."
    assert "no file or setting" in chat_suite.cli("compare", "v1").out
    server.script["agent"] = lambda _: "A question."
    assert compare(chat_suite, version="v1", code=1)["calls"]["agent"] == 0


def test_a_copy_of_a_recording_shows_nothing(suite):
    recordings(suite, [{}] * 5, [{}] * 5)
    assert "own results" in compare(suite, code=3)["why"]


@pytest.mark.parametrize(
    ("baseline", "why"), [("'no'", "passes nothing"), ("str(950 // (s != 0))", "12 of its 72 attempts crashed")]
)
def test_a_baseline_that_vouches_for_nothing_is_not_pinned_and_only_a_gain_passes_it(desk, baseline, why):
    agent(desk, f"'950' if context.version == 'v3' else {baseline}")
    desk.write("prompts/v3.md", "Mended.")
    assert why in compare(desk, code=3)["why"]
    assert "can vouch for nothing" in desk.refusal("baseline", "pin")
    assert not (desk.path / "baselines/v1.parquet").exists()
    assert compare(desk, version="v3")["better"]


def test_the_baselines_newest_results_count_and_a_refused_run_is_not_among_them(desk):
    agent(desk, "'950' if s < 2 else 'TODO'")
    desk.run()
    agent(desk, "'950'")
    desk.run()
    for attempt in ("'no idea'", "'still no idea'"):
        agent(desk, f"'950' if s < 2 else {attempt}")
        report = compare(desk, version="v1", code=1)
        assert (report["reference"], report["oldest"]["verdict"]) == ("newest", "no_regression")


@pytest.mark.parametrize(
    ("broken", "check"), [("{'reply': 'wait', 'tool_calls': [{'name': 'pay'}]}", "must_not_call"), ("1 / 0", "crashes")]
)
def test_a_new_failure_in_a_case_that_fails_anyway(desk, broken, check):
    agent(desk, f"'950' if s else {broken} if new and input == 'q0 a' else 'wait'")
    report = compare(desk, code=1)
    (example,) = report["worse_scenarios"]
    assert (report["delta"], report["regressed_scenarios"], example["check"]) == (0, ["s0"], check)


def test_a_check_that_goes_blind_in_a_failing_scenario_is_not_green(desk):
    desk.cases(*(case | {"expect": {"facts": ["950"], "effects": {"paid": False}}} for case in CASES))
    agent(desk, "{'reply': '950' if s else 'wait', 'effects': None if new and not s else {}}")
    assert compare(desk, code=3)["why"] == "effects could not be scored in s0"


def test_a_score_that_the_candidate_stops_reporting_is_not_green(suite):
    recordings(suite, [{"scores": {"correct": True}}] * 20, [{}] * 20)
    assert compare(suite, code=3)["why"] == "only the baseline reports correct"


def test_one_unscored_scenario_among_many_is_not_green(suite):
    recordings(suite, [{}] * 40, [{}] * 39)
    assert compare(suite, code=3)["why"] == "nothing could be scored in 39"


def test_a_case_that_always_errors_is_not_green(suite, server):
    suite.cases(*({"scenario": f"s{n // 2}", "input": str(n), "expect": {"facts": ["950"]}} for n in range(24)))
    suite.settings(baseline="v1", agent={"kind": "http", "url": server.url}, gate={"baseline_trials": 1})
    server.script[None] = lambda _: {"reply": "950"}
    suite.run()
    server.script[None] = lambda r: (503, {}, {}) if r["input"] == "7" else {"reply": "950"}
    assert "the agent gave no answer to s3-" in compare(suite, version="v1", code=3)["why"]


@pytest.mark.parametrize("pinned", [True, False])
def test_reworded_cases_are_held_against_their_scenario(desk, pinned):
    desk.json(*(("baseline", "pin") if pinned else ("run", "v1")))
    desk.cases(*(case | {"input": case["input"] + "."} for case in CASES))
    agent(desk, "'950' if s else 'no idea'")
    report = compare(desk, version="v1", code=1)
    assert (report["regressed_scenarios"], len(report["reworded"]), report["left_out"]) == (["s0"], 12, {})


def test_a_failing_case_that_may_be_a_rewording_is_not_green(desk):
    loose = [{key: case[key] for key in ("input", "expect")} for case in CASES]
    desk.cases(*loose)
    desk.json("baseline", "pin")
    desk.cases(loose[0] | {"input": "q0 c"}, *loose[1:])
    agent(desk, "'no idea' if input == 'q0 c' else '950'")
    assert "may be the rewording" in compare(desk, version="v1", code=3)["why"]


def test_a_drop_in_a_recording_is_green_only_under_the_margin(suite):
    recordings(suite, [{}] * 40, [{"reply": "no"}] * 3 + [{}] * 37)
    assert compare(suite, code=3)["headline"].startswith("CANNOT TELL")
    report = compare(suite, "--margin", 0.25)
    assert 3 / 40 < report["largest_drop"] < 0.25
    assert report["headline"] == f"NO WORSE, any drop on these cases is at most {report['largest_drop']:.1%}".replace(
        "%", " points"
    )
    assert "Write 5 points as 0.05" in suite.refusal("compare", "v2", "--margin", 5)


def test_a_target_of_100_percent_is_zero_tolerance_unless_that_is_switched_off(desk):
    agent(desk, "{'reply': '950', 'tool_calls': [{'name': 'pay'}] * (new and input == 'q1 a' and not trial)}")
    desk.settings(targets={"must_not_call": 1.0})
    assert compare(desk, code=1)["why"] == "a new failure of must_not_call"
    desk.settings(gate={"zero_tolerance": []})
    assert compare(desk)["zero_tolerance"] == []


@pytest.mark.parametrize(
    ("target", "spent", "code"),
    [
        ("cost_per_attempt", "'cost': 1.5 * (1 + s) if new else 1 + s", 1),
        ("cost_per_attempt", "'cost': 99 if new and not s else 1", 1),
        ("cost_per_attempt", "'cost': None if new else 1", 3),
        ("cost_per_attempt", "'cost': 9 if new else 5", 0),
        ("cost_per_attempt", "'cost': 1 if trial else 5", 0),  # later trials find the provider's cache warm
        ("p95_latency_s", "'latency_s': 60 if new and input == 'q0 a' else 1", 1),
        ("p95_latency_s", "'latency_s': 60 if new and not trial else 1", 0),
    ],
)
def test_a_target_on_cost_or_latency_that_the_baseline_met(desk, target, spent, code):
    agent(desk, f"{{'reply': '950', {spent}}}")
    desk.settings(targets={target: 4})
    assert (target in compare(desk, code=code)["why"]) == bool(code)


def test_every_trial_of_the_baseline_counts_and_a_gain_is_called_one(desk):
    agent(desk, "'950' if new or trial % 2 == 0 else 'no'")
    report = compare(desk)
    assert (report["metrics"]["all_pass"]["baseline"], report["better"], report["lost"]) == (0.5, True, [])
    assert report["headline"].startswith("BETTER, by 50.0 points")
    assert 0 < report["low"] <= report["these_cases"]["low"]
    assert "only their prompts and settings were compared" in report["notes"][0]


def test_a_proof_makes_trials_until_it_is_settled_and_keeps_to_the_cap(desk):
    agent(desk, "'no' if not new and s < 2 and trial % 3 == 1 else '950'")
    assert not compare(desk)["better"]
    proof = compare(desk, "--require", "better")
    assert (proof["better"], 0 < proof["confirming_trials"] < 12 * 10, desk.stale("v2")) == (True, True, {})

    desk.write("prompts/v3.md", "A third.")
    desk.settings(baseline="v2", gate={"max_extra_calls": 150})
    assert "not proven better" in compare(desk, "--require", "better", version="v3", code=3)["why"]
    report = compare(desk, "--require", "no-worse", "--margin", 0.01, version="v3", code=3)
    assert sum(report["attempts"].values()) <= 2 * 12 + 150
    assert compare(desk, "--require", "no-worse", version="v3")["largest_drop"] <= 0.1


def test_every_format_shows_what_changed_and_what_broke(desk, server, tmp_path):
    desk.json("baseline", "pin")
    shutil.rmtree(desk.path / ".eval-assets")
    agent(desk, "'BROKEN' if s == 0 and trial else 'FINE 950'")
    desk.settings(trials=6, agent=desk.values["agent"] | {"setup": "agent:answer"})
    finished = desk.cli("compare", "v1", "--json", "--markdown", tmp_path / "pr.md", "--junit", tmp_path / "j.xml")
    report = finished.json
    assert (report["lost"], report["changed"]) == ([], ["agent.py", "agent.setup"])
    (example,) = report["worse_scenarios"]
    assert (example["before"], example["after"]["passed"]) == ({"passed": 12, "scored": 12}, 2)
    assert (example["passing_reply"], example["failing_reply"]) == ("950", "BROKEN")
    alert_on_comparison(server.url, report, "run")
    texts = {
        "terminal": finished.err,
        "markdown": (tmp_path / "pr.md").read_text(encoding="utf-8"),
        "junit": ElementTree.tostring(ElementTree.parse(tmp_path / "j.xml").getroot(), encoding="unicode"),
        "html": desk.cli("report", "v1", "--format", "html").out.partition("<script")[0],
        "alert": server.requests[0]["text"],
    }
    for name, text in texts.items():
        assert all(part in text for part in ("agent.py, agent.setup", "from 100.0%", "12 of 12", "BROKEN")), name
        assert "baseline pin" not in text, name


def test_no_reply_of_the_test_split_is_shown(desk, tmp_path):
    desk.settings(split={"test_percent": 100})
    agent(desk, "'HELD OUT' if new and not s else 'ALSO HELD 950'")
    finished = desk.cli("compare", "v2", "--split", "test", "--reason", "why", "--json", "--junit", tmp_path / "j.xml")
    explained = desk.json("explain", "v2", "delta", "--split", "test")
    assert finished.json["worse_scenarios"][0]["before"]["passed"] == 12
    assert "HELD" not in finished.out + finished.err + (tmp_path / "j.xml").read_text() + json.dumps(explained)


def test_the_newest_results_count_in_a_fresh_comparison_and_after_an_undone_edit(desk):
    for passing in (2, 6, 3, 6):
        agent(desk, f"'950' if s < {passing} else 'no'")
        desk.run(*["--fresh"] * (passing == 2))
    agent(desk, "'950' if s < 3 else 'a new bug'")
    for options in ((), ("--fresh",)):
        assert compare(desk, *options, version="v1", code=1)["metrics"]["all_pass"]["baseline"] == 1


def test_an_unproven_gain_does_not_freeze_the_replies(chat_suite, server):
    chat_suite.settings(baseline="v1")
    chat_suite.json("baseline", "pin")
    compare(chat_suite, "--require", "better", version="v1", code=3)
    server.script["agent"] = lambda _: "No idea."
    assert compare(chat_suite, version="v1", code=1)["delta"] == -1


def test_asking_for_less_does_not_forget_what_a_proof_found(desk):
    agent(desk, "{'reply': '950', 'tool_calls': [{'name': 'pay'}] * (new and input == 'q1 a' and trial == 2)}")
    desk.settings(targets={"must_not_call": 1.0})
    compare(desk, "--require", "no-worse", code=1)
    report = compare(desk, code=1)
    assert (report["why"], report["calls"]["agent"]) == ("a new failure of must_not_call", 0)


def test_a_cost_that_explodes_in_one_case_of_a_recording_is_not_green(suite):
    recordings(suite, [{"cost": 0.01}] * 30, [{"cost": 5}] + [{"cost": 0.01}] * 29)
    suite.settings(targets={"cost_per_attempt": 0.02})
    assert "misses the target on cost_per_attempt" in compare(suite, code=3)["why"]


def test_later_trials_of_the_baseline_do_not_absorb_a_single_case_that_broke(chat_suite, server):
    chat_suite.cases(*({"id": n, "input": f"question {n}", "expect": {"forbid": ["rude"]}} for n in range(20)))
    chat_suite.settings(targets={"forbid": 1.0})
    chat_suite.run()
    chat_suite.write("prompts/v2.md", "---\njudges: {}\n---\nAnother.")
    server.script["agent"] = lambda request: "rude" if "question 7" in str(request) else "Fine."
    report = compare(chat_suite, "--baseline", "v1", code=1)
    assert (report["metrics"]["all_pass"]["baseline"], report["regressed_scenarios"]) == (1, ["7"])
    assert "judge_resolved, which no longer judges it" in report["changed"]


def test_rewording_the_failing_cases_proves_no_gain(desk):
    agent(desk, "'950' if s > 2 or '!' in input else 'no'")
    desk.json("baseline", "pin")
    desk.cases(*(case | {"input": case["input"] + "!" * (case["scenario"] < "s3")} for case in CASES))
    report = compare(desk, "--require", "better", version="v1", code=3)
    assert (report["better"], report["changed"]) == (False, ["the wording of 6 of the cases"])
