"""The list of tables that should exist. Links find a missing parent; only this finds a missing last table."""

import json
from collections.abc import Iterable
from pathlib import Path

from eval_assets.appending import append_lines
from eval_assets.errors import Problems
from eval_assets.files.strict_json import read_json_lines
from eval_assets.store.format import FORMAT_VERSION, refuse_newer

_FILE = "ledger.jsonl"


def record(root: Path, event: str, names: Iterable[str]) -> None:
    lines = (json.dumps({"format_version": FORMAT_VERSION, "event": event, "table": name}) for name in names)
    append_lines(root / _FILE, lines)


def expected_tables(root: Path) -> set[str]:
    names: set[str] = set()
    for _, entry in read_json_lines(root / _FILE, _FILE, Problems()) if (root / _FILE).exists() else ():
        refuse_newer(entry["format_version"], root / _FILE)
        (names.add if entry["event"] == "written" else names.discard)(entry["table"])
    return names
