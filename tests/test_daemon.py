"""Sensors and schedules under the real daemon."""

import time
from collections import Counter
from contextlib import contextmanager

import dagster as dg
import pytest
import requests
from harness import COMMAND, free_port, serving, wait_until

from eval_assets.defs.instance import open_instance
from eval_assets.store.home import Home

pytestmark = pytest.mark.slow


@contextmanager
def daemon(suite):
    port = free_port()
    with serving([COMMAND, "ui", "--port", port], port, suite.path) as url, open_instance(Home(suite.path)) as instance:
        yield url, instance


def switch_on(url, sensor):
    selector = {
        "repositoryLocationName": "eval_assets.definitions",
        "repositoryName": "__repository__",
        "sensorName": sensor,
    }
    query = "mutation($s: SensorSelector!) { startSensor(sensorSelector: $s) { __typename } }"
    answer = requests.post(f"{url}/graphql", json={"query": query, "variables": {"s": selector}}, timeout=60).json()
    assert answer["data"]["startSensor"]["__typename"] == "Sensor"


def finished(instance, count):
    """The runs, oldest first, once `count` have ended."""
    wait_until(lambda: time.sleep(0.3) or sum(run.is_finished for run in instance.get_runs()) >= count, 200)
    return instance.get_runs(ascending=True)


def test_the_sensors_rerun_just_what_each_change_affects(chat_suite, server):
    suite = chat_suite
    server.script["agent"] = lambda r: f"{r['messages'][0]['content']} {r['messages'][-1]['content']}"
    suite.edit("cases.jsonl", '"id": "c"', '"id": "c", "split": "test"')
    suite.settings(baseline="v2")
    with daemon(suite) as (url, instance):
        suite.write("prompts/v2.md", "Second.")
        wait_until(lambda: "v2" in instance.get_dynamic_partitions("version"))
        assert (instance.get_runs(), server.requests) == ([], [])

        def after(count):
            runs = finished(instance, count)
            assert len(runs) == count
            made = Counter(request["model"] for request in server.requests)
            server.requests.clear()
            assets = {key.path[0] for key in runs[-1].asset_selection}
            return made["agent"], made["judge"], assets

        switch_on(url, "materialize_stale")
        assert after(2)[:2] == (4, 4)
        assert [run.tags["dagster/partition"] for run in instance.get_runs(ascending=True)] == ["dev|v2", "dev|v1"]
        scoring = {"rule_checks", "judge_verdicts", "case_results", "aggregates", "history"}
        suite.edit("prompts/v1.md", "Help", "Serve")
        assert after(3) == (2, 2, {"prompt", "agent_runs", *scoring})
        suite.edit("prompts/v1.md", "Serve", "Help")
        assert after(4) == (0, 0, {"prompt", "agent_runs", *scoring})
        suite.edit("suite.yaml", "kind: binary", "kind: binary\n    instructions: Be strict.")
        assert after(6) == (0, 4, scoring - {"rule_checks"})
        suite.edit("cases.jsonl", "question a", "question A")
        assert after(8) == (2, 2, {"split_cases", "agent_runs", *scoring})
        assert all(run.is_success for run in instance.get_runs())

        server.script["agent"] = lambda _: (503, {}, {})
        suite.edit("prompts/v1.md", "Help", "Outage")
        suite.write("prompts/v3.md", "---\nagent: {kind: python, target: 'broken:answer'}\n---\n")
        suite.write("broken.py", "raise RuntimeError")
        assert after(10)[:2] == (2 * 3, 0)  # each error is tried three times
        time.sleep(25)  # two more ticks
        assert (len(instance.get_runs()), server.requests) == (10, [])
    assert not (suite.path / "test-split.log").exists()


def test_each_night_makes_fresh_calls_and_trouble_is_posted(chat_suite, server):
    suite = chat_suite
    server.script["agent"] = lambda _: f"question {len(server.requests)}"
    nightly = {"versions": ["v1"], "cron": "* * * * *", "timezone": "Asia/Shanghai", "webhook": f"{server.url}/hook"}
    suite.settings(baseline="v1", nightly=nightly)
    suite.json("baseline", "pin")

    def alerts():
        return [request for request in server.requests if request["path"].endswith("/hook")]

    with daemon(suite) as (_, instance):
        finished(instance, 2)
        assert (len(server.to("agent")), alerts()) == (18 + 3, [])
        server.script["agent"] = lambda _: "No idea."
        assert all(run.is_success for run in finished(instance, 3))
        (alert,) = alerts()
        assert (alert["event"], alert["version"], alert["lost"], alert["cause"]) == (
            "regression",
            "v1",
            list("abc"),
            "agent",
        )
        executions = suite.json("history")["executions"]
        assert [(row["all_pass"], row["changes"]) for row in executions[1:]] == [
            (1, ["fresh calls"]),
            (0, ["fresh calls"]),
        ]
        key = dg.AssetCheckKey(dg.AssetKey("dataset"), "store_is_whole")
        assert instance.get_latest_asset_check_evaluation_record(key).evaluation.passed

        suite.write("cases.jsonl", "{not json")
        wait_until(lambda: len(alerts()) == 2, 200)
        assert (alerts()[1]["event"], "cases.jsonl:1" in alerts()[1]["text"]) == ("failed_run", True)
