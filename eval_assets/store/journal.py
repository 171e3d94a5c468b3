"""Paid work, saved the moment it completes, so that no call is made twice."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from os import fsdecode, fsencode, urandom
from typing import Any

from pydantic_core import from_json, to_json

from eval_assets.errors import UsageError
from eval_assets.store.format import FORMAT_VERSION, refuse_newer
from eval_assets.store.home import Home
from eval_assets.store.locks import exclusive

_FILE = "journal.sqlite"
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, elapsed_s REAL, record BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS batch_requests (custom_id TEXT PRIMARY KEY, batch_id TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS failures (key TEXT NOT NULL, ending TEXT NOT NULL, record BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS open_rounds (scope TEXT PRIMARY KEY, round TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS failures_by_ending ON failures (ending, key);
DROP TABLE IF EXISTS code_revisions;
CREATE TABLE states (state TEXT PRIMARY KEY, owner TEXT NOT NULL);
CREATE TABLE consulted (state TEXT, name BLOB, digest TEXT NOT NULL, PRIMARY KEY (state, name)) WITHOUT ROWID;
CREATE TABLE own_writes (name BLOB PRIMARY KEY, left_as TEXT NOT NULL, lineage TEXT NOT NULL);
CREATE TABLE hashes (stamp TEXT PRIMARY KEY, digest TEXT NOT NULL);
CREATE TABLE identity AS SELECT hex(randomblob(16)) AS name;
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
        self._execute("INSERT OR IGNORE INTO open_rounds VALUES (?, ?)", [scope, name or urandom(8).hex()])
        return str(self.round_left_open(scope))

    def round_left_open(self, scope: str) -> str | None:
        found = self._execute("SELECT round FROM open_rounds WHERE scope = ?", [scope]).fetchone()
        return found[0] if found else None

    def close_round(self, sampling_round: str, within: str = "") -> None:
        """In the scopes that start with `within`, since every version has a first round."""
        self._execute("DELETE FROM open_rounds WHERE round = ? AND instr(scope, ?) = 1", [sampling_round, within])

    @contextmanager
    def together(self) -> Iterator[None]:
        """One write: all of it outlives a kill, or none."""
        self._execute("BEGIN IMMEDIATE")
        with self.connection:
            yield

    @property
    def identity(self) -> str:
        return str(self._execute("SELECT name FROM identity").fetchone()[0])

    def states(self, owner: str) -> list[str]:
        """Of some of the user's code, the newest first."""
        query = "SELECT state FROM states WHERE owner = ? ORDER BY rowid DESC"
        return [state for (state,) in self._execute(query, [owner])]

    def consulted(self, state: str) -> dict[str, str]:
        rows = self._execute("SELECT name, digest FROM consulted WHERE state = ?", [state])
        return {fsdecode(name): value for name, value in rows}

    def add_consulted(self, owner: str, state: str, digests: dict[str, str]) -> None:
        if digests:
            rows = ((state, fsencode(name), value) for name, value in digests.items())
            with nullcontext() if self.connection.in_transaction else self.together():
                self._execute("INSERT OR IGNORE INTO states VALUES (?, ?)", [state, owner])
                self.connection.executemany("INSERT OR REPLACE INTO consulted VALUES (?, ?, ?)", rows)

    def own_writes(self) -> dict[str, tuple[str, list[str]]]:
        rows = self._execute("SELECT * FROM own_writes")
        return {fsdecode(name): (left, from_json(lineage)) for name, left, lineage in rows}

    def add_own_writes(self, files: dict[str, tuple[str, list[str]]]) -> None:
        rows = ((fsencode(name), left, to_json(lineage)) for name, (left, lineage) in files.items())
        self.connection.executemany("INSERT OR REPLACE INTO own_writes VALUES (?, ?, ?)", rows)

    def hashes(self) -> dict[str, str]:
        return dict(self._execute("SELECT * FROM hashes"))

    def remember_hashes(self, by_stamp: dict[str, str]) -> None:
        self.connection.executemany(
            "INSERT OR IGNORE INTO hashes VALUES (?, ?)", by_stamp.items() - self.hashes().items()
        )


@contextmanager
def open_journal(home: Home) -> Iterator[Journal]:
    path = home.folder() / _FILE
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as connection:
            if _format_of(connection) < FORMAT_VERSION:
                with exclusive(home, "journal"):
                    if _format_of(connection) < FORMAT_VERSION:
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
