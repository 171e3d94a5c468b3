"""What is paid for once, what a cap holds to, and what a change of price may not move."""

import json
import os
import shutil
import signal
import threading

import pytest
from harness import completion, wait_until
from in_process import Silent, evaluated
from summaries import run_summary

from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.forecast import forecast
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.workspace import open_workspace
from eval_assets.reports.current import summary_of_comparison
from eval_assets.store.home import Home
from eval_assets.store.locks import exclusive

ONE_A_CALL = {"input": 0, "output": 10_000}
SERVICE = 'cat >/dev/null; echo call >> ../calls.txt; echo "{\\"reply\\": \\"question $$\\"}"'


@pytest.fixture
def priced(chat_suite):
    for model in chat_suite.values["models"].values():
        model["price"] = ONE_A_CALL
    chat_suite.write("prompts/v2.md", "Serve the customer.")
    chat_suite.settings(baseline="v1", concurrency=1)
    return chat_suite


@pytest.fixture
def service(priced, server):
    """A command that declares no revision, and a pairwise judge."""
    priced.write("agent.sh", SERVICE)
    judges = {"better": {"kind": "pairwise", "model": "judge"}}
    priced.settings(agent={"kind": "command", "argv": ["sh", "agent.sh"]}, judges=judges)
    server.script["judge"] = lambda _: json.dumps({"critique": "because", "winner": "tie"})
    return priced


def calls_to(service):
    return len((service.path.parent / "calls.txt").read_text().split())


def compared(suite, **request):
    return evaluated(suite, "v2", compare=True, **request)


def lose_the_journal(suite):
    for path in (suite.path / ".eval-assets").glob("journal.sqlite*"):
        path.unlink()


def reprice(suite, entry, a_call, **more):
    suite.values["models"][entry] |= {"price": {"input": 0, "output": a_call * 10_000}, **more}
    suite.settings()


def costs_compared(suite):
    spending = summary_of_comparison(compared(suite))["spending"]["cost_per_attempt"]
    return spending["baseline"], spending["candidate"]


@pytest.mark.parametrize(("reported", "cost"), [(None, 3), ({}, 3), ({"cost": 7}, 7)], ids=["chat", "usage", "cost"])
def test_a_corrected_price_is_no_change_in_cost_even_without_the_journal(priced, reported, cost):
    priced.settings(judges={}, gate={"baseline_trials": 1})
    if reported is not None:
        result = {"reply": "question", "model": "agent", "usage": {"input_tokens": 1, "output_tokens": 100}}
        priced.python_agent(f"def answer(input, context): return {result | reported}")
    evaluated(priced)
    lose_the_journal(priced)
    reprice(priced, "agent", 3)
    assert costs_compared(priced) == (cost, cost)
    assert run_summary(priced)["cost"]["per_attempt"] == cost


def test_a_cheaper_provider_is_a_change_in_cost(priced, server):
    evaluated(priced)
    reprice(priced, "agent", 0.5, base_url=f"{server.url}/cheaper")
    assert costs_compared(priced) == (1, 0.5)


def test_each_side_has_the_price_of_its_own_entry(priced):
    models = priced.values["models"]
    models["a_twin"], models["dearer"] = dict(models["agent"]), dict(models["judge"])
    reprice(priced, "a_twin", 0.5)
    reprice(priced, "dearer", 4)
    assert run_summary(priced)["cost"]["judge"] == 3
    assert costs_compared(priced) == (1, 1)
    priced.settings(judges={"resolved": {"kind": "binary", "model": "dearer"}})
    assert run_summary(priced)["cost"]["judge"] == 12


def test_a_budget_that_stopped_nothing_of_a_table_does_not_stay_on_it(priced, server):
    server.script |= dict.fromkeys(("second", "third"), server.script["judge"])
    more = {name: {"base_url": server.url, "model": name, "price": ONE_A_CALL} for name in ("second", "third")}
    panel = {"kind": "panel", "models": ["judge", "second", "third"]}
    priced.cases({"input": "question"})
    priced.settings(models=priced.values["models"] | more, judges={"resolved": panel})
    assert run_summary(priced, budget=3)["verdict"] == "inconclusive"
    assert run_summary(priced)["verdict"] == "passed"


def test_the_cap_on_a_baselines_trials_holds_over_many_comparisons(priced):
    priced.settings(judges={}, gate={"max_extra_calls": 10})
    evaluated(priced)
    assert compared(priced).tables["baseline"].row_count == 3 + 5
    priced.write("prompts/v2.md", "Edited.")
    assert compared(priced).tables["baseline"].row_count == 3 + 5


def test_a_pin_keeps_to_one_budget_and_never_replaces_a_good_file_with_a_bad_one(priced, server):
    priced.settings(judges={}, budget=5)
    assert "Nothing was pinned" in priced.refusal("baseline", "pin")
    assert len(server.requests) == 5
    priced.settings(budget=100)
    assert priced.json("baseline", "pin")["attempts"] == 18
    good = (priced.path / "baselines/v1.parquet").read_bytes()
    server.script["agent"] = lambda _: (400, {}, {})
    evaluated(priced, fresh=True)
    assert "no reply to 3 of today's cases" in priced.refusal("baseline", "pin")
    assert (priced.path / "baselines/v1.parquet").read_bytes() == good


def test_without_the_journal_only_the_new_case_is_forecast_and_paid_for(priced):
    evaluated(priced)
    lose_the_journal(priced)
    priced.cases(*({"id": name, "input": f"question {name}"} for name in "abcd"))
    with open_workspace(priced.path, Silent()) as workspace:
        assert forecast(Evaluation(workspace, Request("v1", dry_run=True))).calls == {"agent": 1, "judge": 1}
    lose_the_journal(priced)
    again = run_summary(priced)
    assert (again["calls"], again["checks"]["judge_resolved"]["passed"]) == ({"agent": 1, "judge": 1}, 4)


def test_verdicts_on_record_wait_for_no_other_runs_judges(priced):
    evaluated(priced)
    shutil.rmtree(priced.path / ".eval-assets/store/judge_verdicts")
    with exclusive(Home(priced.path), "judges"):
        assert priced.json("rescore", "v1")["calls"] == {"agent": 0, "judge": 0}


def test_a_killed_pairwise_calls_neither_service_again_and_a_finished_one_calls_both(service, server):
    answer, killed = server.script["judge"], threading.Event()
    server.script["judge"] = lambda request: killed.wait(60) and answer(request)
    started = service.start("pairwise", "v2", "v1")
    wait_until(lambda: server.requests)
    os.kill(started.process.pid, signal.SIGKILL)
    started.wait()
    killed.set()
    assert (service.json("pairwise", "v2", "v1")["ties"], calls_to(service)) == (3, 6)
    assert [evaluated(service, version).calls["agent"] for version in ("v1", "v2")] == [3, 3]


def test_pairwise_as_the_ui_makes_it_leaves_no_replies_to_be_taken_for_new(service):
    evaluated(service, "v1", goal="agent_runs")
    evaluated(service, "v2", goal="pairwise")
    assert [evaluated(service, version).calls["agent"] for version in ("v1", "v2")] == [3, 3]
    assert {(p["state"], p["runs_again"]) for p in service.json("status")["partitions"]} == {("fresh", True)}


def test_history_shows_a_commands_new_revision(service):
    for revision in ("one", "two"):
        service.settings(agent=service.values["agent"] | {"revision": revision})
        history = evaluated(service).tables["history"]
    assert list(history.rows())[-1]["changes"] == ["agent code"]


def test_judging_in_small_parts_gives_the_same_results(priced, server, monkeypatch):
    monkeypatch.setattr("eval_assets.pipeline.scoring.parts._MOST_BYTES", 1)
    server.script["judge"] = lambda r: completion(json.dumps({"critique": "c", "passed": "question b" not in str(r)}))
    evaluated(priced)
    rows = list(compared(priced).tables["baseline"].rows())
    assert sorted((row["case_id"], row["trial"], row["status"]) for row in rows) == [
        (case, trial, "fail" if case == "b" else "pass") for case in "abc" for trial in range(6)
    ]
