"""`history`, `explain`, `audit` and `prune`."""

import shutil

import pyarrow.parquet as pq
import pytest
from harness import completion, verdict


@pytest.fixture
def edited(chat_suite, server):
    """v1 passes everything, is edited in place, and then its judge fails everything."""
    server.script["agent"] = lambda r: f"{r['messages'][0]['content']} {r['messages'][-1]['content']}"
    server.script["judge"] = lambda r: verdict("Help" in str(r))
    chat_suite.run()
    chat_suite.edit("prompts/v1.md", "Help", "Ignore")
    chat_suite.run()
    return chat_suite


def test_explain_shows_an_earlier_number_with_its_own_prompt(edited):
    now, then = (edited.json("explain", "v1", "judge_resolved", *options) for options in ([], ["--execution", "1"]))
    assert (now["value"], now["failed"], now["prompt"]) == (0, 3, "Ignore the customer.")
    assert (then["value"], then["passed"], then["prompt"]) == (1, 3, "Help the customer.")
    assert (then["dataset_hash"], then["agent"]["models"]) == (now["dataset_hash"], ["agent-served"])
    assert then["dagster_run_id"] != now["dagster_run_id"]
    (judged,) = then["rows"][0]["verdicts"]
    assert (judged["raw_reply"], "Help the customer. question a" in judged["shown"]) == (verdict(), True)
    text = edited.cli("explain", "v1", "--execution", "1").out
    assert all(words in text for words in ("Help the customer.", "polite refusal", then["tables"][-1]["table"]))
    assert edited.json("explain", "v1", "p95_latency_s")["rows"][0]["value"] > 0
    assert edited.json("report", "v1", "--execution", "1")["all_pass"]["rate"] == 1
    assert "Did you mean `facts`?" in edited.refusal("explain", "v1", "fact")
    assert "no execution 9" in edited.refusal("explain", "v1", "--execution", "9")


def test_explain_a_comparison(edited):
    assert "never compared" in edited.refusal("explain", "v1", "delta")
    edited.json("compare", "v1", "--baseline", "v1", code=1)
    found = edited.json("explain", "v1", "delta")
    assert (found["value"], found["lost"], found["baseline"]["prompt"]) == (-1, 3, "Help the customer.")


def test_history_marks_each_break(edited, server):
    edited.edit("cases.jsonl", "question a", "question A")
    edited.run()
    edited.edit("suite.yaml", "kind: binary", "kind: binary\n    instructions: Be strict.")
    edited.run()
    server.script["agent"] = lambda _: completion("question", model="agent-2")
    edited.run("--fresh")
    listed = edited.json("history")["executions"]
    assert [(row["execution"], row["breaks"], row["changes"]) for row in listed] == [
        (1, [], []),
        (2, [], ["prompt"]),
        (3, ["dataset"], []),
        (4, ["judge"], []),
        (5, ["served model"], ["fresh calls"]),
    ]
    assert [row["all_pass"] for row in edited.rows("history")] == [1, 0, 0, 0, 0]
    assert "BREAK: dataset" in edited.cli("history", "v1").out


def test_audit_names_an_altered_or_missing_table(edited):
    home = edited.path / ".eval-assets"
    (home / "journal.sqlite").rename(home / "journal.moved")
    assert edited.json("audit")["whole"] is True
    altered, parent, last = edited.files("case_results")[1], edited.files("prompt")[0], edited.files("history")[1]
    pq.write_table(pq.ParquetFile(altered).read().slice(1), altered)
    parent.unlink()
    last.unlink()

    def named():
        return {home / "store" / found["table"] for found in edited.json("audit", code=1)["damage"]}

    assert named() == {altered, parent, last}
    ledger = (home / "store/ledger.jsonl").rename(home / "ledger.moved")
    assert named() == {altered, parent}
    ledger.rename(home / "store/ledger.jsonl")
    (home / "journal.moved").rename(home / "journal.sqlite")
    assert "damaged, so nothing was dropped" in edited.refusal("prune", "--keep", "1")
    assert "would drop replies" in edited.refusal("prune", "--broken")
    edited.json("prune", "--broken", "--with-replies")
    assert (edited.run()["calls"], edited.json("audit")["whole"]) == ({"agent": 0, "judge": 0}, True)


def test_audit_lists_test_use_even_when_the_log_lost_it(chat_suite):
    chat_suite.settings(split={"test_percent": 100})
    chat_suite.run("--split", "test", "--reason", "release")
    assert [use["reason"] for use in chat_suite.json("audit")["test_split_uses"]] == ["release"]
    assert "reply" not in chat_suite.json("explain", "v1", "--split", "test")["rows"][0]
    (chat_suite.path / "test-split.log").unlink()
    assert "missing from test-split.log" in chat_suite.cli("audit").out


def test_prune_keeps_what_the_kept_the_labels_and_the_baseline_rest_on(edited, tmp_path):
    for word in ("Third", "Fourth"):
        edited.write("prompts/v1.md", word)
        edited.run()
    edited.write("labels/note.csv", f"execution\n{edited.files('aggregates')[2].stem}")
    assert "Say what to drop" in edited.refusal("prune")
    planned = edited.json("prune", "--keep", "1", "--dry-run")["dropped"]
    assert len(edited.files("aggregates")) == 4
    assert edited.json("prune", "--keep", "1")["dropped"] == planned
    assert [row["execution"] for row in edited.json("history")["executions"]] == [3, 4]
    edited.path = shutil.copytree(edited.path, tmp_path / "restored")
    assert edited.json("audit")["whole"] is True
    assert edited.json("explain", "v1", "--execution", "3")["prompt"] == "Third"
    assert edited.run()["calls"] == {"agent": 0, "judge": 0}
    assert len(edited.json("compare", "v1", "--baseline", "v1", code=1)["lost"]) == 3
