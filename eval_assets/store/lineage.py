"""Following tables to their sources, and verifying that all are whole."""

from collections.abc import Iterable
from dataclasses import dataclass

from eval_assets.store.tables import Store, Table


@dataclass(frozen=True)
class Damage:
    table: str
    problem: str


def ancestry(tables: Iterable[Table]) -> list[Table]:
    """The tables and all that they were made from, nearest first."""
    found = {table.name: table for table in tables}
    queue = list(found.values())
    for table in queue:
        for name in table.provenance.parents.values():
            if name not in found:
                queue.append(found.setdefault(name, Table(table.shelf, name)))
    return queue


def find_damage(store: Store) -> list[Damage]:
    """A table's name holds the hash of its bytes, and its children hold its name, so no edit can hide."""
    # Read first: a table that another run adds meanwhile is then merely unlisted.
    listed = store.shelf.expected_names()
    tables = {table.name: table for table in store.all_tables()}
    altered = {name for name, table in tables.items() if not table.is_whole}
    missing = dict.fromkeys(listed - tables.keys(), "is missing")
    for name in sorted(tables.keys() - altered):
        for parent in tables[name].provenance.parents.values():
            # Listed again, since another run may have added it while the first listing was under way.
            if parent not in tables and parent not in store.shelf.names(parent.rpartition("/")[0]):
                missing[parent] = f"is missing, and {name} was made from it"
    problems = dict.fromkeys(altered, "was altered: its bytes do not match the hash in its name") | missing
    return [Damage(name, problem) for name, problem in sorted(problems.items())]
