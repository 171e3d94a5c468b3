"""Partial runs, and the test split."""

import json


def test_a_partial_run_replaces_nothing_and_meets_no_target_it_did_not_measure(chat_suite):
    chat_suite.settings(targets={"all_pass": 0.9, "facts": 0.9, "judge_resolved": 0.9})
    chat_suite.run()
    stored = chat_suite.files("aggregates"), chat_suite.files("agent_runs")

    def outcomes(report):
        assert report["partial"] is True
        return [target["outcome"] for target in report["targets"].values()]

    only = chat_suite.run("--only", "a,b", "--fresh", code=3)
    assert (only["cases"], only["calls"]["agent"], outcomes(only)) == (2, 2, ["inconclusive"] * 3)
    assert outcomes(chat_suite.run("--no-judge", code=3)) == ["inconclusive", "met", "inconclusive"]
    assert (chat_suite.files("aggregates"), chat_suite.files("agent_runs")) == stored
    report = chat_suite.json("report", "v1")
    assert (report["partial"], report["cases"], report["stale"]) == (False, 3, [])


def test_what_a_partial_run_paid_for_is_reused(chat_suite):
    assert chat_suite.run("--only", "a")["calls"] == {"agent": 1, "judge": 1}
    assert chat_suite.json("report", "v1")["partial"] is True
    assert chat_suite.run("--no-judge")["calls"] == {"agent": 2, "judge": 0}
    rescored = chat_suite.json("rescore", "v1")
    assert (rescored["calls"], rescored["partial"]) == ({"agent": 0, "judge": 2}, False)


def test_an_empty_selection_says_why(chat_suite, server):
    assert "The test split is empty" in chat_suite.refusal("run", "v1", "--split", "test", "--reason", "x")
    chat_suite.cases({"id": "locked", "input": "a"}, {"id": "invoice_how", "input": "b"})
    chat_suite.settings(split={"test_percent": 30})
    assert "that scenario is in test" in chat_suite.refusal("run", "v1", "--only", "locked")
    assert "Did you mean `invoice_how`?" in chat_suite.refusal("run", "v1", "--only", "invoice")
    assert "names nothing" in chat_suite.refusal("run", "v1", "--only", "")
    assert (server.requests, (chat_suite.path / "test-split.log").exists()) == ([], False)


def test_the_test_split_needs_a_reason_and_each_use_is_counted(chat_suite, server):
    chat_suite.settings(split={"test_percent": 100})
    for command in (["run"], ["run", "--reason", " "], ["rescore"]):
        assert "--reason" in chat_suite.refusal(*command, "v1", "--split", "test")
    assert server.requests == []
    assert chat_suite.run("--split", "test", "--reason", "发布 1.0")["test_split_uses"] == 1
    assert chat_suite.run("--split", "test", "--reason", "again\nand again")["test_split_uses"] == 2
    assert "used 2 times" in chat_suite.cli("report", "v1", "--split", "test").out
    log = (chat_suite.path / "test-split.log").read_text(encoding="utf-8").splitlines()
    assert [json.loads(line)["reason"] for line in log] == ["发布 1.0", "again\nand again"]
