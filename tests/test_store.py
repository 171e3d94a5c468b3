import errno
import json
import multiprocessing
import sqlite3
import subprocess
import time

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import wait_until
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from in_process import Silent, evaluated

from eval_assets.defs.instance import open_instance
from eval_assets.errors import UsageError
from eval_assets.pipeline.workspace import open_workspace
from eval_assets.store.disk import naming_a_full_disk
from eval_assets.store.home import Home
from eval_assets.store.lineage import find_damage
from eval_assets.store.schemas import SCHEMAS
from eval_assets.store.tables import Partition, Provenance, Store

V1, PROMPT = Partition("v1", "dev"), Provenance("prompt", {}, {}, "", "", None)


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
        assert (stored["format_version"], stored["dagster_run_id"]) == (2, first["execution"]["dagster_run_id"])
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


def values_of(kind):
    if pa.types.is_list(kind):
        values = st.lists(values_of(kind.value_type), max_size=2)
    elif pa.types.is_struct(kind):
        values = rows_of(kind)
    else:
        values = {
            pa.string(): st.text(max_size=8) | st.sampled_from(["退款 🙂", "\0", "null", "007", "a\r\n"]),
            pa.int64(): st.integers(-(2**63), 2**63 - 1),
            pa.float64(): st.floats(),
            pa.bool_(): st.booleans(),
        }[kind]
    return values | st.none()


def rows_of(fields):
    return st.tuples(*(values_of(f.type) for f in fields)).map(lambda row: dict(zip(fields.names, row, strict=True)))


TABLES = st.one_of(st.tuples(st.just(asset), st.lists(rows_of(SCHEMAS[asset]), max_size=3)) for asset in SCHEMAS)


@settings(derandomize=True, deadline=None, database=None, max_examples=80, suppress_health_check=[HealthCheck.too_slow])
@given(TABLES, st.dictionaries(st.text(), st.text(), max_size=2))
def test_any_rows_come_back_as_they_were_written(tmp_path_factory, table, details):
    asset, rows = table
    store, made = Store(Home(tmp_path_factory.mktemp("store"))), Provenance(asset, details, {}, "", "", None, details)
    store.write(V1, made, rows)
    read = store.newest(asset, V1)
    assert repr(list(read.rows())) == repr(rows)  # which tells -0.0 from 0.0, and takes NaN for NaN
    assert (read.provenance, read.row_count, find_damage(store)) == (made, len(rows), [])


def write_without_end(folder):
    def rows():
        yield {"prompt": "never finished"}
        time.sleep(100)

    Store(Home(folder)).write(V1, PROMPT, rows())


def test_a_scratch_file_is_removed_only_once_its_writer_is_dead(suite):
    def scratch_files():
        return list(suite.path.rglob("*.tmp"))

    writer = multiprocessing.get_context("spawn").Process(target=write_without_end, args=[suite.path], daemon=True)
    writer.start()
    (scratch,) = wait_until(lambda: list(suite.path.glob(".eval-assets/store/**/*.tmp")))
    with open_workspace(suite.path, Silent()) as workspace:
        whole = workspace.store.write(V1, PROMPT, [{"prompt": "whole"}])
    assert scratch_files() == [scratch]
    writer.kill()
    writer.join()
    with open_workspace(suite.path, Silent()) as workspace:
        assert (scratch_files(), workspace.store.all_tables()) == ([], [whole])


def test_dagsters_databases_are_made_again_if_their_making_was_cut_short(suite, monkeypatch):
    home = Home(suite.path)

    def half_made(folder):
        suite.write(".eval-assets/dagster/history/runs.db", "half a database")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr("dagster.DagsterInstance.from_config", half_made)
        with pytest.raises(UsageError, match="The disk is full"), naming_a_full_disk(home), open_instance(home):
            pass
    with open_instance(home) as instance:
        instance.add_dynamic_partitions("kept", ["a"])
    with open_instance(home) as instance:
        assert instance.get_dynamic_partitions("kept") == ["a"]


def test_a_damaged_footer_is_no_regression(chat_suite):
    path = evaluated(chat_suite).tables["aggregates"].path
    path.write_bytes(path.read_bytes().replace(b'"inputs": {', b'"inputs"; {'))
    assert "is missing or damaged" in chat_suite.refusal("run", "v1")
