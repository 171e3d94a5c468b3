"""The Dagster UI in a real browser."""

import shutil
import sys
import threading

import pytest
from harness import COMMAND, REPOSITORY, SuiteFolder, cli, free_port, serving, wait_until
from playwright.sync_api import expect

from eval_assets.defs.instance import open_instance
from eval_assets.store.home import Home

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)


def support(folder):
    assert cli("init", folder, "--example", "support").code == 0
    return SuiteFolder(folder)


def materialize_all(page, url, *keys):
    page.goto(f"{url}/asset-groups/evaluation")
    page.get_by_role("button", name="Materialize all").click()
    for dimension in keys:
        page.get_by_text("Select a partition or create one").first.click()
        for key in dimension:
            page.get_by_text(key, exact=True).first.click()
        page.get_by_text("Launch runs to materialize").click()
    page.get_by_role("button", name="Launch").click()
    expect(page.get_by_text("Launch runs to materialize")).to_be_hidden()


def finished_runs(suite):
    with open_instance(Home(suite.path)) as instance:
        return {run.tags.get("dagster/partition"): run.is_success for run in instance.get_runs() if run.is_finished}


def shows_numbers(page, url, report):
    page.goto(f"{url}/assets/aggregates")
    expect(page.get_by_text(f"dev|{report['version']}").first).to_be_visible()
    expect(page.get_by_text(str(report["all_pass"]["rate"])).first).to_be_visible()


def test_a_fresh_instance_materializes_and_shows_command_line_runs(tmp_path, page):
    suite, port = support(tmp_path / "d"), free_port()
    with serving([COMMAND, "ui", "--suite", "d", "--port", port], port, tmp_path) as url:
        materialize_all(page, url, ["dev"], ["offline-v1"])
        assert wait_until(lambda: finished_runs(suite), 120) == {"dev|offline-v1": True}
        from_ui = suite.run(version="offline-v1")
        assert from_ui["calls"]["agent"] == 0
        shows_numbers(page, url, from_ui)

        from_cli = suite.run(version="offline-v2")
        shows_numbers(page, url, from_cli)
        page.goto(f"{url}/runs")
        expect(page.get_by_text(from_cli["execution"]["dagster_run_id"][:8]).first).to_be_visible()

        materialize_all(page, url, ["dev", "test"], ["offline-v1"])
        wait_until(lambda: "test|offline-v1" in finished_runs(suite), 180)
        assert finished_runs(suite)["test|offline-v1"] is False
        assert not suite.files("agent_runs", "offline-v1", "test")
        assert not (suite.path / "test-split.log").exists()


def test_the_log_of_a_command_line_run_grows_while_it_runs(chat_suite, server, page):
    may_answer, may_judge, port = threading.Event(), threading.Event(), free_port()
    answer, judge = server.script["agent"], server.script["judge"]
    server.script["agent"] = lambda r: may_answer.wait(120) and answer(r)
    server.script["judge"] = lambda r: may_judge.wait(120) and judge(r)
    with serving([COMMAND, "ui", "--port", port], port, chat_suite.path) as url:
        command = chat_suite.start("run", "v1")
        try:
            wait_until(lambda: server.requests)
            with open_instance(Home(chat_suite.path)) as instance:
                (run,) = instance.get_runs()
            page.goto(f"{url}/runs/{run.run_id}?logs=type:STEP_START")
            expect(page.get_by_text('Started execution of step "agent_runs"')).to_be_visible()
            may_answer.set()
            expect(page.get_by_text('Started execution of step "judge_verdicts"')).to_be_visible()
        finally:
            may_answer.set()
            may_judge.set()
            finished = command.wait()
    assert finished.code == 0


def test_dagster_dev_on_the_workspace_shows_the_demo(tmp_path, page):
    for name in ("workspace.yaml", "dagster.yaml"):
        shutil.copy(REPOSITORY / name, tmp_path)
    report, port = support(tmp_path / "datasets/support").run(version="offline-v1"), free_port()
    with serving([sys.executable, "-m", "dagster", "dev", "-w", "workspace.yaml", "-p", port], port, tmp_path) as url:
        shows_numbers(page, url, report)
        materialize_all(page, url, ["dev"], ["offline-v2"])
        assert wait_until(lambda: SuiteFolder(tmp_path / "datasets/support").files("aggregates", "offline-v2"), 120)
