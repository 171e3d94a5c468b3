"""Wall time and peak memory of each command, on generated suites with a Python agent that answers at once.

python benchmarks/commands.py 100 10000 100000
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = Path(sys.executable).with_name("eval-assets")
SUITE = """\
cases: [cases.jsonl]
split: {test_percent: 0}
agent: {kind: python, target: "agent:answer", concurrency: 16}
"""
AGENT = """\
async def answer(input, context):
    policy = "Refunds reach the original payment method within 5 business days. " * 15
    return {"reply": f"{input} Your refund of 950.00 is on its way. [KB-1]", "category": "refund",
            "evidence": [{"id": "KB-1", "text": policy}], "tool_calls": [{"name": "lookup", "result": {"paid": 950}}]}
"""
EXPECT = {"category": "refund", "kb_docs": ["KB-1"], "must_call": ["lookup"], "facts": ["950"], "forbid": ["sorry"]}
STEPS = {
    "run": ["run", "v1"],
    "run, nothing changed": ["run", "v1"],
    "validate": ["validate"],
    "status": ["status"],
    "report": ["report", "v1"],
}


def write_suite(folder: Path, cases: int) -> None:
    (folder / "prompts").mkdir()
    (folder / "prompts/v1.md").write_text("Help the customer.")
    (folder / "suite.yaml").write_text(SUITE)
    (folder / "agent.py").write_text(AGENT)
    rows = ({"id": f"c{n}", "scenario": f"s{n // 3}", "input": f"Order {n}?", "expect": EXPECT} for n in range(cases))
    (folder / "cases.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def measure(arguments: list[str], folder: Path) -> str:
    started = time.perf_counter()
    process = subprocess.Popen([COMMAND, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(arguments)} failed")
    return f"{time.perf_counter() - started:.2f} s, {usage.ru_maxrss // 1024} MiB"


def main() -> None:
    for cases in map(int, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as name:
            write_suite(Path(name), cases)
            for step, arguments in STEPS.items():
                print(f"{cases:>7} cases  {step:<22} {measure(arguments, Path(name))}", flush=True)


if __name__ == "__main__":
    main()
