import json


def by_case(suite):
    return {row["case_id"]: row for row in suite.rows("agent_runs")}


def cases(suite, *names):
    suite.cases(*({"id": name, "input": name, "expect": {"forbid": ["never"]}} for name in names))


def test_whose_fault_a_failure_is(suite):
    cases(suite, "fine", "bug", "exit", "nothing", "typo", "limited", "wrapped", "refused")
    suite.python_agent(
        """
        import os, sys, httpx2, openai

        def answer(input, context):
            print("chatter")
            os.system("echo more chatter")
            request = httpx2.Request("POST", "http://127.0.0.1")
            limited = httpx2.Response(429, request=request)
            match input:
                case "bug": {}["key"]
                case "exit": sys.exit(1)
                case "nothing": return None
                case "typo": return {"reply": "x", "tool_call": []}
                case "limited": raise openai.RateLimitError("slow", response=limited, body=None)
                case "wrapped": raise RuntimeError("failed") from openai.APITimeoutError(request)
                case "refused": raise ConnectionRefusedError()
            return "fine"
        """,
        revision="1",
    )
    report = suite.run(code=3)
    assert [result["status"] for result in report["results"]] == ["pass", *["fail"] * 4, *["error"] * 3]
    assert (report["crashes"], report["checks"]["forbid"]["passed"], report["checks"]["forbid"]["errors"]) == (4, 1, 7)
    rows = by_case(suite)
    assert rows["bug"]["error"] == "KeyError: 'key' (at agent.py:10)"
    assert "Did you mean `tool_calls`?" in rows["typo"]["error"]
    again = suite.run(code=3)
    assert (again["calls"]["agent"], again["crashes"], again["reused"]["agent"]) == (3 * 3, 4, 5)


def test_everything_returned_is_stored_and_expectations_stay_hidden(suite):
    suite.cases({"id": "a", "input": {"body": "你好"}, "expect": {"facts": ["secret"]}})
    suite.settings(trials=2, models={"m": {"base_url": "", "model": "m1", "price": {"input": 1, "output": 2}}})
    suite.python_agent(
        """
        from eval_assets import AgentResult

        async def answer(input, context):
            return AgentResult(
                reply=f"{input.pop('body')} {context.prompt} {context.version} {context.case_id} {context.trial}",
                tool_calls=[{"name": "find", "arguments": {"q": 1}, "result": [2]}],
                evidence=[{"id": "d", "text": "t"}], effects={"sent": True}, model="m1", latency_s=1.5,
                usage={"prompt_tokens": 10, "completion_tokens": 5}, metadata={"seen": repr(vars(context))},
            )
        """
    )
    suite.run()
    row = suite.rows("agent_runs")[1]
    assert row["reply"] == "你好 Help the customer. v1 a 1"
    assert row["tool_calls"] == [{"name": "find", "arguments": '{"q":1}', "result": "[2]", "error": None}]
    assert (row["evidence"][0]["text"], json.loads(row["effects"])) == ("t", {"sent": True})
    assert (row["input_tokens"], row["cost"], row["latency_s"], row["model"]) == (10, 20 / 1e6, 1.5, "m1")
    assert "secret" not in row["metadata"]


def test_tear_down_follows_every_ending_on_the_thread_of_set_up(suite):
    cases(suite, "fine", "crash", "spin", "hang", "no_set_up")
    suite.python_agent(
        """
        import sqlite3, time

        def set_up(input, context):
            assert input != "no_set_up"
            return sqlite3.connect(":memory:")

        def answer(input, context):
            assert input != "crash"
            while input == "spin":
                try: sum(range(100))
                except Exception: pass
            if input == "hang": time.sleep(600)
            return str(context.state.execute("select 1").fetchone())

        def tear_down(input, context):
            context.report(effects={"torn_down": True})
            context.state.close()
        """,
        setup="agent:set_up",
        teardown="agent:tear_down",
        timeout_s=0.5,
    )
    suite.run(code=3)
    rows = by_case(suite)
    assert [row["ending"] for row in rows.values()] == ["completed", "crash", "crash", "crash", "error"]
    assert all(json.loads(row["effects"]) == {"torn_down": True} for row in rows.values())
    assert [rows[name]["warning"] for name in ("fine", "crash", "spin")] == [None] * 3
    assert "time limit of 0.5 s" in rows["hang"]["error"]


def test_one_attempt_at_a_time_across_processes_by_default(suite, tmp_path):
    cases(suite, *"abcdef")
    suite.write("prompts/v2.md", "Another prompt.")
    suite.python_agent(
        f"""
        import os, time

        def answer(input, context):
            os.mkdir({str(tmp_path / "busy")!r})
            time.sleep(0.15)
            os.rmdir({str(tmp_path / "busy")!r})
            return "done"
        """
    )
    runs = [suite.start("run", version, "--json") for version in ("v1", "v2")]
    assert [run.wait().json["all_pass"]["passed"] for run in runs] == [6, 6]


def test_concurrency_lets_attempts_overlap(suite):
    cases(suite, *"abcdef")
    suite.python_agent(
        """
        import threading
        together = threading.Barrier(3, timeout=20)

        def answer(input, context):
            return str(together.wait())
        """,
        concurrency=3,
    )
    assert suite.run()["all_pass"]["passed"] == 6


def test_an_agent_that_cannot_be_imported_is_bad_input(suite):
    cases(suite, "a")
    suite.python_agent("import not_installed_anywhere")
    assert "ModuleNotFoundError: No module named 'not_installed_anywhere' (at agent.py:1)" in suite.refusal("run", "v1")
    suite.python_agent("def answer(input): return ''")
    assert "must be a function of (input, context)" in suite.refusal("validate")


def test_calls_are_read_from_a_transcript_and_secrets_leave_errors(suite):
    suite.cases(*({"id": name, "input": name, "expect": {"must_not_call": "refund"}} for name in ("calls", "leaks")))
    suite.python_agent(
        """
        import os

        def answer(input, context):
            assert input == "calls", os.environ["DESK_TOKEN"]
            return {"reply": "", "messages": [{"tool_calls": [{"function": {"name": "refund"}}]}]}
        """
    )
    failures = suite.run(code=3, env={"DESK_TOKEN": "very-secret-token"})["failures"]
    observed = [failure["findings"][0]["observed"] for failure in failures]
    assert observed == ["refund (errored)", "AssertionError: [secret] (at agent.py:5)"]


def test_no_shape_of_transcript_hides_a_call_or_borrows_a_reply(suite):
    earlier = [
        {"role": "user", "content": "?"},
        {"role": "assistant", "content": "950"},
        {"role": "user", "content": "?"},
    ]
    suite.cases(
        {"input": "blocks", "expect": {"must_not_call": "REFUND"}}, {"input": earlier, "expect": {"facts": "950"}}
    )
    suite.python_agent(
        """
        from eval_assets import result_from_messages

        def answer(input, context):
            call = {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "refund", "input": {}}]}
            return {"reply": "", "messages": [call]} if input == "blocks" else result_from_messages(input)
        """
    )
    assert [failure["findings"][0]["check"] for failure in suite.run()["failures"]] == ["must_not_call", "facts"]


def test_a_programs_result_after_a_log_line_is_no_reply_and_its_variables_are_not_stored(suite):
    cases(suite, "a")
    suite.write("agent.sh", """echo loaded; echo '{"category": "x", "reply": "y"}'""")
    suite.settings(agent={"kind": "command", "argv": ["sh", "agent.sh", "${DESK_LOGIN}"]})
    report = suite.run(code=3, env={"DESK_LOGIN": "hunter2hunter2"})
    assert (report["crashes"], report["agent"]["target"]) == (1, "sh agent.sh ${DESK_LOGIN}")
