"""What `pairwise` reports, as a JSON value and as a page."""

from collections.abc import Mapping

from eval_assets.reports.layout import Grid, Page, calls_made, percent, rate_with_interval
from eval_assets.reports.summary import Summary, heading_of
from eval_assets.stats.targets import MOST_UNSCORED
from eval_assets.store.tables import Partition, Table


def summarize_pairwise(partition: Partition, table: Table, calls: Mapping[str, int]) -> Summary:
    details = {key: value for key, value in table.details.items() if key not in ("system", "retry", "calls")}
    shown = ("critique", "reply_a", "reply_b") if partition.split == "dev" else ()
    results = list(table.rows("case_id", "trial", "outcome", "orders", "person", *shown))
    unscored = details["errors"] + details["undecided"]
    is_inconclusive = not results or unscored > MOST_UNSCORED * len(results)
    sides = {"a": partition.version, "b": details.pop("opponent"), "inconclusive": is_inconclusive}
    return heading_of(partition, table, calls) | sides | details | {"results": results}


def pairwise_page(summary: Summary) -> Page:
    a, b, wins, people = (summary[key] for key in ("a", "b", "win_rate", "people"))
    names = {"a_wins": f"{a} wins", "b_wins": f"{b} wins", "ties": "Ties", "position_splits": "Position splits"}
    names |= {"undecided": "Queued for a person", "errors": "Errors"}
    closing = [
        f"Position consistency: {percent(summary['position_consistency'])}. "
        f"The judge chose the longer reply {percent(summary['longer_wins'])} of the time."
    ]
    if people["n"]:
        closing.append(
            f"People chose the longer reply {percent(people['longer_wins'])} of the time, "
            f"and the judge agreed with them {percent(people['accuracy'])} ({people['n']} pairs)."
        )
    if summary["inconclusive"]:
        result = "too much is unscored"
    elif wins["rate"] is None:
        result = "no pair was decided"
    else:
        result = f"{a} wins {rate_with_interval(wins)} of the decided pairs"
    errors = [row["critique"] for row in summary["results"] if row["outcome"] == "error" and "critique" in row]
    return Page(
        title=f"{a} against {b} on {summary['split']}: {result}",
        verdict="inconclusive" if summary["inconclusive"] else "passed",
        opening=[f"Judge: {summary['judge']} ({', '.join(summary['models']) or 'no model answered'}), in both orders."],
        grids=[
            Grid("Outcomes", ("Outcome", "Pairs"), [(text, str(summary[key])) for key, text in names.items()], (1,))
        ],
        closing=[*closing, calls_made(summary["calls"])],
        notes=list(dict.fromkeys(errors))[:3],
    )
