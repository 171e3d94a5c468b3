"""Paid work, saved the moment it completes, so that no call is made twice."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json, to_json

from eval_assets.errors import UsageError
from eval_assets.store.format import FORMAT_VERSION, refuse_newer
from eval_assets.store.home import Home
from eval_assets.store.locks import exclusive

_FILE = "journal.sqlite"
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE results (key TEXT PRIMARY KEY, elapsed_s REAL, record BLOB NOT NULL);
CREATE TABLE batch_requests (custom_id TEXT PRIMARY KEY, batch_id TEXT NOT NULL);
CREATE TABLE failures (key TEXT NOT NULL, ending TEXT NOT NULL, record BLOB NOT NULL);
CREATE TABLE open_rounds (scope TEXT PRIMARY KEY, round TEXT NOT NULL);
CREATE TABLE code_revisions (code TEXT NOT NULL, id TEXT NOT NULL, record BLOB NOT NULL, PRIMARY KEY (code, id));
CREATE INDEX failures_by_ending ON failures (ending, key);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_IN_TIME = "FROM results WHERE key = ? AND elapsed_s <= ?"


class Journal:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection, self._execute = connection, connection.execute

    def result(self, key: str) -> dict[str, Any] | None:
        found = self._execute("SELECT record FROM results WHERE key = ?", [key]).fetchone()
        return from_json(found[0]) if found else None

    def attempt(self, key: str, limit_s: float) -> dict[str, Any] | None:
        """The record that stands under this time limit: a reply that came within it, or else the first crash."""
        found = self._execute(f"SELECT record {_IN_TIME}", [key, limit_s]).fetchone()
        return from_json(found[0]) if found else self._crash(key, limit_s)

    def has_attempt(self, key: str, limit_s: float) -> bool:
        return bool(self._execute(f"SELECT 1 {_IN_TIME}", [key, limit_s]).fetchone() or self._crash(key, limit_s))

    def _crash(self, key: str, limit_s: float) -> dict[str, Any] | None:
        """An attempt that ran out of a shorter time limit might have met this one."""
        query = "SELECT record FROM failures WHERE ending = 'crash' AND key = ? ORDER BY rowid"
        records = [from_json(record) for (record,) in self._execute(query, [key])]
        return next((record for record in records if (record.get("timed_out_at") or limit_s) >= limit_s), None)

    def add_result(self, key: str, record: dict[str, Any]) -> None:
        self._execute(
            "INSERT OR REPLACE INTO results VALUES (?, ?, ?)", [key, record.get("elapsed_s"), to_json(record)]
        )

    def add_failure(self, key: str, ending: str, record: dict[str, Any]) -> None:
        """A crash stands, since trying it until it passes would flatter the agent. An error is only counted."""
        self._execute("INSERT INTO failures VALUES (?, ?, ?)", [key, ending, to_json(record)])

    def failure_counts(self, ending: str) -> Counter[str]:
        return Counter(key for (key,) in self._execute("SELECT key FROM failures WHERE ending = ?", [ending]))

    def batch_of(self, custom_id: str) -> str | None:
        found = self._execute("SELECT batch_id FROM batch_requests WHERE custom_id = ?", [custom_id]).fetchone()
        return found[0] if found else None

    def add_batch(self, batch_id: str, custom_ids: Iterable[str]) -> None:
        query = "INSERT OR REPLACE INTO batch_requests SELECT value, ? FROM json_each(?)"
        self._execute(query, [batch_id, to_json(list(custom_ids)).decode()])

    def forget_batch_of(self, custom_id: str) -> None:
        self._execute("DELETE FROM batch_requests WHERE custom_id = ?", [custom_id])

    def open_round(self, scope: str, name: str | None = None) -> str:
        """A new sampling round, or the one that an interrupted run left open."""
        self._execute("INSERT OR IGNORE INTO open_rounds VALUES (?, ?)", [scope, name or datetime.now(UTC).isoformat()])
        return str(self.round_left_open(scope))

    def round_left_open(self, scope: str) -> str | None:
        found = self._execute("SELECT round FROM open_rounds WHERE scope = ?", [scope]).fetchone()
        return found[0] if found else None

    def close_round(self, sampling_round: str) -> None:
        self._execute("DELETE FROM open_rounds WHERE round = ?", [sampling_round])

    def code_revisions(self, code: str) -> list[dict[str, Any]]:
        query = "SELECT record FROM code_revisions WHERE code = ? ORDER BY rowid DESC"
        return [from_json(record) for (record,) in self._execute(query, [code])]

    def save_code_revision(self, code: str, revision: str, record: dict[str, Any]) -> None:
        self._execute("INSERT OR REPLACE INTO code_revisions VALUES (?, ?, ?)", [code, revision, to_json(record)])


@contextmanager
def open_journal(home: Home) -> Iterator[Journal]:
    path = home.folder() / _FILE
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as connection:
            if not _format_of(connection):
                with exclusive(home, "journal"):
                    if not _format_of(connection):
                        connection.executescript(_SCHEMA)
            refuse_newer(_format_of(connection), path)
            # In WAL mode a commit survives a killed process without an fsync for each call.
            connection.execute("PRAGMA synchronous = NORMAL")
            yield Journal(connection)
    except sqlite3.DatabaseError as error:
        raise UsageError(
            f"{path}: {error}. Check the disk and the file's permissions. If the file is damaged, restore it "
            "from a backup, or move it away and pay for the calls again."
        ) from error


def _format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
