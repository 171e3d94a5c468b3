"""Makes the suite that a release stored, and the numbers that it printed, for `test_released.py`.

    PYTHONPATH=tests:CHECKOUT python tests/released/make_fixture.py format-1

CHECKOUT holds the released source. Run this once for each format, and never for one that is here already.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from harness import ModelServer, SuiteFolder, completion, verdict

SCENARIOS = {"refund": "950", "invoice": "30 天", "password": "5 minutes", "seats": "12", "export": "CSV"}
PYTHON_AGENT = """
def answer(input, context):
    return {"reply": "950, 30 天, 5 minutes, 12 or CSV", "cost": 0.001, "latency_s": 0.5}
"""
READINGS = [
    *(["report", version, "--format", "json"] for version in ("v1", "v2", "v3", "code")),
    ["report", "v1", "--format", "json", "--execution", "1"],
    ["report", "v1", "--format", "json", "--split", "test"],
    ["history"],
    ["explain", "v1"],
    ["explain", "v2", "delta"],
    ["audit"],
]


def agent(request):
    prompt, asked = (message["content"] for message in request["messages"])
    topic = asked.split()[0]
    if f"mute {asked}" in prompt:
        return completion("", finish_reason="length", model="agent-served")
    return f"Ask billing about {asked}" if f"forget {topic}" in prompt else f"{asked}: {SCENARIOS[topic]}"


def write_suite(suite):
    # The address is part of every key, so it is a fixed name, and a proxy on loopback answers for it.
    model = {"base_url": "http://models.test/v1", "price": {"input": 1, "output": 2}}
    suite.settings(
        baseline="v1",
        models={name: model | {"model": name} for name in ("agent", "judge")},
        agent={"kind": "chat", "model": "agent"},
        judges={"resolved": {"kind": "binary", "model": "judge"}},
        targets={"all_pass": 0.5},
    )
    suite.cases(
        *(
            {"scenario": name, "input": f"{name} {asked}", "expect": {"facts": [fact]}}
            | ({"split": "test"} if name == "export" else {})
            for name, fact in SCENARIOS.items()
            for asked in ("please", "怎么办")
        )
    )
    suite.write("prompts/v2.md", "Help the customer, and forget refund.")
    suite.write("prompts/v3.md", "Help the customer, and mute seats please.")
    suite.write("prompts/code.md", "---\nagent: {kind: python, target: 'agent:answer'}\n---\n")
    suite.write("agent.py", PYTHON_AGENT)


def make(suite, env):
    def do(*argv, code=0):
        return suite.json(*argv, code=code, env=env)

    suite.write("prompts/v1.md", "Help the customer, and forget seats.")
    do("run", "v1")
    suite.write("prompts/v1.md", "Help the customer.")
    ids = [result["case_id"] for result in do("run", "v1")["results"]]
    do("baseline", "pin")
    do("run", "v1", "--split", "test", "--reason", "the release")
    suite.write("sheet.csv", "id,resolved\n" + "".join(f"{case},{int(n != 2)}\n" for n, case in enumerate(ids)))
    do("labels", "import", suite.path / "sheet.csv", "--version", "v1", "--execution", "2")
    (suite.path / "sheet.csv").unlink()
    numbers = {"calibrate v1": do("calibrate", "v1"), "compare v2": do("compare", "v2", code=1)}
    do("run", "v3")
    do("run", "code")
    return numbers | {" ".join(argv): suite.cli(*argv, "--json").json for argv in READINGS}


if __name__ == "__main__":
    target = Path(__file__).with_name(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch, ModelServer() as server:
        server.script = {"agent": agent, "judge": lambda request: verdict("password 怎么办" not in str(request))}
        write_suite(folder := SuiteFolder(Path(scratch, "suite")))
        printed = make(folder, {"http_proxy": server.url.removesuffix("/v1"), "no_proxy": ""})
        for disposable in ("dagster", "locks"):  # Dagster's own records name the folder that they were made in
            shutil.rmtree(folder.path / ".eval-assets" / disposable, ignore_errors=True)
        shutil.rmtree(folder.path / "__pycache__", ignore_errors=True)
        shutil.make_archive(str(target), "zip", folder.path)
    target.with_suffix(".json").write_text(json.dumps(printed, ensure_ascii=False) + "\n", encoding="utf-8")
