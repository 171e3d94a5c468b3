"""Dropping old executions. Whatever a kept one, a baseline or a label rests on stays, and so does the journal."""

import re
from collections import defaultdict
from collections.abc import Iterator

from eval_assets.errors import UsageError
from eval_assets.pipeline.gate.references import sampling_of, samplings, usable
from eval_assets.pipeline.workspace import Workspace
from eval_assets.store.lineage import ancestry, find_damage
from eval_assets.store.schemas import SCHEMAS
from eval_assets.store.tables import Table
from eval_assets.usercode.sources import files_under

_EXECUTIONS = ("aggregates", "comparison")


def broken_tables(workspace: Workspace) -> set[str]:
    """Those that are altered or missing, and all that were made from them."""
    broken = {damage.table for damage in find_damage(workspace.store)}
    whole = [table for table in workspace.store.all_tables() if table.name not in broken]
    while more := {
        t.name for t in whole if t.name not in broken and broken.intersection(t.provenance.parents.values())
    }:
        broken |= more
    return broken


def old_tables(workspace: Workspace, keep: int) -> set[str]:
    if broken_tables(workspace):
        raise UsageError("The store is damaged, so nothing was dropped. See `eval-assets audit`, and restore it first.")
    tables = workspace.store.all_tables()
    folders: dict[str, list[Table]] = defaultdict(list)
    for table in tables:
        folders[table.name.rpartition("/")[0]].append(table)
    labelled = {
        found.decode()
        for path in files_under(workspace.suite.folder / "labels")
        for found in re.findall(rb"[0-9a-f]{32}", path.read_bytes())
    }
    roots = [table for table in tables if table.content_digest in labelled]
    roots += [table for folder in folders.values() for table in _worth_keeping(folder, keep)]
    return {table.name for table in tables} - {table.name for table in ancestry(roots)}


def _worth_keeping(folder: list[Table], keep: int) -> Iterator[Table]:
    asset = folder[-1].provenance.asset
    yield from folder[-keep if asset in _EXECUTIONS else -1 :]
    if asset == "agent_runs":  # or else pruning would move a baseline that is not pinned
        for any_prompt in (False, True):
            for runs in usable(samplings(folder, any_prompt=any_prompt))[:1]:
                # Its first table too, which is what makes it the oldest.
                yield from (runs, next(table for table in folder if sampling_of(table) == sampling_of(runs)))


def drop(workspace: Workspace, names: set[str]) -> None:
    # Children first, so that an interruption leaves no table without its parents.
    workspace.store.shelf.remove(sorted(names, key=lambda name: -list(SCHEMAS).index(name.partition("/")[0])))
