"""The order of a version's runs. It follows from their numbers: clocks step back, and differ between machines."""

from dataclasses import replace

from eval_assets.store.tables import Partition, Store, Table


def whole_runs(store: Store, partition: Partition) -> list[Table]:
    """Oldest first. A `--no-judge` run is partial, but its replies cover every case."""
    full = store.tables("agent_runs", partition)
    partials = [
        runs for runs in store.tables("agent_runs", replace(partition, partial=True)) if not runs.details["only"]
    ]

    def follows(runs: Table) -> int:
        if "follows" in runs.details:
            return int(runs.details["follows"])
        made = runs.provenance.created_at  # all that format 1 says of it
        return max((table.number for table in full if table.provenance.created_at <= made), default=0)

    places = {runs.name: (runs.number, 0) for runs in full} | {
        runs.name: (follows(runs), runs.number) for runs in partials
    }
    return sorted(full + partials, key=lambda runs: places[runs.name])
