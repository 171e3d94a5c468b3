"""A crash stands, an error is tried again, and neither makes a run look better than it was."""

import itertools
import random
import threading

import pytest
from harness import completion

pytestmark = pytest.mark.slow

CASES = [{"id": f"c{n}", "input": f"c{n}", "expect": {"facts": ["950"]}} for n in range(10)]


def service(suite, server, answer, **settings):
    server.script[None] = answer
    suite.cases(*CASES)
    suite.settings(agent={"kind": "http", "url": server.url, "concurrency": 1, **settings})


def statuses(report):
    return {result["case_id"]: result["status"] for result in report["results"] if result["status"] != "pass"}


def test_a_crash_stands_until_fresh_even_without_the_journal(suite):
    suite.cases(*CASES)
    suite.settings(targets={"all_pass": 1})
    suite.python_agent(
        """
        import os

        def answer(input, context):
            os.close(os.open(f"../{input}.log", os.O_CREAT))
            if input == "c0" and not os.access("../c1.log", os.F_OK):
                raise ValueError("not JSON")
            return "950"
        """
    )
    assert suite.run(code=1)["crashes"] == 1
    (suite.path / ".eval-assets/journal.sqlite").unlink()
    suite.cases(*CASES, CASES[1] | {"id": "added"})
    again = suite.run(code=1)
    assert (again["crashes"], again["calls"]["agent"]) == (1, 1)
    assert suite.run("--fresh")["crashes"] == 0


def test_a_longer_time_limit_redraws_only_the_timeouts(suite):
    source = """
        import time

        def answer(input, context):
            time.sleep(0.5 * (input == "c0"))
            return str(950 // (input != "c1"))
        """
    suite.cases(*CASES)
    suite.python_agent(source, timeout_s=0.2)
    assert suite.run(code=3)["crashes"] == 2
    suite.python_agent(source, timeout_s=60)
    report = suite.run(code=3)
    assert (statuses(report), report["calls"]["agent"], report["crashed_before"]) == ({"c1": "fail"}, 1, 1)


@pytest.mark.parametrize(
    ("targets", "code"), [({}, 3), ({"p95_latency_s": 25}, 3), ({"all_pass": 0.9}, 0), ({"all_pass": 0.95}, 1)]
)
def test_a_run_with_many_crashes_passes_only_on_an_all_pass_target(suite, targets, code):
    suite.cases(*CASES)
    suite.settings(targets=targets)
    suite.python_agent("def answer(input, context): return str(950 // (input != 'c1'))")
    assert suite.run(code=code)["crashes"] == 1


@pytest.mark.parametrize("ending", ["raise KeyError('receipt')", "raise ConnectionError", "return None"])
def test_what_was_done_before_the_end_is_checked_and_not_tried_again(suite, ending):
    expect = {"must_not_call": ["pay"], "must_call": ["notify"], "effects": {"paid": False}, "facts": ["950"]}
    suite.cases({"id": "a", "input": "a", "expect": expect})
    suite.settings(targets={"must_not_call": 1})
    suite.python_agent(
        f"""
        def answer(input, context):
            context.report(tool_calls=[{{"name": "pay"}}], effects={{"paid": True}})
            {ending}
        """
    )
    for calls in (1, 0):
        report = suite.run(code=1)
        (result,) = report["results"]
        assert (result["status"], report["calls"]["agent"]) == ("fail", calls)
        assert [result["checks"][name] for name in expect] == ["fail", "error", "fail", "error"]


def test_an_error_is_tried_again_with_a_new_set_up(suite):
    suite.cases(*CASES)
    suite.python_agent(
        """
        set_ups = []

        def set_up(input, context):
            set_ups.append(input)
            return set_ups.count(input)

        def answer(input, context):
            if input == "c3" and context.state < 3:
                raise ConnectionError
            return "950"
        """,
        setup="agent:set_up",
    )
    report = suite.run()
    assert (statuses(report), report["calls"]["agent"], report["reused"]["agent"]) == ({}, 12, 0)


@pytest.mark.parametrize(("status", "outcome"), [(500, "fail"), (503, "error"), (429, "error")])
def test_an_input_that_keeps_failing_while_others_are_answered(suite, server, status, outcome):
    service(suite, server, lambda r: (status, {}, {}) if r["input"] == "c9" else {"reply": "950"})
    report = suite.run(code=3)
    assert statuses(report) == {"c9": outcome}
    assert ("could not be scored: c9." in " ".join(report["notes"])) == (outcome == "error")


def test_a_context_overflow_is_the_agents_failure(chat_suite, server):
    overflow = 400, {"error": {"message": "maximum context length is 8192 tokens"}}, {}
    server.script["agent"] = lambda r: overflow if "question b" in str(r) else completion("question")
    report = chat_suite.run(code=3)
    assert (statuses(report), report["crashes"], chat_suite.run(code=3)["calls"]["agent"]) == ({"b": "fail"}, 1, 0)


def test_a_service_that_breaks_for_everyone_has_failed_no_input(suite, server):
    service(suite, server, lambda _: {"reply": "950"} if len(server.requests) <= 6 else (500, {}, {}))
    assert statuses(suite.run(code=3)) == dict.fromkeys(["c6", "c7", "c8", "c9"], "error")


def test_a_flaky_service_is_not_blamed_for_bad_luck(suite, server):
    luck, lock = random.Random(5), threading.Lock()

    def answer(_):
        with lock:
            return (500, {}, {}) if luck.random() < 0.35 else {"reply": "950"}

    service(suite, server, answer)
    suite.cases(*({"id": n, "input": "?", "expect": {"facts": ["950"]}} for n in range(150)))
    assert statuses(suite.run()) == {}


def test_many_failing_inputs_in_a_row_do_not_stop_the_run(suite, server):
    service(suite, server, lambda r: (500, {}, {}) if 3 <= int(r["input"]) < 28 else {"reply": "950"})
    suite.cases(*({"id": n, "input": str(n), "expect": {"facts": ["950"]}} for n in range(30)))
    report = suite.run(code=3)
    assert (report["crashes"], report["all_pass"]["passed"]) == (25, 5)


def test_a_service_is_resumed_after_our_own_stop_and_never_after_an_outage(suite, server):
    answered = itertools.count()
    service(suite, server, lambda _: {"reply": "950", "cost": 1})
    assert suite.run("--budget", 4, code=3)["calls"]["agent"] == 4
    assert suite.run()["calls"]["agent"] == 6

    server.script[None] = lambda r: (502, {}, {}) if r["input"] == "c0" else {"reply": "950", "cost": 1}
    suite.run("--budget", 4, code=3)
    server.script[None] = lambda _: {"reply": "950"} if next(answered) < 5 else (502, {}, {})
    suite.cases(*({"id": f"c{n}", "input": f"c{n}", "expect": {"facts": ["950"]}} for n in range(30)))
    assert suite.run(code=3)["all_pass"]["passed"] == 5
    server.script[None] = lambda _: {"reply": "the new build"}
    report = suite.run()
    assert (report["calls"]["agent"], report["all_pass"]["passed"]) == (30, 0)
