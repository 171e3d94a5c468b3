"""Each benchmark still runs, at its smallest. No time is asserted."""

import re
import subprocess
import sys

import pytest
from harness import REPOSITORY, shared_data

pytestmark = pytest.mark.slow


def output_of(name, *arguments):
    argv = [sys.executable, f"benchmarks/{name}.py", *map(str, arguments)]
    finished = subprocess.run(argv, cwd=REPOSITORY, capture_output=True, text=True, timeout=300, check=False)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.mark.parametrize(
    ("name", "arguments", "last_line"),
    [
        ("peers", [20, "--latency", 0.01, "--peers"], r"eval-assets, unchanged .* MiB"),
        ("commands", ["small"], r"small +sensor tick.* MiB"),
        ("dask_scaling", [3], r"one worker .* same results: True"),
        ("review_page", [30], r"filter text=refund: \d+ ms, 30\b.*"),
        ("gate_simulation", [5, 11, 1], r".* correlation 0\.6: .*\d"),
        ("calibration_simulation", [5], r".* covered: [01]\.\d+"),
    ],
)
def test_a_benchmark_runs_to_its_last_figure(name, arguments, last_line):
    assert re.fullmatch(last_line, output_of(name, *arguments).splitlines()[-1])


def test_the_lexical_benchmark_prints_the_documented_table():
    table = output_of("lexical_agreement", shared_data("")).partition("\n\n")[2]
    assert table in (REPOSITORY / "docs/lexical-judge.md").read_text(encoding="utf-8")
