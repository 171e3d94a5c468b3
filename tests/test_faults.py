"""What endpoints do wrong, and what is paid for regardless."""

import asyncio
import json
import random
import re
import signal
import socket
import struct
import subprocess
import threading
import time
from collections import Counter
from email.parser import BytesParser
from email.utils import formatdate

import pytest
from harness import COMMAND, ModelServer, completion, free_port, verdict, wait_until

from eval_assets.llm.client import open_endpoints
from eval_assets.llm.completion import EndpointError
from eval_assets.suite.model_settings import ModelSettings

pytestmark = pytest.mark.slow


def ask(url, count=1, concurrency=4, request=None, **settings):
    """The text of each answer, or its error."""

    async def all_of_them():
        async with open_endpoints(concurrency) as endpoints:
            model = endpoints.model(ModelSettings(base_url=url, model="agent", **settings))
            asked = (
                model.complete({"messages": [{"role": "user", "content": str(n)}], **(request or {})})
                for n in range(count)
            )
            return await asyncio.gather(*asked, return_exceptions=True)

    answers = asyncio.run(all_of_them())
    assert all(isinstance(answer, EndpointError) for answer in answers if isinstance(answer, Exception)), answers
    return [str(answer) if isinstance(answer, Exception) else answer.text for answer in answers]


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        ((401, {}, {}), "Check the key"),
        ((400, [{"error": {"message": "API key not valid"}}], {}), "Check the key"),
        ((403, {}, {}), "may use this model"),
        ((404, {}, {}), "Check `model`"),
        ((400, {"error": {"message": "Model Not Exist"}}, {}), "Check `model`"),
        ((429, {"error": {"code": "insufficient_quota"}}, {}), "balance"),
        ((429, {}, {"Retry-After": formatdate(time.time() + 7200, usegmt=True)}), "asks for a wait"),
    ],
)
def test_a_hopeless_endpoint_is_given_up(server, refusal, advice):
    server.script["agent"] = lambda _: refusal
    answers = ask(server.url, count=4 if advice == "balance" else 200)
    assert advice in answers[-1]
    assert len(server.requests) < 40


def test_a_few_flagged_requests_do_not_stop_the_rest(server):
    server.script["agent"] = lambda r: (403, {}, {}) if int(r["messages"][0]["content"]) < 6 else "fine"
    assert ask(server.url, count=30, concurrency=1).count("fine") == 24


def test_an_endpoint_that_never_accepts_is_unreachable_and_not_slow(monkeypatch):
    monkeypatch.setattr("eval_assets.llm.transport._CONNECT_S", 0.2)
    with socket.create_server(("127.0.0.1", 0), backlog=0) as full, socket.create_connection(full.getsockname()):
        assert "Check `base_url`" in ask(f"http://127.0.0.1:{full.getsockname()[1]}/v1", retries=0, timeout_s=30)[0]


def test_a_response_format_that_cannot_be_sent_is_refused():
    with pytest.raises(ValueError, match="no `type`"):
        ModelSettings(base_url="", model="m", params={"response_format": "json_object"})


def test_a_wrong_key_or_a_dead_endpoint_stops_the_run_and_a_rerun_mends_it(chat_suite, server):
    chat_suite.cases(*({"input": f"question {n}"} for n in range(200)))
    working, server.script["agent"] = server.script["agent"], lambda _: (401, {}, {})
    finished = chat_suite.cli("run", "v1")
    assert (finished.code, "Check the key" in finished.err, len(server.requests) < 40) == (3, True, True)
    server.script["agent"] = working
    assert chat_suite.run()["calls"] == {"agent": 200, "judge": 200}
    assert "server is up" in ask(f"http://127.0.0.1:{free_port()}/v1", count=50)[-1]


def test_concurrency_backs_off_under_429s_and_recovers(server):
    in_flight, seen = [], []

    def limited(_):
        if len(in_flight) >= 2 and len(seen) < 40:
            return 429, {}, {"Retry-After": "0.05"}
        in_flight.append(1)
        seen.append(len(in_flight))
        time.sleep(0.02)
        in_flight.pop()
        return "fine"

    server.script["agent"] = limited
    assert set(ask(server.url, count=150, concurrency=16)) == {"fine"}
    assert len(server.requests) < 150 + 60
    assert max(seen[-50:]) > 6


@pytest.mark.parametrize("limit", [{"requests_per_minute": 600}, {"tokens_per_minute": 600 * 1100, "max_tokens": 1100}])
def test_a_minutes_limit_spaces_requests_out(server, limit):
    """By the time the limit itself has allowed, which no machine can beat."""
    started = time.monotonic()
    ask(server.url, count=5, **limit)
    assert time.monotonic() - started >= 0.35


@pytest.mark.parametrize("fault", ["reset", "drip", "flood"])
def test_a_broken_reply_ends_in_bounded_tries(fault):
    accepted = []

    def serve(listener):
        with listener:
            while len(accepted) < (1 if fault == "flood" else 2):
                connection, _ = listener.accept()
                accepted.append(connection.recv(65536))
                with connection:
                    if fault == "reset":
                        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                        continue
                    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 99999999\r\n\r\n")
                    try:
                        for _ in range(100):
                            connection.sendall(b" " * (2**20 if fault == "flood" else 1))
                            time.sleep(0.02 * (fault == "drip"))
                    except OSError:
                        pass

    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    threading.Thread(target=serve, args=(listener,), daemon=True).start()
    (error,) = ask(url, retries=3 if fault == "drip" else 1, timeout_s=0.3 if fault == "drip" else 20)
    assert {"reset": "connection broke", "drip": "no whole reply", "flood": "limit of 16 MiB"}[fault] in error
    assert len(accepted) == (1 if fault == "flood" else 2)


def test_each_refused_parameter_is_adapted_to_once(server):
    def picky(request):
        for key, words in (("temperature", "temperature"), ("max_tokens", "max_tokens")):
            if key in request:
                return 400, {"error": {"message": f"Unsupported parameter: '{words}'"}}, {}
        if request["response_format"]["type"] == "json_schema":
            return 400, {"error": {"message": "This response_format type is unavailable now"}}, {}
        return str(request["max_completion_tokens"])

    server.script["agent"] = picky
    wanted = {"response_format": {"type": "json_schema"}}
    for _ in range(2):
        assert ask(server.url, concurrency=1, request=wanted, temperature=0, max_tokens=9) == ["9"]
    assert len(server.requests) == 3 + 2
    server.script["agent"] = lambda _: (400, {"error": {"message": "max_tokens is too large: 7"}}, {})
    assert "too large" in ask(server.url, max_tokens=7)[0]


def test_waiting_out_a_rate_limit_does_not_use_up_the_agents_time(chat_suite, server):
    chat_suite.values["models"]["agent"]["retries"] = 1
    chat_suite.settings(agent={"kind": "chat", "model": "agent", "timeout_s": 1})
    refusals = [(429, {}, {"Retry-After": "1.5"})]
    server.script["agent"] = lambda _: refusals.pop() if refusals else "question"
    assert chat_suite.run()["all_pass"]["passed"] == 3


def priced(suite, cases):
    suite.cases(*({"input": f"question {n}"} for n in range(cases)))
    for model in suite.values["models"].values():
        model["price"] = {"input": 0, "output": 10_000}  # 1 a call
    suite.settings(concurrency=2)


def test_a_budget_stops_a_run_that_can_be_resumed(chat_suite, server):
    assert "no known price" in chat_suite.refusal("run", "v1", "--budget", "5")
    priced(chat_suite, 10)
    planned = chat_suite.run("--dry-run", "--fresh")
    assert (planned["planned_calls"], server.requests) == ({"agent": 10, "judge": 10}, [])
    stopped = chat_suite.run("--budget", "5", "--fresh", code=3)
    assert (5 <= len(server.requests) <= 6, "budget of 5 USD is spent" in stopped["why"]) == (True, True)
    planned = chat_suite.run("--dry-run", "--fresh")
    assert planned["estimated_cost"]["agent"] == planned["planned_calls"]["agent"] == 10 - len(server.requests)
    assert chat_suite.run("--fresh")["all_pass"]["passed"] == 10
    assert (len(server.requests), chat_suite.run("--dry-run")["planned_calls"]) == (20, {"agent": 0, "judge": 0})


class BatchServer(ModelServer):
    """Files and batches as OpenAI's reference describes them. Results come back in reverse."""

    def __init__(self):
        super().__init__()
        self.files, self.ready, self.polls = [], False, 0
        batches = self

        class Handler(self.RequestHandlerClass):
            def do_POST(self):
                if self.path.endswith("completions"):
                    return super().do_POST()
                body = self.rfile.read(int(self.headers["Content-Length"]))
                if self.path == "/v1/files":
                    form = BytesParser().parsebytes(
                        f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body
                    )
                    purpose, file = (part.get_payload(decode=True) for part in form.get_payload())
                    assert purpose == b"batch"
                    batches.files.append([json.loads(line) for line in file.splitlines()])
                return self.answer(json.dumps({"id": len(batches.files) - 1, "status": "validating"}))

            def do_GET(self):
                number = self.path.split("/")[3]
                if "batches" in self.path:
                    batches.polls += 1
                    status = "completed" if batches.ready else "in_progress"
                    return self.answer(json.dumps({"id": number, "status": status, "output_file_id": number}))
                return self.answer("\n".join(map(batches.result, reversed(batches.files[int(number)]))))

            def answer(self, text):
                self.send_response(200)
                self.send_header("Content-Length", len(text))
                self.end_headers()
                self.wfile.write(text.encode())

        self.RequestHandlerClass = Handler

    def result(self, line):
        asked = str(line["body"])
        if "question c" in asked and len(self.files) == 1:
            return json.dumps({"custom_id": line["custom_id"], "response": None, "error": {"code": "batch_expired"}})
        response = {"status_code": 200, "body": completion(verdict("question a" in asked))}
        return json.dumps({"custom_id": line["custom_id"], "response": response, "error": None})


def test_judges_through_the_batch_api_survive_a_kill(chat_suite):
    with BatchServer() as server:
        for model in chat_suite.values["models"].values():
            model.update(base_url=server.url, batch=model["model"] == "judge")
        chat_suite.settings()
        started = chat_suite.start("run", "v1")
        wait_until(lambda: server.polls)
        started.process.kill()
        started.wait()
        server.ready = True
        assert [result["status"] for result in chat_suite.run(code=3)["results"]] == ["pass", "fail", "error"]
        assert [result["status"] for result in chat_suite.run()["results"]] == ["pass", "fail", "fail"]
        assert ([len(file) for file in server.files], server.to("judge")) == ([3, 1], [])
        assert server.files[0][0]["url"] == "/v1/chat/completions"


def test_two_comparisons_at_once_pay_for_the_baseline_once(chat_suite, server):
    for version in ("v2", "v3"):
        chat_suite.write(f"prompts/{version}.md", version)
    runs = [chat_suite.start("compare", version, "--baseline", "v1") for version in ("v2", "v3")]
    assert [run.wait().code for run in runs] == [0, 0]
    assert (len(server.to("agent")), len(server.to("judge"))) == (18 + 6, 18)


def answered_by_rule(server, cases, suite):
    suite.cases(*({"id": n, "input": f"question {n}", "expect": {"facts": ["question"]}} for n in range(cases)))
    for model in suite.values["models"].values():
        del model["retries"]
    suite.settings(concurrency=4)
    server.script["judge"] = lambda request: verdict("question 1" not in str(request))
    return [{"case_id": str(n), "status": "fail" if str(n).startswith("1") else "pass"} for n in range(cases)]


def outcomes(report):
    return [{key: result[key] for key in ("case_id", "status")} for result in report["results"]]


def test_thirty_percent_of_requests_failing_changes_no_result(chat_suite, server):
    clean, rng, served = answered_by_rule(server, 100, chat_suite), random.Random(1), Counter()
    faults = [(500, {}, {}), (503, b"<html>", {}), (429, {}, {"Retry-After": "0.1"}), (200, b'{"cho', {})]

    failed = Counter()

    def flaky(answer):
        def handle(request):
            if rng.random() < 0.3 and failed[str(request["messages"])] < 6:  # fewer than the retries
                failed[str(request["messages"])] += 1
                return rng.choice(faults)
            served[str(request["messages"])] += 1
            return answer(request)

        return handle

    server.script = {model: flaky(answer) for model, answer in server.script.items()}
    assert outcomes(chat_suite.run()) == clean
    assert (len(served), set(served.values())) == (200, {1})


@pytest.mark.parametrize("options", [[], ["--fresh"]])
def test_twenty_kills_change_no_result_and_repeat_only_calls_in_flight(chat_suite, server, options):
    clean, rng = answered_by_rule(server, 400, chat_suite), random.Random(len(options))
    server.script = {m: lambda r, answer=answer: time.sleep(0.02) or answer(r) for m, answer in server.script.items()}
    for kill in range(20):
        before = len(server.requests)
        with subprocess.Popen([COMMAND, "run", "v1", *options], cwd=chat_suite.path, stderr=subprocess.PIPE) as process:
            if kill % 3:
                wait_until(lambda: len(server.requests) > before or process.poll() is not None)  # noqa: B023
                time.sleep(rng.uniform(0, 0.2))
            else:  # in the start-up or while a table is written, and on a fast machine still short of the end
                deadline = time.monotonic() + rng.uniform(0.3, 1.2)
                wait_until(lambda: time.monotonic() > deadline or len(server.requests) > before + 20)  # noqa: B023
            process.send_signal(signal.SIGINT if kill % 4 == 1 else signal.SIGKILL)
            assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert outcomes(chat_suite.run(*options)) == clean
    assert 800 <= len(server.requests) <= 800 + 20 * 4
    assert chat_suite.json("audit")["whole"]


def test_a_fresh_run_that_gave_up_is_resumed(chat_suite, server):
    priced(chat_suite, 20)
    working = server.script["agent"]
    server.script["agent"] = lambda request: working(request) if len(server.requests) <= 8 else (401, {}, {})
    chat_suite.run("--fresh", code=3)
    server.script["agent"] = working
    assert 12 <= chat_suite.run("--fresh")["calls"]["agent"] <= 13


def test_requests_that_wait_for_a_rate_limit_respect_the_budget(chat_suite, server):
    priced(chat_suite, 12)
    chat_suite.values["models"]["agent"]["requests_per_minute"] = 600
    chat_suite.settings(concurrency=12, judges={})
    assert chat_suite.run("--budget", "2", code=3)["calls"]["agent"] == len(server.requests) < 8


def test_a_rejection_that_quotes_the_request_changes_no_other(server):
    server.script["agent"] = lambda r: (
        (422, {"input": r}, {}) if r["messages"][0]["content"] == "0" else str(r["temperature"])
    )
    assert ask(server.url, count=2, concurrency=1, temperature=0.5)[1] == "0.5"


@pytest.mark.parametrize(("bad", "answered"), [(4, 36), (40, 0)])
def test_a_few_requests_that_break_a_server_do_not_stop_the_rest(chat_suite, server, bad, answered):
    answered_by_rule(server, 40, chat_suite)
    server.script["judge"] = lambda r: (
        (500, {}, {}) if int(re.search(r"question (\d+)", str(r))[1]) < bad else verdict()
    )
    assert chat_suite.run(code=3)["checks"]["judge_resolved"]["passed"] == answered
    assert len(server.to("judge")) < 80


def test_a_hung_thread_of_an_async_agent_does_not_hang_the_run(suite):
    suite.cases({"input": "a"})
    suite.python_agent(
        "import asyncio, time\nasync def answer(i, c): await asyncio.to_thread(time.sleep, 999)", timeout_s=0.2
    )
    assert suite.run(code=3)["crashes"] == 1


def test_a_services_baseline_that_the_budget_cut_short_is_finished(suite):
    suite.cases(*({"id": n, "input": str(n), "expect": {"facts": ["fine"]}} for n in range(8)))
    suite.write("prompts/v2.md", "Another.")
    suite.write("agent.sh", """echo '{"reply": "fine", "cost": 1}'""")
    suite.settings(agent={"kind": "command", "argv": ["sh", "agent.sh"]}, baseline="v1", gate={"baseline_trials": 1})
    suite.json("compare", "v2", "--budget", "5", code=3)
    assert suite.json("compare", "v2")["cases"] == 8
