"""eval-assets beside DeepEval, Inspect AI and pydantic-evals, each as a whole process on the same suite.

A case is one agent call, three string checks and two judge calls, with 64 requests in flight. Each peer is installed
once into .venv/peers, and run with its telemetry off and its fastest documented settings.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from workload import COMMAND, model_server, requests_served, timed

HERE = Path(__file__).resolve().parent
PACKAGES = {
    "deepeval": ["deepeval==4.3.1"],
    "inspect": ["inspect-ai==0.3.299"],
    "pydantic": ["pydantic-evals==2.85.0", "pydantic-ai-slim[openai]==2.85.0"],
}
JUDGES = {"honest": "The reply invents nothing.", "helpful": "The reply deals with what the customer asked."}


def python_of(peer: str) -> Path:
    folder = HERE.parent / ".venv/peers" / peer
    if not (installed := folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", "openai[aiohttp]==3.77.0", *PACKAGES[peer]], check=True)
        installed.touch()
    return folder / "bin/python"


def write_work(folder: Path, cases: int, url: str) -> None:
    """The peers' drivers read the same files."""
    settings = {
        "cases": ["cases.json"],
        "split": {"test_percent": 0},
        "concurrency": 64,
        "models": {name: {"base_url": url, "model": name} for name in ("agent", "judge")},
        "agent": {"kind": "chat", "model": "agent"},
        "judges": {name: {"kind": "binary", "model": "judge", "instructions": text} for name, text in JUDGES.items()},
    }
    expect = {"facts": ["refund", "RF-", "business days"]}
    rows = [
        {"id": f"c{n}", "scenario": f"s{n // 3}", "input": f"Can I send back order {n}?", "expect": expect}
        for n in range(cases)
    ]
    (folder / "prompts").mkdir()
    (folder / "prompts/v1.md").write_text("Help the customer.")
    (folder / "suite.yaml").write_text(json.dumps(settings))
    (folder / "cases.json").write_text(json.dumps(rows))


def measure(label: str, argv: list[object], folder: Path, url: str, requests: int) -> None:
    before = requests_served(url)
    seconds, memory = timed(argv, folder)
    if (made := requests_served(url) - before) != requests:
        raise SystemExit(f"{label} made {made} requests and not {requests}, so it did other work.")
    print(f"{label:<24}{seconds:8.2f} s{memory:6} MiB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=int)
    parser.add_argument("--latency", type=float, default=0, help="of each call, in seconds")
    parser.add_argument("--peers", nargs="*", choices=PACKAGES, default=list(PACKAGES))
    asked = parser.parse_args()
    tools = {peer: [python_of(peer), HERE / f"drivers/with_{peer}.py"] for peer in asked.peers}
    with model_server(asked.latency) as url:
        for label, argv in (tools | {"eval-assets": [COMMAND, "run", "v1"]}).items():
            with tempfile.TemporaryDirectory() as name:
                write_work(folder := Path(name), asked.cases, url)
                measure(label, argv, folder, url, requests=3 * asked.cases)
                if label == "eval-assets":
                    measure("eval-assets, unchanged", argv, folder, url, requests=0)


if __name__ == "__main__":
    main()
