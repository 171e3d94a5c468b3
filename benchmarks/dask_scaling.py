"""A CPU-bound agent on one Dask worker and on two.

python benchmarks/dask_scaling.py [cases]
"""

import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from distributed import Client
from workload import COMMAND, free_port, running, timed, write_suite

AGENT = 'def answer(input, context):\n    return f"{input} 950 {sum(n * n for n in range(6_000_000))}"\n'
LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def run_on(workers: int, cases: int) -> tuple[float, object]:
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_suite(folder, cases, 0, None, dask_scheduler=address)
        (folder / "agent.py").write_text(AGENT)
        stack.enter_context(running("-m", "dask", "scheduler", *LOCAL, "--port", port))
        for _ in range(workers):
            stack.enter_context(running("-m", "dask", "worker", address, *LOCAL, "--no-nanny", "--nthreads", 1))
        with Client(address) as client:
            client.wait_for_workers(workers)
        seconds, _ = timed([COMMAND, "run", "v1"], folder)
        return seconds, json.loads(subprocess.check_output([COMMAND, "report", "v1", "--json"], cwd=folder))["results"]


if __name__ == "__main__":
    (one, first), (two, second) = (run_on(count, int(sys.argv[1]) if sys.argv[1:] else 150) for count in (1, 2))
    print(f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times as fast; same results: {first == second}")
