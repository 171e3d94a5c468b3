"""Generated suites, a scripted model server and a stopwatch, for the other benchmarks."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

COMMAND = Path(sys.executable).with_name("eval-assets")
AGENT = """\
async def answer(input, context):
    policy = input + " Refunds reach the original payment method within 5 business days." * ({chars} // 132)
    return {{"reply": f"{{input}} Your refund of 950.00 is on its way. [KB-1]", "category": "refund",
            "evidence": [{{"id": "KB-1", "text": policy}}], "tool_calls": [{{"name": "lookup", "result": policy}}]}}
"""
EXPECT = {"category": "refund", "kb_docs": ["KB-1"], "must_call": ["lookup"], "facts": ["950"], "forbid": ["sorry"]}


def write_suite(folder: Path, cases: int, transcript_chars: int, url: str | None, **more: object) -> None:
    """A Python agent that answers at once, seven rule checks and, given a server, one judge."""
    settings = {
        "cases": ["cases.jsonl"],
        "split": {"test_percent": 0},
        "concurrency": 64,
        "agent": {"kind": "python", "target": "agent:answer", "concurrency": 16},
        "models": {"judge": {"base_url": url, "model": "judge"}} if url else {},
        "judges": {"grounded": {"kind": "binary", "model": "judge"}} if url else {},
    }
    (folder / "prompts").mkdir(parents=True)
    (folder / "prompts/v1.md").write_text("Help the customer.")
    (folder / "suite.yaml").write_text(json.dumps(settings | more))
    (folder / "agent.py").write_text(AGENT.format(chars=transcript_chars))
    rows = ({"id": f"c{n}", "scenario": f"s{n // 3}", "input": f"Order {n}?", "expect": EXPECT} for n in range(cases))
    (folder / "cases.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def timed(argv: list[object], folder: Path) -> tuple[float, int]:
    """Wall seconds and peak MiB of the whole process."""
    with tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, argv)), cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            raise SystemExit(f"{errors.read()}{' '.join(map(str, argv))} failed")
        return time.perf_counter() - started, usage.ru_maxrss // 1024


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(*argv: object) -> Iterator[None]:
    with subprocess.Popen([sys.executable, *map(str, argv)], stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def model_server(latency_s: float = 0) -> Iterator[str]:
    url = f"http://127.0.0.1:{(port := free_port())}/v1"
    with running(Path(__file__).with_name("model_server.py"), port, latency_s):
        for _ in range(300):
            with suppress(ConnectionRefusedError):
                requests_served(url)
                break
            time.sleep(0.1)
        yield url


def requests_served(url: str) -> int:
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("GET", "/count")
        return int(connection.getresponse().read())
