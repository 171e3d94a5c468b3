"""The trend of executions as a table."""

from eval_assets.reports.layout import Grid, amount, interval, percent, to_the_minute
from eval_assets.store.tables import Row

_HEADER = ("#", "UTC", "All-pass", "95% interval", "Pass", "Fail", "Error", "Cost", "Verdict", "Since the one before")


def history_grid(title: str, executions: list[Row]) -> Grid:
    return Grid(title, _HEADER, list(map(_row, executions)), (0, 2, 3, 4, 5, 6, 7))


def _row(execution: Row) -> tuple[str, ...]:
    breaks = [f"BREAK: {', '.join(execution['breaks'])}"] if execution["breaks"] else []
    return (
        str(execution["execution"]),
        to_the_minute(execution["created_at"]),
        percent(execution["all_pass"]),
        interval(execution),
        *(str(execution[key]) for key in ("passed", "failed", "errors")),
        amount(execution["agent_cost"]),
        execution["verdict"],
        "; ".join(breaks + execution["changes"]),
    )
