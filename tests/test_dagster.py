"""The definitions as the UI and the daemon use them."""

import json

import dagster as dg
import pytest

from eval_assets.defs.instance import open_instance
from eval_assets.defs.location import build_definitions
from eval_assets.defs.partitions import partition_key
from eval_assets.store.home import Home


@pytest.fixture
def instance(chat_suite):
    with open_instance(Home(chat_suite.path)) as opened:
        yield opened


def launch(suite, instance, split="dev", assets=None, tags=None, **config):
    return (
        build_definitions(suite.path)
        .resolve_job_def("evaluate")
        .execute_in_process(
            instance=instance,
            partition_key=partition_key("v1", split),
            asset_selection=assets and [dg.AssetKey(name) for name in assets],
            run_config={"resources": {"runner": {"config": config}}},
            tags=tags,
            raise_on_error=False,
        )
    )


def failure_of(result):
    return result.get_step_failure_events()[0].step_failure_data.error.message


def test_the_graph(chat_suite):
    chat_suite.settings(baseline="v1", nightly={"versions": ["v1"], "webhook": "http://127.0.0.1:9"})
    definitions = build_definitions(chat_suite.path)
    dg.Definitions.validate_loadable(definitions)
    specs = definitions.resolve_all_asset_specs()
    assert {spec.key.path[0]: sorted(dep.asset_key.path[0] for dep in spec.deps) for spec in specs} == {
        "dataset": [],
        "split_cases": ["dataset"],
        "prompt": [],
        "agent_runs": ["prompt", "split_cases"],
        "rule_checks": ["agent_runs", "split_cases"],
        "judge_verdicts": ["agent_runs", "split_cases"],
        "case_results": ["agent_runs", "judge_verdicts", "rule_checks", "split_cases"],
        "aggregates": ["case_results"],
        "history": ["aggregates"],
        "labels": [],
        "judge_calibration": ["case_results", "labels"],
        "judge_probes": ["judge_verdicts"],
        "pairwise": ["agent_runs", "split_cases"],
        "baseline": ["agent_runs", "judge_verdicts", "split_cases"],
        "judge_drift": ["baseline"],
        "confirmations": ["baseline", "case_results"],
        "comparison": ["aggregates", "baseline", "confirmations", "judge_drift"],
    }
    assert all(spec.description and spec.metadata["dagster/column_schema"].columns for spec in specs)


def test_a_materialization_has_versions_previews_and_checks(chat_suite, instance):
    chat_suite.settings(targets={"all_pass": 0.9, "forbid": 1})
    chat_suite.write("prompts/other.md", "---\ntargets: {cited: 1}\n---\n")
    result = launch(chat_suite, instance)
    made = {
        e.asset_key.path[0]: e.step_materialization_data.materialization
        for e in result.get_asset_materialization_events()
    }
    assert len(made) == 9
    for materialization in made.values():
        assert materialization.tags["dagster/data_version"] in materialization.metadata["path"].value
        assert materialization.metadata["preview"].records
    assert made["aggregates"].metadata["all_pass"].value == 1
    checks = {check.check_name: (check.passed, check.partition) for check in result.get_asset_check_evaluations()}
    assert checks == {
        "target_all_pass": (True, "dev|v1"),
        "target_forbid": (False, "dev|v1"),
        "verdict": (False, "dev|v1"),
    }
    assert chat_suite.run(code=3)["calls"] == {"agent": 0, "judge": 0}


def test_a_command_line_run_is_on_the_instance_and_a_partial_one_is_no_materialization(chat_suite, instance):
    run_id = chat_suite.run()["execution"]["dagster_run_id"]
    chat_suite.run("--only", "a")
    assert [run.job_name for run in instance.get_runs()] == ["evaluate_partial", "evaluate"]
    assert instance.get_latest_materialization_event(dg.AssetKey("aggregates")).run_id == run_id
    assert instance.telemetry_enabled is False


def test_one_asset_alone_never_builds_on_a_stale_parent(chat_suite, instance, server):
    assert "never materialized" in failure_of(launch(chat_suite, instance, assets=["aggregates"]))
    assert launch(chat_suite, instance).success
    chat_suite.edit("cases.jsonl", '["question"]', '["absent"]')
    assert "which is stale" in failure_of(launch(chat_suite, instance, assets=["aggregates"]))
    assert len(server.requests) == 6


def test_the_test_split_is_not_spent_by_accident(chat_suite, instance, server):
    chat_suite.settings(split={"test_percent": 100})
    assert "test_reason" in failure_of(launch(chat_suite, instance, "test"))
    backfill = launch(chat_suite, instance, "test", tags={"dagster/backfill": "abc"}, test_reason="left in the config")
    assert "A backfill never runs the test split" in failure_of(backfill)
    assert (server.requests, (chat_suite.path / "test-split.log").exists()) == ([], False)

    result = launch(chat_suite, instance, "test", test_reason="release")
    entry = json.loads((chat_suite.path / "test-split.log").read_text())
    assert (entry["reason"], entry["dagster_run_id"]) == ("release", result.run_id)
    shown = [
        event.step_materialization_data.materialization.metadata for event in result.get_asset_materialization_events()
    ]
    assert "question" not in str(shown)


def test_the_sensor_registers_new_prompt_files_only(chat_suite, instance):
    chat_suite.write("prompts/v2.md", "New.")
    chat_suite.write("prompts/bad name.md", "New.")
    sensor = build_definitions(chat_suite.path).resolve_sensor_def("register_versions")
    (request,) = sensor(dg.build_sensor_context(instance=instance)).dynamic_partitions_requests
    assert (request.partition_keys, sensor.default_status) == (["v2"], dg.DefaultSensorStatus.RUNNING)
