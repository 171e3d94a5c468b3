"""A real file system that runs out of room, under the installed command."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import COMMAND

from eval_assets.store.home import Home
from eval_assets.store.lineage import find_damage
from eval_assets.store.tables import Store

CASES = 40


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    argv = ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(argv, capture_output=True).returncode:
        pytest.skip("this test mounts a small tmpfs, which needs root on Linux")
    yield folder
    subprocess.run(["umount", folder], check=True)


def journalled(suite):
    if not (path := suite.path / ".eval-assets/journal.sqlite").exists():
        return 0
    with closing(sqlite3.connect(path)) as journal:
        has_tables = journal.execute("PRAGMA user_version").fetchone()[0]
        return journal.execute("SELECT count(*) FROM results").fetchone()[0] if has_tables else 0


@pytest.mark.slow
@pytest.mark.parametrize("free_kb", [0, 40, 150, 260, 450, 700, 1000, 1400, 1800])
def test_a_full_disk_is_named_and_loses_nothing(chat_suite, server, disk, free_kb):
    chat_suite.cases(*({"id": f"c{n}", "input": f"question {n}"} for n in range(CASES)))
    server.script["agent"] = lambda _: os.urandom(4000).hex()
    chat_suite.path = shutil.copytree(chat_suite.path, disk / "suite")
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - free_kb * 1024))

    def command(*argv):
        return subprocess.run([COMMAND, *argv], cwd=chat_suite.path, capture_output=True, text=True, timeout=100)

    full = command("run", "v1")
    assert (full.returncode, full.stdout) == (2, ""), full.stderr
    assert full.stderr.startswith("error: The disk is full") and full.stderr.count("\n") == 1, full.stderr
    assert command("audit").returncode == 0

    (disk / "filler").unlink()
    kept, made = journalled(chat_suite), len(server.requests)
    report = chat_suite.run()
    assert (report["all_pass"]["passed"], len(server.requests) - made) == (CASES, 2 * CASES - kept)
    assert made - kept <= 16, "only the calls in flight are lost"
    assert find_damage(Store(Home(chat_suite.path))) == []
