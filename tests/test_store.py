import json
import sqlite3
import subprocess

import pandas as pd
import pyarrow.parquet as pq

from eval_assets.store.schemas import SCHEMAS


def provenance(path):
    return json.loads(pq.read_metadata(path).metadata[b"eval_assets"])


def test_tables_are_never_overwritten_and_name_their_sources(chat_suite):
    git = ["git", "-C", chat_suite.path, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "suite"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    first = chat_suite.run()
    store = chat_suite.path / ".eval-assets/store"
    before = {path: path.read_bytes() for path in store.rglob("*.parquet")}
    assert subprocess.check_output([*git, "status", "--porcelain"]) == b""
    chat_suite.edit("prompts/v1.md", "Help", "Serve")
    chat_suite.run()
    assert {path: path.read_bytes() for path in before} == before

    for path in before:
        stored = provenance(path)
        assert list(pd.read_parquet(path).columns) == SCHEMAS[stored["asset"]].names
        assert (stored["format_version"], stored["dagster_run_id"]) == (1, first["execution"]["dagster_run_id"])
        assert stored["git_commit"] == subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    table = store / first["execution"]["table"]
    for parent in ("case_results", "agent_runs", "prompt"):
        table = store / provenance(table)["parents"][parent]
    assert pd.read_parquet(table).prompt[0] == "Help the customer."
    assert set(pd.read_parquet(store / "case_results").version) == {"v1"}


def test_a_newer_format_or_a_damaged_table_is_refused(chat_suite):
    chat_suite.run()
    (path,) = chat_suite.files("aggregates")
    newer = {"eval_assets": json.dumps(provenance(path) | {"format_version": 99})}
    pq.write_table(pq.ParquetFile(path).read().replace_schema_metadata(newer), path)
    assert "is in format 99" in chat_suite.refusal("run", "v1")
    path.write_bytes(b"not parquet")
    assert f"{path} is missing or damaged" in chat_suite.refusal("report", "v1")
    path.unlink()
    assert chat_suite.run()["calls"] == {"agent": 0, "judge": 0}
    sqlite3.connect(chat_suite.path / ".eval-assets/journal.sqlite").execute("PRAGMA user_version = 99")
    assert "Upgrade eval-assets" in chat_suite.refusal("status")
