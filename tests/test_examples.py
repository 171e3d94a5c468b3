from harness import SuiteFolder, cli, tool_request, verdict


def example(tmp_path, *options):
    assert cli("init", tmp_path / "d", *options).code == 0
    return SuiteFolder(tmp_path / "d")


def test_the_starter_runs_and_is_never_overwritten(tmp_path):
    suite = example(tmp_path)
    assert suite.run()["targets"]["all_pass"]["outcome"] == "met"
    assert "nothing was written" in cli("init", suite.path).err
    assert "Did you mean `support`?" in cli("init", tmp_path / "e", "--example", "suport").err


def test_the_support_example_and_its_audit(tmp_path):
    found = example(tmp_path, "--example", "support").json("validate")
    assert (found["cases"], found["scenarios"], found["splits"]) == (100, 36, {"dev": 73, "test": 27})
    said = " ".join(warning["message"] for warning in found["warnings"])
    assert "The test split has no case of these categories: api, billing, invoice, other." in said
    assert (
        "`bank_sync` (test) and `repeat_bank_sync` (test)" in said
        or "`repeat_bank_sync` (test) and `bank_sync`" in said
    )


def test_the_offline_versions_meet_their_targets_and_differ(tmp_path):
    suite = example(tmp_path, "--example", "support")
    first, second = (suite.run(version=version) for version in ("offline-v1", "offline-v2"))
    assert first["all_pass"]["passed"] < second["all_pass"]["passed"] < 73
    assert [report["by"]["scenario"]["boundary_day15"]["all_pass"]["rate"] for report in (first, second)] == [1, 0]
    assert "empty `base_url`" in suite.refusal("run", "model-v1")


def test_the_model_agent_works_the_desk(tmp_path, server):
    suite = example(tmp_path, "--example", "support")
    server.script["agent"] = lambda r: tool_request("list_invoices") if len(r["messages"]) == 2 else "Hello."
    server.script["judge"] = lambda _: verdict(False)
    env = {
        "SUPPORT_BASE_URL": server.url,
        "SUPPORT_MODEL": "agent",
        "JUDGE_BASE_URL": server.url,
        "JUDGE_MODEL": "judge",
    }
    report = suite.run(version="model-v2", code=1, env=env)
    assert (report["attempts"], report["crashes"], report["checks"]["effects"]["errors"]) == (73, 0, 0)
    assert any('"amount"' in row["tool_calls"][0]["result"] for row in suite.rows("agent_runs", version="model-v2"))
