"""What is called again, and what is not."""

import os
import signal
import sqlite3
import threading

import pytest
from harness import verdict, wait_until


def calls(suite, *options, **keywords):
    return tuple(suite.run(*options, **keywords)["calls"].values())


def test_each_edit_reruns_only_what_it_touches(chat_suite, server):
    suite = chat_suite
    suite.values["judges"]["polite"] = {"kind": "binary", "model": "judge", "instructions": "Is it polite?"}
    suite.settings()
    assert calls(suite) == (3, 6)
    unchanged = suite.run()
    assert (unchanged["calls"], unchanged["reused"]["agent"]) == ({"agent": 0, "judge": 0}, 3)
    assert (suite.stale(), len(suite.files("aggregates"))) == ({}, 1)

    suite.edit("cases.jsonl", "question b", "question B, reworded")
    assert calls(suite) == (1, 2)

    suite.edit("cases.jsonl", '["question"]', '["absent"]')
    assert list(suite.stale()) == ["split_cases", "rule_checks", "case_results", "aggregates", "history"]
    rechecked = suite.run()
    assert (rechecked["calls"], rechecked["all_pass"]["failed"]) == ({"agent": 0, "judge": 0}, 1)

    suite.edit("suite.yaml", "Is it polite?", "Is it kind?")
    assert suite.stale()["judge_verdicts"] == ["judge `polite` changed"]
    assert calls(suite) == (0, 3)

    suite.edit("prompts/v1.md", "Help", "Serve")
    assert suite.stale()["agent_runs"] == ["the prompt changed"]
    assert calls(suite) == (3, 0)  # the same replies, so the same verdicts
    suite.edit("prompts/v1.md", "Serve", "Help")
    assert calls(suite) == (0, 0)
    assert (len(server.to("agent")), len(server.to("judge"))) == (7, 11)


def test_more_trials_add_calls_and_fresh_starts_over(chat_suite):
    assert calls(chat_suite) == (3, 3)
    assert calls(chat_suite, "--trials", "2") == (3, 3)
    assert chat_suite.stale() == {}
    assert calls(chat_suite, "--fresh") == (3, 0)
    assert calls(chat_suite) == (0, 0)
    assert calls(chat_suite, "--fresh") == (3, 0)


def test_a_price_or_a_target_calls_nothing(chat_suite):
    assert chat_suite.run()["cost"] | {"currency": None} == dict.fromkeys(["currency", "agent", "judge", "per_attempt"])
    chat_suite.values["models"]["agent"]["price"] = {"input": 2, "cached_input": 1, "output": 10}
    chat_suite.settings(currency="CNY", targets={"cost_per_attempt": 0.001})
    priced = chat_suite.run(code=1)
    each = (800 * 2 + 200 * 1 + 100 * 10) / 1e6
    assert priced["cost"] == {
        "currency": "CNY",
        "agent": pytest.approx(3 * each),
        "judge": None,
        "per_attempt": pytest.approx(each),
    }
    assert priced["calls"] == {"agent": 0, "judge": 0}


def test_a_python_agent_follows_all_that_it_reads(suite, tmp_path):
    suite.cases({"id": "a", "input": "a"})
    suite.write("helper.py", "WORD = 'one'")
    suite.write("late.py", "WORD = 'one'")
    suite.write("policy.txt", "one")
    suite.write("computed_7.txt", "one")
    suite.write("../outside/library.py", "WORD = 'one'")
    suite.write("../watched/index.bin", "one")
    suite.python_agent(
        """
        import importlib, os, sys
        from pathlib import Path
        import helper
        sys.path.insert(0, str(Path(__file__).parents[1] / "outside"))
        import library

        def answer(input, context):
            with open("calls.txt", "a") as log:
                log.write("called")
            words = [helper.WORD, library.WORD, importlib.import_module("la" + "te").WORD]
            words += [Path("policy.txt").read_text(), Path(f"computed_{3 + 4}.txt").read_text()]
            return {"reply": " ".join(words), "scores": {"ran": True}}
        """,
        watch=["../watched/*"],
        env=["REGION"],
    )
    assert calls(suite) == (1, 0)
    suite.write("notes.md", "not the agent's")
    suite.write("unused.py", "")
    suite.cli("report", "v1", "--out", suite.path / "report.md")
    assert suite.stale() == {}
    for name in (
        "helper.py",
        "late.py",
        "policy.txt",
        "computed_7.txt",
        "../outside/library.py",
        "../watched/index.bin",
    ):
        suite.edit(name, "one", "second")
        assert suite.stale()["agent_runs"] == [f"the agent's code changed ({name})"]
        suite.edit(name, "second", "one")
    suite.edit("late.py", "one", "second")
    assert calls(suite) == (1, 0)
    assert suite.rows("agent_runs")[0]["reply"] == "one one second one one"
    suite.edit("late.py", "second", "one")
    assert calls(suite) == (0, 0)
    assert calls(suite, env={"REGION": "cn"}) == (1, 0)


def test_a_package_is_followed_through_relative_imports_and_its_data(suite):
    suite.cases({"id": "a", "input": "a", "expect": {"facts": ["a"]}})
    suite.write("desk/__init__.py", "")
    suite.write(
        "desk/main.py",
        "def answer(input, context):\n    if not input:\n        from .rare import path\n    return input",
    )
    suite.write("desk/rare/__init__.py", "")
    suite.write("desk/rare/path.py", "from .. import deep")
    suite.write("desk/deep.py", "one = 1")
    suite.settings(agent={"kind": "python", "target": "desk.main:answer", "ignore": ["desk/cache"]})
    suite.run()
    suite.edit("desk/deep.py", "1", "2")
    suite.write("desk/articles/new.md", "text")
    suite.write("desk/cache/entry", "text")
    assert suite.stale()["agent_runs"] == ["the agent's code changed (desk/articles/new.md, desk/deep.py)"]


def test_rescore_never_calls_the_agent(chat_suite, server):
    assert "has no stored results" in chat_suite.refusal("rescore", "v1")
    chat_suite.run()
    chat_suite.edit("prompts/v1.md", "Help", "Serve")
    chat_suite.edit("cases.jsonl", '["question"]', '["absent"]')
    chat_suite.edit("cases.jsonl", "question c", "another question")
    rescored = chat_suite.json("rescore", "v1", code=3)
    assert [result["status"] for result in rescored["results"]] == ["fail", "pass", "error"]
    assert "the prompt changed" in rescored["stale"]
    assert len(server.to("agent")) == 3


def test_only_errors_are_tried_again(chat_suite, server):
    working = dict(server.script)
    server.script["agent"] = lambda r: (503, {}, {}) if "question a" in str(r) else working["agent"](r)
    server.script["judge"] = lambda r: "no idea" if "question b" in str(r) else verdict()
    assert [result["status"] for result in chat_suite.run(code=3)["results"]] == ["error", "error", "pass"]
    server.script = working
    again = chat_suite.run()
    assert (again["calls"], again["all_pass"]["passed"]) == ({"agent": 1, "judge": 2}, 3)


@pytest.mark.parametrize(("stop", "options"), [(signal.SIGKILL, ["--fresh"]), (signal.SIGINT, [])])
def test_a_stopped_run_repeats_only_the_call_in_flight(chat_suite, server, stop, options):
    chat_suite.settings(concurrency=1)
    release, working = threading.Event(), server.script["agent"]
    server.script["agent"] = lambda r: ("question c" not in str(r) or release.wait(60)) and working(r)
    started = chat_suite.start("run", "v1", *options)
    wait_until(lambda: len(server.requests) == 3)
    os.kill(started.process.pid, stop)
    assert started.wait().code == (130 if stop == signal.SIGINT else -stop)
    release.set()
    assert calls(chat_suite, *options) == (1, 3)


def test_two_runs_at_once_pay_once(chat_suite, server):
    runs = [chat_suite.start("run", "v1") for _ in range(2)]
    assert [run.wait().code for run in runs] == [0, 0]
    assert len(server.requests) == 6


def test_a_fresh_run_that_another_command_finished_does_not_swallow_the_next(chat_suite, server):
    release = threading.Event()
    server.script["judge"] = lambda _: release.wait(60) and verdict()
    started = chat_suite.start("run", "v1", "--fresh")
    wait_until(lambda: server.to("judge"))
    started.process.kill()
    started.wait()
    release.set()
    assert calls(chat_suite) == (0, 3)
    assert calls(chat_suite, "--fresh", "--no-judge") == (3, 0)
    assert calls(chat_suite) == (0, 0)
    assert calls(chat_suite, "--fresh") == (3, 0)


def test_the_users_edits_count_and_the_agents_own_writes_do_not(suite):
    suite.cases({"id": "a", "input": "a", "expect": {"facts": ["a"]}})
    suite.write("prompts/v2.md", "Another.")
    for name in ("k_b/first.md", "state_1.txt", "own_v1.txt", "own_v2.txt"):
        suite.write(name, "text")
    suite.python_agent(
        """
        import sqlite3
        from pathlib import Path

        def answer(input, context):
            texts = [path.read_text() for path in Path("k_" + "b").iterdir()]
            Path(f"own_{context.version}.txt").read_text()
            with open(f"state_{1}.txt", "r+") as state:
                state.write(state.read())
            with sqlite3.connect("made.db") as database:
                database.execute("create table if not exists seen (x)")
                database.execute("insert into seen values (1)")
            return input
        """
    )
    suite.run()
    suite.run(version="v2")
    suite.write("own_v2.txt", "edited")
    assert suite.stale() == {}
    suite.write("k_b/second.md", "text")
    suite.write("state_1.txt", "edited")
    with sqlite3.connect(suite.path / "made.db") as database:
        database.execute("insert into seen values (2)")
    assert suite.stale()["agent_runs"] == ["the agent's code changed (k_b, made.db, state_1.txt)"]
    assert [calls(suite), calls(suite)] == [(1, 0), (0, 0)]


def test_replies_in_the_store_outlive_the_journal(chat_suite):
    chat_suite.run()
    for path in chat_suite.path.glob(".eval-assets/journal.sqlite*"):
        path.unlink()
    chat_suite.edit("cases.jsonl", "question b", "question B")
    assert calls(chat_suite)[0] == 1
