"""The scored attempts of a comparison, read from its tables."""

from eval_assets.pipeline.gate.pairing import comparable
from eval_assets.store.tables import Row, Table

OUTCOME = ("case_id", "trial", "ending", "status", "checks", "latency_s")


def candidates_attempts(results: Table, ignored: set[str], *columns: str) -> list[Row]:
    rows = results.rows(*OUTCOME, "agent_cost", *columns)
    return comparable((row | {"cost": row["agent_cost"]} for row in rows), ignored)


def by_reference(table: Table, ignored: set[str], *columns: str) -> dict[str | None, list[Row]]:
    """Of `baseline` or `confirmations`. In the latter, None is the candidate."""
    sides: dict[str | None, list[Row]] = {}
    for row in comparable(table.rows(*OUTCOME, "cost", "reference", *columns), ignored):
        sides.setdefault(row["reference"], []).append(row)
    return sides
