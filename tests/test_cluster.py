"""Real `dask scheduler` and `dask worker` processes on loopback."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from harness import free_port, serving, wait_until

pytestmark = pytest.mark.slow
DASK = [sys.executable, "-m", "dask"]


@pytest.fixture
def cluster(tmp_path):
    from distributed import Client

    port = free_port()
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    with ExitStack() as stack:
        stack.enter_context(serving([*DASK, "scheduler", *local, "--port", port], port, tmp_path))
        workers = []
        for _ in range(2):
            argv = [*DASK, "worker", address, *local, "--no-nanny", "--nthreads", "2"]
            workers.append(stack.enter_context(subprocess.Popen(argv, cwd=tmp_path)))
            stack.callback(workers[-1].kill)
        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_attempts_spread_over_workers_and_survive_the_loss_of_one(suite, cluster, tmp_path):
    address, workers = cluster
    suite.cases(*({"id": n, "input": str(n), "expect": {"facts": ["7"]}} for n in range(60)))
    suite.write("greeting.txt", "Case")
    suite.python_agent(
        f"""
        import os, time
        from pathlib import Path

        def answer(input, context):
            with open({str(tmp_path / "calls.txt")!r}, "a") as log:
                log.write(input + "\\n")
            time.sleep(0.1)
            greeting = Path("greet" + "ing.txt").read_text()
            return {{"reply": f"{{greeting}} {{input}}", "metadata": {{"pid": os.getpid()}}}}
        """,
        concurrency=4,
    )
    suite.settings(dask_scheduler=address)
    started, log = suite.start("run", "v1", "--json"), tmp_path / "calls.txt"
    wait_until(lambda: log.exists() and len(log.read_text().split()) > 20)
    os.kill(workers[0].pid, signal.SIGKILL)
    assert [result["case_id"] for result in started.wait().json["results"] if result["status"] != "fail"] == ["7"]
    assert {row["metadata"] for row in suite.rows("agent_runs")} == {f'{{"pid":{worker.pid}}}' for worker in workers}
    assert 60 <= len(log.read_text().split()) <= 64

    suite.edit("greeting.txt", "Case", "Ticket")
    assert suite.stale()["agent_runs"] == ["the agent's code changed (greeting.txt)"]
    suite.edit("agent.py", "sleep(0.1)", "sleep(0); input = '7'")
    assert suite.run()["all_pass"]["passed"] == 60


def test_what_a_worker_consults_is_proof_and_what_differs_there_is_unseen(suite, cluster):
    suite.cases(*({"id": n, "input": str(n), "expect": {"facts": ["none"]}} for n in range(6)))
    source = "import os, httpx\ndef answer(input, context):\n    return os.getenv('tone'.upper() + '_1', 'none')"
    suite.python_agent(source, concurrency=4)
    suite.settings(dask_scheduler=cluster[0])
    assert [suite.run()["calls"]["agent"] for _ in range(2)] == [6, 0]
    differing = [suite.run(env={"TONE_1": "curt"}) for _ in range(2)]
    assert [report["calls"]["agent"] for report in differing] == [6, 6]
    assert "The agent reached a Dask worker's own $TONE_1," in differing[1]["notes"][0]


def test_caps_the_budget_and_keys_hold_across_workers(chat_suite, server, cluster):
    chat_suite.cases(*({"input": f"question {n}"} for n in range(20)))
    for model in chat_suite.values["models"].values():
        model["price"] = {"input": 0, "output": 10_000}
    chat_suite.settings(dask_scheduler=cluster[0], concurrency=3)
    peaks = server.slow_down(0.1)
    chat_suite.run("--budget", "25", code=3)
    assert 25 <= len(server.requests) <= 27
    assert chat_suite.run()["all_pass"]["passed"] == 20
    assert (len(peaks), max(peaks)) == (40, 3)

    chat_suite.values["models"]["judge"] |= {"api_key_env": "JUDGE_KEY", "temperature": 0.5}
    chat_suite.settings()
    assert "A Dask worker lacks JUDGE_KEY" in chat_suite.refusal("run", "v1", env={"JUDGE_KEY": "only-here"})


def test_a_scheduler_that_is_down_is_bad_input(chat_suite):
    chat_suite.settings(dask_scheduler=f"tcp://127.0.0.1:{free_port()}")
    assert "Check that the scheduler is up" in chat_suite.refusal("run", "v1")


def test_a_scheduler_that_dies_ends_the_run(chat_suite, server, cluster):
    from distributed import Client

    chat_suite.settings(dask_scheduler=cluster[0])
    server.script["agent"] = lambda _: time.sleep(30) or "late"
    with Client(cluster[0]) as client:
        scheduler = client.run_on_scheduler(os.getpid)
    started = chat_suite.start("run", "v1")
    wait_until(lambda: server.requests)
    os.kill(scheduler, signal.SIGKILL)
    assert started.wait().code in (2, 3)
