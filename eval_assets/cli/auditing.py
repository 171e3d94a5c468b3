"""`history`, `explain`, `audit` and `prune`: the commands about the past."""

from dataclasses import asdict
from pathlib import Path

import typer

from eval_assets.cli.output import Output
from eval_assets.errors import UsageError
from eval_assets.pipeline import pruning
from eval_assets.pipeline.stages.history import executions
from eval_assets.pipeline.stored import execution_table
from eval_assets.pipeline.test_split import uses_of_test_split
from eval_assets.pipeline.workspace import open_store, open_workspace
from eval_assets.reports import explanation
from eval_assets.reports.history import history_grid
from eval_assets.reports.layout import Grid
from eval_assets.reports.terminal import print_grid, print_page
from eval_assets.store.lineage import find_damage
from eval_assets.store.tables import Partition
from eval_assets.suite.split import SPLITS

_ROWS_IN_TERMINAL = 20


def show_history(output: Output, folder: Path, version: str | None) -> None:
    with open_workspace(folder, output) as workspace:
        store = workspace.store
        partitions = [
            Partition(name, split) for split in SPLITS for name in store.versions(split) if version in (None, name)
        ]
        if version and not partitions:
            workspace.suite.version(version)
        listed = []
        for partition in partitions:
            rows = list(executions(store, partition))
            if not output.as_json:
                print_grid(output.console, history_grid(f"{partition.version} on {partition.split}", rows))
            listed += [{"version": partition.version, "split": partition.split} | row for row in rows]
    if not listed:
        output.line("Nothing has been run yet. Start with: eval-assets run VERSION")
    output.result({"executions": listed})


def explain_number(output: Output, folder: Path, partition: Partition, metric: str, execution: int | None) -> None:
    with open_workspace(folder, output) as workspace:
        aggregates = execution_table(workspace, "aggregates", partition, execution)
        if metric in explanation.COMPARISON_METRICS:
            tables = workspace.store.tables("comparison", partition)
            if not (of_it := [table for table in tables if table.parent("aggregates") == aggregates]):
                raise UsageError(
                    f"Execution {aggregates.number} was never compared. Run: eval-assets compare {partition.version}"
                )
            found = explanation.explain_comparison(of_it[-1], metric)
        else:
            found = explanation.explain_metric(aggregates, metric)
    if partition.split == "test":
        found = explanation.without_transcripts(found)
    subject = f"{partition.version} on {partition.split}"
    print_page(output.console, explanation.explanation_page(found, subject, _ROWS_IN_TERMINAL), title_first=True)
    output.result({"version": partition.version, "split": partition.split} | found)


def audit_store(output: Output, folder: Path) -> None:
    store = open_store(folder)
    damage, count = find_damage(store), len(store.all_tables())
    uses = uses_of_test_split(folder, store, {found.table for found in damage})
    if uses:
        rows: list[tuple[str, ...]] = [tuple(str(use.get(key)) for key in ("at", "version", "reason")) for use in uses]
        print_grid(output.console, Grid("Uses of the test split", ("When", "Version", "Reason"), rows))
    for found in damage:
        output.line(f"{found.table} {found.problem}.", "red")
    if damage:
        output.line(
            "The audit failed. Restore those tables, or drop what rests on them: eval-assets prune --broken", "bold red"
        )
    else:
        output.line(f"All {count} tables are whole. Uses of the test split: {len(uses)}.", "bold green")
    output.result(
        {"whole": not damage, "tables": count, "damage": [asdict(d) for d in damage], "test_split_uses": uses}
    )
    raise typer.Exit(1 if damage else 0)


def prune_store(
    output: Output, folder: Path, keep: int | None, broken: bool, with_replies: bool, dry_run: bool
) -> None:
    if (keep is not None) == broken:
        raise UsageError("Say what to drop: --keep N for all but the newest N executions of each version, or --broken.")
    with open_workspace(folder, output) as workspace:
        names = pruning.broken_tables(workspace) if keep is None else pruning.old_tables(workspace, keep)
        present = [table for table in workspace.store.all_tables() if table.name in names]
        replies = [table.name for table in present if table.name.startswith("agent_runs/")]
        if broken and replies and not (with_replies or dry_run):
            raise UsageError(
                f"That would drop replies, such as {replies[0]}, and a baseline that is not pinned could move to newer "
                "ones. Nothing was dropped. Restore the damaged tables, or pass --with-replies."
            )
        size = sum(table.size for table in present)
        if not dry_run:
            pruning.drop(workspace, names)
    output.line(
        f"{'Would drop' if dry_run else 'Dropped'} {len(names)} tables, {size / 2**20:,.1f} MiB. The journal is kept."
    )
    output.result({"dropped": sorted(names), "bytes": size, "dry_run": dry_run})
