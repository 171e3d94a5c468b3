import json

import pytest
from harness import SuiteFolder, cli, shared_data


def record(task, trial, reward, instruction="Book a flight."):
    call = {"id": "same", "function": {"name": "book", "arguments": '{"seat": 1}'}}
    traj = [{"role": "system", "content": "Policy."}, {"role": "user", "content": "Hi"}]
    for answer in ("Error: no seat", "booked"):
        traj += [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "same", "content": answer},
        ]
    traj.append({"role": "assistant", "content": "Done."})
    return {
        "task_id": task,
        "trial": trial,
        "reward": reward,
        "info": {"task": {"instruction": instruction}},
        "traj": traj,
    }


def test_the_published_tau_bench_figures(tmp_path):
    folder = tmp_path / "d"
    assert (
        cli("import", shared_data("tau_bench/gpt-4o-airline.json"), "--into", folder, "--version", "gpt-4o").code == 0
    )
    report = cli("run", "gpt-4o", "--json", folder=folder).json
    assert report["pass_k"] == pytest.approx({"1": 0.420, "2": 0.273, "3": 0.220, "4": 0.200}, abs=5e-4)
    assert (report["cases"], report["attempts"], report["checks"]["reward"]["passed"]) == (50, 200, 84)
    rows = SuiteFolder(folder).rows("agent_runs", version="gpt-4o")
    assert sum(len(row["tool_calls"]) for row in rows) == 1164


@pytest.mark.parametrize("listed", ["[mine.jsonl]", "mine.jsonl", "\n  - mine.jsonl"])
def test_importing_extends_a_suite_and_keeps_its_settings(suite, tmp_path, listed):
    suite.lines("mine.jsonl", [{"id": "mine", "input": "a"}])
    suite.write("suite.yaml", f"cases: {listed}  # my comment\nagent: {{kind: recorded, path: mine.jsonl}}\n")
    (tmp_path / "runs.json").write_text(json.dumps([record(0, 0, 1.0)]))
    assert suite.json("import", tmp_path / "runs.json")["tool_calls"] == 2
    assert "# my comment" in (suite.path / "suite.yaml").read_text()
    assert suite.json("import", tmp_path / "runs.json", "--version", "w")["files"] == [
        "recordings/w.jsonl",
        "prompts/w.md",
    ]


def test_importing_never_overwrites(tmp_path):
    def attempt(*records, version="a"):
        (tmp_path / "runs.json").write_text(json.dumps(records))
        return cli("import", tmp_path / "runs.json", "--into", tmp_path / "d", "--version", version)

    assert (
        attempt(record(0, 0, 1.0), {"task_id": 0, "trial": 1, "reward": 0, "info": {"error": "x"}, "traj": []}).code
        == 0
    )
    before = {path: path.read_bytes() for path in (tmp_path / "d").rglob("*") if path.is_file()}
    assert "exists and differs" in attempt(record(0, 0, 0.0)).err
    assert "another input" in attempt(record(0, 0, 1.0, "Cancel it."), version="b").err
    assert "record 1 is not tau-bench's" in attempt({"prompt": "x"}, version="b").err
    assert {path: path.read_bytes() for path in (tmp_path / "d").rglob("*") if path.is_file()} == before

    suite = SuiteFolder(tmp_path / "d")
    assert suite.run(version="a")["pass_k"] == {"1": 0.5, "2": 0}
    calls = suite.rows("agent_runs", version="a")[0]["tool_calls"]
    assert [(call["error"], call["result"]) for call in calls] == [("Error: no seat", "null"), (None, '"booked"')]


def test_a_bad_recording_names_its_line(suite):
    suite.cases({"id": "a", "input": "a"})
    suite.recorded(*[{"case_id": "a", "trial": 0, "reply": ""}] * 2, {"case_id": "a", "scores": {"reward": 0.5}})
    message = suite.refusal("run", "v1")
    for words in (
        "recorded.jsonl:2: trial 0 of `a` is recorded twice",
        ":3: this entry needs `reply`",
        ":3: `scores.reward`",
    ):
        assert words in message
