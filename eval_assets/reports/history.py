"""The trend of executions as a table."""

from eval_assets.reports.layout import Grid, amount, interval, percent
from eval_assets.store.tables import Row


def history_grid(title: str, executions: list[Row]) -> Grid:
    rows: list[tuple[str, ...]] = []
    for execution in executions:
        remarks = [f"BREAK: {', '.join(execution['breaks'])}"] * bool(execution["breaks"]) + execution["changes"]
        rows.append(
            (
                str(execution["execution"]),
                execution["created_at"][:16].replace("T", " "),
                percent(execution["all_pass"]),
                interval(execution),
                *(str(execution[key]) for key in ("passed", "failed", "errors")),
                amount(execution["agent_cost"]),
                execution["verdict"],
                "; ".join(remarks),
            )
        )
    header = (
        "#",
        "UTC",
        "All-pass",
        "95% interval",
        "Pass",
        "Fail",
        "Error",
        "Cost",
        "Verdict",
        "Since the one before",
    )
    return Grid(title, header, rows, (0, 2, 3, 4, 5, 6, 7))
