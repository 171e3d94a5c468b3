import csv
import shutil
from collections import Counter
from xml.etree import ElementTree

import pytest
from harness import SuiteFolder, completion, shared_data, verdict

AGENT = """
import os
BROKEN = []

def answer(input, context):
    with open("../calls.txt", "a") as log:
        log.write(f"{context.version} {context.case_id} {context.trial}\\n")
    scenario = input.split("-")[0]
    words = context.prompt.split() + BROKEN + os.environ.get("SERVICE", "").split()
    wrong = f"break:{scenario}" in words or "break:all" in words or (f"slip:{input}" in words and context.trial == 0)
    return {"reply": f"wrong {input}" if wrong else f"right {input}", "cost": 0.02 if wrong else 0.01,
            "effects": {"refund": f"refund:{input}" in words and context.trial == 0}}
"""
CASES = [
    {"id": f"{s}-{n}", "scenario": s, "input": f"{s}-{n}", "expect": {"facts": ["right"], "effects": {"refund": False}}}
    for s in "abcdefgh"
    for n in range(3)
]


@pytest.fixture
def desk(suite):
    suite.cases(*CASES)
    suite.python_agent(AGENT, concurrency=4, ignore=["$SERVICE"])  # it stands for what cannot be seen
    suite.settings(baseline="v1")
    suite.write("prompts/v2.md", "Another prompt.")
    return suite


def compare(suite, *options, version="v2", code=0, env=None):
    return suite.json("compare", version, *options, code=code, env=env)


def calls_made(suite):
    lines = (suite.path.parent / "calls.txt").read_text().splitlines()
    assert len(set(lines)) == len(lines), "a trial number was used twice"
    return Counter(line.split()[0] for line in lines)


def test_one_broken_scenario_is_confirmed_and_named(desk, tmp_path):
    desk.write("prompts/v2.md", "break:c slip:a-0")
    finished = desk.cli("compare", "v2", "--json", "--markdown", tmp_path / "pr.md", "--junit", tmp_path / "junit.xml")
    report = finished.json
    assert (finished.code, report["verdict"], report["regressed_scenarios"]) == (1, "regression", ["c"])
    assert (report["lost"], report["gained"], report["mcnemar_p"]) == (["a-0", "c-0", "c-1", "c-2"], [], 0.125)
    rounds = report["suspicions"][0]["fresh_trials"]
    lost = 3 + 1 / (1 + rounds)  # the slip is one of that case's trials
    assert report["low"] < report["these_cases"]["low"] < report["delta"] == pytest.approx(-lost / 24)
    assert report["spending"]["cost_per_attempt"]["delta"] == pytest.approx(0.04 / 24)
    assert (report["flips"][1]["baseline_reply"], report["flips"][1]["candidate_reply"]) == ("right c-0", "wrong c-0")
    made = calls_made(desk)
    assert (made["v1"], made["v2"], report["calls"]["agent"]) == (
        6 * 24,
        24 + report["confirming_trials"],
        made.total(),
    )
    assert "Making 120 extra agent calls" in finished.err
    assert report["confirming_trials"] <= int(finished.err.split("at most ")[1].split()[0])
    assert desk.json("report", "v2")["attempts"] == 24

    assert "WORSE, a regression overall and in c" in (tmp_path / "pr.md").read_text()
    failed = ElementTree.parse(tmp_path / "junit.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in failed] == ["verdict", "scenario c"]
    again = compare(desk, code=1)
    assert (again["calls"]["agent"], again["table"], desk.stale("v2")) == (0, report["table"], {})


def test_a_slip_that_does_not_repeat_is_no_regression_unless_the_cap_leaves_it_open(desk):
    desk.write("prompts/v2.md", "slip:a-0 slip:a-1 slip:a-2")
    assert (compare(desk)["verdict"], len(compare(desk)["lost"])) == ("no_regression", 3)
    desk.write("prompts/v3.md", "break:a")
    desk.settings(gate={"max_extra_calls": 0})
    report = compare(desk, version="v3", code=3)
    assert (report["calls"]["agent"], "cap on extra calls" in report["why"]) == (24, True)


def test_a_zero_tolerance_check_blocks_on_one_new_failure(desk):
    desk.write("prompts/v1.md", "refund:a-0")
    desk.write("prompts/v2.md", "refund:a-0 refund:b-1")
    assert compare(desk)["verdict"] == "no_regression"
    desk.settings(gate={"zero_tolerance": ["effects"]})
    report = compare(desk, code=1)
    assert (report["zero_tolerance"], report["calls"]["agent"]) == (
        [{"case_id": "b-1", "scenario": "b", "check": "effects"}],
        0,
    )


def test_new_code_is_compared_with_the_old_results_and_never_with_itself(desk):
    desk.run()
    desk.edit("agent.py", "BROKEN = []", "BROKEN = ['break:d']")
    for version in ("v2", "v1", "v1", "v2"):
        report = compare(desk, version=version, code=1)
        assert report["regressed_scenarios"] == ["d"]
        assert "v1 has changed since these results" in report["notes"][0]
    desk.json("baseline", "pin")
    assert compare(desk)["lost"] == []


def test_a_service_that_broke_since_does_not_lower_the_baseline(desk):
    desk.run()
    report = compare(desk, code=1, env={"SERVICE": "break:all"})
    assert "newer trials were set aside" in report["notes"][0]


def test_both_sides_get_todays_expectations_and_other_cases_are_named(desk):
    compare(desk)
    desk.edit("agent.py", "BROKEN = []", "BROKEN = []  # changed")
    stricter = CASES[0] | {"expect": {"facts": ["absent"]}}
    desk.cases(stricter, CASES[1] | {"input": "reworded"}, *CASES[3:], CASES[3] | {"id": "new"})
    report = compare(desk)
    assert (report["lost"], report["cases"], report["metrics"]["all_pass"]["baseline"]) == ([], 23, 22 / 23)
    assert (report["left_out"], report["reworded"]) == ({"not_in_baseline": ["new"], "dropped": ["a-2"]}, ["a-1"])


def test_a_pinned_baseline_needs_no_store_no_code_and_no_second_judging(chat_suite, server, tmp_path):
    server.script["agent"] = lambda r: f"{r['messages'][0]['content']} {r['messages'][-1]['content']}"
    server.script["judge"] = lambda r: verdict("Rude" not in str(r))
    chat_suite.settings(baseline="v1")
    assert chat_suite.json("baseline", "pin")["attempts"] == 18
    checkout = SuiteFolder(
        shutil.copytree(chat_suite.path, tmp_path / "ci", ignore=shutil.ignore_patterns(".*", "v1.md"))
    )
    checkout.write("prompts/v2.md", "Rude.")
    server.requests.clear()
    report = compare(checkout, code=1)
    assert (report["baseline"]["pinned"], len(report["lost"])) == (True, 3)
    assert "Help the customer" not in str(server.requests)
    assert checkout.cli("audit").code == checkout.cli("validate").code == 0

    checkout.edit("suite.yaml", "kind: binary", "kind: binary\n    instructions: Be strict.")
    assert compare(checkout, code=1)["calls"] == {"agent": 0, "judge": report["calls"]["agent"] + 18}


def test_a_new_served_model_neither_tops_up_the_baseline_nor_judges_one_side(chat_suite, server):
    chat_suite.run()
    chat_suite.write("prompts/v2.md", "Another.")
    server.script["agent"] = lambda r: completion(f"New {r['messages'][-1]['content']}", model="agent-2")
    server.script["judge"] = lambda _: completion(verdict(False), model="judge-2")
    report = compare(chat_suite, "--baseline", "v1", code=3)
    assert (report["lost"], report["calls"]["agent"]) == ([], 4)
    assert "agent-2 now answers for v1" in report["notes"][0]


def test_an_outage_is_inconclusive_and_a_missing_baseline_is_bad_input(chat_suite, server):
    assert "There is no baseline" in chat_suite.refusal("compare", "v1")
    assert "no version `v0`" in chat_suite.refusal("compare", "v1", "--baseline", "v0")
    assert server.requests == []
    chat_suite.run()
    chat_suite.write("prompts/v2.md", "Another.")
    server.script["agent"] = lambda _: (503, {}, {})
    assert compare(chat_suite, "--baseline", "v1", code=3)["left_out"] == {"unscored": ["a", "b", "c"]}


@pytest.mark.parametrize("changed", ["judge", "agent"])
def test_a_fresh_comparison_tells_a_changed_judge_from_a_changed_agent(chat_suite, server, changed):
    state = {"judge": True, "agent": "Fine"}
    server.script["agent"] = lambda _: f"{state['agent']} question {len(server.requests)}"
    server.script["judge"] = lambda r: verdict(state["judge"] and "Fine" in str(r))
    chat_suite.settings(baseline="v1")
    chat_suite.run()
    first = compare(chat_suite, "--fresh", version="v1")
    assert (first["nights"], first["judge_drift"]["resolved"]["changed"]) == (None, False)
    state[changed] = False
    second = compare(chat_suite, "--fresh", version="v1", code=1)
    assert (second["cause"], second["nights"]["baseline"]["nights"], len(second["nights"]["lost"])) == (changed, 1, 3)


def test_the_published_paired_rag_results(suite):
    for version, name in (("one", "detailed_one.csv"), ("two", "detailed_level_two.csv")):
        with shared_data(f"cookbook_rag_paired/{name}").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        suite.cases(*({"id": n, "input": row["question"]} for n, row in enumerate(rows)))
        suite.lines(
            f"{version}.jsonl",
            ({"case_id": n, "reply": "", "scores": {"correct": row["e2e_correct"]}} for n, row in enumerate(rows)),
        )
        suite.write(f"prompts/{version}.md", f"---\nagent: {{kind: recorded, path: {version}.jsonl}}\n---\n")
    report = compare(suite, "--baseline", "one", version="two")
    assert (len(report["lost"]), len(report["gained"]), round(report["mcnemar_p"], 6)) == (6, 13, 0.167068)
    assert (report["metrics"]["correct"]["baseline"], report["metrics"]["correct"]["candidate"]) == (0.74, 0.81)
    assert report["smallest_visible_drop"] == pytest.approx(2.8016 * 19**0.5 / 100, rel=1e-3)
    assert "cannot be rerun" in report["notes"][0]


def test_ci_gates_the_pinned_version_against_its_own_fresh_calls(desk):
    desk.json("baseline", "pin")
    shutil.rmtree(desk.path / ".eval-assets")
    assert compare(desk, version="v1", code=1, env={"SERVICE": "break:e"})["regressed_scenarios"] == ["e"]


def test_a_scenario_that_broke_before_the_top_up_stays_out_of_the_baseline(desk):
    desk.run("--no-judge")
    report = compare(desk, code=1, env={"SERVICE": "break:e"})
    assert (report["regressed_scenarios"], "set aside in e." in report["notes"][0]) == (["e"], True)


def test_one_noisy_verdict_on_a_repeated_reply_is_not_confirmed(chat_suite, server):
    server.script["agent"] = lambda r: f"{r['messages'][0]['content']} {r['messages'][-1]['content']}"
    slips = [False] * 3
    server.script["judge"] = lambda r: verdict(slips.pop() if "Reworded" in str(r) and slips else True)
    chat_suite.write("prompts/v2.md", "Reworded.")
    finished = chat_suite.cli("compare", "v2", "--baseline", "v1", "--json")
    assert (finished.json["verdict"], len(finished.json["lost"])) == ("no_regression", 3)
    assert "extra judge calls" in finished.err


def test_a_score_that_one_side_lacks_is_left_out(suite):
    suite.cases(*({"id": n, "input": "?"} for n in range(20)))
    suite.recorded(*({"case_id": n, "reply": "", "scores": {"old": True}} for n in range(20)))
    suite.lines("two.jsonl", ({"case_id": n, "reply": "", "scores": {"old": True, "new": False}} for n in range(20)))
    suite.write("prompts/v2.md", "---\nagent: {kind: recorded, path: two.jsonl}\n---\n")
    report = compare(suite, "--baseline", "v1")
    assert (report["delta"], report["ignored_scores"]) == (0, ["new"])
