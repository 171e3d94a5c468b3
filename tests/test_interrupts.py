"""Ctrl-C ends a command with one line and changes no result, wherever it lands."""

import os
import re
import signal
import subprocess
import sys
import threading
from urllib.request import urlopen

import pytest
from harness import COMMAND, wait_until

from eval_assets.defs.instance import open_instance
from eval_assets.store.home import Home
from eval_assets.store.locks import exclusive

pytestmark = pytest.mark.slow

INTERRUPTED = "Interrupted. Finished calls are kept, and the same command carries on from them.\n"
PRESS = "signal.raise_signal(signal.SIGINT)"
IN_A_FINALIZER = "type('Held', (), {'__del__': lambda _: signal.raise_signal(signal.SIGINT)})()"


@pytest.mark.parametrize(
    "agent",
    [
        f"async def answer(i, c):\n    {IN_A_FINALIZER}\n    await asyncio.sleep(999)",
        "async def answer(i, c):\n    signal.raise_signal(signal.SIGINT)\n    time.sleep(999)",
        "def answer(i, c):\n    time.sleep(0.3)\n    signal.raise_signal(signal.SIGINT)\n    time.sleep(999)",
        "async def answer(i, c):\n    signal.raise_signal(signal.SIGINT)\n"
        "    try: await asyncio.sleep(999)\n    except: await asyncio.sleep(999)",
    ],
    ids=["in a finalizer", "in an agent that blocks the loop", "on another thread", "in an agent that tries again"],
)
def test_ctrl_c_stops_the_run_wherever_it_lands(suite, agent):
    suite.cases({"input": "a"})
    suite.python_agent(f"import asyncio, signal, time\n{agent}")
    assert suite.cli("run", "v1").code == 130


def test_ctrl_c_stops_every_worker_of_an_agent_that_blocks_the_loop(suite):
    suite.cases(*({"input": str(n)} for n in range(20)))
    source = """
        import signal, time
        async def answer(input, context):
            if input == "0":
                signal.raise_signal(signal.SIGINT)
            time.sleep(999)
    """
    suite.python_agent(source, concurrency=4)
    assert suite.cli("run", "v1").code == 130


def test_ctrl_c_ends_the_wait_for_another_runs_judges(chat_suite, server):
    with exclusive(Home(chat_suite.path), "judges"):
        started = chat_suite.start("run", "v1")
        wait_until(lambda: "Waiting for another run's judges" in started.errors_so_far())
        os.kill(started.process.pid, signal.SIGINT)
        assert (started.wait().code, server.to("judge")) == (130, [])


def test_ctrl_c_in_a_finalizer_outside_the_event_loop_is_not_lost(suite):
    suite.recorded({"case_id": "a", "reply": "fine"})
    suite.write("mine.py", f"import signal, time\ndef check(context):\n    {IN_A_FINALIZER}\n    time.sleep(999)")
    suite.cases({"id": "a", "input": "a"})
    suite.settings(checks={"custom": {"mine": "mine:check"}})
    assert suite.cli("run", "v1").code == 130


def catching_check(suite, reaction):
    """A check that gets Ctrl-C where PRESS is set, and catches it."""
    source = f"""
        import os, signal, traceback
        def check(context):
            try:
                if "PRESS" in os.environ:
                    signal.raise_signal(signal.SIGINT)
                return True
            except:
                {reaction}
    """
    suite.write("mine.py", source)
    suite.recorded({"case_id": "a", "reply": "fine"})
    suite.cases({"id": "a", "input": "a"})
    suite.settings(checks={"custom": {"mine": "mine:check"}})


def test_what_a_check_makes_of_it_is_not_stored_under_dagsters_own_handlers(suite, tmp_path):
    catching_check(suite, "return False")
    with open_instance(Home(suite.path)) as instance:
        env = {"PRESS": "1", "EVAL_ASSETS_SUITE": str(suite.path), "DAGSTER_HOME": instance.root_directory}
    job = ["-m", "eval_assets.definitions", "-j", "evaluate", "--tags", '{"dagster/partition": "dev|v1"}']
    argv = [sys.executable, "-m", "dagster", "job", "execute", *job]
    stopped = subprocess.run(argv, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True, timeout=100)
    assert "DagsterExecutionInterruptedError" in stopped.stderr
    assert (len(suite.files("agent_runs")), suite.files("rule_checks")) == (1, [])


@pytest.mark.parametrize("reaction", ["return False", "raise ValueError('no')", "traceback.print_exc(); return False"])
def test_what_a_check_makes_of_ctrl_c_is_not_stored(suite, reaction):
    catching_check(suite, reaction)
    stopped = suite.cli("run", "v1", env={"PRESS": "1"})
    assert (stopped.code, stopped.err, suite.files("rule_checks")) == (130, INTERRUPTED, [])
    assert suite.run()["all_pass"]["passed"] == 1


@pytest.mark.parametrize("wait", ["await asyncio.sleep(999)", "time.sleep(999)"])
def test_what_an_agent_makes_of_ctrl_c_is_not_kept_as_its_reply(suite, tmp_path, wait):
    pressed = tmp_path / "pressed"
    source = f"""
        import asyncio, os, signal, time
        async def answer(input, context):
            try:
                if not os.path.exists({str(pressed)!r}):
                    os.mkdir({str(pressed)!r})
                    signal.raise_signal(signal.SIGINT)
                    {wait}
                return "fine"
            except:
                return "sorry"
    """
    suite.python_agent(source)
    suite.cases(*({"input": name, "expect": {"facts": ["fine"]}} for name in "ab"))
    assert suite.cli("run", "v1").code == 130
    again = suite.run()
    assert (again["calls"]["agent"], again["all_pass"]["passed"]) == (2, 2)


@pytest.mark.parametrize(
    ("in_agent", "in_tear_down"),
    [
        (f"{PRESS}; await asyncio.sleep(999)", "await asyncio.sleep(2)"),
        (f"{PRESS}; time.sleep(999)", "await asyncio.sleep(2)"),
        ("return 'fine'", f"{PRESS}; time.sleep(2)"),
    ],
)
def test_one_ctrl_c_lets_a_slow_tear_down_finish(suite, tmp_path, in_agent, in_tear_down):
    source = f"""
        import asyncio, os, signal, time
        async def answer(input, context):
            {in_agent}
        async def tidy(input, context):
            {in_tear_down}
            os.mkdir({str(tmp_path / "tidied")!r})
    """
    suite.python_agent(source, teardown="agent:tidy")
    suite.cases({"input": "a"})
    assert (suite.cli("run", "v1").code, (tmp_path / "tidied").exists()) == (130, True)


@pytest.mark.parametrize("pressed_in", ["answer", "tidy"])
def test_ctrl_c_cuts_no_workers_tear_down_short(suite, tmp_path, pressed_in):
    source = f"""
        import os, signal, threading, time
        together = threading.Barrier(3)
        def press(place):
            if place == {pressed_in!r} and together.wait() == 0:
                os.kill(os.getpid(), signal.SIGINT)
        def answer(input, context):
            press("answer")
            while {pressed_in == "answer"}:
                time.sleep(0.01)
            return "fine"
        def tidy(input, context):
            press("tidy")
            time.sleep(0.3 * int(input))
            os.mkdir({str(tmp_path)!r} + "/tidied" + input)
    """
    suite.python_agent(source, teardown="agent:tidy", concurrency=3)
    suite.cases(*({"input": str(n)} for n in range(3)))
    assert (suite.cli("run", "v1").code, len(list(tmp_path.glob("tidied*")))) == (130, 3)


def test_a_second_ctrl_c_ends_a_tear_down_that_hangs(suite):
    source = """
        import os, signal, time
        def answer(input, context):
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(999)
        def tidy(input, context):
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(999)
    """
    suite.python_agent(source, teardown="agent:tidy")
    suite.cases({"input": "a"})
    stopped = suite.cli("run", "v1")
    assert (stopped.code, stopped.err) == (130, INTERRUPTED)


def test_sigterm_stops_a_run_as_ctrl_c_does(chat_suite, server):
    release = threading.Event()
    server.script["agent"] = lambda _: release.wait(60) and "late"
    started = chat_suite.start("run", "v1")
    wait_until(lambda: server.requests)
    started.process.terminate()
    stopped = started.wait()
    release.set()
    assert (stopped.code, stopped.err) == (130, INTERRUPTED)


def pressing_at(suite, tmp_path, module, function, *argv):
    """The installed command, which gets Ctrl-C as it enters a function for the first time."""
    hook = tmp_path / "hook/sitecustomize.py"
    hook.parent.mkdir()
    hook.write_text(f"""
import signal, sys
def watch(frame, event, _):
    if frame.f_code.co_name == {function!r} and frame.f_globals.get("__name__") == {module!r}:
        sys.settrace(None)
        signal.raise_signal(signal.SIGINT)
sys.settrace(watch)
""")
    env = os.environ | {"PYTHONPATH": str(hook.parent)}
    return subprocess.run([COMMAND, *argv], cwd=suite.path, env=env, capture_output=True, text=True, timeout=100)


@pytest.mark.parametrize(
    ("module", "function"),
    [
        ("typer", "<module>"),
        ("eval_assets.cli.running", "<module>"),
        ("functools", "__set_name__"),  # Python 3.11 wraps what is raised here
        ("sqlalchemy.engine.default", "do_close"),  # SQLAlchemy logs it
        ("sqlalchemy.engine.default", "do_rollback"),
        ("dagster._core.execution.api", "__iter__"),
        ("eval_assets.defs.previews", "headline_metadata"),
        ("dagster._core.events", "job_success"),  # Dagster would drop it, and `compare` go on to its next run
    ],
)
def test_ctrl_c_inside_a_library_prints_one_line(chat_suite, server, tmp_path, module, function):
    stopped = pressing_at(chat_suite, tmp_path, module, function, "run", "v1")
    assert (stopped.returncode, stopped.stderr) == (130, INTERRUPTED)
    assert (chat_suite.run()["all_pass"]["passed"], len(server.requests)) == (3, 6)


def test_ctrl_c_after_the_work_is_done_prints_nothing(chat_suite, tmp_path):
    stopped = pressing_at(chat_suite, tmp_path, "threading", "_shutdown", "status")
    assert (stopped.returncode, stopped.stderr) == (-signal.SIGINT, "")


def test_ctrl_c_is_the_usual_end_of_view(chat_suite):
    chat_suite.run()
    argv = [COMMAND, "view", "--port", "0"]
    with subprocess.Popen(argv, cwd=chat_suite.path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            urlopen(re.search(r"http://\S+\d", process.stdout.readline().decode())[0], timeout=60).read()
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 0)
