"""Suites on disk, the real command, and a scripted model server on loopback."""

import importlib.util
import json
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import yaml

REPOSITORY = Path(__file__).resolve().parents[1]
COMMAND = str(Path(sys.executable).with_name("eval-assets"))

# Each command is a process of its own, forked from one that has done the slow imports.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        *(f"eval_assets.{name}" for name in ("cli.main", "cli.running", "cli.inspecting", "defs.launch", "llm.client")),
        *("dagster._core.storage.sqlite_storage", "dagster._core.execution.execute_in_process", "dagster._daemon"),
        *("pandas", "scipy.special", "pytest", "sqlalchemy.dialects.sqlite"),
    ]
)


def shared_data(name):
    path = REPOSITORY.parent / "shared/data" / name
    if not path.exists():
        pytest.skip(f"the public data set {name} is not beside this checkout")
    return path


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def _child(argv, folder, env, out, err):
    from eval_assets.cli.process import main

    for descriptor, path in ((1, out), (2, err)):
        os.dup2(os.open(path, os.O_WRONLY), descriptor)
    os.chdir(folder)
    os.environ.update(env)
    sys.argv = ["eval-assets", *argv]
    main()


class Started:
    def __init__(self, argv, folder, env=None):
        self._files = [tempfile.NamedTemporaryFile("w+", encoding="utf-8") for _ in range(2)]  # noqa: SIM115
        arguments = ([str(word) for word in argv], str(folder), env or {}, *(file.name for file in self._files))
        self.process = _PROCESSES.Process(target=_child, args=arguments)
        self.process.start()

    def errors_so_far(self):
        return Path(self._files[1].name).read_text(encoding="utf-8")

    def wait(self):
        self.process.join(100)
        if self.process.is_alive():
            self.process.kill()
            pytest.fail("the command hung")
        with self._files[0] as out, self._files[1] as err:
            finished = Finished(self.process.exitcode, out.read(), err.read())
        assert "Traceback" not in finished.err, finished.err
        return finished


def cli(*argv, folder=REPOSITORY, env=None):
    return Started(argv, folder, env).wait()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class SuiteFolder:
    def __init__(self, path):
        self.path = path
        self.values = {"cases": ["cases.jsonl"], "split": {"test_percent": 0}}

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(textwrap.dedent(text), encoding="utf-8")

    def edit(self, name, old, new):
        text = (self.path / name).read_text(encoding="utf-8")
        assert old in text
        (self.path / name).write_text(text.replace(old, new, 1), encoding="utf-8")

    def settings(self, **values):
        self.values |= values
        self.write("suite.yaml", yaml.safe_dump(self.values, allow_unicode=True))

    def lines(self, name, rows):
        self.write(name, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))

    def cases(self, *rows):
        self.lines("cases.jsonl", rows)

    def python_agent(self, source, **settings):
        self.write("agent.py", source)
        self.settings(agent={"kind": "python", "target": "agent:answer", **settings})

    def recorded(self, *rows):
        self.lines("recorded.jsonl", rows)
        self.settings(agent={"kind": "recorded", "path": "recorded.jsonl"})

    def start(self, *argv, env=None):
        return Started([*argv, "--suite", self.path], self.path.parent, env)

    def cli(self, *argv, env=None):
        return self.start(*argv, env=env).wait()

    def json(self, *argv, code=0, env=None):
        finished = self.cli(*argv, "--json", env=env)
        assert finished.code == code, finished.err
        return finished.json

    def run(self, *options, version="v1", code=0, env=None):
        return self.json("run", version, *options, code=code, env=env)

    def refusal(self, *argv, env=None):
        finished = self.cli(*argv, env=env)
        assert finished.code == 2, finished.out + finished.err
        return finished.err

    def files(self, asset, version="v1", split="dev"):
        return sorted((self.path / f".eval-assets/store/{asset}/split={split}/version={version}").glob("*.parquet"))

    def rows(self, asset, **partition):
        return pq.ParquetFile(self.files(asset, **partition)[-1]).read().to_pylist()

    def stale(self, version="v1"):
        return next(p["stale"] for p in self.json("status")["partitions"] if p["version"] == version)


def completion(content=None, finish_reason="stop", model="served", **message):
    return {
        "model": model,
        "choices": [{"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 200}},
    }


def verdict(passed=True):
    return json.dumps({"critique": "because", "passed": passed})


def tool_request(name, arguments="{}"):
    call = {"id": "call_1", "type": "function", "function": {"name": name, "arguments": arguments}}
    return completion(finish_reason="tool_calls", tool_calls=[call])


class ModelServer(ThreadingHTTPServer):
    """`script[model](request)` gives a reply's text, a whole body, or (status, body, headers)."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.script = {
            "agent": lambda request: f"About {request['messages'][-1]['content']}",
            "judge": lambda _: verdict(),
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that was killed on purpose leaves a broken pipe."""

    def slow_down(self, seconds):
        """Gives a list that gains the number of requests in flight as each one arrives."""
        in_flight, peaks = [], []

        def slowly(answer):
            def handle(request):
                in_flight.append(1)
                peaks.append(len(in_flight))
                time.sleep(seconds)
                in_flight.pop()
                return answer(request)

            return handle

        self.script = {model: slowly(answer) for model, answer in self.script.items()}
        return peaks

    def to(self, model):
        return [request for request in self.requests if request.get("model") == model]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request["headers"], request["path"] = dict(self.headers), self.path
        self.server.requests.append(request)
        answer = self.server.script.get(request.get("model"), lambda _: {})(request)
        if isinstance(answer, str):
            answer = completion(answer, model=f"{request['model']}-served")
        status, body, headers = answer if isinstance(answer, tuple) else (200, answer, {})
        raw = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(raw), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(raw)

    def log_message(self, *_):
        pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(argv, port, folder, env=None):
    """A server in a process group of its own, since `dagster dev` ignores SIGTERM in the background."""
    env = {name: value for name, value in os.environ.items() if name != "DAGSTER_HOME"} | (env or {})
    with subprocess.Popen([str(word) for word in argv], cwd=folder, env=env, start_new_session=True) as process:

        def is_up():
            assert process.poll() is None, "the server ended"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_until(is_up, 120)
            yield f"http://127.0.0.1:{port}"
        finally:
            os.killpg(process.pid, signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def benchmark(name):
    spec = importlib.util.spec_from_file_location(name, REPOSITORY / f"benchmarks/{name}.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module
